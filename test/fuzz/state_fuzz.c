/*
 * Events with state. The input chooses snapshots and events over a few ids, so that they meet. Every event is
 * printed and recorded, and at the end all counted memory must have come back.
 */
#include "model/built_event.h"
#include "model/parsers/parsers.h"
#include "support/script.h"

#include <sinsp/format.h>
#include <sinsp/recorder.h>
#include <sinsp/stuck.h>

#include <stdlib.h>

#define ID_COUNT 8
#define STEP_LIMIT 200

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint8_t take_byte(struct scap_bytes *input)
{
    if (!input->size)
        return 0;
    input->size--;
    return (uint8_t)*input->data++;
}

static struct scap_bytes take_bytes(struct scap_bytes *input, size_t size)
{
    struct scap_bytes taken = {input->data, size < input->size ? size : input->size};
    *input = bytes_after(*input, taken.size);
    return taken;
}

#define SAMPLE(literal)                                                                                      \
    {                                                                                                        \
        literal, sizeof(literal)                                                                             \
    }

/* Mostly values that mean something, which chance would seldom find. */
static struct scap_bytes take_text(struct scap_bytes *input)
{
    static const struct scap_bytes samples[] = {
        {NULL, 0},
        SAMPLE("/a/b"),
        SAMPLE("../c"),
        SAMPLE("cpu=/default/box"),
        SAMPLE("box"),
        SAMPLE("{\"container\":{\"id\":\"box\",\"name\":\"n\",\"labels\":{\"k\":\"v\"},\"Mounts\":[{}]}}"),
        SAMPLE("\2\1\2\3\4\5"),
        SAMPLE("\2\1\2\3\4\5\6\7\1\2\3\4"),
        SAMPLE("\0011234567812345678/socket"),
    };
    uint8_t choice = take_byte(input);
    return choice < 128 ? samples[choice % (sizeof samples / sizeof *samples)]
                        : take_bytes(input, choice - 128);
}

static int64_t take_integer(struct scap_bytes *input)
{
    static const int64_t samples[] = {-1, -9, -100, -115, 10, 15, 26, 36, 0x1000, 0x2000, 0x2003, 0x80001};
    uint8_t choice = take_byte(input);
    if (choice < 60)
        return 0;
    if (choice < 160)
        return choice % ID_COUNT;
    if (choice < 240)
        return samples[choice % (sizeof samples / sizeof *samples)];
    int64_t value = 0;
    struct scap_bytes bytes = take_bytes(input, sizeof value);
    memcpy(&value, bytes.data, bytes.size);
    return value;
}

static void add_snapshot_item(struct script *script, struct scap_bytes *input)
{
    int64_t tid = take_integer(input);
    if (take_byte(input) & 1) {
        struct scap_thread thread = {.tid = tid};
        thread.pid = take_integer(input);
        thread.ptid = take_integer(input);
        thread.fd_table_id = (uint64_t)take_integer(input);
        thread.directories_id = (uint64_t)take_integer(input);
        thread.marks = take_byte(input);
        thread.cwd = take_text(input);
        thread.cgroups = thread.args = take_text(input);
        script_thread(script, &thread);
    } else {
        struct scap_fd fd = {.tid = tid};
        fd.number = take_integer(input);
        fd.kind = take_byte(input) % (SCAP_FD_PIDFD + 1);
        fd.identity = (uint64_t)take_integer(input);
        fd.marks = take_byte(input);
        fd.source.port = take_byte(input) % ID_COUNT;
        fd.name = take_text(input);
        script_fd(script, &fd);
    }
}

/* Mostly those that change state, and above all the births, execs and deaths of threads. */
static unsigned take_type(struct scap_bytes *input)
{
    static const unsigned lives[] = {SCAP_CLONE_EXIT, SCAP_EXECVE_ENTER, SCAP_EXECVE_EXIT,
                                     SCAP_PROCEXIT_ENTER};
    unsigned choice = take_byte(input), type = (choice << 8 | take_byte(input)) % SCAP_TYPE_LIMIT;
    if (choice >= 192)
        return lives[type % (sizeof lives / sizeof *lives)];
    while (choice >= 48 &&
           !(scap_type_info(type % SCAP_GENERIC_BASE) && parser_for(type % SCAP_GENERIC_BASE)))
        type++;
    return choice >= 48 ? type % SCAP_GENERIC_BASE : type;
}

