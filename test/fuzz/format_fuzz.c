/*
 * The input is a byte of options, a format string, and after a NUL the type and parameters of an event to
 * print through it. Text must hold no control character but the format's own, and JSON must parse.
 */
#include "support/script.h"

#include <cjson/cJSON.h>
#include <sinsp/format.h>
#include <stdlib.h>

#define TID 7
#define PARAMS_ROOM (SCAP_PARAM_LIMIT * (sizeof(uint16_t) + UINT8_MAX))

enum option_bit {
    OPTION_JSON = 1 << 0,
    OPTION_RESOLVE_PORTS = 1 << 1,
    OPTION_MODES_SHIFT = 2,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct script *hostile_machine(uint8_t option_bits)
{
    struct script *script = script_new();
    unsigned modes = option_bits >> OPTION_MODES_SHIFT;
    struct sinsp_options options = {.size = sizeof options,
                                    .resolve_ports = option_bits & OPTION_RESOLVE_PORTS,
                                    .buffer_mode = modes % (SINSP_BUFFER_BASE64 + 1),
                                    .time_mode = modes / 8 % (SINSP_TIME_SINCE_PREVIOUS + 1)};
    sinsp_configure(script_handle(script), &options, NULL);
    script_user(script, &(struct scap_user){.name = TEXT("\033[1m\"")});
    script_thread(script, &(struct scap_thread){.tid = TID,
                                                .comm = TEXT("\033[2J\xc2\x9b\\"),
                                                .cwd = TEXT("/\r\xff"),
                                                .args = TEXT("\a\0\xe2\x82"),
                                                .env = TEXT("A=\b\0"),
                                                .cgroups = TEXT("cpu=\033\0")});
    script_fd(script,
              &(struct scap_fd){.tid = TID, .number = 0, .kind = SCAP_FD_FILE, .name = TEXT("/\033]0;\a")});
    script_fd(script,
              &(struct scap_fd){.tid = TID, .number = 1, .kind = SCAP_FD_UNIX, .name = TEXT("/dev/log")});
    script_fd(script,
              &(struct scap_fd){.tid = TID, .number = 2, .kind = SCAP_FD_IPV6, .destination = {{1}, 80}});
    return script;
}

/* Two bytes of type, then for each parameter a byte of length and its value. */
static struct sinsp_event *deliver(struct script *script, const uint8_t *data, size_t size)
{
    static uint8_t params[PARAMS_ROOM];
    uint8_t values[PARAMS_ROOM];
    unsigned type = size < 2 ? SCAP_READ_ENTER : (unsigned)(data[0] | data[1] << 8) % SCAP_TYPE_LIMIT;
    const struct scap_type_info *info = scap_type_info(type);
    if (!info)
        return NULL;
    size_t count = 0, values_size = 0;
    for (size_t at = 2; at < size && count < info->param_count && data[at] < size - at; at += 1U + data[at]) {
        uint16_t length = data[at];
        memcpy(params + count++ * sizeof length, &length, sizeof length);
        memcpy(values + values_size, data + at + 1, length);
        values_size += length;
    }
    memcpy(params + count * sizeof(uint16_t), values, values_size);
    return script_raw(script,
                      &(struct scap_event){.time = SCRIPT_START,
                                           .tid = TID,
                                           .type = (uint16_t)type,
                                           .params = params,
                                           .params_size = (uint32_t)(count * sizeof(uint16_t) + values_size),
                                           .param_count = (uint16_t)count,
                                           .truncated = size % 4 ? 0 : 6});
}

static void check_line(const struct sinsp_text *line, const char *format_text, bool is_json)
{
    for (size_t i = 0; i < line->size; i++) {
        unsigned char byte = (unsigned char)line->data[i];
        bool is_control = byte < ' ' || byte == 0x7f;
        bool is_own = byte && (strchr(format_text, byte) || (byte == '\033' && strstr(format_text, "\\e")));
        if (is_json ? is_control || byte >= 0x80 : is_control && !is_own && byte != '\n' && byte != '\t')
            abort();
    }
    cJSON *object = is_json ? cJSON_ParseWithLength(line->data, line->size) : NULL;
    if (is_json && !cJSON_IsObject(object))
        abort();
    cJSON_Delete(object);
}

/* The second printing comes from the caches. */
static void print_twice(struct sinsp_format *format, struct sinsp_event *event, const char *format_text,
                        bool is_json)
{
    for (int round = 0; round < 2; round++) {
        struct sinsp_text line = {0};
        if (sinsp_format_event(format, event, &line))
            check_line(&line, format_text, is_json);
        else if (line.size)
            abort();
        sinsp_text_free(&line);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    bool is_json = data[0] & OPTION_JSON;
    char *format_text = strndup((const char *)data + 1, size - 1);
    size_t used = strlen(format_text) + 2 < size ? strlen(format_text) + 2 : size;
    struct script *script = hostile_machine(data[0]);
    struct scap_error error = {""};
    struct sinsp_format *format = sinsp_format_new(script_handle(script), format_text, is_json, &error);
    if (!format && !error.message[0])
        abort();
    struct sinsp_event *event = format ? deliver(script, data + used, size - used) : NULL;
    if (event)
        print_twice(format, event, format_text, is_json);
    sinsp_format_free(format);
    script_free(script);
    free(format_text);
    return 0;
}
