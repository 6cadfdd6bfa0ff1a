/* The members of `sysdrill` that are about stacks. */
#include "api.h"

#include <sinsp/leaks.h>

struct leak_list {
    struct script *script;
    lua_State *lua;
    int count;
};

static void set_text(const struct leak_list *list, const char *key, struct scap_bytes text)
{
    api_push_traced(list->script, list->lua, text);
    lua_setfield(list->lua, -2, key);
}

static void push_leak(void *context, const struct sinsp_leak *leak)
{
    struct leak_list *list = context;
    lua_State *lua = list->lua;
    lua_newtable(lua);
    set_text(list, "proc.name", leak->process);
    set_text(list, "evt.type", leak->call);
    set_text(list, "evt.stack", leak->stack);
    lua_pushlstring(lua, leak->lines.data, leak->lines.size); /* fit for a terminal already */
    lua_setfield(lua, -2, "evt.stack.lines");
    set_text(list, "fd.name", leak->oldest_name);
    set_text(list, "container.id", leak->container_id);
    set_text(list, "container.name", leak->container_name);
    api_set_number(lua, "proc.pid", (lua_Number)leak->pid);
    api_set_number(lua, "opened", (lua_Number)leak->opened);
    api_set_number(lua, "unclosed", (lua_Number)leak->unclosed);
    api_set_number(lua, "most", (lua_Number)leak->most);
    uint64_t end = sinsp_clock(list->script->host->sinsp), last = sinsp_last_time(list->script->host->sinsp);
    end = end > last ? end : last;
    api_set_number(lua, "age", end > leak->oldest_time ? (lua_Number)(end - leak->oldest_time) : 0);
    lua_pushboolean(lua, leak->has_ended);
    lua_setfield(lua, -2, "has_ended");
    lua_rawseti(lua, -2, ++list->count);
}

static int leak_rows(lua_State *lua)
{
    struct sinsp_leaks *leaks = lua_touserdata(lua, lua_upvalueindex(2));
    struct leak_list list = {api_script(lua), lua, 0};
    lua_newtable(lua);
    if (!sinsp_leaks_visit(leaks, push_leak, &list))
        return luaL_error(lua, "out of memory");
    lua_pushnumber(lua, (lua_Number)sinsp_leaks_overflow(leaks));
    return 2;
}

int api_new_leaks(lua_State *lua)
{
    struct script *script = api_script(lua);
    if (!script->in_init)
        return luaL_error(lua, "sysdrill.leaks: call it from on_init");
    struct scap_error error;
    struct sinsp_leaks *leaks =
        sinsp_pipeline_add_leaks(script->host->pipeline, true, script->consumer, &error);
    if (!leaks)
        return api_raise(lua, "sysdrill.leaks", &error);
    lua_pushlightuserdata(lua, script);
    lua_pushlightuserdata(lua, leaks);
    lua_pushcclosure(lua, leak_rows, 2);
    return 1;
}

int api_chooses_stacks(lua_State *lua)
{
    lua_pushboolean(lua, api_script(lua)->host->display->stack_filter != NULL);
    return 1;
}
