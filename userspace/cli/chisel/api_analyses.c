/* sysdrill.waits, sysdrill.conns and sysdrill.slowest: analyses that run in libsinsp, and that Lua only
 * draws. */
#include "api.h"

#include <sinsp/conns.h>
#include <sinsp/slowest.h>
#include <sinsp/waits.h>

/* It stays in Lua's registry, and so lives as long as the chisel. One of the three is set. */
struct analysis {
    struct script *script;
    struct sinsp_waits *waits;
    struct sinsp_conns *conns;
    struct sinsp_slowest *slowest;
    int callback; /* in the registry */
};

static int free_analysis(lua_State *lua)
{
    struct analysis *analysis = lua_touserdata(lua, lua_upvalueindex(1));
    sinsp_waits_free(analysis->waits);
    sinsp_conns_free(analysis->conns);
    sinsp_slowest_free(analysis->slowest);
    *analysis = (struct analysis){0};
    return 0;
}

/* Pushes a table of methods that are closures over a new analysis. The options are at index 1. */
static struct analysis *push_analysis(lua_State *lua, const luaL_Reg *methods)
{
    struct script *script = api_script(lua);
    if (!script->in_init)
        luaL_error(lua, "an analysis has to be made in on_init()");
    if (lua_isnoneornil(lua, 1)) {
        lua_settop(lua, 0);
        lua_newtable(lua);
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_newtable(lua);
    struct analysis *analysis = lua_newuserdata(lua, sizeof *analysis);
    *analysis = (struct analysis){.script = script};
    lua_newtable(lua);
    lua_pushlightuserdata(lua, analysis);
    lua_pushcclosure(lua, free_analysis, 1);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_pushlightuserdata(lua, analysis);
    luaL_openlib(lua, NULL, methods, 1);
    return analysis;
}

static uint32_t count_option(lua_State *lua, const char *key)
{
    lua_getfield(lua, 1, key);
    uint32_t count = lua_isnil(lua, -1) ? 0 : (uint32_t)api_check_unsigned(lua, -1, UINT32_MAX);
    lua_pop(lua, 1);
    return count;
}

/* Fills the table on top of the stack. */
struct filler {
    struct script *script;
    lua_State *lua;
    int count;
};

static void set_count(const struct filler *filler, const char *key, uint64_t count)
{
    api_set_number(filler->lua, key, (lua_Number)count);
}

static void set_flag(const struct filler *filler, const char *key, bool flag)
{
    lua_pushboolean(filler->lua, flag);
    lua_setfield(filler->lua, -2, key);
}

static void set_word(const struct filler *filler, const char *key, const char *word)
{
    if (!word)
        return;
    lua_pushstring(filler->lua, word);
    lua_setfield(filler->lua, -2, key);
}

static void set_traced(const struct filler *filler, const char *key, struct scap_bytes text)
{
    if (!text.data)
        return;
    api_push_traced(filler->script, filler->lua, text);
    lua_setfield(filler->lua, -2, key);
}

/* A container whose name the capture lacks goes by its id. */
static void set_process(const struct filler *filler, struct scap_bytes name, struct scap_bytes container_id,
                        struct scap_bytes container_name)
{
    set_traced(filler, "proc.name", name);
    if (filler->script->host->display->line_style == LINE_PLAIN)
        return;
    if (!container_id.size)
        container_id = (struct scap_bytes){"<NA>", strlen("<NA>")};
    set_traced(filler, "container.id", container_id);
    set_traced(filler, "container.name", container_name.size ? container_name : container_id);
}

static void push_cause(const struct filler *filler, const struct sinsp_wait_cause *cause)
{
    lua_newtable(filler->lua);
    set_word(filler, "kind", sinsp_wait_kind_name(cause->kind));
    set_traced(filler, "on", cause->on);
    set_count(filler, "time", cause->time);
    set_count(filler, "calls", cause->count);
    set_count(filler, "longest", cause->longest);
    if (cause->disk)
        set_count(filler, "disk", cause->disk);
    if (cause->waker_tid)
        set_count(filler, "waker_tid", (uint64_t)cause->waker_tid);
    if (cause->waker_name.size)
        set_traced(filler, "waker_name", cause->waker_name);
    if (cause->has_tcp_facts) {
        set_count(filler, "round_trip", cause->round_trip);
        set_count(filler, "retransmissions", cause->retransmissions);
    }
}

static void add_waits_row(void *context, const struct sinsp_waits_row *row)
{
    struct filler *filler = context;
    lua_State *lua = filler->lua;
    lua_newtable(lua);
    api_set_number(lua, "proc.pid", (lua_Number)row->pid);
    set_process(filler, row->name, row->container_id, row->container_name);
    set_count(filler, "threads", row->threads);
    uint64_t busy = 0;
    for (unsigned kind = 0; sinsp_wait_kind_name(kind); kind++) {
        set_count(filler, sinsp_wait_kind_name(kind), row->times[kind]);
        busy += kind == SINSP_WAIT_IDLE ? 0 : row->times[kind];
    }
    set_count(filler, "busy", busy);
    set_count(filler, "disk", row->disk);
    lua_newtable(lua);
    for (size_t i = 0; i < row->cause_count; i++) {
        push_cause(filler, row->causes[i]);
        lua_rawseti(lua, -2, (int)i + 1);
    }
    lua_setfield(lua, -2, "causes");
    lua_rawseti(lua, -2, ++filler->count);
}

static void set_line(const struct filler *filler, const char *key, uint64_t number,
                     struct scap_bytes arguments)
{
    lua_newtable(filler->lua);
    set_count(filler, "evt.num", number);
    lua_pushlstring(filler->lua, arguments.data, arguments.size);
    lua_setfield(filler->lua, -2, "evt.args");
    lua_setfield(filler->lua, -2, key);
}

static void add_slow_call(void *context, const struct sinsp_slow_call *call)
{
    struct filler *filler = context;
    lua_newtable(filler->lua);
    set_count(filler, "evt.latency", call->latency);
    set_word(filler, "evt.type", call->type);
    api_set_number(filler->lua, "thread.tid", (lua_Number)call->tid);
    set_process(filler, call->process, call->container_id, call->container_name);
    if (call->enter_number)
        set_line(filler, "enter", call->enter_number, call->enter_arguments);
    set_line(filler, "exit", call->exit_number, call->exit_arguments);
    lua_rawseti(filler->lua, -2, ++filler->count);
}

static int rows(lua_State *lua)
{
    const struct analysis *analysis = lua_touserdata(lua, lua_upvalueindex(1));
    struct filler filler = {analysis->script, lua, 0};
    lua_newtable(lua);
    if (analysis->slowest)
        sinsp_slowest_visit(analysis->slowest, add_slow_call, &filler);
    else if (analysis->waits && !sinsp_waits_visit(analysis->waits, 0, add_waits_row, &filler))
        return luaL_error(lua, "out of memory");
    return 1;
}

static int clear(lua_State *lua)
{
    const struct analysis *analysis = lua_touserdata(lua, lua_upvalueindex(1));
    if (analysis->waits)
        sinsp_waits_clear(analysis->waits);
    return 0;
}

int api_new_waits(lua_State *lua)
{
    struct analysis *analysis = push_analysis(lua, (const luaL_Reg[]){{"rows", rows}, {"clear", clear}, {0}});
    const struct script *script = analysis->script;
    struct sinsp_waits_options options = {sizeof options, script->name,
                                          .ended_limit = count_option(lua, "ended_limit")};
    struct scap_error error;
    analysis->waits = sinsp_waits_new(script->host->pipeline, &options, script->consumer, &error);
    return analysis->waits ? 1 : api_raise(lua, "sysdrill.waits", &error);
}

int api_new_slowest(lua_State *lua)
{
    struct analysis *analysis = push_analysis(lua, (const luaL_Reg[]){{"rows", rows}, {0}});
    const struct script *script = analysis->script;
    struct sinsp_slowest_options options = {sizeof options, script->name,
                                            .count = count_option(lua, "count")};
    lua_getfield(lua, 1, "filter");
    options.filter = luaL_optstring(lua, -1, NULL);
    struct scap_error error;
    analysis->slowest = sinsp_slowest_new(script->host->pipeline, &options, script->consumer, &error);
    lua_pop(lua, 1);
    return analysis->slowest ? 1 : api_raise(lua, "sysdrill.slowest", &error);
}

static void set_endpoint(const struct filler *filler, const char *key, struct scap_bytes address,
                         unsigned port)
{
    struct sinsp_text *text = &filler->script->text;
    if (!address.data)
        return;
    bool is_ipv6 = memchr(address.data, ':', address.size) != NULL;
    text->size = 0;
    sinsp_text_printf(text, is_ipv6 ? "[%.*s]:%u" : "%.*s:%u", (int)address.size, address.data, port);
    api_push_scratch(filler->script, filler->lua);
    lua_setfield(filler->lua, -2, key);
}

static bool call_with_connection(void *context, const struct sinsp_connection *connection,
                                 struct scap_error *error)
{
    enum {
        KEY_COUNT = 16
    };
    const struct analysis *analysis = context;
    lua_State *lua = analysis->script->lua;
    const struct filler filler = {analysis->script, lua, 0};
    lua_rawgeti(lua, LUA_REGISTRYINDEX, analysis->callback);
    lua_createtable(lua, 0, KEY_COUNT);
    api_set_number(lua, "proc.pid", (lua_Number)connection->pid);
    set_process(&filler, connection->process, connection->container_id, connection->container_name);
    set_word(&filler, "fd.l4proto", connection->protocol);
    set_endpoint(&filler, "client", connection->client_address, connection->client_port);
    set_endpoint(&filler, "server", connection->server_address, connection->server_port);
    set_word(&filler, "role", connection->is_server ? "server" : "client");
    set_count(&filler, "received", connection->received);
    set_count(&filler, "sent", connection->sent);
    set_count(&filler, "duration", connection->duration);
    set_word(&filler, "outcome", connection->outcome);
    set_word(&filler, "error", connection->error);
    set_flag(&filler, "is_open", connection->is_open);
    if (connection->was_open)
        set_flag(&filler, "was_open", true);
    uint64_t seconds = connection->start / SCAP_NS_PER_SECOND;
    lua_pushnumber(lua, (lua_Number)seconds);
    lua_pushnumber(lua, (lua_Number)(connection->start % SCAP_NS_PER_SECOND));
    bool ignored;
    return script_call(analysis->script, 3, &ignored, error);
}

int api_new_conns(lua_State *lua)
{
    struct analysis *analysis = push_analysis(lua, (const luaL_Reg[]){{0}});
    const struct script *script = analysis->script;
    lua_getfield(lua, 1, "on_connection");
    if (!lua_isfunction(lua, -1))
        return luaL_error(lua, "sysdrill.conns: on_connection must be a function");
    analysis->callback = luaL_ref(lua, LUA_REGISTRYINDEX);
    struct sinsp_conns_options options = {sizeof options, script->name, count_option(lua, "open_limit"),
                                          call_with_connection, analysis};
    struct scap_error error;
    analysis->conns = sinsp_conns_new(script->host->pipeline, &options, script->consumer, &error);
    return analysis->conns ? 1 : api_raise(lua, "sysdrill.conns", &error);
}
