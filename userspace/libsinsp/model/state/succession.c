#include "model/state/succession.h"

#include "model/handle.h"

/* A rescan may not know which end is the server. */
static bool have_same_ports(const struct sinsp_fd *a, const struct sinsp_fd *b)
{
    return (a->client.port == b->client.port && a->server.port == b->server.port) ||
           (a->client.port == b->server.port && a->server.port == b->client.port);
}

/* The number may have been closed and used again while events were lost. */
static bool is_same_file(struct sinsp_fd *old, struct sinsp_fd *fd)
{
    if (fd_is_ip(old) != fd_is_ip(fd) || (!fd_is_ip(fd) && old->kind != fd->kind))
        return false;
    if (old->inode && fd->inode)
        return old->inode == fd->inode;
    if (!fd_is_ip(fd))
        return fd->kind == SCAP_FD_UNIX || bytes_equal(fd_name(old), fd_name(fd));
    /* A datagram socket changes its peer with each message. */
    return old->protocol == fd->protocol &&
           (fd->protocol != SCAP_PROTOCOL_TCP || !old->has_ends || !fd->has_ends || have_same_ports(old, fd));
}

static void take_over_files(const struct fd_table *fds, const struct fd_table *before)
{
    int64_t number;
    struct sinsp_fd *fd;
    for (size_t cursor = 0; (fd = fd_table_next(fds, &cursor, &number));) {
        struct sinsp_fd *old = fd_table_get(before, number);
        if (old && is_same_file(old, fd))
            fd->serial = old->serial;
    }
}

void tables_take_over(struct tables *tables, const struct tables *before)
{
    const struct sinsp *sinsp = tables->sinsp;
    tables->has_exact_cpu_times = before->has_exact_cpu_times;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&tables->threads, &cursor));) {
        struct sinsp_thread *thread = entry->value;
        const struct sinsp_thread *old = tables_thread(before, thread->tid),
                                  *leader = thread->process->leader;
        if (old && old->process->pid == thread->process->pid) {
            thread->cpu = old->cpu;
            if (sinsp_is_live(sinsp)) /* a file states it again */
                thread_set_blocked(tables, thread, old->blocked);
            thread->process->had_death_event = old->process->had_death_event;
            thread->schedule = old->schedule;
            thread->schedule.entered_at = thread_call_start(old);
            if (thread == leader || thread->fds != leader->fds)
                take_over_files(thread->fds, old->fds);
        } else if (sinsp->first_time && thread->start_time > sinsp->first_time) {
            cpu_note_birth(&thread->cpu, thread->start_time);
        }
    }
}
