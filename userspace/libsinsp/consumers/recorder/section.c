#include "consumers/recorder/section.h"

#include "consumers/recorder/bystanders.h"
#include "model/state/snapshot.h"

#include <sinsp/tables.h>

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct walk {
    const struct section *section;
    const struct scap_snapshot_visitor *visitor;
    bool failed, matched;
};

static bool check(struct walk *walk, bool succeeded)
{
    walk->failed |= !succeeded;
    return !walk->failed;
}

static bool give_fd(void *context, struct sinsp_event *row)
{
    struct walk *walk = context;
    const struct sinsp_event *first = walk->section->first_event;
    struct scap_fd item;
    sinsp_describe_fd(row, &item, sizeof item);
    if (first && (first->marks & EVENT_NAME_CHANGED) && first->fd == row->fd) {
        /* So that the event changes the name again. */
        item.marks &= ~(uint32_t)(FD_MARK_HAS_ENDS | FD_MARK_BOUND | MARK_STATE);
        item.name = NO_BYTES;
    }
    return check(walk, walk->visitor->fd(walk->visitor->context, &item));
}

static bool test_row(void *context, struct sinsp_event *row)
{
    struct walk *walk = context;
    walk->matched = sinsp_filter_matches(walk->section->thread_filter, row);
    return !walk->matched;
}

static bool find_match(void *context, struct sinsp_event *row)
{
    struct walk *walk = context;
    const struct section *section = walk->section;
    struct sinsp_process *process = row->thread->process;
    row->thread->counters_saved_by |= section->recorder_bit;
    walk->matched = false;
    if (section->thread_filter && !(process->matched_by & section->recorder_bit) && test_row(walk, row))
        check(walk, sinsp_each_fd(row, test_row, walk));
    if (walk->matched)
        process->matched_by |= section->recorder_bit;
    if (walk->matched || (section->known_matches && sinsp_filter_matches(section->known_matches, row)))
        process->environment_saved_by |= section->recorder_bit;
    if (process->matched_by & section->recorder_bit)
        for (int up = 0; up < ANCESTRY_LIMIT && (process = process->parent); up++)
            process->named_by |= section->recorder_bit;
    return !walk->failed;
}

/* A replay must take the first event for one that the tables may already show, as it does those during a
 * scan. */
static bool moves_scan_end(const struct section *section)
{
    return section->first_event && section->first_event->raw->time > section->sinsp->tables->scan_end;
}

static bool moves_directories(const struct sinsp_event *event, const struct sinsp_thread *thread)
{
    return event && event->thread && event->thread->directories == thread->directories &&
           (event->info->effect == SCAP_EFFECT_CHDIR || event->info->effect == SCAP_EFFECT_CHROOT);
}

static bool give_thread(void *context, struct sinsp_event *row)
{
    struct walk *walk = context;
    const struct sinsp_thread *thread = row->thread, *leader = thread->process->leader;
    uint16_t bit = walk->section->recorder_bit;
    if (!thread->tid)
        return true;
    struct scap_thread item;
    thread_describe(thread, &item);
    if (walk->section->thread_filter && !(thread->process->matched_by & bit)) {
        thread_item_reduce_to_name(&item);
        return thread != leader || !(thread->process->named_by & bit) ||
               check(walk, walk->visitor->thread(walk->visitor->context, &item));
    }
    if (walk->section->hides_environments && !(thread->process->environment_saved_by & bit))
        thread_item_hide_environment(&item);
    if (moves_scan_end(walk->section)) /* a lead is counted from there */
        item.marks |= NO_SCAN_LEAD << SCAN_LEAD_SHIFT;
    if (moves_directories(walk->section->first_event, thread))
        item.marks |= THREAD_MARK_SCANNED_DIRECTORIES;
    if (!check(walk, walk->visitor->thread(walk->visitor->context, &item)))
        return false;

    if (thread != leader && thread->fds == leader->fds)
        return true;
    struct sinsp_event *first = walk->section->first_event;
    if (first && first->info->effect == SCAP_EFFECT_CLOSE && first->thread &&
        first->thread->fds == thread->fds && event_fd(first) &&
        !fd_table_get(thread->fds, first->fd_number)) {
        struct sinsp_event closed = *row;
        closed.fd = first->fd;
        closed.fd_number = first->fd_number;
        give_fd(walk, &closed);
    }
    return check(walk, sinsp_each_fd(row, give_fd, walk));
}

static void give_accounts(struct walk *walk, const struct accounts *accounts)
{
    const struct scap_snapshot_visitor *visitor = walk->visitor;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&accounts->users, &cursor));)
        check(walk, visitor->user(visitor->context, entry->value));
    for (size_t cursor = 0; (entry = id_map_next(&accounts->groups, &cursor));)
        check(walk, visitor->group(visitor->context, entry->value));
}

static bool write_snapshot(const struct section *section)
{
    const struct tables *tables = section->sinsp->tables;
    struct walk walk = {.section = section, .visitor = scap_writer_section(section->writer)};
    check(&walk, walk.visitor->machine(walk.visitor->context, &tables->machine));
    for (size_t i = 0; i < tables->interface_count; i++)
        check(&walk, walk.visitor->interface(walk.visitor->context, &tables->interfaces[i]));
    give_accounts(&walk, &tables->accounts);
    if (section->hides_environments && !section->is_checkpoint)
        check(&walk, sinsp_each_thread(section->sinsp, find_match, &walk));
    return check(&walk, sinsp_each_thread(section->sinsp, give_thread, &walk));
}

