/* Reads a Lua file's `view_info`, or its list `views`. */
#include "views.h"

#include "chisel/script.h"

#include <stdlib.h>

/* Every function reads the table on top of the Lua stack. A mistake is a Lua error. */
struct reading {
    lua_State *lua;
    bool with_containers;
    struct view *view;
    struct view **end; /* of the list */
};

static bool push_key(struct reading *reading, const char *key, int type)
{
    lua_State *lua = reading->lua;
    lua_getfield(lua, -1, key);
    if (lua_type(lua, -1) == type)
        return true;
    if (!lua_isnil(lua, -1))
        luaL_error(lua, "%s must be a %s", key, lua_typename(lua, type));
    lua_pop(lua, 1);
    return false;
}

static const char *pop_text(struct reading *reading)
{
    struct word_list *texts = &reading->view->texts;
    size_t size;
    const char *text = lua_tolstring(reading->lua, -1, &size);
    if (!word_list_add(texts, text, size))
        luaL_error(reading->lua, "out of memory");
    lua_pop(reading->lua, 1);
    return texts->items[texts->count - 1];
}

static const char *text_or(struct reading *reading, const char *key, const char *otherwise)
{
    return push_key(reading, key, LUA_TSTRING) ? pop_text(reading) : otherwise;
}

static const char *required_text(struct reading *reading, const char *key, const char *owner)
{
    const char *text = text_or(reading, key, "");
    if (!*text)
        luaL_error(reading->lua, "%s has no %s", owner, key);
    return text;
}

static bool flag_or(struct reading *reading, const char *key, bool otherwise)
{
    if (!push_key(reading, key, LUA_TBOOLEAN))
        return otherwise;
    bool flag = lua_toboolean(reading->lua, -1);
    lua_pop(reading->lua, 1);
    return flag;
}

/* Calls `read` with each item of the list on top of the stack, and that has to pop it. */
static void each_item(struct reading *reading, const char *key, int type,
                      void (*read)(struct reading *reading, void *context), void *context)
{
    lua_State *lua = reading->lua;
    if (!push_key(reading, key, LUA_TTABLE))
        return;
    for (int i = 1; i <= (int)lua_objlen(lua, -1); i++) {
        lua_rawgeti(lua, -1, i);
        if (lua_type(lua, -1) != type)
            luaL_error(lua, "each of the %s must be a %s", key, lua_typename(lua, type));
        read(reading, context);
    }
    lua_pop(lua, 1);
}

static void read_word(struct reading *reading, void *words)
{
    if (!words_add(words, pop_text(reading), NULL))
        luaL_error(reading->lua, "out of memory");
}

static void read_column_tag(struct reading *reading, void *is_left_out)
{
    const char *unwanted = reading->with_containers ? "default" : "containers";
    *(bool *)is_left_out |= strcmp(pop_text(reading), unwanted) == 0;
}

static enum sinsp_aggregation read_aggregation(struct reading *reading, const char *key,
                                               enum column_rate *rate)
{
    static const struct {
        const char *name;
        enum sinsp_aggregation how;
        enum column_rate rate;
    } kinds[] = {
        {"NONE", SINSP_FIRST, RATE_NONE}, {"LAST", SINSP_LAST, RATE_NONE},
        {"SUM", SINSP_SUM, RATE_NONE},    {"AVG", SINSP_MEAN, RATE_NONE},
        {"MIN", SINSP_MIN, RATE_NONE},    {"TIME_AVG", SINSP_SUM, RATE_PER_SECOND},
        {"MAX", SINSP_MAX, RATE_NONE},    {"PERCENT", SINSP_SUM, RATE_PERCENT},
    };
    const char *name = text_or(reading, key, "NONE");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(name, kinds[i].name) == 0) {
            *rate = kinds[i].rate ? kinds[i].rate : *rate;
            return kinds[i].how;
        }
    }
    return luaL_error(reading->lua, "%s is %s: use SUM, AVG, TIME_AVG, PERCENT, MIN, MAX or LAST", key, name);
}

