/* Snapshots of the threads, descriptors and containers, as Lua tables. */
#include "api.h"

#include <sinsp/tables.h>

enum column {
    COLUMN_USER,
    COLUMN_THREADS,
    COLUMN_CONTAINER_ID,
    COLUMN_CONTAINER_NAME,
    COLUMN_FD_NAME,
    COLUMN_FD_TYPE,
    COLUMN_SERVER_ADDRESS,
    COLUMN_SERVER_PORT,
    COLUMN_CLIENT_ADDRESS,
    COLUMN_CLIENT_PORT,
    COLUMN_IS_SERVER,
    COLUMN_PROTOCOL,
    COLUMN_CONNECTED,
    COLUMN_COUNT,
};

static const struct {
    const char *key, *field;
} columns[COLUMN_COUNT] = {
    [COLUMN_USER] = {"username", "user.name"},
    [COLUMN_THREADS] = {"nchilds", "proc.nchilds"},
    [COLUMN_CONTAINER_ID] = {"container_id", "container.id"},
    [COLUMN_CONTAINER_NAME] = {"container_name", "container.name"},
    [COLUMN_FD_NAME] = {"name", "fd.name"},
    [COLUMN_FD_TYPE] = {"type", "fd.type"},
    [COLUMN_SERVER_ADDRESS] = {"sip", "fd.sip"},
    [COLUMN_SERVER_PORT] = {"sport", "fd.sport"},
    [COLUMN_CLIENT_ADDRESS] = {"cip", "fd.cip"},
    [COLUMN_CLIENT_PORT] = {"cport", "fd.cport"},
    [COLUMN_IS_SERVER] = {"is_server", "fd.is_server"},
    [COLUMN_PROTOCOL] = {"l4proto", "fd.l4proto"},
    [COLUMN_CONNECTED] = {"connected", "fd.connected"},
};

static const char *const socket_states[1 << (32 - SCAP_SOCKET_STATE_SHIFT)] = {
    [SCAP_SOCKET_ESTABLISHED] = "ESTABLISHED", [SCAP_SOCKET_SYN_SENT] = "SYN_SENT",
    [SCAP_SOCKET_SYN_RECV] = "SYN_RECV",       [SCAP_SOCKET_FIN_WAIT1] = "FIN_WAIT1",
    [SCAP_SOCKET_FIN_WAIT2] = "FIN_WAIT2",     [SCAP_SOCKET_TIME_WAIT] = "TIME_WAIT",
    [SCAP_SOCKET_CLOSE_WAIT] = "CLOSE_WAIT",   [SCAP_SOCKET_LAST_ACK] = "LAST_ACK",
    [SCAP_SOCKET_LISTEN] = "LISTEN",           [SCAP_SOCKET_CLOSING] = "CLOSING",
    [SCAP_SOCKET_UNCONNECTED] = "UNCONNECTED",
};

struct table_request {
    const char *call;
    const char *filter; /* or NULL */
    bool with_descriptors, barebone;
    bool extended; /* sysdrill's: more keys, and a descriptor table that threads share is given once */
};

struct walk {
    struct script *script;
    lua_State *lua;
    struct table_request request;
    struct sinsp_filter *filter;
    struct sinsp_field *fields[COLUMN_COUNT];
    int listed_processes; /* the stack index of a set of pids */
    bool has_descriptor, has_match, failed;
};

static void set_text(struct walk *walk, const char *key, struct scap_bytes text)
{
    api_push_traced(walk->script, walk->lua, text);
    lua_setfield(walk->lua, -2, key);
}

/* `otherwise` is Lua's text for an absent value, or NULL to leave the key out. */
static void set_column(struct walk *walk, enum column column, struct sinsp_event *row, const char *otherwise)
{
    api_push_field(walk->script, walk->lua, &(struct script_field){.field = walk->fields[column]}, row);
    if (otherwise && lua_isnil(walk->lua, -1)) {
        lua_pop(walk->lua, 1);
        lua_pushstring(walk->lua, otherwise);
    }
    lua_setfield(walk->lua, -2, columns[column].key);
}