/* Frees the event. */
static bool write_for_thread(const struct section *section, int64_t tid, struct built_event *built,
                             unsigned flags, struct scap_error *error)
{
    if (!built)
        return scap_fail(error, "out of memory");
    built->event.time = section->time;
    built->event.tid = tid;
    built->event.flags |= flags;
    bool written = scap_writer_event(section->writer, &built->event, error);
    free(built);
    return written;
}

static bool write_built(const struct section *section, struct built_event *built, unsigned flags,
                        struct scap_error *error)
{
    return write_for_thread(section, -1, built, flags, error);
}

static bool restate_sample(const struct section *section, int64_t tid, const struct cpu_sample *sample,
                           struct scap_error *error)
{
    if (!sample->time || sample->time > section->time)
        return true;
    const uint64_t numbers[] = {sample->user_ticks, sample->system_ticks, sample->runtime,
                                section->time - sample->time};
    struct scap_bytes values[4];
    for (unsigned i = 0; i < 4; i++)
        values[i] = (struct scap_bytes){(const char *)&numbers[i], sizeof *numbers};
    return write_for_thread(section, tid, built_event_new(SCAP_PROCINFO_ENTER, values, 4),
                            SCAP_EVENT_INVENTED, error);
}

/* The next sample counts from the latest. The one before that gives a rate, for a file too short to have one.
 */
static bool restate_cpu_time(const struct section *section, const struct sinsp_thread *thread,
                             struct scap_error *error)
{
    const struct sinsp_event *first = section->first_event;
    const struct cpu_account *cpu = &thread->cpu;
    if (section->thread_filter && !(thread->process->matched_by & section->recorder_bit))
        return true;
    if (first && first->thread == thread && first->raw->type == SCAP_PROCINFO_ENTER)
        return restate_sample(section, thread->tid, &cpu->previous, error);
    return (!cpu_last_use(cpu) || restate_sample(section, thread->tid, &cpu->previous, error)) &&
           restate_sample(section, thread->tid, &cpu->latest, error);
}

static bool restate_blocked(const struct section *section, const struct sinsp_thread *thread,
                            struct scap_error *error)
{
    if (!thread->blocked ||
        (section->thread_filter && !(thread->process->matched_by & section->recorder_bit)))
        return true;
    struct scap_event blocked = *thread->blocked;
    blocked.time = section->time;
    blocked.flags = (blocked.flags & SCAP_EVENT_WIDE) | SCAP_EVENT_INVENTED;
    return scap_writer_event(section->writer, &blocked, error);
}

static bool restate_description(const struct section *section, struct scap_bytes json,
                                struct scap_error *error)
{
    char *shorter = section->hides_environments ? description_without_environment(json) : NULL;
    json = with_nul(shorter ? bytes_of(shorter) : json);
    bool written =
        write_built(section, built_event_new(SCAP_CONTAINER_ENTER, &json, 1), SCAP_EVENT_INVENTED, error);
    cJSON_free(shorter);
    return written;
}

static bool restate_container(const struct section *section, const struct sinsp_container *container,
                              struct scap_error *error)
{
    if (container->described && !restate_description(section, container->details.json, error))
        return false;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&container->accounts.users, &cursor));) {
        if (!write_built(section, account_event_new(SCAP_USERADDED_ENTER, entry->value, container->id),
                         SCAP_EVENT_INVENTED, error))
            return false;
    }
    for (size_t cursor = 0; (entry = id_map_next(&container->accounts.groups, &cursor));) {
        struct scap_user group = group_as_user(entry->value);
        if (!write_built(section, account_event_new(SCAP_GROUPADDED_ENTER, &group, container->id),
                         SCAP_EVENT_INVENTED, error))
            return false;
    }
    return true;
}

static bool write_scan_end(const struct section *section, unsigned flags, struct scap_error *error)
{
    uint64_t scan_end =
        moves_scan_end(section) ? section->first_event->raw->time : section->sinsp->tables->scan_end;
    if (!scan_end && (flags & SCAP_EVENT_INVENTED))
        return true;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, scan_end);
    struct scap_bytes values[] = {with_nul(bytes_of(SCAN_END_NOTIFICATION)), with_nul(bytes_of(digits))};
    return write_built(section, built_event_new(SCAP_NOTIFICATION_ENTER, values, 2),
                       flags | SCAP_EVENT_STATE_ONLY, error);
}

bool section_write(const struct section *section, struct scap_error *error)
{
    /* A flush brings out the writer's own reason, if it has one. */
    if (!write_snapshot(section))
        return scap_writer_flush(section->writer, error) && scap_fail(error, "out of memory");
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&section->sinsp->containers, &cursor));) {
        if (!restate_container(section, entry->value, error))
            return false;
    }
    const struct id_entry *thread;
    for (size_t cursor = 0; (thread = id_map_next(&section->sinsp->tables->threads, &cursor));) {
        if (!restate_cpu_time(section, thread->value, error) ||
            !restate_blocked(section, thread->value, error))
            return false;
    }
    if (section->sinsp->has_schedule &&
        !write_built(section, built_event_new(SCAP_OFFCPU_ENTER, NULL, 0), SCAP_EVENT_INVENTED, error))
        return false;
    if (!write_built(section, origin_event_new(section->sinsp, &section->origin), SCAP_EVENT_INVENTED, error))
        return false;
    /* The tables stand in for the events that opened the input's section, and these for their numbers. */
    for (uint64_t i = 0; i < section->hidden_count; i++) {
        if (!write_scan_end(section, 0, error))
            return false;
    }
    return write_scan_end(section, SCAP_EVENT_INVENTED, error) &&
           (!section->sinsp->shedding.stated ||
            write_built(section, shedding_event_new(section->sinsp->shedding.stated), SCAP_EVENT_INVENTED,
                        error));
}