static void read_column(struct reading *reading, void *context)
{
    struct view *view = context;
    struct view_column column = {.field = required_text(reading, "field", "a column")};
    column.name = text_or(reading, "name", column.field);
    column.description = text_or(reading, "description", "");
    column.filter = text_or(reading, "filter", NULL);
    column.filter_field = text_or(reading, "filterfield", column.field);
    column.aggregation = read_aggregation(reading, "aggregation", &column.rate);
    column.merging = read_aggregation(reading, "groupby_aggregation", &column.rate);
    column.is_key = flag_or(reading, "is_key", false);
    column.is_group = flag_or(reading, "is_groupby_key", false);
    column.is_hidden = flag_or(reading, "is_hidden", column.is_key || column.is_group);
    column.is_sorting = flag_or(reading, "is_sorting", false);
    column.is_sampled = flag_or(reading, "is_sampled", false);
    column.is_required = flag_or(reading, "is_required", false);
    column.is_for_child_only = flag_or(reading, "filter_in_child_only", false);
    if (push_key(reading, "colsize", LUA_TNUMBER)) {
        lua_Number width = lua_tonumber(reading->lua, -1);
        column.width = width > 0 && width < 1000 ? (int)width : 0;
        lua_pop(reading->lua, 1);
    }
    bool is_left_out = false;
    each_item(reading, "tags", LUA_TSTRING, read_column_tag, &is_left_out);
    lua_pop(reading->lua, 1);
    if (is_left_out)
        return;
    if (view->column_count == VIEW_COLUMN_LIMIT)
        luaL_error(reading->lua, "a view has at most %d columns", VIEW_COLUMN_LIMIT);
    view->columns[view->column_count++] = column;
}

static void read_action(struct reading *reading, void *context)
{
    struct view *view = context;
    if (view->action_count == VIEW_ACTION_LIMIT)
        luaL_error(reading->lua, "a view has at most %d actions", VIEW_ACTION_LIMIT);
    struct view_action *action = &view->actions[view->action_count++];
    action->hotkey = *text_or(reading, "hotkey", "");
    action->command = required_text(reading, "command", "an action");
    action->description = text_or(reading, "description", action->command);
    action->asks = flag_or(reading, "ask_confirmation", false);
    action->waits = flag_or(reading, "wait_finish", true);
    lua_pop(reading->lua, 1);
}

static enum view_type read_type(struct reading *reading)
{
    static const char *const names[] = {
        [VIEW_TABLE] = "table",       [VIEW_LIST] = "list",   [VIEW_SPECTROGRAM] = "spectrogram",
        [VIEW_FINDINGS] = "findings", [VIEW_WAITS] = "waits", [VIEW_REQUESTS] = "requests"};
    const char *name = text_or(reading, "view_type", "table");
    for (size_t type = 0; type < sizeof names / sizeof *names; type++)
        if (strcmp(name, names[type]) == 0)
            return (enum view_type)type;
    return luaL_error(reading->lua, "view_type is %s: use table, list or spectrogram", name);
}

static void read_view(struct reading *reading, void *context)
{
    (void)context;
    struct view *view = reading->view = calloc(1, sizeof *view);
    if (!view) {
        luaL_error(reading->lua, "out of memory");
        return;
    }
    view->id = required_text(reading, "id", "a view");
    view->name = text_or(reading, "name", view->id);
    view->description = text_or(reading, "description", "");
    view->filter = text_or(reading, "filter", "");
    view->target = text_or(reading, "drilldown_target", "");
    view->type = read_type(reading);
    view->uses_defaults = flag_or(reading, "use_defaults", false);
    view->propagates_filter = flag_or(reading, "propagate_filter", true);
    view->is_root = flag_or(reading, "is_root", false);
    each_item(reading, "tips", LUA_TSTRING, read_word, &view->tips);
    each_item(reading, "tags", LUA_TSTRING, read_word, &view->tags);
    each_item(reading, "applies_to", LUA_TSTRING, read_word, &view->applies_to);
    each_item(reading, "columns", LUA_TTABLE, read_column, view);
    each_item(reading, "actions", LUA_TTABLE, read_action, view);
    lua_pop(reading->lua, 1);
    *reading->end = view;
    reading->end = &view->next;
    reading->view = NULL;
}

static int read_globals(lua_State *lua)
{
    struct reading *reading = lua_touserdata(lua, 1);
    lua_pushvalue(lua, LUA_GLOBALSINDEX);
    if (push_key(reading, "view_info", LUA_TTABLE))
        read_view(reading, NULL);
    else
        each_item(reading, "views", LUA_TTABLE, read_view, NULL);
    return 0;
}

bool view_file_read(struct chisel_host *host, const char *path, bool is_stock, struct view **list,
                    struct scap_error *error)
{
    *list = NULL;
    const char *slash = strrchr(path, '/');
    struct script *script = script_load(host, slash ? slash + 1 : path, path, is_stock, error);
    if (!script)
        return false;
    struct reading reading = {script->lua, host->display->line_style != LINE_PLAIN, NULL, list};
    bool is_read = lua_cpcall(script->lua, read_globals, &reading) == 0 ||
                   scap_fail(error, "%s: %s", path, lua_tostring(script->lua, -1));
    view_free(reading.view);
    script_free(script);
    return is_read;
}

void view_free(struct view *view)
{
    if (!view)
        return;
    free(view->tips.items);
    free(view->tags.items);
    free(view->applies_to.items);
    word_list_clear(&view->texts);
    free(view);
}
