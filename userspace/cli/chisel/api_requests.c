/* sysdrill.requests: totals and percentiles that libsinsp keeps. */
#include "api.h"

#define REQUESTS_TYPE "sysdrill.requests"

struct row_list {
    struct script *script;
    lua_State *lua;
    int count;
};

static void push_row(void *context, const struct sinsp_requests_row *row)
{
    struct row_list *list = context;
    lua_State *lua = list->lua;
    lua_newtable(lua);
    for (int i = 0; i < SINSP_REQUEST_KEY_LIMIT && row->keys[i].data; i++) {
        api_push_traced(list->script, lua, row->keys[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    api_set_number(lua, "count", (lua_Number)row->count);
    api_set_number(lua, "failed", (lua_Number)row->failed);
    api_set_number(lua, "unanswered", (lua_Number)row->unanswered);
    api_set_number(lua, "pending", (lua_Number)row->pending);
    api_set_number(lua, "unknown", (lua_Number)row->unknown);
    api_set_number(lua, "request_bytes", (lua_Number)row->request_bytes);
    api_set_number(lua, "reply_bytes", (lua_Number)row->reply_bytes);
    if (row->timed) {
        api_set_number(lua, "total_time", (lua_Number)row->total_time);
        api_set_number(lua, "longest", (lua_Number)row->longest);
        api_set_number(lua, "p50", (lua_Number)sinsp_durations_percentile(row->durations, 50));
        api_set_number(lua, "p90", (lua_Number)sinsp_durations_percentile(row->durations, 90));
        api_set_number(lua, "p98", (lua_Number)sinsp_durations_percentile(row->durations, 98));
        api_set_number(lua, "p99", (lua_Number)sinsp_durations_percentile(row->durations, 99));
    }
    lua_rawseti(lua, -2, ++list->count);
}

static struct sinsp_requests *totals_at(lua_State *lua)
{
    return *(struct sinsp_requests **)luaL_checkudata(lua, 1, REQUESTS_TYPE);
}

static int rows(lua_State *lua)
{
    static const char *const orders[] = {"time", "count", "failed", "longest", "bytes", NULL};
    const struct sinsp_requests *totals = totals_at(lua);
    enum sinsp_requests_order order = (enum sinsp_requests_order)luaL_checkoption(lua, 2, "time", orders);
    size_t limit = lua_isnoneornil(lua, 3) ? 0 : (size_t)api_check_unsigned(lua, 3, UINT32_MAX);
    struct row_list list = {api_script(lua), lua, 0};
    lua_newtable(lua);
    return sinsp_requests_visit(totals, order, limit, push_row, &list) ? 1 : luaL_error(lua, "out of memory");
}

static int clear(lua_State *lua)
{
    sinsp_requests_clear(totals_at(lua));
    return 0;
}

int api_new_requests(lua_State *lua)
{
    static const luaL_Reg methods[] = {{"rows", rows}, {"clear", clear}, {NULL, NULL}};
    struct script *script = api_script(lua);
    struct script_top *place = api_new_table(lua, REQUESTS_TYPE);
    const char *keys[SINSP_TOP_FIELD_LIMIT + 1];
    api_list_option(lua, REQUESTS_TYPE, "keys", keys);
    struct sinsp_requests_options options = {
        .size = sizeof options, .keys = keys, .filter = api_text_option(lua, REQUESTS_TYPE, "filter")};

    struct scap_error error;
    if (!(place->requests = sinsp_requests_new(script->host->sinsp, &options, &error)))
        return api_raise(lua, REQUESTS_TYPE, &error);
    *(struct sinsp_requests **)lua_newuserdata(lua, sizeof(struct sinsp_requests *)) = place->requests;
    return api_finish_table(lua, REQUESTS_TYPE, methods);
}