static void set_list(struct walk *walk, const char *key, struct scap_bytes items)
{
    lua_newtable(walk->lua);
    int count = 0;
    for (size_t at = 0; at < items.size;) {
        const char *end = memchr(items.data + at, '\0', items.size - at);
        struct scap_bytes item = {items.data + at, end ? (size_t)(end - items.data) - at : items.size - at};
        api_push_traced(walk->script, walk->lua, item);
        lua_rawseti(walk->lua, -2, ++count);
        at += item.size + 1;
    }
    lua_setfield(walk->lua, -2, key);
}

static void push_descriptor(struct walk *walk, struct sinsp_event *row, const struct scap_fd *fd)
{
    lua_newtable(walk->lua);
    if (!walk->request.barebone) {
        set_column(walk, COLUMN_FD_NAME, row, "");
        set_column(walk, COLUMN_FD_TYPE, row, "<NA>");
    }
    bool listens = fd->kind == SCAP_FD_IPV4_LISTENER || fd->kind == SCAP_FD_IPV6_LISTENER;
    if (!listens && fd->kind != SCAP_FD_IPV4 && fd->kind != SCAP_FD_IPV6)
        return;
    set_column(walk, COLUMN_SERVER_ADDRESS, row, NULL);
    set_column(walk, COLUMN_SERVER_PORT, row, NULL);
    set_column(walk, COLUMN_IS_SERVER, row, NULL);
    set_column(walk, COLUMN_PROTOCOL, row, "<NA>");
    if (walk->request.extended) {
        const char *state = socket_states[fd->marks >> SCAP_SOCKET_STATE_SHIFT];
        lua_pushstring(walk->lua, state ? state : "<NA>");
        lua_setfield(walk->lua, -2, "state");
    }
    if (listens)
        return;
    set_column(walk, COLUMN_CLIENT_ADDRESS, row, NULL);
    set_column(walk, COLUMN_CLIENT_PORT, row, NULL);
    if (walk->request.extended)
        set_column(walk, COLUMN_CONNECTED, row, NULL);
}

static bool visit_descriptor(void *context, struct sinsp_event *row)
{
    struct walk *walk = context;
    walk->has_descriptor = true;
    if (walk->filter && !sinsp_filter_matches(walk->filter, row))
        return true;
    walk->has_match = true;
    struct scap_fd fd;
    if (walk->request.with_descriptors && sinsp_describe_fd(row, &fd, sizeof fd)) {
        lua_pushnumber(walk->lua, (lua_Number)fd.number);
        push_descriptor(walk, row, &fd);
        lua_rawset(walk->lua, -3);
    }
    return walk->request.with_descriptors;
}

static void set_thread_details(struct walk *walk, struct sinsp_event *row, const struct scap_thread *thread)
{
    lua_State *lua = walk->lua;
    api_set_number(lua, "ptid", (lua_Number)thread->ptid);
    api_set_number(lua, "flags", thread->clone_flags);
    api_set_number(lua, "fdlimit", (uint32_t)thread->fd_limit);
    api_set_number(lua, "uid", thread->uid);
    api_set_number(lua, "gid", thread->gid);
    api_set_number(lua, "vmsize_kb", thread->vm_size_kb);
    api_set_number(lua, "vmrss_kb", thread->vm_rss_kb);
    api_set_number(lua, "vmswap_kb", thread->vm_swap_kb);
    api_set_number(lua, "pfmajor", (lua_Number)thread->major_faults);
    api_set_number(lua, "pfminor", (lua_Number)thread->minor_faults);
    set_text(walk, "comm", thread->comm);
    set_text(walk, "exe", thread->exe);
    set_list(walk, "args", thread->args);
    set_list(walk, "env", thread->env);
    api_push_time(lua, thread->start_time);
    lua_setfield(lua, -2, "clone_ts");
    set_column(walk, COLUMN_USER, row, "<NA>");
    set_column(walk, COLUMN_THREADS, row, NULL);
    if (walk->request.extended) {
        set_column(walk, COLUMN_CONTAINER_ID, row, NULL);
        set_column(walk, COLUMN_CONTAINER_NAME, row, NULL);
    }
}

