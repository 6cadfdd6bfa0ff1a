#include "script.h"

#include "api.h"
#include "search.h"
#include "udp.h"

#include <lualib.h>

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#define SOURCE_SIZE_LIMIT (16u << 20)

bool script_fail(const struct script *script, struct scap_error *error, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return scap_fail(error, "chisel %s: %s", script->name, cause);
}

struct script_field *script_field(struct script *script, const char *name, struct scap_error *error)
{
    struct sinsp_field *found = sinsp_field(script->host->sinsp, name, error);
    if (!found)
        return NULL;
    for (struct script_field *known = script->fields; known; known = known->next) {
        if (known->field == found)
            return known;
    }
    struct script_field *field = malloc(sizeof *field);
    if (!field) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    *field = (struct script_field){script->fields, found, sinsp_field_form(found)};
    script->fields = field;
    script_replan(script);
    return field;
}

uint64_t script_first_time(const struct script *script)
{
    /* A file may open with container events from a later moment, which no chisel sees. */
    const struct sinsp *sinsp = script->host->sinsp;
    return script->first_time && !sinsp_is_live(sinsp) ? script->first_time : sinsp_first_time(sinsp);
}

void script_read_anything(struct script *script)
{
    if (!script->reads_anything)
        script_replan(script);
    script->reads_anything = true;
}

void script_replan(struct script *script)
{
    sinsp_pipeline_replan(script->host->pipeline);
}

bool script_enlist_tops(struct script *script, struct scap_error *error)
{
    for (struct script_top *each = script->tops; each < script->tops + script->top_count; each++) {
        if (!script->consumer || each->consumer)
            continue;
        struct sinsp_pipeline *pipeline = script->host->pipeline;
        each->consumer =
            each->top ? sinsp_pipeline_add_top(pipeline, each->top, script->name, script->consumer, error)
                      : sinsp_pipeline_add_requests(pipeline, each->requests, script->consumer, error);
        if (!each->consumer)
            return false;
    }
    return true;
}

/* The innermost call that is in the chisel's own file. */
static bool find_own_frame(struct script *script, lua_Debug *frame)
{
    for (int level = 1; lua_getstack(script->lua, level, frame); level++) {
        lua_getinfo(script->lua, "Sl", frame);
        if (frame->source[0] == '@' && strcmp(frame->source + 1, script->path) == 0)
            return true;
    }
    return false;
}

/* Makes sure that a message names the chisel's own line, even if a module or error(text, 0) raised it. */
static int locate_error(lua_State *lua)
{
    struct script *script = api_script(lua);
    if (!lua_isstring(lua, 1) && !(luaL_callmeta(lua, 1, "__tostring") && lua_isstring(lua, -1)))
        lua_pushfstring(lua, "the error raised is a %s value", luaL_typename(lua, 1));
    const char *message = lua_tostring(lua, -1);
    lua_Debug frame;
    /* Where a stock chisel gives no line, the fault is in the command and not in the code. */
    if (!script->is_stock && find_own_frame(script, &frame) && !strstr(message, frame.short_src))
        lua_pushfstring(lua, "%s:%d: %s", frame.short_src, frame.currentline, message);
    return 1;
}

static bool fail_with_lua_error(struct script *script, struct scap_error *error)
{
    const char *message = lua_tostring(script->lua, -1);
    script_fail(script, error, "%s", message ? message : "unknown error");
    lua_pop(script->lua, 1);
    return false;
}

bool script_call(struct script *script, int argument_count, bool *result, struct scap_error *error)
{
    if (lua_pcall(script->lua, argument_count, 1, SLOT_ERROR_HANDLER) != 0)
        return fail_with_lua_error(script, error);
    *result = lua_toboolean(script->lua, -1);
    lua_pop(script->lua, 1);
    return true;
}

void script_push_global(struct script *script, const char *name)
{
    lua_pushstring(script->lua, name);
    lua_rawget(script->lua, LUA_GLOBALSINDEX);
}

bool script_push_callback(struct script *script, const char *name)
{
    script_push_global(script, name);
    if (lua_isfunction(script->lua, -1))
        return true;
    lua_pop(script->lua, 1);
    return false;
}

static void add_module_folders(struct script *script, const char *variable, const char *extension)
{
    lua_State *lua = script->lua;
    lua_getglobal(lua, "package");
    lua_getfield(lua, -1, variable);
    script->text.size = 0;
    search_module_path(lua_tostring(lua, -1), extension, script->path, script->is_stock, &script->text);
    lua_pushlstring(lua, script->text.data, script->text.size);
    lua_setfield(lua, -3, variable);
    lua_pop(lua, 2);
}

