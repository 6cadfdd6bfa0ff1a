/* The table `chisel`: what a chisel asks for itself. */
#include "api.h"

#include <stdlib.h>

#define LONGEST_INTERVAL_NS (1ULL << 62)

/* Some chisels ask again for every event, so handles are kept by name in the registry. */
static int request_field(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    luaL_newmetatable(lua, "sysdrill.fields");
    lua_pushvalue(lua, 1);
    lua_rawget(lua, -2);
    if (!lua_isnil(lua, -1))
        return 1;
    struct scap_error error;
    struct script_field *field = script_field(api_script(lua), name, &error);
    if (!field)
        return api_raise(lua, "chisel.request_field", &error);
    lua_pushlightuserdata(lua, field);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -4, name);
    return 1;
}

static int set_filter(lua_State *lua)
{
    struct script *script = api_script(lua);
    const char *text = luaL_checkstring(lua, 1);
    if (script->filter_text && strcmp(script->filter_text, text) == 0)
        return 0;
    struct scap_error error;
    struct sinsp_filter *filter = NULL;
    if (text[0] && !(filter = sinsp_filter_new(script->host->sinsp, text, &error)))
        return api_raise(lua, "chisel.set_filter", &error);
    sinsp_filter_free(script->filter);
    free(script->filter_text);
    script->filter = filter;
    script->filter_text = strdup(text);
    /* The kernel learns of a change too late for the next events, so it is no longer told this filter. */
    if (!script->filter_varies)
        script_replan(script);
    script->filter_varies |= script->started;
    return 0;
}

void api_forget_format(struct script_format *format)
{
    if (format->format)
        sinsp_format_free(format->format);
    free(format->text);
    *format = (struct script_format){0};
}

static struct sinsp_format *compiled_format(struct script *script, lua_State *lua, const char *text)
{
    for (unsigned i = 0; i < SCRIPT_FORMAT_CACHE; i++) {
        if (script->formats[i].text && strcmp(script->formats[i].text, text) == 0)
            return script->formats[i].format;
    }
    struct scap_error error;
    struct sinsp_format *format =
        sinsp_format_new(script->host->sinsp, text, script->host->display->json, &error);
    if (!format)
        api_raise(lua, "chisel.set_event_formatter", &error);
    struct script_format *oldest = &script->formats[script->oldest_format];
    script->oldest_format = (script->oldest_format + 1) % SCRIPT_FORMAT_CACHE;
    api_forget_format(oldest);
    *oldest = (struct script_format){strdup(text), format};
    return format;
}

static int set_event_formatter(lua_State *lua)
{
    struct script *script = api_script(lua);
    const char *text = luaL_checkstring(lua, 1);
    if (!text[0] || strcmp(text, "default") == 0)
        text = display_standard_line(script->host->display);
    script->format = compiled_format(script, lua, text);
    if (!script->started)
        script_replan(script);
    else
        script_read_anything(script);
    return 0;
}

static int set_interval(lua_State *lua, uint64_t unit, bool is_precise)
{
    struct script *script = api_script(lua);
    uint64_t period = api_check_unsigned(lua, 1, LONGEST_INTERVAL_NS / unit) * unit;
    if (period == script->interval.period && is_precise == script->interval.is_precise)
        return 0;
    script->interval = (struct script_interval){.period = period, .is_precise = is_precise};
    if (script->consumer)
        sinsp_consumer_set_timer(script->consumer, 0);
    return 0;
}

static int set_interval_s(lua_State *lua)
{
    return set_interval(lua, SCAP_NS_PER_SECOND, false);
}

static int set_interval_ns(lua_State *lua)
{
    return set_interval(lua, 1, false);
}

static int set_precise_interval_ns(lua_State *lua)
{
    return set_interval(lua, 1, true);
}

static int exec(lua_State *lua)
{
    struct script *script = api_script(lua);
    luaL_checkstring(lua, 1);
    if (!script->in_init)
        return luaL_error(lua, "chisel.exec works only in on_init()");
    word_list_clear(&script->successor);
    for (int i = 1; i <= lua_gettop(lua); i++) {
        size_t size;
        const char *word = luaL_checklstring(lua, i, &size);
        if (!word_list_add(&script->successor, word, size))
            return luaL_error(lua, "out of memory");
    }
    return 0;
}

const luaL_Reg api_chisel_functions[] = {
    {"request_field", request_field},
    {"set_filter", set_filter},
    {"set_event_formatter", set_event_formatter},
    {"set_interval_s", set_interval_s},
    {"set_interval_ns", set_interval_ns},
    {"set_precise_interval_ns", set_precise_interval_ns},
    {"exec", exec},
    {NULL, NULL},
};
