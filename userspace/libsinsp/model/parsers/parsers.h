/* The parsers that effects.c names. A parser of a system call gets exits that have a thread. */
#ifndef SINSP_MODEL_PARSERS_PARSERS_H
#define SINSP_MODEL_PARSERS_PARSERS_H

#include "model/parsers/effects.h"

#include <scap/lists.h>

/* NULL for a type that changes nothing. */
event_parser *parser_for(unsigned type);
/* The same, where descriptors and counters are not kept. */
event_parser *thread_parser_for(unsigned type);

/* open.c, descriptors.c */
event_parser parse_open, parse_close, parse_close_range, parse_dup, parse_fcntl, parse_ioctl, parse_pipe,
    parse_special_fd, parse_getfd;
/* ../uring.c */
event_parser parse_io_uring, parse_uring_file, parse_uring_gap;
/* sockets.c */
event_parser parse_socket, parse_socketpair, parse_bind, parse_listen, parse_shutdown, parse_connect,
    parse_accept, parse_getsockopt, parse_plain_io, parse_pack;
/* messages.c */
event_parser parse_message, parse_recvmsg;
/* births.c, exec.c */
event_parser parse_clone, parse_death, parse_procexit, parse_exec, parse_environment;
/* attributes.c */
event_parser parse_chdir, parse_chroot, parse_setns, parse_unshare, parse_setid, parse_capset, parse_setsid,
    parse_setpgid, parse_rlimit, parse_prctl, parse_rename, parse_attributes;
/* blocked.c */
event_parser parse_blocked;
/* counters.c */
event_parser parse_memory, parse_counters, parse_switch, parse_procinfo;
/* schedule.c */
event_parser parse_offcpu;
/* metadata.c, ../origin.c */
event_parser parse_container, parse_account, parse_drop, parse_notification, parse_origin;

/* These give an event a descriptor that is in no table, when event_fd() is first asked. */
void show_failed_open(struct sinsp_event *event);
void show_connect_target(struct sinsp_event *event);
void show_unknown_sender(struct sinsp_event *event);

/* Puts a descriptor that the call made into the thread's table, and makes it the event's. It takes over the
 * caller's reference, and does nothing with NULL. */
void install_fd(struct sinsp_event *event, int64_t number, struct sinsp_fd *fd, bool close_on_exec);
/* The kind of file that a stat mode stands for; `otherwise` if it says nothing. */
enum scap_fd_kind kind_of_file(int64_t mode, struct scap_bytes path, enum scap_fd_kind otherwise);
/* Takes the next entry of a list, and makes its descriptor. NULL at the end, and if memory ran out. */
struct sinsp_fd *next_passed_fd(struct tables *tables, struct scap_bytes *list,
                                struct scap_passed_descriptor *passed);
/* Installs what recvmsg or pidfd_getfd brought. False if the event does not describe any. */
bool install_passed_fds(struct sinsp_event *event);
void read_counters(const struct sinsp_event *event, struct sinsp_thread *thread);
void read_capabilities(const struct sinsp_event *event, struct sinsp_thread *thread);

static inline struct tables *event_tables(const struct sinsp_event *event)
{
    return event->sinsp->tables;
}

static inline void event_set_fd(struct sinsp_event *event, struct sinsp_fd *fd, int64_t number)
{
    event->fd = fd;
    event->fd_number = number;
    event->marks |= EVENT_FD_FOUND;
}

static inline void note_change(struct sinsp_event *event, bool changed)
{
    if (changed)
        event->marks |= EVENT_CHANGED_STATE;
}

/* Whether the event is older than the end of the scan of /proc, so that the tables may already reflect it. */
static inline bool raced_scan(const struct sinsp_event *event)
{
    return event->raw->time <= event_tables(event)->scan_end;
}

/* Whether /proc was read for this thread's descriptors after the event, so that the table is the newer. */
static inline bool precedes_scan_of_fds(const struct sinsp_event *event)
{
    return raced_scan(event) &&
           event_tables(event)->scan_end - event->raw->time >= event->thread->fds->scan_lead;
}

static inline bool succeeded(const struct sinsp_event *event, int64_t *result)
{
    return event_result(event, result) && *result >= 0;
}

static inline int64_t integer_or(const struct sinsp_event *event, unsigned name_id, int64_t otherwise)
{
    int64_t value;
    return event_named_integer(event, name_id, &value) ? value : otherwise;
}

#endif
