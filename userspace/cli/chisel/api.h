/* The functions that chisels call, one file for each of the Lua tables. docs/writing-chisels.md describes
 * them. */
#ifndef CLI_CHISEL_API_H
#define CLI_CHISEL_API_H

#include "script.h"

/* Makes the global tables sysdig, chisel, evt and sysdrill. */
void api_open(struct script *script);

extern const luaL_Reg api_chisel_functions[];
extern const luaL_Reg api_evt_functions[];
extern const luaL_Reg api_sysdig_functions[];
extern const luaL_Reg api_sysdig_table_functions[];
extern const luaL_Reg api_sysdrill_functions[];

/* Members of `sysdrill` that live beside their kin. */
int api_chooses_stacks(lua_State *lua);
int api_new_leaks(lua_State *lua);
int api_descriptor_field(lua_State *lua);
int api_descriptor_id(lua_State *lua);
int api_get_threads(lua_State *lua);
int api_living(lua_State *lua);
int api_new_requests(lua_State *lua);
int api_new_top(lua_State *lua);
int api_new_stuck(lua_State *lua);
int api_new_findings(lua_State *lua);
int api_new_conns(lua_State *lua);
int api_new_slowest(lua_State *lua);
int api_new_waits(lua_State *lua);

/* Every API function is a closure over its chisel. */
void api_push_function(struct script *script, lua_CFunction function);
static inline struct script *api_script(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

/* Raises a Lua error that names the call and the cause. */
int api_raise(lua_State *lua, const char *call, const struct scap_error *cause);
/* A whole number from 0 to `limit`, or else a Lua error. A fraction is cut off. */
uint64_t api_check_unsigned(lua_State *lua, int index, uint64_t limit);

/* Sets a key of the table on top of the stack. */
void api_set_number(lua_State *lua, const char *key, lua_Number number);
/* Pushes what the chisel's scratch text holds. */
void api_push_scratch(const struct script *script, lua_State *lua);
/* A 64-bit time as decimal text, since a Lua number would round it. */
void api_push_time(lua_State *lua, uint64_t time);
/* Traced text, made safe to print unless the chisel has asked for it as it is. */
void api_push_traced(struct script *script, lua_State *lua, struct scap_bytes text);
/* The field's value, or nil. */
void api_push_field(struct script *script, lua_State *lua, const struct script_field *field,
                    struct sinsp_event *event);

/* For the calls that make a table which libsinsp fills. Their first argument has the options, and keeps the
 * texts. */
const char *api_text_option(lua_State *lua, const char *call, const char *key);
int api_list_option(lua_State *lua, const char *call, const char *key,
                    const char *names[SINSP_TOP_FIELD_LIMIT + 1]);
/* Where to put it. Then push its userdata, and return what api_finish_table() does. */
struct script_top *api_new_table(lua_State *lua, const char *call);
int api_finish_table(lua_State *lua, const char *call, const luaL_Reg *methods);

void api_forget_format(struct script_format *format);

/* Keeps traced bytes that a chisel prints from driving the terminal. */
void api_guard_terminal(struct script *script);

#endif