static bool is_listed(struct walk *walk, int64_t pid)
{
    lua_pushnumber(walk->lua, (lua_Number)pid);
    lua_rawget(walk->lua, walk->listed_processes);
    bool listed = lua_toboolean(walk->lua, -1);
    lua_pop(walk->lua, 1);
    return listed;
}

static void mark_listed(struct walk *walk, int64_t pid)
{
    lua_pushnumber(walk->lua, (lua_Number)pid);
    lua_pushboolean(walk->lua, true);
    lua_rawset(walk->lua, walk->listed_processes);
}

/* Pushes the thread's matching descriptors, and says whether the thread passes the filter. */
static bool push_descriptors(struct walk *walk, struct sinsp_event *row)
{
    lua_newtable(walk->lua);
    walk->has_descriptor = walk->has_match = false;
    if (walk->filter || walk->request.with_descriptors)
        walk->failed |= !sinsp_each_fd(row, visit_descriptor, walk);
    if (walk->has_descriptor)
        return walk->has_match;
    return !walk->filter || sinsp_filter_matches(walk->filter, row);
}

static bool visit_thread(void *context, struct sinsp_event *row)
{
    struct walk *walk = context;
    lua_State *lua = walk->lua;
    struct scap_thread thread;
    if (!sinsp_describe_thread(row, &thread, sizeof thread))
        return true;
    bool once = walk->request.extended && walk->request.with_descriptors &&
                (thread.tid == thread.pid || (thread.clone_flags & SCAP_CLONE_FLAGS_CLONE_FILES));
    if (once && is_listed(walk, thread.pid))
        return true;

    lua_pushnumber(lua, (lua_Number)thread.tid);
    lua_newtable(lua);
    if (!push_descriptors(walk, row)) {
        lua_pop(lua, 3);
        return true;
    }
    lua_setfield(lua, -2, "fdtable");
    api_set_number(lua, "tid", (lua_Number)thread.tid);
    api_set_number(lua, "pid", (lua_Number)thread.pid);
    if (!walk->request.barebone)
        set_thread_details(walk, row, &thread);
    lua_rawset(lua, -3);
    if (once)
        mark_listed(walk, thread.pid);
    return true;
}

static bool prepare_walk(struct walk *walk, struct scap_error *error)
{
    struct sinsp *sinsp = walk->script->host->sinsp;
    for (int i = 0; i < COLUMN_COUNT; i++) {
        walk->fields[i] = sinsp_field(sinsp, columns[i].field, error);
        if (!walk->fields[i])
            return false;
    }
    if (!walk->request.filter || !walk->request.filter[0])
        return true;
    walk->filter = sinsp_filter_new(sinsp, walk->request.filter, error);
    if (!walk->filter)
        return false;
    const char *event_field = sinsp_filter_event_field(walk->filter);
    if (!event_field)
        return true;
    scap_fail(error, "%s is about an event, and this filter is tried on threads and descriptors",
              event_field);
    sinsp_filter_free(walk->filter);
    return false;
}

static int push_thread_table(lua_State *lua, struct table_request request)
{
    struct script *script = api_script(lua);
    struct walk walk = {.script = script, .lua = lua, .request = request};
    struct scap_error error;
    if (!prepare_walk(&walk, &error))
        return api_raise(lua, request.call, &error);
    script_read_anything(script);

    lua_newtable(lua);
    walk.listed_processes = lua_gettop(lua);
    lua_newtable(lua);
    bool complete = sinsp_each_thread(script->host->sinsp, visit_thread, &walk) && !walk.failed;
    sinsp_filter_free(walk.filter);
    return complete ? 1 : luaL_error(lua, "out of memory");
}

