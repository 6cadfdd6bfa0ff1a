/* Figures that many events bring up to date. A recording restates them, and keeps no event for their sake. */
#include "model/parsers/parsers.h"

#define TICKS_PER_SECOND 100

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

void parse_switch(struct sinsp_event *event)
{
    const struct scap_event *raw = event->raw;
    uint64_t *previous = &event_tables(event)->switch_times[raw->cpu % CPU_LIMIT];
    uint64_t run_time = *previous && raw->time > *previous ? raw->time - *previous : 0;
    *previous = raw->time;
    event->sinsp->last_run_time = run_time;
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

static double percent(uint64_t ticks, uint64_t earlier_ticks, uint64_t seconds)
{
    return ticks > earlier_ticks ? (double)(ticks - earlier_ticks) * 100 / TICKS_PER_SECOND / (double)seconds
                                 : 0;
}

void parse_procinfo(struct sinsp_event *event)
{
    struct sinsp_thread *thread = event->thread;
    if (!thread)
        return;
    uint64_t user = (uint64_t)integer_or(event, SCAP_P_cpu_usr, 0);
    uint64_t system = (uint64_t)integer_or(event, SCAP_P_cpu_sys, 0);
    if (thread->sample_time) {
        /*
         * CPU samples are taken whole seconds apart, so the time between two is rounded to remove the jitter.
         */
        uint64_t seconds =
            (event->raw->time - thread->sample_time + SCAP_NS_PER_SECOND / 2) / SCAP_NS_PER_SECOND;
        thread->cpu_user = percent(user, thread->user_ticks, seconds ? seconds : 1);
        thread->cpu_system = percent(system, thread->system_ticks, seconds ? seconds : 1);
    }
    thread->user_ticks = user;
    thread->system_ticks = system;
    thread->sample_time = event->raw->time;
}
