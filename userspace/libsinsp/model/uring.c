#include "model/uring.h"

#include "model/parsers/parsers.h"

#include <inttypes.h>

void uring_keep_enter(struct uring_state *uring, const struct scap_event *enter)
{
    uring->has_enter =
        !(enter->flags & SCAP_EVENT_INVENTED) && enter->params_size <= sizeof uring->enter_params;
    uring->enter = *enter;
    uring->enter.params = uring->enter_params;
    if (uring->has_enter && enter->params_size)
        memcpy(uring->enter_params, enter->params, enter->params_size);
}

const struct scap_event *uring_take_enter(struct uring_state *uring, const struct scap_event *exit)
{
    bool is_its_own = uring->has_enter && uring->enter.tid == exit->tid;
    uring->has_enter = false;
    return is_its_own ? &uring->enter : NULL;
}

static bool source_shows_operations(struct sinsp *sinsp)
{
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(sinsp, &stats);
    const struct built_event *origin = sinsp->origin.stated;
    return stats.follows_uring ||
           (origin && scap_event_param(&origin->event, SCAP_ORIGIN_ENTER_follows_uring).size);
}

static void note_ring(struct sinsp *sinsp, const struct sinsp_thread *thread)
{
    if (!sinsp->uring.has_seen_ring && !source_shows_operations(sinsp))
        sinsp_notice(
            sinsp, "process %" PRId64 " uses io_uring, whose operations %s: I/O totals are incomplete",
            thread->process->pid,
            sinsp_is_live(sinsp) ? "cannot be followed on this kernel" : "this capture does not hold");
    sinsp->uring.has_seen_ring = true;
}

void uring_check_tables(struct sinsp *sinsp)
{
    const struct id_entry *entry;
    if (source_shows_operations(sinsp))
        return;
    for (size_t cursor = 0;
         !sinsp->uring.has_seen_ring && (entry = id_map_next(&sinsp->tables->threads, &cursor));) {
        const struct sinsp_thread *thread = entry->value;
        const struct sinsp_fd *fd;
        int64_t number;
        for (size_t at = 0;
             thread->tid == thread->process->pid && (fd = fd_table_next(thread->fds, &at, &number));)
            if (fd->kind == SCAP_FD_IO_URING)
                note_ring(sinsp, thread);
    }
}

void parse_io_uring(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    if (event->info->effect == SCAP_EFFECT_IO_URING)
        parse_special_fd(event);
    note_ring(event->sinsp, event->thread);
}

/* A file is described again and again. While it is the same one, what has been learnt of it stays. */
void parse_uring_file(struct sinsp_event *event)
{
    int64_t number;
    if (!event->thread || !event_named_integer(event, SCAP_P_fd, &number))
        return;
    struct tables *tables = event_tables(event);
    struct scap_bytes list = event_named_param(event, SCAP_P_passed);
    struct scap_passed_descriptor passed;
    struct sinsp_fd *known = fd_table_get(event->thread->fds, number),
                    *fd = next_passed_fd(tables, &list, &passed);
    if (!fd) {
        note_change(event, fd_table_close(tables, event->thread->fds, number, number));
    } else if (known && known->kind == fd->kind &&
               (known->inode ? known->inode == fd->inode && known->device == fd->device
                             : bytes_equal(fd_name(known), fd_name(fd)))) {
        known->inode = fd->inode;
        known->device = fd->device;
        fd_release(tables, fd);
    } else {
        install_fd(event, number, fd, passed.flags & SCAP_FILE_FLAGS_O_CLOEXEC);
    }
}

/* By enum sd_uring_gap. */
static const char *const GAPS[URING_REASON_LIMIT] = {
    NULL,
    "asks io_uring not to report some operations if they succeed, so those are missing",
    "let an io_uring completion queue overflow, so some operations are missing",
    "has more io_uring operations under way than can be kept: some lack their latency and data, or are "
    "missing",
    "lets io_uring choose its buffers, so the data of those reads is not shown, only their sizes",
    "has a multishot io_uring operation from before the capture whose results cannot be told, so they are "
    "missing",
};

void parse_uring_gap(struct sinsp_event *event)
{
    struct uring_state *uring = &event->sinsp->uring;
    uint64_t reason = (uint64_t)integer_or(event, SCAP_P_reason, -1);
    unsigned opcode = (unsigned)integer_or(event, SCAP_P_opcode, 0) % URING_OPCODE_LIMIT;
    if (reason >= URING_REASON_LIMIT)
        return;
    bool *told = GAPS[reason] ? &uring->told_reasons[reason] : &uring->told_opcodes[opcode];
    if (*told)
        return;
    *told = true;
    if (GAPS[reason])
        sinsp_notice(event->sinsp, "process %" PRId64 " %s", event->raw->tid, GAPS[reason]);
    else
        sinsp_notice(event->sinsp,
                     "process %" PRId64 " uses the io_uring operation number %u, which is not shown",
                     event->raw->tid, opcode);
}