static void prepare_state(struct script *script)
{
    lua_State *lua = script->lua;
    luaL_openlibs(lua);
    add_module_folders(script, "path", "lua");
    add_module_folders(script, "cpath", "so");
    api_open(script);
    lua_settop(lua, 0);
    api_push_function(script, locate_error);
    lua_pushliteral(lua, "on_event");
}

/* The text is followed by a NUL that its size leaves out. */
static bool read_source(struct script *script, struct sinsp_text *source, struct scap_error *error)
{
    FILE *file = fopen(script->path, "rb");
    if (!file)
        return script_fail(script, error, "cannot open %s: %s", script->path, strerror(errno));
    char block[4096];
    size_t size;
    while (source->size <= SOURCE_SIZE_LIMIT && (size = fread(block, 1, sizeof block, file)) > 0)
        sinsp_text_append(source, block, size);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return script_fail(script, error, "cannot read %s: %s", script->path, strerror(cause));
    if (source->size > SOURCE_SIZE_LIMIT)
        return script_fail(script, error, "%s is over the limit of 16 MiB for a chisel", script->path);
    sinsp_text_append(source, "", 1);
    if (source->failed)
        return script_fail(script, error, "out of memory");
    source->size--;
    return true;
}

/*
 * Many chisels first ask for a field, or for the tables, in the middle of a capture, when it is too late to
 * start keeping the state behind them. So whatever the text mentions is asked for from the start.
 */
static void foresee_requests(struct script *script, const char *source)
{
    static const char name_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.[]";
    script->reads_anything = strstr(source, "get_thread_table") != NULL;
    for (const char *at = source; (at = strpbrk(at, "\"'"));) {
        char quote = *at++, name[64];
        size_t size = strspn(at, name_characters);
        if (at[size] != quote || size >= sizeof name || !memchr(at, '.', size))
            continue;
        snprintf(name, sizeof name, "%.*s", (int)size, at);
        struct scap_error ignored;
        script_field(script, name, &ignored);
    }
}

static bool run_source(struct script *script, const struct sinsp_text *source, struct scap_error *error)
{
    if (!script->is_stock)
        foresee_requests(script, source->data);
    const char *chunk_name = lua_pushfstring(script->lua, "@%s", script->path);
    int status = luaL_loadbufferx(script->lua, source->data, source->size, chunk_name, "t");
    lua_remove(script->lua, -2);
    if (status != 0)
        return fail_with_lua_error(script, error);
    bool ignored;
    return script_call(script, 0, &ignored, error);
}

struct script *script_load(struct chisel_host *host, const char *name, const char *path, bool is_stock,
                           struct scap_error *error)
{
    struct script *script = calloc(1, sizeof *script);
    if (script) {
        *script = (struct script){.host = host, .is_stock = is_stock, .udp_socket = -1};
        script->name = strdup(name);
        script->path = strdup(path);
        script->lua = luaL_newstate();
    }
    if (!script || !script->name || !script->path || !script->lua) {
        script_free(script);
        scap_fail(error, "out of memory");
        return NULL;
    }
    prepare_state(script);
    struct sinsp_text source = {0};
    bool loaded = read_source(script, &source, error) && source.data && run_source(script, &source, error);
    sinsp_text_free(&source);
    if (loaded)
        return script;
    script_free(script);
    return NULL;
}

struct script *script_open(struct chisel_host *host, const char *name, struct scap_error *error)
{
    struct search_result found;
    if (!search_chisel(name, &found, error))
        return NULL;
    return script_load(host, name, found.path, found.is_stock, error);
}

void script_free(struct script *script)
{
    if (!script)
        return;
    /* First, since a finalizer may still use the API. */
    if (script->lua)
        lua_close(script->lua);
    while (script->fields) {
        struct script_field *field = script->fields;
        script->fields = field->next;
        free(field);
    }
    for (unsigned i = 0; i < SCRIPT_FORMAT_CACHE; i++)
        api_forget_format(&script->formats[i]);
    for (unsigned i = 0; i < script->top_count; i++) {
        sinsp_consumer_remove(script->tops[i].consumer);
        sinsp_top_free(script->tops[i].top);
        sinsp_requests_free(script->tops[i].requests);
    }
    sinsp_filter_free(script->filter);
    udp_close(&script->udp_socket);
    word_list_clear(&script->arguments);
    word_list_clear(&script->successor);
    sinsp_text_free(&script->text);
    free(script->filter_text);
    free(script->name);
    free(script->path);
    free(script);
}
