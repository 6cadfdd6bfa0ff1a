/* What the API's functions share. */
#include "api.h"

#include <inttypes.h>

void api_push_function(struct script *script, lua_CFunction function)
{
    lua_pushlightuserdata(script->lua, script);
    lua_pushcclosure(script->lua, function, 1);
}

static void add_functions(struct script *script, const char *table, const luaL_Reg *functions)
{
    lua_pushlightuserdata(script->lua, script);
    luaL_openlib(script->lua, table, functions, 1);
    lua_pop(script->lua, 1);
}

void api_open(struct script *script)
{
    add_functions(script, "chisel", api_chisel_functions);
    add_functions(script, "evt", api_evt_functions);
    add_functions(script, "sysdig", api_sysdig_functions);
    add_functions(script, "sysdig", api_sysdig_table_functions);
    add_functions(script, "sysdrill", api_sysdrill_functions);
    api_guard_terminal(script);
}

int api_raise(lua_State *lua, const char *call, const struct scap_error *cause)
{
    /* A stock chisel only passes on what the user typed, so its own line would mislead. */
    if (api_script(lua)->is_stock) {
        lua_pushstring(lua, cause->message);
        return lua_error(lua);
    }
    return luaL_error(lua, "%s: %s", call, cause->message);
}

uint64_t api_check_unsigned(lua_State *lua, int index, uint64_t limit)
{
    lua_Number number = luaL_checknumber(lua, index);
    if (!(number >= 0 && number <= (lua_Number)limit))
        luaL_argerror(lua, index,
                      lua_pushfstring(lua, "%f is not between 0 and %f", number, (lua_Number)limit));
    return (uint64_t)number;
}

void api_set_number(lua_State *lua, const char *key, lua_Number number)
{
    lua_pushnumber(lua, number);
    lua_setfield(lua, -2, key);
}

void api_push_scratch(const struct script *script, lua_State *lua)
{
    lua_pushlstring(lua, script->text.size ? script->text.data : "", script->text.size);
}

void api_push_time(lua_State *lua, uint64_t time)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, time);
    lua_pushstring(lua, text);
}
