/* sysdrill.top: tables that libsinsp adds up, so that no Lua runs for an event. */
#include "api.h"

#define TOP_TYPE "sysdrill.top"

/* The chisel owns the table, which goes on counting even if Lua lets go of this. */
struct top_handle {
    struct sinsp_top *top;
    int key_count;
};

const char *api_text_option(lua_State *lua, const char *call, const char *key)
{
    lua_getfield(lua, 1, key);
    if (!lua_isnil(lua, -1) && lua_type(lua, -1) != LUA_TSTRING)
        luaL_error(lua, "%s: %s must be a string", call, key);
    const char *text = lua_tostring(lua, -1);
    lua_pop(lua, 1);
    return text;
}

int api_list_option(lua_State *lua, const char *call, const char *key,
                    const char *names[SINSP_TOP_FIELD_LIMIT + 1])
{
    lua_getfield(lua, 1, key);
    if (!lua_isnil(lua, -1) && !lua_istable(lua, -1))
        luaL_error(lua, "%s: %s must be an array of field names", call, key);
    int count = lua_isnil(lua, -1) ? 0 : (int)lua_objlen(lua, -1);
    if (count > SINSP_TOP_FIELD_LIMIT)
        luaL_error(lua, "%s: %s may hold at most %d fields", call, key, SINSP_TOP_FIELD_LIMIT);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, i + 1);
        if (lua_type(lua, -1) != LUA_TSTRING)
            luaL_error(lua, "%s: %s must be an array of field names", call, key);
        names[i] = lua_tostring(lua, -1);
        lua_pop(lua, 1);
    }
    names[count] = NULL;
    lua_pop(lua, 1);
    return count;
}

static uint32_t optional_keys(lua_State *lua, const char *const *keys)
{
    const char *optional[SINSP_TOP_FIELD_LIMIT + 1];
    api_list_option(lua, TOP_TYPE, "optional", optional);
    uint32_t mask = 0;
    for (unsigned key = 0; keys[key]; key++) {
        for (const char *const *name = optional; *name; name++)
            mask |= (uint32_t)(strcmp(*name, keys[key]) == 0) << key;
    }
    return mask;
}

struct row_list {
    struct script *script;
    lua_State *lua;
    int key_count, row_count;
};

static void push_row(void *context, const struct sinsp_top_row *row)
{
    struct row_list *list = context;
    lua_createtable(list->lua, list->key_count, 1);
    for (int i = 0; i < list->key_count; i++) {
        api_push_traced(list->script, list->lua, row->keys[i]);
        lua_rawseti(list->lua, -2, i + 1);
    }
    lua_pushnumber(list->lua, row->value);
    lua_setfield(list->lua, -2, "value");
    lua_rawseti(list->lua, -2, ++list->row_count);
}

static int rows(lua_State *lua)
{
    const struct top_handle *handle = luaL_checkudata(lua, 1, TOP_TYPE);
    size_t limit = lua_isnoneornil(lua, 2) ? 0 : (size_t)api_check_unsigned(lua, 2, UINT32_MAX);
    struct row_list list = {api_script(lua), lua, handle->key_count, 0};
    lua_newtable(lua);
    if (!sinsp_top_visit(handle->top, limit, push_row, &list))
        return luaL_error(lua, "out of memory");
    lua_pushnumber(lua, (lua_Number)sinsp_top_overflow(handle->top));
    return 2;
}

static int clear(lua_State *lua)
{
    const struct top_handle *handle = luaL_checkudata(lua, 1, TOP_TYPE);
    sinsp_top_clear(handle->top);
    return 0;
}

struct script_top *api_new_table(lua_State *lua, const char *call)
{
    struct script *script = api_script(lua);
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (script->top_count == SCRIPT_TOP_LIMIT)
        luaL_error(lua, "%s: a chisel may have at most %d tables", call, SCRIPT_TOP_LIMIT);
    return &script->tops[script->top_count];
}

int api_finish_table(lua_State *lua, const char *call, const luaL_Reg *methods)
{
    struct script *script = api_script(lua);
    struct scap_error error;
    script->top_count++;
    if (!script_enlist_tops(script, &error))
        return api_raise(lua, call, &error);
    if (luaL_newmetatable(lua, call)) {
        lua_pushlightuserdata(lua, script);
        luaL_openlib(lua, NULL, methods, 1);
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -2, "__index");
    }
    lua_setmetatable(lua, -2);
    return 1;
}

int api_new_top(lua_State *lua)
{
    static const luaL_Reg methods[] = {{"rows", rows}, {"clear", clear}, {NULL, NULL}};
    struct script *script = api_script(lua);
    struct script_top *place = api_new_table(lua, TOP_TYPE);
    const char *keys[SINSP_TOP_FIELD_LIMIT + 1], *distinct[SINSP_TOP_FIELD_LIMIT + 1];
    int key_count = api_list_option(lua, TOP_TYPE, "keys", keys);
    api_list_option(lua, TOP_TYPE, "distinct", distinct);
    lua_getfield(lua, 1, "sums_transfers");
    struct sinsp_top_options options = {.size = sizeof options, .keys = keys, .distinct = distinct};
    options.sums_transfers = lua_toboolean(lua, -1);
    options.sum = api_text_option(lua, TOP_TYPE, "sum");
    options.filter = api_text_option(lua, TOP_TYPE, "filter");
    options.optional_keys = optional_keys(lua, keys);

    struct scap_error error;
    if (!(place->top = sinsp_top_new(script->host->sinsp, &options, &error)))
        return api_raise(lua, TOP_TYPE, &error);
    *(struct top_handle *)lua_newuserdata(lua, sizeof(struct top_handle)) =
        (struct top_handle){place->top, key_count};
    return api_finish_table(lua, TOP_TYPE, methods);
}
