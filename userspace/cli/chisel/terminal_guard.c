/*
 * Names reach a chisel already made printable, but raw buffers must not be altered. Once a chisel holds raw
 * control bytes, nothing tells its own escapes from traced ones, so none of them gets to the terminal.
 */
#include "api.h"

enum upvalue {
    UPVALUE_ORIGINAL = 2,
    UPVALUE_IO_OUTPUT,
    UPVALUE_STDOUT,
    UPVALUE_STDERR,
};

/* Of ESC [ parameters m, which sets a colour; 0 if the text starts otherwise. A NUL follows the text. */
static size_t color_code_size(const char *text)
{
    if (text[0] != '\033' || text[1] != '[')
        return 0;
    size_t end = 2 + strspn(text + 2, "0123456789;");
    return text[end] == 'm' ? end + 1 : 0;
}

static void append_disarmed(struct sinsp_text *text, const char *at, const char *end)
{
    while (at < end) {
        size_t size = color_code_size(at);
        if (size) {
            at += size;
        } else if (*at == '\n' || *at == '\r' || *at == '\t') {
            sinsp_text_append(text, at++, 1);
        } else {
            size = 1 + strcspn(at + 1, "\033\n\r\t");
            sinsp_text_append_printable(text, at, size);
            at += size;
        }
    }
}

static int call_original(lua_State *lua, bool to_terminal)
{
    struct script *script = api_script(lua);
    for (int i = 1; to_terminal && script->holds_control_bytes && i <= lua_gettop(lua); i++) {
        if (lua_type(lua, i) != LUA_TSTRING)
            continue;
        size_t size;
        const char *bytes = lua_tolstring(lua, i, &size);
        script->text.size = 0;
        append_disarmed(&script->text, bytes, bytes + size);
        api_push_scratch(script, lua);
        lua_replace(lua, i);
    }
    lua_pushvalue(lua, lua_upvalueindex(UPVALUE_ORIGINAL));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    return lua_gettop(lua);
}

/* An -o that follows the -c leads standard output elsewhere after the guard is set. */
static bool prints_to_terminal(lua_State *lua)
{
    return api_script(lua)->host->display->is_terminal;
}

static bool leads_to_terminal(lua_State *lua, int index)
{
    return (lua_rawequal(lua, index, lua_upvalueindex(UPVALUE_STDOUT)) && prints_to_terminal(lua)) ||
           lua_rawequal(lua, index, lua_upvalueindex(UPVALUE_STDERR));
}

static int guarded_print(lua_State *lua)
{
    return call_original(lua, prints_to_terminal(lua));
}

static int guarded_io_write(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(UPVALUE_IO_OUTPUT));
    lua_call(lua, 0, 1);
    bool to_terminal = leads_to_terminal(lua, -1);
    lua_pop(lua, 1);
    return call_original(lua, to_terminal);
}

static int guarded_file_write(lua_State *lua)
{
    return call_original(lua, leads_to_terminal(lua, 1));
}

static void wrap(struct script *script, int io, int table, const char *name, lua_CFunction wrapper)
{
    lua_State *lua = script->lua;
    lua_pushlightuserdata(lua, script);
    lua_getfield(lua, table, name);
    lua_getfield(lua, io, "output");
    lua_getfield(lua, io, "stdout");
    lua_getfield(lua, io, "stderr");
    lua_pushcclosure(lua, wrapper, UPVALUE_STDERR);
    lua_setfield(lua, table, name);
}

void api_guard_terminal(struct script *script)
{
    if (!script->host->display->is_terminal || script->is_stock || script->is_guarded)
        return;
    script->is_guarded = true;
    lua_State *lua = script->lua;
    lua_getglobal(lua, "io");
    int io = lua_gettop(lua);
    lua_getfield(lua, io, "stdout");
    luaL_getmetafield(lua, -1, "__index");
    wrap(script, io, lua_gettop(lua), "write", guarded_file_write);
    wrap(script, io, io, "write", guarded_io_write);
    wrap(script, io, LUA_GLOBALSINDEX, "print", guarded_print);
    lua_settop(lua, io - 1);
}
