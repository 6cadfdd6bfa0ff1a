#include "arguments.h"

#include <stdlib.h>

static void push_member(lua_State *lua, const char *key)
{
    lua_pushstring(lua, key);
    lua_rawget(lua, -2);
}

static const char *text_member(lua_State *lua, const char *key)
{
    push_member(lua, key);
    const char *text = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "";
    lua_pop(lua, 1);
    return text;
}

bool argument_declared(struct script *script, size_t index, struct argument *argument)
{
    lua_State *lua = script->lua;
    int top = lua_gettop(lua);
    script_push_global(script, "args");
    if (lua_istable(lua, -1))
        lua_rawgeti(lua, -1, (int)index + 1);
    bool exists = lua_istable(lua, -1);
    if (exists) {
        argument->name = text_member(lua, "name");
        argument->description = text_member(lua, "description");
        argument->type = text_member(lua, "argtype");
        push_member(lua, "optional");
        argument->optional = lua_toboolean(lua, -1);
    }
    lua_settop(lua, top);
    return exists;
}

void arguments_append_usage(struct script *script, struct sinsp_text *text)
{
    struct argument argument;
    for (size_t i = 0; argument_declared(script, i, &argument); i++)
        sinsp_text_printf(text, argument.optional ? " [%s]" : " %s", argument.name);
}

struct declaration {
    size_t count, required;
    bool is_one_filter;
};

static struct declaration declaration_of(struct script *script)
{
    struct declaration declared = {0};
    struct argument argument;
    while (argument_declared(script, declared.count, &argument)) {
        declared.is_one_filter = declared.count == 0 && strcmp(argument.type, "filter") == 0;
        declared.count++;
        declared.required += !argument.optional;
    }
    return declared;
}

/* A mistyped filter counts as one too, so that it is refused and not taken for an argument. */
static bool filter_follows(struct chisel_host *host, char *const *following)
{
    struct sinsp_text line = {0};
    for (char *const *word = following; *word && (*word)[0] != '-'; word++)
        sinsp_text_printf(&line, "%s%s", word == following ? "" : " ", *word);
    sinsp_text_append(&line, "", 1);
    bool is_filter = !line.failed && sinsp_filter_resembles(line.data);
    if (!line.failed && !is_filter && line.data[0]) {
        struct scap_error ignored;
        struct sinsp_filter *filter = sinsp_filter_new(host->sinsp, line.data, &ignored);
        is_filter = filter != NULL;
        sinsp_filter_free(filter);
    }
    sinsp_text_free(&line);
    return is_filter;
}

static bool next_word_is_arguments(struct script *script, struct declaration declared, char *const *following)
{
    if (declared.count == 0 || !following[0])
        return false;
    if (declared.required > 0)
        return true;
    if (following[0][0] == '-')
        return false;
    return declared.is_one_filter || !filter_follows(script->host, following);
}

static bool is_quote(char c)
{
    return c == '\'' || c == '`';
}

/* Appends the value at `at` without its quotes, and gives where it ends; NULL if a quote is not closed. */
static const char *scan_value(const char *at, struct sinsp_text *value)
{
    while (*at && *at != ' ') {
        if (!is_quote(*at)) {
            sinsp_text_append(value, at++, 1);
            continue;
        }
        const char *closing = strchr(at + 1, *at);
        if (!closing)
            return NULL;
        sinsp_text_append(value, at + 1, (size_t)(closing - at - 1));
        at = closing + 1;
    }
    return at;
}

static bool split_word(struct script *script, const char *word, struct scap_error *error)
{
    struct sinsp_text *value = &script->text;
    for (const char *at = word + strspn(word, " "); *at; at += strspn(at, " ")) {
        value->size = 0;
        at = scan_value(at, value);
        if (!at)
            return script_fail(script, error, "a quote is not closed in the arguments: %s", word);
        if (value->failed || !word_list_add(&script->arguments, value->data, value->size))
            return script_fail(script, error, "out of memory");
    }
    return true;
}

bool arguments_take(struct script *script, char *const *following, bool *took_word, struct scap_error *error)
{
    struct declaration declared = declaration_of(script);
    *took_word = next_word_is_arguments(script, declared, following);
    if (!*took_word)
        return true;
    const char *word = following[0];
    /* A lone filter needs no second pair of quotes, and those inside it are its own. */
    if (declared.is_one_filter && word[0] && !is_quote(word[strspn(word, " ")]))
        return word_list_add(&script->arguments, word, strlen(word)) ||
               script_fail(script, error, "out of memory");
    return split_word(script, word, error);
}

static bool has_args_table(struct script *script)
{
    script_push_global(script, "args");
    bool is_table = lua_istable(script->lua, -1);
    lua_pop(script->lua, 1);
    return is_table;
}

bool arguments_check(struct script *script, struct scap_error *error)
{
    if (!has_args_table(script))
        return script_fail(script, error,
                           "%s has no global table `args`; a chisel with none needs `args = {}`",
                           script->path);
    struct declaration declared = declaration_of(script);
    size_t given = script->arguments.count;
    if (given >= declared.required && given <= declared.count)
        return true;
    struct sinsp_text *usage = &script->text;
    usage->size = 0;
    arguments_append_usage(script, usage);
    bool too_few = given < declared.required;
    return script_fail(script, error, "too %s arguments; it takes:%.*s\n%s", too_few ? "few" : "many",
                       usage->size ? (int)usage->size : 5, usage->size ? usage->data : " none",
                       too_few ? "Several go in one word, as in -c NAME \"first second\""
                               : "Quote a value that holds a space twice, as in -c NAME \"'a value'\"");
}

static bool deliver(struct script *script, const char *name, const char *value, struct scap_error *error)
{
    if (!script_push_callback(script, "on_set_arg"))
        return script_fail(script, error, "%s declares arguments but has no on_set_arg()", script->path);
    lua_pushstring(script->lua, name);
    lua_pushstring(script->lua, value);
    bool accepted;
    if (!script_call(script, 2, &accepted, error))
        return false;
    return accepted || script_fail(script, error, "on_set_arg() refused '%s' for %s; -i %s describes it",
                                   value, name, script->name);
}

bool arguments_deliver(struct script *script, struct scap_error *error)
{
    struct argument argument;
    for (size_t i = 0; i < script->arguments.count && argument_declared(script, i, &argument); i++) {
        lua_pushstring(script->lua, argument.name); /* keeps the name alive if the callback changes `args` */
        bool accepted = deliver(script, argument.name, script->arguments.items[i], error);
        lua_pop(script->lua, 1);
        if (!accepted)
            return false;
    }
    word_list_clear(&script->arguments);
    return true;
}
