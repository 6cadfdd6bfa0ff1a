#include "consumers/recorder/restating.h"

#define BYTES_OF(number) ((struct scap_bytes){(const char *)&(number), sizeof(number)})

static bool write_about(struct sinsp_recorder *recorder, const struct sinsp_thread *thread, uint64_t time,
                        struct built_event *built)
{
    if (built) {
        built->event.time = time;
        built->event.tid = thread->tid;
        built->event.flags |= SCAP_EVENT_STATE_ONLY;
    }
    return recorder_write_built(recorder, built);
}

static bool write_environment(struct sinsp_recorder *recorder, const struct sinsp_thread *thread,
                              uint64_t time)
{
    struct built_event *built = built_event_new(SCAP_ENVIRONMENT_ENTER, &thread->program->env, 1);
    if (built)
        built->event.truncated = (thread->program->facts & SCAP_THREAD_ENV_IS_CUT) != 0;
    return write_about(recorder, thread, time, built);
}

static bool give_environment(struct sinsp_recorder *recorder, const struct sinsp_event *event)
{
    const struct sinsp_thread *thread = event->thread, *parent = thread_parent(thread);
    thread->process->environment_saved_by |= recorder->bit;
    if (!thread->program->env.size ||
        (event->info->effect == SCAP_EFFECT_EXEC && (event->marks & EVENT_CHANGED_STATE)))
        return true;
    /* A replay may make the thread only now, at its own return from clone, and then copies its parent's. */
    if (event->info->effect == SCAP_EFFECT_CLONE && parent &&
        bytes_equal(parent->program->env, thread->program->env) && scap_type_is_exit(event->raw->type) &&
        !write_environment(recorder, parent, event->raw->time))
        return false;
    return write_environment(recorder, thread, event->raw->time);
}

static bool restate_counters(struct sinsp_recorder *recorder, struct sinsp_thread *thread, uint64_t time)
{
    bool is_bystander = recorder->options.thread_filter && !(thread->process->matched_by & recorder->bit);
    if ((thread->counters_saved_by & recorder->bit) || is_bystander)
        return true;
    thread->counters_saved_by |= recorder->bit;
    const struct scap_bytes values[] = {
        BYTES_OF(thread->major_faults), BYTES_OF(thread->minor_faults), BYTES_OF(thread->vm_size_kb),
        BYTES_OF(thread->vm_rss_kb),    BYTES_OF(thread->vm_swap_kb),
    };
    return write_about(recorder, thread, time,
                       built_event_new(SCAP_COUNTERS_ENTER, values, sizeof values / sizeof *values));
}

/* Chisels such as ps show every thread as it is at the first event that passes. */
static bool restate_all_counters(struct sinsp_recorder *recorder, uint64_t time)
{
    recorder->has_kept = true;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&recorder->sinsp->tables->threads, &cursor));)
        if (!restate_counters(recorder, entry->value, time))
            return false;
    return true;
}

bool restate_thread(struct sinsp_recorder *recorder, const struct sinsp_event *event)
{
    struct sinsp_process *process = event->thread->process;
    uint64_t time = event->raw->time;
    return (recorder->has_kept || restate_all_counters(recorder, time)) &&
           restate_counters(recorder, event->thread, time) &&
           restate_counters(recorder, process->leader, time) &&
           ((process->environment_saved_by & recorder->bit) || give_environment(recorder, event));
}

void forget_what_was_restated(const struct sinsp_recorder *recorder)
{
    uint16_t others = (uint16_t)~recorder->bit;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&recorder->sinsp->tables->threads, &cursor));) {
        struct sinsp_thread *thread = entry->value;
        struct sinsp_process *process = thread->process;
        thread->counters_saved_by &= others;
        process->environment_saved_by &= others;
        process->matched_by &= others;
        process->named_by &= others;
    }
}
