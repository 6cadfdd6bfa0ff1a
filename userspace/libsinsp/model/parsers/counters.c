/* Figures that many events bring up to date. A recording restates them, and keeps no event for their sake. */
#include "model/parsers/parsers.h"

static void set_memory(struct sinsp_thread *thread, const uint32_t kb[3])
{
    if (thread->vm_size_kb == kb[0] && thread->vm_rss_kb == kb[1] && thread->vm_swap_kb == kb[2])
        return;
    thread->vm_size_kb = kb[0];
    thread->vm_rss_kb = kb[1];
    thread->vm_swap_kb = kb[2];
    thread->counters_saved_by = 0;
}

static void set_faults(struct sinsp_thread *thread, uint64_t major, uint64_t minor)
{
    if (thread->major_faults == major && thread->minor_faults == minor)
        return;
    thread->major_faults = major;
    thread->minor_faults = minor;
    thread->counters_saved_by = 0;
}

/* Every type that has them has vm_size, vm_rss and vm_swap in a row, after the two fault counts if any. */
static void read_memory(const struct scap_event *raw, unsigned first, struct sinsp_thread *thread)
{
    struct scap_bytes size = scap_event_param(raw, first);
    uint32_t kb[3];
    if (first + 2 >= raw->param_count || size.size != sizeof *kb ||
        size.data + sizeof kb > (const char *)raw->params + raw->params_size)
        return;
    memcpy(kb, size.data, sizeof kb);
    set_memory(thread, kb);
}

void read_counters(const struct sinsp_event *event, struct sinsp_thread *thread)
{
    read_memory(event->raw, scap_param_index(event->info, SCAP_P_vm_size), thread);
    set_faults(thread, (uint64_t)integer_or(event, SCAP_P_pgft_maj, (int64_t)thread->major_faults),
               (uint64_t)integer_or(event, SCAP_P_pgft_min, (int64_t)thread->minor_faults));
}

void parse_counters(struct sinsp_event *event)
{
    if (event->thread)
        read_counters(event, event->thread);
}

void parse_memory(struct sinsp_event *event)
{
    if (event->thread)
        read_memory(event->raw, scap_param_index(event->info, SCAP_P_vm_size), event->thread);
}

/* These switches are the only sign of a short-lived thread's CPU time, so recordings do keep them. */
static __attribute__((noinline)) void follow_young_threads(struct sinsp_event *event)
{
    uint64_t time = event->raw->time;
    int64_t next_tid;
    struct sinsp_thread *next = raw_integer(event->raw, 0, &next_tid) && next_tid
                                    ? tables_thread(event_tables(event), next_tid)
                                    : NULL;
    bool is_leaving = event->thread && cpu_note_switch_out(&event->thread->cpu, time);
    bool is_arriving = next && cpu_note_switch_in(&next->cpu, time);
    if (is_leaving || is_arriving)
        event->marks |= EVENT_CHANGED_STATE;
}

void parse_switch(struct sinsp_event *event)
{
    const struct scap_event *raw = event->raw;
    uint64_t *previous = &event_tables(event)->switch_times[raw->cpu % CPU_LIMIT];
    uint64_t run_time = *previous && raw->time > *previous ? raw->time - *previous : 0;
    *previous = raw->time;
    event->sinsp->last_run_time = run_time;
    if (!event_tables(event)->has_exact_cpu_times)
        follow_young_threads(event);
    struct sinsp_thread *thread = event->thread;
    if (!thread)
        return;
    thread->run_time = run_time;
    thread->total_run_time += run_time;

    /* One comparison checks all six lengths, and so where the values lie. */
    static const uint16_t lengths[] = {8, 8, 8, 4, 4, 4};
    struct {
        uint64_t next, major_faults, minor_faults;
        uint32_t kb[3];
    } values;
    if (raw->param_count < sizeof lengths / sizeof *lengths || (raw->flags & SCAP_EVENT_WIDE) ||
        memcmp(raw->params, lengths, sizeof lengths) != 0)
        return;
    memcpy(&values, raw->params + raw->param_count * sizeof *lengths,
           3 * sizeof(uint64_t) + 3 * sizeof(uint32_t));
    set_faults(thread, values.major_faults, values.minor_faults);
    set_memory(thread->process->leader, values.kb);
}

void parse_procinfo(struct sinsp_event *event)
{
    struct cpu_sample sample = {.time = event->raw->time,
                                .user_ticks = (uint64_t)integer_or(event, SCAP_P_cpu_usr, 0),
                                .system_ticks = (uint64_t)integer_or(event, SCAP_P_cpu_sys, 0),
                                .runtime = (uint64_t)integer_or(event, SCAP_P_runtime, 0)};
    event_tables(event)->has_exact_cpu_times |= sample.runtime != 0;
    if (!event->thread)
        return;
    struct cpu_account *account = &event->thread->cpu;
    if (event->raw->flags & SCAP_EVENT_INVENTED) {
        sample.time -= (uint64_t)integer_or(event, SCAP_P_age, 0);
        /* Where the files of a recording were joined, the one before has told this already. */
        if (sample.time == account->latest.time || sample.time == account->previous.time)
            return;
    }
    cpu_note_sample(account, &sample);
}
