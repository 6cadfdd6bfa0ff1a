/* sysdrill.stuck and sysdrill.findings: analyses in libsinsp, each as a function that gives its rows. */
#include "api.h"

#include <sinsp/findings.h>
#include <sinsp/stuck.h>

struct analysis {
    struct sinsp_stuck *stuck;
    struct sinsp_findings *findings;
};

struct row_list {
    struct script *script;
    lua_State *lua;
    int count;
};

static void set_word(lua_State *lua, const char *key, const char *word)
{
    if (!*word)
        return;
    lua_pushstring(lua, word);
    lua_setfield(lua, -2, key);
}

static void set_traced(const struct row_list *list, const char *key, struct scap_bytes text)
{
    if (!text.size)
        return;
    api_push_traced(list->script, list->lua, text);
    lua_setfield(list->lua, -2, key);
}

static void set_id(lua_State *lua, const char *key, int64_t id)
{
    if (id > 0)
        api_set_number(lua, key, (lua_Number)id);
}

static void push_party(const struct row_list *list, const struct sinsp_stuck_party *party)
{
    lua_newtable(list->lua);
    set_id(list->lua, "proc.pid", party->pid);
    set_id(list->lua, "thread.tid", party->tid);
    set_traced(list, "proc.name", party->name);
}

static void push_wait(void *context, const struct sinsp_stuck_row *row)
{
    static const char *const levels[] = {"idle", "waiting", "stuck", "deadlocked"};
    struct row_list *list = context;
    lua_State *lua = list->lua;
    push_party(list, &row->who);
    set_traced(list, "container.id", row->container_id);
    set_traced(list, "container.name", row->container_name);
    set_word(lua, "level", levels[row->level]);
    set_word(lua, "awaits", row->awaits);
    set_word(lua, "state", row->state);
    set_traced(list, "call", row->call);
    set_traced(list, "wchan", row->wait_channel);
    set_traced(list, "object", row->object);
    set_traced(list, "summary", row->summary);
    set_traced(list, "circle", row->circle);
    api_set_number(lua, "duration", (lua_Number)row->duration);
    if (row->fd >= 0)
        api_set_number(lua, "fd.num", (lua_Number)row->fd);
    lua_pushboolean(lua, row->has_ended);
    lua_setfield(lua, -2, "ended");
    lua_newtable(lua);
    for (size_t i = 0; i < row->other_count; i++) {
        push_party(list, &row->others[i]);
        lua_rawseti(lua, -2, (int)i + 1);
    }
    lua_setfield(lua, -2, "others");
    lua_rawseti(lua, -2, ++list->count);
}

static void push_finding(void *context, const struct sinsp_finding *finding)
{
    static const char *const severities[] = {"note", "warning", "critical"};
    struct row_list *list = context;
    lua_State *lua = list->lua;
    push_party(list, &(struct sinsp_stuck_party){.pid = finding->pid, .name = finding->process_name});
    set_traced(list, "container.name", finding->container_name);
    set_word(lua, "severity", severities[finding->severity]);
    set_word(lua, "kind", finding->kind);
    set_traced(list, "text", finding->text);
    api_set_number(lua, "figure", finding->figure);
    set_word(lua, "unit", finding->unit);
    set_word(lua, "chisel", finding->chisel);
    set_word(lua, "filter", finding->filter);
    lua_rawseti(lua, -2, ++list->count);
}

static int rows(lua_State *lua)
{
    const struct analysis *analysis = lua_touserdata(lua, lua_upvalueindex(2));
    struct row_list list = {api_script(lua), lua, 0};
    lua_newtable(lua);
    bool whole = analysis->stuck ? sinsp_stuck_visit(analysis->stuck, push_wait, &list)
                                 : sinsp_findings_visit(analysis->findings, push_finding, &list);
    return whole ? 1 : luaL_error(lua, "out of memory");
}

static int free_analysis(lua_State *lua)
{
    const struct analysis *analysis = lua_touserdata(lua, 1);
    sinsp_stuck_free(analysis->stuck);
    sinsp_findings_free(analysis->findings);
    return 0;
}

/* Leaves the function on the stack. The analysis lasts as long as the chisel, since it is a consumer. */
static struct analysis *push_analysis(lua_State *lua, const char *call)
{
    if (!api_script(lua)->in_init)
        luaL_error(lua, "%s: call it from on_init()", call);
    lua_pushlightuserdata(lua, api_script(lua));
    struct analysis *analysis = lua_newuserdata(lua, sizeof *analysis);
    *analysis = (struct analysis){0};
    lua_newtable(lua);
    lua_pushcfunction(lua, free_analysis);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_pushcclosure(lua, rows, 2);
    return analysis;
}

int api_new_stuck(lua_State *lua)
{
    const struct script *script = api_script(lua);
    struct analysis *analysis = push_analysis(lua, "sysdrill.stuck");
    struct scap_error error;
    analysis->stuck = sinsp_stuck_new(script->host->pipeline, script->consumer, &error);
    return analysis->stuck ? 1 : api_raise(lua, "sysdrill.stuck", &error);
}

int api_new_findings(lua_State *lua)
{
    const struct script *script = api_script(lua);
    struct analysis *analysis = push_analysis(lua, "sysdrill.findings");
    struct scap_error error;
    analysis->findings = sinsp_findings_new(script->host->pipeline, script->consumer, &error);
    return analysis->findings ? 1 : api_raise(lua, "sysdrill.findings", &error);
}
