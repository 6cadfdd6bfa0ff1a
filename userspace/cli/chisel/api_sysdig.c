/* The table `sysdig`: the run as a whole. Its state tables are in api_tables.c. */
#include "api.h"

#include "platform.h"
#include "udp.h"

#include <errno.h>
#include <stdlib.h>

static struct chisel_host *host_of(lua_State *lua)
{
    return api_script(lua)->host;
}

static int set_filter(lua_State *lua)
{
    struct scap_error error;
    const char *text = luaL_checkstring(lua, 1);
    /* on_init runs again for each further file. */
    if (!text[0] || strcmp(text, sinsp_pipeline_filter_text(host_of(lua)->pipeline)) == 0)
        return 0;
    if (!sinsp_pipeline_add_filter(host_of(lua)->pipeline, text, &error))
        return api_raise(lua, "sysdig.set_filter", &error);
    return 0;
}

static int get_filter(lua_State *lua)
{
    lua_pushstring(lua, sinsp_pipeline_filter_text(host_of(lua)->pipeline));
    return 1;
}

static int set_snaplen(lua_State *lua)
{
    uint64_t bytes = api_check_unsigned(lua, 1, UINT32_MAX);
    struct scap_error error;
    if (!sinsp_pipeline_ask_snap_length(host_of(lua)->pipeline, (uint32_t)bytes, &error))
        return api_raise(lua, "sysdig.set_snaplen", &error);
    return 0;
}

static const struct output_mode {
    const char *name;
    enum sinsp_buffer_mode buffer_mode;
    bool json;
} output_modes[] = {
    {"normal", SINSP_BUFFER_DOTS, false},        {"simple", SINSP_BUFFER_DOTS, false},
    {"ascii", SINSP_BUFFER_ASCII, false},        {"hex", SINSP_BUFFER_HEX, false},
    {"hexascii", SINSP_BUFFER_HEX_ASCII, false}, {"base64", SINSP_BUFFER_BASE64, false},
    {"json", SINSP_BUFFER_DOTS, true},           {"jsonbase64", SINSP_BUFFER_BASE64, true},
};

static const struct output_mode *check_output_mode(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    for (size_t i = 0; i < sizeof output_modes / sizeof *output_modes; i++) {
        if (strcmp(name, output_modes[i].name) == 0)
            return &output_modes[i];
    }
    luaL_argerror(lua, 1, "use normal, ascii, hex, hexascii, base64, json, jsonbase64 or simple");
    return output_modes;
}

static int set_output_format(lua_State *lua)
{
    struct display *display = host_of(lua)->display;
    const struct output_mode *mode = check_output_mode(lua);
    if (display->json || display->rendering.buffer_mode != SINSP_BUFFER_DOTS)
        return 0;
    display->json = mode->json;
    display->rendering.buffer_mode = mode->buffer_mode;
    struct scap_error error;
    if (!sinsp_configure(host_of(lua)->sinsp, &display->rendering, &error))
        return api_raise(lua, "sysdig.set_output_format", &error);
    return 0;
}

static int get_output_format(lua_State *lua)
{
    lua_pushstring(lua, host_of(lua)->display->json ? "json" : "normal");
    return 1;
}

/* A recording always holds the state that its events need. */
static int set_fatfile_dump_mode(lua_State *lua)
{
    (void)lua;
    return 0;
}

static int is_live(lua_State *lua)
{
    lua_pushboolean(lua, host_of(lua)->inputs->count == 0);
    return 1;
}

static int is_tty(lua_State *lua)
{
    lua_pushboolean(lua, host_of(lua)->display->is_terminal);
    return 1;
}

static int get_terminal_info(lua_State *lua)
{
    int width, height;
    if (!platform_terminal_size(&width, &height))
        width = height = -1;
    lua_newtable(lua);
    api_set_number(lua, "width", width);
    api_set_number(lua, "height", height);
    return 1;
}

static int is_print_container_data(lua_State *lua)
{
    lua_pushboolean(lua, host_of(lua)->display->line_style != LINE_PLAIN);
    return 1;
}

static int get_machine_info(lua_State *lua)
{
    const struct scap_machine *machine = sinsp_machine(host_of(lua)->sinsp);
    if (!machine)
        return luaL_error(lua, "sysdig.get_machine_info works only from on_capture_start() on");
    lua_newtable(lua);
    api_push_traced(api_script(lua), lua, (struct scap_bytes){machine->hostname, strlen(machine->hostname)});
    lua_setfield(lua, -2, "hostname");
    api_set_number(lua, "num_cpus", machine->cpus);
    api_set_number(lua, "memory_size_bytes", (lua_Number)machine->memory_bytes);
    api_set_number(lua, "max_pid", (lua_Number)machine->max_pid);
    return 1;
}

static int get_evtsource_name(lua_State *lua)
{
    const char *name = sinsp_pipeline_source(host_of(lua)->pipeline);
    lua_pushstring(lua, name ? name : "");
    return 1;
}

static int get_firstevent_ts(lua_State *lua)
{
    api_push_time(lua, script_first_time(api_script(lua)));
    return 1;
}

static int get_lastevent_ts(lua_State *lua)
{
    api_push_time(lua, sinsp_last_time(host_of(lua)->sinsp));
    return 1;
}

