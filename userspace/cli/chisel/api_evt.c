/* The table `evt`, and how values reach Lua. */
#include "api.h"

#include <sinsp/tables.h>

/* Whether any of eight bytes is below the space or above the tilde. */
static bool word_has_unprintable(const char *bytes)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (word | (word - ones * ' ') | (word + ones)) & (ones * 0x80);
}

static bool is_printable_ascii(struct scap_bytes text)
{
    if (text.size >= sizeof(uint64_t)) {
        size_t last = text.size - sizeof(uint64_t);
        for (size_t i = 0; i < last; i += sizeof(uint64_t)) {
            if (word_has_unprintable(text.data + i))
                return false;
        }
        return !word_has_unprintable(text.data + last);
    }
    for (size_t i = 0; i < text.size; i++) {
        if ((unsigned char)(text.data[i] - ' ') > '~' - ' ')
            return false;
    }
    return true;
}

static void push_exact(struct script *script, lua_State *lua, struct scap_bytes bytes)
{
    for (size_t i = 0; i < bytes.size && !script->holds_control_bytes; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        script->holds_control_bytes =
            byte > '~' || (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t');
    }
    lua_pushlstring(lua, bytes.size ? bytes.data : "", bytes.size);
}

void api_push_traced(struct script *script, lua_State *lua, struct scap_bytes text)
{
    if (is_printable_ascii(text)) {
        lua_pushlstring(lua, text.size ? text.data : "", text.size);
    } else if (script->wants_exact_text) {
        push_exact(script, lua, text);
    } else {
        script->text.size = 0;
        sinsp_text_append_printable(&script->text, text.data, text.size);
        api_push_scratch(script, lua);
    }
}

static void push_rendered(struct script *script, lua_State *lua, struct sinsp_field *field,
                          struct sinsp_event *event)
{
    script->text.size = 0;
    if (sinsp_field_text(field, event, &script->text))
        api_push_scratch(script, lua);
    else
        lua_pushnil(lua);
}

void api_push_field(struct script *script, lua_State *lua, const struct script_field *field,
                    struct sinsp_event *event)
{
    if (field->form == SINSP_FORM_RENDERED) {
        push_rendered(script, lua, field->field, event);
        return;
    }
    struct sinsp_value value;
    if (!sinsp_field_value(field->field, event, &value)) {
        lua_pushnil(lua);
        return;
    }
    switch (value.kind) {
    case SINSP_BOOL:
        lua_pushboolean(lua, value.number != 0);
        break;
    case SINSP_SIGNED:
    case SINSP_PORT:
    case SINSP_DURATION:
    case SINSP_TIME:
        lua_pushnumber(lua, (lua_Number)value.number);
        break;
    case SINSP_UNSIGNED:
        lua_pushnumber(lua, (lua_Number)(uint64_t)value.number);
        break;
    case SINSP_REAL:
        lua_pushnumber(lua, value.real);
        break;
    case SINSP_STRING:
        api_push_traced(script, lua, value.bytes);
        break;
    default:
        if (value.kind == SINSP_BUFFER && field->form == SINSP_FORM_RAW)
            push_exact(script, lua, value.bytes);
        else
            push_rendered(script, lua, field->field, event);
    }
}

/* NULL for nil. */
static const struct script_field *check_handle(lua_State *lua, int index)
{
    int type = lua_type(lua, index);
    if (type == LUA_TLIGHTUSERDATA) {
        const struct script_field *field = lua_touserdata(lua, index);
        /* A C module can make other light userdata, as cjson's null is. */
        if (field)
            return field;
    }
    if (type > LUA_TNIL)
        luaL_typerror(lua, index, "a handle from chisel.request_field");
    return NULL;
}

static int field(lua_State *lua)
{
    struct script *script = api_script(lua);
    const struct script_field *handle = check_handle(lua, 1);
    if (handle && script->event)
        api_push_field(script, lua, handle, script->event);
    else
        lua_pushnil(lua);
    return 1;
}

static struct sinsp_event *current_event(lua_State *lua)
{
    struct sinsp_event *event = api_script(lua)->event;
    if (!event)
        luaL_error(lua, "there is no event yet: evt works from on_event() on");
    return event;
}

static int get_num(lua_State *lua)
{
    lua_pushnumber(lua, (lua_Number)sinsp_event_number(current_event(lua)));
    return 1;
}

static int get_ts(lua_State *lua)
{
    uint64_t time = sinsp_event_raw(current_event(lua))->time, seconds = time / SCAP_NS_PER_SECOND;
    lua_pushnumber(lua, (lua_Number)seconds);
    lua_pushnumber(lua, (lua_Number)(time % SCAP_NS_PER_SECOND));
    return 2;
}

static int get_type(lua_State *lua)
{
    const struct scap_type_info *info = sinsp_event_info(current_event(lua));
    lua_pushlstring(lua, info->name, info->name_size);
    return 1;
}

static int get_cpuid(lua_State *lua)
{
    lua_pushnumber(lua, sinsp_event_raw(current_event(lua))->cpu);
    return 1;
}

int api_descriptor_field(lua_State *lua)
{
    struct script *script = api_script(lua);
    int64_t number = luaL_checkinteger(lua, 1);
    const struct script_field *handle = check_handle(lua, 2);
    struct sinsp_event *row = handle ? sinsp_fd_row(current_event(lua), number) : NULL;
    if (row)
        api_push_field(script, lua, handle, row);
    else
        lua_pushnil(lua);
    return 1;
}

int api_descriptor_id(lua_State *lua)
{
    struct sinsp_event *event = current_event(lua);
    if (!lua_isnoneornil(lua, 1))
        event = sinsp_fd_row(event, luaL_checkinteger(lua, 1));
    uint64_t identity = event ? sinsp_fd_identity(event) : 0;
    if (identity)
        lua_pushnumber(lua, (lua_Number)identity);
    else
        lua_pushnil(lua);
    return 1;
}

const luaL_Reg api_evt_functions[] = {
    {"field", field},       {"get_num", get_num},     {"get_ts", get_ts},
    {"get_type", get_type}, {"get_cpuid", get_cpuid}, {NULL, NULL},
};