static int push_sysdig_table(lua_State *lua, bool with_descriptors, bool barebone)
{
    struct table_request request = {"sysdig.get_thread_table", luaL_optstring(lua, 1, NULL), with_descriptors,
                                    barebone, false};
    return push_thread_table(lua, request);
}

static int get_thread_table(lua_State *lua)
{
    return push_sysdig_table(lua, true, false);
}

static int get_thread_table_nofds(lua_State *lua)
{
    return push_sysdig_table(lua, false, false);
}

static int get_thread_table_barebone(lua_State *lua)
{
    return push_sysdig_table(lua, true, true);
}

static int get_thread_table_barebone_nofds(lua_State *lua)
{
    return push_sysdig_table(lua, false, true);
}

int api_get_threads(lua_State *lua)
{
    struct table_request request = {"sysdrill.get_threads", luaL_optstring(lua, 1, NULL),
                                    lua_toboolean(lua, 2), false, true};
    return push_thread_table(lua, request);
}

struct census {
    lua_State *lua; /* with the set on top of its stack */
    lua_Number count;
    bool failed;
};

static bool count_id(struct census *census, lua_Number id)
{
    lua_pushnumber(census->lua, id);
    lua_pushboolean(census->lua, true);
    lua_rawset(census->lua, -3);
    census->count++;
    return true;
}

static bool count_thread(void *context, struct sinsp_event *row)
{
    return count_id(context, (lua_Number)sinsp_event_raw(row)->tid);
}

static bool count_descriptor(void *context, struct sinsp_event *row)
{
    return count_id(context, (lua_Number)sinsp_fd_identity(row));
}

static bool count_descriptors(void *context, struct sinsp_event *row)
{
    struct census *census = context;
    struct scap_thread thread;
    bool has_leaders = sinsp_describe_thread(row, &thread, sizeof thread) &&
                       (thread.clone_flags & SCAP_CLONE_FLAGS_CLONE_FILES);
    census->failed |= !has_leaders && !sinsp_each_fd(row, count_descriptor, census);
    return true;
}

int api_living(lua_State *lua)
{
    static const char *const kinds[] = {"thread", "descriptor", NULL};
    static sinsp_row_visitor *const visitors[] = {count_thread, count_descriptors};
    sinsp_row_visitor *visit = visitors[luaL_checkoption(lua, 1, NULL, kinds)];
    struct census census = {.lua = lua};
    lua_newtable(lua);
    if (!sinsp_each_thread(api_script(lua)->host->sinsp, visit, &census) || census.failed)
        return luaL_error(lua, "out of memory");
    lua_pushnumber(lua, census.count);
    return 2;
}

static bool visit_container(void *context, const struct sinsp_container_summary *container)
{
    struct walk *walk = context;
    lua_newtable(walk->lua);
    set_text(walk, "id", container->id);
    set_text(walk, "name", container->name);
    set_text(walk, "image", container->image);
    set_text(walk, "type", container->type);
    lua_rawseti(walk->lua, -2, (int)lua_objlen(walk->lua, -2) + 1);
    return true;
}

static int get_container_table(lua_State *lua)
{
    struct walk walk = {.script = api_script(lua), .lua = lua};
    lua_newtable(lua);
    sinsp_each_container(walk.script->host->sinsp, visit_container, &walk);
    return 1;
}

const luaL_Reg api_sysdig_table_functions[] = {
    {"get_thread_table", get_thread_table},
    {"get_thread_table_nofds", get_thread_table_nofds},
    {"get_thread_table_barebone", get_thread_table_barebone},
    {"get_thread_table_barebone_nofds", get_thread_table_barebone_nofds},
    {"get_container_table", get_container_table},
    {NULL, NULL},
};