static int get_read_progress(lua_State *lua)
{
    struct scap_stats stats = {.size = sizeof stats};
    if (sinsp_pipeline_source(host_of(lua)->pipeline))
        sinsp_stats(host_of(lua)->sinsp, &stats);
    lua_pushnumber(lua, stats.progress);
    return 1;
}

static uint64_t check_time(lua_State *lua, int index)
{
    if (lua_type(lua, index) == LUA_TNUMBER)
        return api_check_unsigned(lua, index, INT64_MAX);
    const char *text = luaL_checkstring(lua, index);
    char *end;
    errno = 0;
    uint64_t time = strtoull(text, &end, 10);
    if (end == text || *end || errno)
        luaL_argerror(lua, index, lua_pushfstring(lua, "'%s' is not a time in nanoseconds", text));
    return time;
}

static int make_ts(lua_State *lua)
{
    api_push_time(lua, check_time(lua, 1) * SCAP_NS_PER_SECOND + check_time(lua, 2));
    return 1;
}

static int add_ts(lua_State *lua)
{
    api_push_time(lua, check_time(lua, 1) + check_time(lua, 2));
    return 1;
}

static int subtract_ts(lua_State *lua)
{
    api_push_time(lua, check_time(lua, 1) - check_time(lua, 2));
    return 1;
}

static int end_capture(lua_State *lua)
{
    sinsp_pipeline_stop(host_of(lua)->pipeline);
    return 0;
}

static bool split_command(const char *at, struct word_list *words, struct sinsp_text *word)
{
    for (at += strspn(at, " "); *at; at += strspn(at, " ")) {
        word->size = 0;
        for (bool quoted = false; *at && (quoted || *at != ' '); at++) {
            if (*at == '"')
                quoted = !quoted;
            else
                sinsp_text_append(word, at, 1);
        }
        if (word->failed || !word_list_add(words, word->data, word->size))
            return false;
    }
    return true;
}

static bool copy_words(lua_State *lua, struct word_list *words)
{
    bool copied = true;
    for (int i = 1; copied && i <= (int)lua_objlen(lua, 1); i++) {
        size_t size;
        lua_rawgeti(lua, 1, i);
        const char *word = lua_tolstring(lua, -1, &size);
        copied = word && word_list_add(words, word, size);
        lua_pop(lua, 1);
    }
    return copied;
}

static int run_app(lua_State *lua)
{
    struct script *script = api_script(lua);
    struct word_list words = {0};
    if (!(lua_istable(lua, 1) ? copy_words(lua, &words)
                              : split_command(luaL_checkstring(lua, 1), &words, &script->text))) {
        word_list_clear(&words);
        return luaL_argerror(lua, 1, "a command line or an array of words expected");
    }
    word_list_clear(&script->host->next_run);
    script->host->next_run = words;
    return 0;
}

static int log_text(lua_State *lua)
{
    static const struct {
        const char *name;
        enum log_level level;
    } levels[] = {{"debug", LOG_LEVEL_DEBUG},
                  {"warning", LOG_LEVEL_WARNING},
                  {"error", LOG_LEVEL_ERROR},
                  {"critical", LOG_LEVEL_CRITICAL}};
    const char *text = luaL_checkstring(lua, 1), *name = luaL_optstring(lua, 2, "info");
    enum log_level level = LOG_LEVEL_INFO;
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        if (strcmp(name, levels[i].name) == 0)
            level = levels[i].level;
    }
    display_log(host_of(lua)->display, level, text);
    return 0;
}

static int udp_setpeername(lua_State *lua)
{
    const char *address = luaL_checkstring(lua, 1);
    uint16_t port = (uint16_t)api_check_unsigned(lua, 2, UINT16_MAX);
    struct scap_error error;
    if (!udp_connect(&api_script(lua)->udp_socket, address, port, &error))
        return api_raise(lua, "sysdig.udp_setpeername", &error);
    return 0;
}

static int udp_send_text(lua_State *lua)
{
    struct scap_bytes datagram;
    datagram.data = luaL_checklstring(lua, 1, &datagram.size);
    int socket = api_script(lua)->udp_socket;
    if (socket < 0)
        return luaL_error(lua, "sysdig.udp_send has no destination: call sysdig.udp_setpeername first");
    struct scap_error error;
    return udp_send(socket, datagram, &error) ? 0 : api_raise(lua, "sysdig.udp_send", &error);
}

const luaL_Reg api_sysdig_functions[] = {
    {"set_filter", set_filter},
    {"get_filter", get_filter},
    {"set_snaplen", set_snaplen},
    {"set_output_format", set_output_format},
    {"get_output_format", get_output_format},
    {"set_fatfile_dump_mode", set_fatfile_dump_mode},
    {"is_live", is_live},
    {"is_tty", is_tty},
    {"get_terminal_info", get_terminal_info},
    {"is_print_container_data", is_print_container_data},
    {"get_machine_info", get_machine_info},
    {"get_evtsource_name", get_evtsource_name},
    {"get_firstevent_ts", get_firstevent_ts},
    {"get_lastevent_ts", get_lastevent_ts},
    {"get_read_progress", get_read_progress},
    {"make_ts", make_ts},
    {"add_ts", add_ts},
    {"subtract_ts", subtract_ts},
    {"end_capture", end_capture},
    {"run_app", run_app},
    {"log", log_text},
    {"udp_setpeername", udp_setpeername},
    {"udp_send", udp_send_text},
    {NULL, NULL},
};
