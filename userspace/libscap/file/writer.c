/* The order of a file's blocks, the events that other readers need beside the true ones, and buffering. */
#include "clip.h"
#include "event_writer.h"
#include "metadata_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#define EXEC_SLOTS 64

enum section_phase {
    SECTION_NONE,
    SECTION_METADATA,
    SECTION_EVENTS,
};

struct scap_writer {
    bool is_under_way; /* the section has an event, and all is well */
    struct event_writer events;
    struct file_output *output;
    struct scap_clip *clip;           /* in place of those two, for a writer into memory */
    const struct scap_editor *editor; /* or NULL */
    enum section_phase phase;
    struct metadata_writer metadata;
    struct file_buffer invented_params;
    int64_t threads_in_exec[EXEC_SLOTS]; /* a collision costs one needless, hidden enter */
    bool failed;
    int failure_errno;
    struct scap_error failure;
};

struct scap_writer *scap_writer_open(const char *path, enum scap_compression compression,
                                     struct scap_error *error)
{
    struct scap_writer *writer = calloc(1, sizeof *writer);
    if (!writer || !event_writer_init(&writer->events))
        scap_fail(error, "out of memory");
    else
        writer->output = file_output_open(path, compression, error);
    if (!writer || writer->output)
        return writer;
    event_writer_free(&writer->events);
    free(writer);
    return NULL;
}

struct scap_writer *scap_writer_open_memory(struct scap_error *error)
{
    struct scap_writer *writer = calloc(1, sizeof *writer);
    if (writer && (writer->clip = clip_new()))
        return writer;
    free(writer);
    scap_fail(error, "out of memory");
    return NULL;
}

void scap_writer_edit(struct scap_writer *writer, const struct scap_editor *editor)
{
    writer->editor = editor;
}

/* A file with a hole is worse than a short one, so the first failure is final. */
static bool require(struct scap_writer *writer, bool succeeded)
{
    if (!succeeded && !writer->failed) {
        writer->failed = true;
        writer->failure_errno = errno;
        writer->is_under_way = false;
    }
    return !writer->failed;
}

static bool report(const struct scap_writer *writer, struct scap_error *error)
{
    if (!writer->failed)
        return true;
    scap_fail(error, "%s", writer->failure.message);
    errno = writer->failure_errno;
    return false;
}

static bool drain(struct scap_writer *writer)
{
    return !writer->failed &&
           require(writer, event_writer_drain(&writer->events, writer->output, &writer->failure));
}

static bool end_metadata(struct scap_writer *writer)
{
    if (writer->phase == SECTION_METADATA && !writer->failed) {
        writer->phase = SECTION_EVENTS;
        require(writer, writer->clip
                            ? clip_add_metadata(writer->clip, &writer->metadata, &writer->failure)
                            : metadata_writer_end(&writer->metadata, writer->output, &writer->failure));
    }
    return !writer->failed;
}

/* An event that cannot be saved is the caller's fault, and leaves the file sound. */
static bool append(struct scap_writer *writer, const struct scap_event *event, bool is_stand_in,
                   struct scap_error *error)
{
    if (writer->editor && !(event = writer->editor->event(writer->editor->context, event)))
        return scap_fail(error, "out of memory while saving an event");
    if (!event_write_any(&writer->events, event, is_stand_in, error))
        return false;
    if (writer->invented_params.failed)
        require(writer, scap_fail(&writer->failure, "out of memory while saving an event"));
    else if (!type_is_written_blank(event->type))
        writer->is_under_way = true;
    return report(writer, error);
}

/* The event's parameters live until the next call. */
static struct scap_event invent(struct scap_writer *writer, struct scap_event event,
                                const struct param_list *params)
{
    size_t size = param_list_size(params, 0, sizeof(uint16_t));
    if (!file_buffer_reserve(&writer->invented_params, size))
        return event;
    param_list_pack(params, 0, sizeof(uint16_t), writer->invented_params.data);
    event.params = writer->invented_params.data;
    event.params_size = (uint32_t)size;
    event.param_count = (uint16_t)params->count;
    return event;
}

static struct scap_event invent_enter(struct scap_writer *writer, const struct scap_event *exit)
{
    const struct scap_type_info *info = scap_type_info(exit->type);
    struct param_list results, params;
    param_list_of_event(&results, exit);
    params.count = scap_type_info(exit->type - 1u)->file_param_count;
    memset(params.values, 0, params.count * sizeof params.values[0]);
    for (unsigned i = 0; i < results.count && i < info->param_count; i++)
        if (info->params[i].enter_param < params.count && results.values[i].size <= UINT16_MAX)
            params.values[info->params[i].enter_param] = results.values[i];
    struct scap_event enter = {
        .time = exit->time,
        .tid = exit->tid,
        .type = (uint16_t)(exit->type - 1),
        .cpu = exit->cpu,
        .flags = SCAP_EVENT_INVENTED | (exit->flags & (SCAP_EVENT_COMPAT | SCAP_EVENT_URING)),
    };
    return invent(writer, enter, &params);
}

