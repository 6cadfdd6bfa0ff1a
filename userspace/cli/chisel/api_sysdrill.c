/* The table `sysdrill`: what sysdig's API lacks. */
#include "api.h"

#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define make_private_folder(path) mkdir(path)
#else
#define make_private_folder(path) mkdir(path, S_IRWXU)
#endif

static int take_each_side(lua_State *lua)
{
    api_script(lua)->takes_each_side = true;
    script_replan(api_script(lua));
    return 0;
}

static int take_exact_text(lua_State *lua)
{
    api_script(lua)->wants_exact_text = true;
    return 0;
}

static int keep_tables(lua_State *lua)
{
    script_read_anything(api_script(lua));
    return 0;
}

static int is_open_ended(lua_State *lua)
{
    lua_pushboolean(lua, api_script(lua)->host->is_open_ended);
    return 1;
}

static int use_color(lua_State *lua)
{
    lua_pushboolean(lua, api_script(lua)->host->display->color);
    return 1;
}

static int push_converted(lua_State *lua, void (*append)(struct sinsp_text *, const char *, size_t))
{
    size_t size;
    const char *bytes = luaL_checklstring(lua, 1, &size);
    struct script *script = api_script(lua);
    script->text.size = 0;
    append(&script->text, bytes, size);
    api_push_scratch(script, lua);
    return 1;
}

static int printable(lua_State *lua)
{
    return push_converted(lua, sinsp_text_append_printable);
}

static int json_string(lua_State *lua)
{
    return push_converted(lua, sinsp_text_append_json);
}

static int write_unguarded(lua_State *lua)
{
    size_t size;
    const char *bytes = luaL_checklstring(lua, 1, &size);
    fwrite(bytes, 1, size, stdout);
    return 0;
}

static int warn(lua_State *lua)
{
    output_message("%s: %s", api_script(lua)->name, luaL_checkstring(lua, 1));
    return 0;
}

static int push_failure(lua_State *lua, const char *path, const char *cause)
{
    lua_pushnil(lua);
    lua_pushfstring(lua, "%s: %s", path, cause);
    return 2;
}

static int create_file(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    const struct words *inputs = api_script(lua)->host->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        if (output_would_replace(path, inputs->items[i]))
            return push_failure(lua, path, "that is the capture being read; choose another name");
    }
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return push_failure(lua, path, strerror(errno));
    lua_getglobal(lua, "io");
    lua_getfield(lua, -1, "open");
    lua_pushvalue(lua, 1);
    lua_pushliteral(lua, "wb");
    int status = lua_pcall(lua, 2, 2, 0);
    /* Only now, or the reader of a named pipe would see its end. */
    close(descriptor);
    return status == 0 ? 2 : lua_error(lua);
}

static int create_folder(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    bool created = make_private_folder(path) == 0;
    if (!created && errno != EEXIST)
        return push_failure(lua, path, strerror(errno));
    lua_pushboolean(lua, created);
    return 1;
}

const luaL_Reg api_sysdrill_functions[] = {
    {"top", api_new_top},
    {"requests", api_new_requests},
    {"stuck", api_new_stuck},
    {"findings", api_new_findings},
    {"is_open_ended", is_open_ended},
    {"waits", api_new_waits},
    {"conns", api_new_conns},
    {"slowest", api_new_slowest},
    {"take_each_side", take_each_side},
    {"take_exact_text", take_exact_text},
    {"keep_tables", keep_tables},
    {"get_threads", api_get_threads},
    {"living", api_living},
    {"descriptor_field", api_descriptor_field},
    {"descriptor_id", api_descriptor_id},
    {"leaks", api_new_leaks},
    {"chooses_stacks", api_chooses_stacks},
    {"use_color", use_color},
    {"printable", printable},
    {"json_string", json_string},
    {"write", write_unguarded},
    {"warn", warn},
    {"create_file", create_file},
    {"create_folder", create_folder},
    {NULL, NULL},
};