static struct built_event *take_event(struct scap_bytes *input)
{
    unsigned type = take_type(input);
    const struct scap_type_info *info = scap_type_info(type);
    if (!info)
        return NULL;
    unsigned shape = take_byte(input), count = info->param_count;
    if (shape & 0x80)
        count = take_byte(input) % (count + 1);
    struct scap_bytes values[SCAP_PARAM_LIMIT];
    int64_t numbers[SCAP_PARAM_LIMIT];
    for (unsigned i = 0; i < count; i++) {
        bool is_integer = info->params[i].size && (!(shape & 0x40) || (take_byte(input) & 7));
        numbers[i] = is_integer ? take_integer(input) : 0;
        values[i] =
            is_integer ? (struct scap_bytes){(char *)&numbers[i], info->params[i].size} : take_text(input);
    }
    struct built_event *built = built_event_new(type, values, count);
    if (!built)
        abort();
    built->event.tid = (int64_t)(shape % ID_COUNT);
    built->event.time = SCRIPT_START + take_byte(input) * SCAP_NS_PER_SECOND / 16;
    if ((shape & 0x38) == 0x38)
        built->event.flags |= take_byte(input) & (SCAP_EVENT_STATE_ONLY | SCAP_EVENT_INVENTED);
    return built;
}

static void print(struct sinsp_format *format, struct sinsp_event *event, struct sinsp_text *text)
{
    for (enum sinsp_side side = SINSP_SIDE_WRITE; side != SINSP_SIDE_USUAL && sinsp_event_sides(event) > 1;
         side--) {
        sinsp_event_view(event, side);
        sinsp_format_event(format, event, text);
    }
    sinsp_event_view(event, SINSP_SIDE_USUAL);
    sinsp_format_event(format, event, text);
    text->size = 0;
}

static void read_wait(void *text, const struct sinsp_stuck_row *row)
{
    sinsp_text_append(text, row->summary.data, row->summary.size);
    sinsp_text_append(text, row->circle.data, row->circle.size);
}

static void read_waits(struct sinsp *sinsp, struct sinsp_text *text)
{
    struct sinsp_pipeline *pipeline = sinsp_pipeline_new(sinsp, NULL);
    struct sinsp_stuck *stuck = pipeline ? sinsp_stuck_new(pipeline, NULL, NULL) : NULL;
    if (!stuck || !sinsp_stuck_visit(stuck, read_wait, text))
        abort();
    sinsp_stuck_free(stuck);
    sinsp_pipeline_close(pipeline, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct scap_bytes input = {(const char *)data, size};
    struct script *script = script_new();
    struct sinsp *sinsp = script_handle(script);
    script_load(script);
    struct sinsp_format *format = sinsp_format_new(
        sinsp,
        "*%evt.info %evt.params %evt.latency %evt.abspath %fs.path.name %fd.name %fd.directory %fd.lip "
        "%fd.types %evt.call %death.summary "
        "%fdlist.names %proc.cmdline %proc.aname[3] %proc.sname %proc.loginshellid %proc.cwd %thread.cgroups "
        "%user.name %container.name %container.mounts %container.labels",
        take_byte(&input) & 1, NULL);
    struct sinsp_recorder_options options = {.size = sizeof options, .path = "/dev/null"};
    struct sinsp_recorder *recorder = sinsp_recorder_new(sinsp, &options, NULL);
    if (!format || !recorder)
        abort();

    struct sinsp_text text = {0};
    for (int step = 0; step < STEP_LIMIT && input.size; step++) {
        uint8_t choice = take_byte(&input);
        if (choice >= 240) {
            add_snapshot_item(script, &input);
            continue;
        }
        struct built_event *built = take_event(&input);
        struct sinsp_event *event = built ? script_raw(script, &built->event) : NULL;
        if (event) {
            print(format, event, &text);
            sinsp_recorder_event(recorder, event, choice & 1, NULL);
        }
        if (built)
            script_load(script);
        free(built);
    }
    read_waits(sinsp, &text);
    sinsp_text_free(&text);
    sinsp_recorder_close(recorder, NULL);
    sinsp_format_free(format);
    sinsp_open(sinsp, NULL, NULL);
    if (sinsp->state_bytes || sinsp->idle_containers)
        abort();
    script_free(script);
    return 0;
}