/* A thread that execs returns under its leader's tid, and other readers need the enter there too. */
static bool pair_exec(struct scap_writer *writer, const struct scap_event *event, struct scap_error *error)
{
    const struct scap_type_info *info = scap_type_info(event->type);
    if (!info || info->effect != SCAP_EFFECT_EXEC)
        return true;
    int64_t *slot = &writer->threads_in_exec[(uint64_t)event->tid % EXEC_SLOTS];
    bool was_in_exec = *slot == event->tid;
    *slot = scap_type_is_exit(event->type) ? 0 : event->tid;
    if (was_in_exec || !scap_type_is_exit(event->type))
        return true;
    struct scap_event enter = invent_enter(writer, event);
    return append(writer, &enter, true, error);
}

__attribute__((noinline)) static bool write_unusual(struct scap_writer *writer,
                                                    const struct scap_event *event, struct scap_error *error)
{
    if (writer->phase == SECTION_NONE)
        return scap_fail(error, "an event came before the first section: call scap_writer_section() first");
    if (!end_metadata(writer) ||
        (event_writer_size(&writer->events) >= EVENT_WRITER_CAPACITY && !drain(writer)))
        return report(writer, error);
    return pair_exec(writer, event, error) && append(writer, event, false, error);
}

bool scap_writer_events(struct scap_writer *writer, const struct scap_event *events, size_t count,
                        struct scap_error *error)
{
    if (writer->clip)
        return (end_metadata(writer) &&
                require(writer, clip_add_events(writer->clip, events, count, &writer->failure))) ||
               report(writer, error);
    for (size_t done = 0; done < count; done++) {
        if (writer->is_under_way && !writer->editor &&
            (done += event_write_usual(&writer->events, events + done, count - done)) == count)
            break;
        if (!write_unusual(writer, &events[done], error))
            return false;
    }
    return true;
}

bool scap_writer_event(struct scap_writer *writer, const struct scap_event *event, struct scap_error *error)
{
    return scap_writer_events(writer, event, 1, error);
}

static bool has_enter(const struct scap_event *exit)
{
    const struct scap_type_info *info = scap_type_info(exit->type);
    if (!info || !scap_type_is_exit(exit->type) || !(info->flags & SCAP_TYPE_SYSCALL) ||
        type_is_written_blank(exit->type - 1u))
        return false;
    int64_t result;
    bool is_child =
        info->effect == SCAP_EFFECT_CLONE && scap_event_integer(exit, info->result_param, &result) && !result;
    return !is_child;
}

bool scap_writer_invent_enter(struct scap_writer *writer, const struct scap_event *exit,
                              struct scap_error *error)
{
    if (!has_enter(exit))
        return true;
    struct scap_event enter = invent_enter(writer, exit);
    return scap_writer_event(writer, &enter, error);
}

/*
 * Other readers refuse a section with no event, and ours cannot tell without one that the metadata is whole.
 */
static void ensure_an_event(struct scap_writer *writer)
{
    static const char id[] = "sysdrill", description[] = "capture started";
    if (writer->phase != SECTION_EVENTS || writer->is_under_way)
        return;
    struct param_list params = {2, {{id, sizeof id}, {description, sizeof description}}};
    struct scap_event notification = {
        .time = (uint64_t)time(NULL) * SCAP_NS_PER_SECOND,
        .tid = -1,
        .type = SCAP_NOTIFICATION_ENTER,
        .flags = SCAP_EVENT_INVENTED,
    };
    notification = invent(writer, notification, &params);
    append(writer, &notification, true, NULL);
}

bool scap_writer_flush(struct scap_writer *writer, struct scap_error *error)
{
    if (writer->clip)
        return end_metadata(writer) || report(writer, error);
    if (end_metadata(writer))
        ensure_an_event(writer);
    if (drain(writer))
        require(writer, file_output_flush(writer->output, &writer->failure));
    return report(writer, error);
}

const struct scap_snapshot_visitor *scap_writer_section(struct scap_writer *writer)
{
    scap_writer_flush(writer, NULL);
    metadata_writer_discard(&writer->metadata);
    metadata_writer_begin(&writer->metadata);
    memset(writer->threads_in_exec, 0, sizeof writer->threads_in_exec);
    writer->phase = SECTION_METADATA;
    writer->is_under_way = false;
    const struct scap_snapshot_visitor *visitor = &writer->metadata.visitor;
    return writer->editor ? writer->editor->snapshot(writer->editor->context, visitor) : visitor;
}

struct scap_clip *scap_writer_cut(struct scap_writer *writer, struct scap_error *error)
{
    return scap_writer_flush(writer, error) ? clip_cut(writer->clip, error) : NULL;
}

uint64_t scap_writer_size(const struct scap_writer *writer)
{
    if (writer->clip)
        return writer->clip->bytes.size;
    return file_output_size(writer->output, event_writer_pending(&writer->events));
}

bool scap_writer_close(struct scap_writer *writer, struct scap_error *error)
{
    if (!writer)
        return true;
    if (writer->phase == SECTION_NONE)
        scap_writer_section(writer);
    scap_writer_flush(writer, NULL);
    if (writer->output)
        require(writer, file_output_close(writer->output, writer->failed ? NULL : &writer->failure));
    bool whole = report(writer, error);
    int cause = errno;
    metadata_writer_discard(&writer->metadata);
    file_buffer_free(&writer->invented_params);
    event_writer_free(&writer->events);
    scap_clip_free(writer->clip);
    free(writer);
    errno = cause;
    return whole;
}
