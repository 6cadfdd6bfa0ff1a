#include "model/parsers/parsers.h"
#include "model/requests/tracker.h"

#define PART(name) (1U << TRACK_##name)

/*
 * Peers are tracked in processes whose descriptors nobody reads. A closed socket may stay in such a table,
 * because its number is not looked up again before another datagram socket has it. So calls that close, and
 * those that serve only stream sockets, have FDS, and the rest FDS_AND_PEERS.
 */
#define FDS .parts = PART(DESCRIPTORS)
#define FDS_AND_PEERS .parts = PART(DESCRIPTORS) | PART(PEERS)
#define MAKES(kind) .made_classes = SCAP_CLASS_NOT_SOCKET, .made_kind = SCAP_FD_##kind
#define FORETELLS(kind) MAKES(kind), .foretells_kind = true
#define FORETELLS_SOCKET .made_classes = SOCKET_CLASSES, .made_kind = SCAP_FD_IPV4, .foretells_kind = true
#define ALWAYS .always_parsed = true

const struct effect_row effect_rows[SCAP_EFFECT_COUNT] = {
    [SCAP_EFFECT_NONE] = {NULL, FDS_AND_PEERS, .made_classes = SCAP_ANY_CLASS},

    [SCAP_EFFECT_OPEN] = {parse_open, FDS_AND_PEERS, FORETELLS(FILE)},
    [SCAP_EFFECT_CLOSE] = {parse_close, FDS, .reach = REACH_OWN_FD, .acts_when_failed = true},
    [SCAP_EFFECT_CLOSE_RANGE] = {parse_close_range, FDS, .reach = REACH_ANY_FD},
    [SCAP_EFFECT_DUP] = {parse_dup, FDS_AND_PEERS, .reach = REACH_ANY_FD, .made_classes = SCAP_ANY_CLASS},
    [SCAP_EFFECT_FCNTL] = {parse_fcntl, FDS_AND_PEERS, .reach = REACH_OWN_FD},
    [SCAP_EFFECT_IOCTL] = {parse_ioctl, FDS_AND_PEERS, .reach = REACH_OWN_FD},
    [SCAP_EFFECT_GETFD] = {parse_getfd, FDS_AND_PEERS, .made_classes = SCAP_ANY_CLASS},
    [SCAP_EFFECT_TRANSFER] = {parse_plain_io, .parts = PART(CONNECTS)},

    [SCAP_EFFECT_SOCKET] = {parse_socket, FDS_AND_PEERS, .reach = REACH_SOCKET, FORETELLS_SOCKET},
    [SCAP_EFFECT_SOCKETPAIR] = {parse_socketpair, FDS_AND_PEERS, .made_classes = SOCKET_CLASSES},
    [SCAP_EFFECT_BIND] = {parse_bind, FDS_AND_PEERS, .reach = REACH_SOCKET},
    [SCAP_EFFECT_LISTEN] = {parse_listen, FDS, .reach = REACH_SOCKET},
    [SCAP_EFFECT_CONNECT] = {parse_connect, FDS_AND_PEERS, .reach = REACH_SOCKET, .acts_when_failed = true},
    [SCAP_EFFECT_ACCEPT] = {parse_accept, FDS, .reach = REACH_SOCKET, FORETELLS_SOCKET},
    [SCAP_EFFECT_SHUTDOWN] = {parse_shutdown, FDS, .reach = REACH_SOCKET},
    [SCAP_EFFECT_GETSOCKOPT] = {parse_getsockopt, FDS, .reach = REACH_SOCKET},
    [SCAP_EFFECT_SEND] = {parse_message, FDS_AND_PEERS, .reach = REACH_DATAGRAM, .acts_when_failed = true},
    [SCAP_EFFECT_RECEIVE] = {parse_message, FDS_AND_PEERS, .reach = REACH_DATAGRAM_AND_PASSED},

    [SCAP_EFFECT_PIPE] = {parse_pipe, FDS_AND_PEERS, FORETELLS(PIPE)},
    [SCAP_EFFECT_EVENTFD] = {parse_special_fd, FDS_AND_PEERS, FORETELLS(EVENT)},
    [SCAP_EFFECT_SIGNALFD] = {parse_special_fd, FDS_AND_PEERS, FORETELLS(SIGNAL)},
    [SCAP_EFFECT_TIMERFD] = {parse_special_fd, FDS_AND_PEERS, FORETELLS(TIMER)},
    [SCAP_EFFECT_INOTIFY] = {parse_special_fd, FDS_AND_PEERS, FORETELLS(INOTIFY)},
    [SCAP_EFFECT_EPOLL] = {parse_special_fd, FDS_AND_PEERS, MAKES(EPOLL)},
    [SCAP_EFFECT_USERFAULTFD] = {parse_special_fd, FDS_AND_PEERS, MAKES(USERFAULT)},
    [SCAP_EFFECT_MEMFD] = {parse_special_fd, FDS_AND_PEERS, MAKES(MEMFD)},
    [SCAP_EFFECT_PIDFD] = {parse_special_fd, FDS_AND_PEERS, MAKES(PIDFD)},
    [SCAP_EFFECT_BPF] = {parse_special_fd, FDS_AND_PEERS, MAKES(BPF)},
    [SCAP_EFFECT_NEW_FD] = {parse_special_fd, FDS_AND_PEERS, MAKES(UNSUPPORTED)},
    /* Always wanted, for the notice that I/O totals are incomplete. */
    [SCAP_EFFECT_IO_URING] = {parse_io_uring, FDS_AND_PEERS | PART(THREADS), MAKES(IO_URING), ALWAYS},

    [SCAP_EFFECT_CLONE] = {parse_clone, .parts = PART(THREADS), ALWAYS},
    [SCAP_EFFECT_EXEC] = {parse_exec, .parts = PART(THREADS), ALWAYS},
    [SCAP_EFFECT_PROCEXIT] = {parse_procexit, .parts = PART(THREADS), ALWAYS},
    [SCAP_EFFECT_PRCTL] = {parse_prctl, .parts = PART(THREADS), ALWAYS},
    [SCAP_EFFECT_UNSHARE] = {parse_unshare, .parts = PART(THREADS), ALWAYS},
    [SCAP_EFFECT_SETNS] = {parse_setns, .parts = PART(THREADS), ALWAYS},
    [SCAP_EFFECT_ATTRIBUTES] = {parse_attributes, .parts = PART(THREADS), ALWAYS},

    [SCAP_EFFECT_CHDIR] = {parse_chdir, .parts = PART(DIRECTORIES), ALWAYS},
    [SCAP_EFFECT_FCHDIR] = {parse_chdir, .parts = PART(DIRECTORIES), ALWAYS},
    [SCAP_EFFECT_GETCWD] = {parse_chdir, .parts = PART(DIRECTORIES), ALWAYS},
    [SCAP_EFFECT_CHROOT] = {parse_chroot, .parts = PART(DIRECTORIES), ALWAYS},

    [SCAP_EFFECT_SETUID] = {parse_setid, .parts = PART(CREDENTIALS), ALWAYS},
    [SCAP_EFFECT_SETGID] = {parse_setid, .parts = PART(CREDENTIALS), ALWAYS},
    [SCAP_EFFECT_SETSID] = {parse_setsid, .parts = PART(CREDENTIALS), ALWAYS},
    [SCAP_EFFECT_SETPGID] = {parse_setpgid, .parts = PART(CREDENTIALS), ALWAYS},
    [SCAP_EFFECT_RLIMIT] = {parse_rlimit, .parts = PART(CREDENTIALS), ALWAYS},
    [SCAP_EFFECT_CAPSET] = {parse_capset, .parts = PART(CREDENTIALS), ALWAYS},

    [SCAP_EFFECT_MEMORY] = {parse_memory, .parts = PART(COUNTERS)},
    [SCAP_EFFECT_PROCINFO] = {parse_procinfo, .parts = PART(CPU_TIME), ALWAYS},

    /* These have no part, because no selection can leave their events out. */
    [SCAP_EFFECT_CONTAINER] = {parse_container, ALWAYS},
    [SCAP_EFFECT_USER_ADDED] = {parse_account, ALWAYS},
    [SCAP_EFFECT_USER_DELETED] = {parse_account, ALWAYS},
    [SCAP_EFFECT_GROUP_ADDED] = {parse_account, ALWAYS},
    [SCAP_EFFECT_GROUP_DELETED] = {parse_account, ALWAYS},
    [SCAP_EFFECT_DROP] = {parse_drop, ALWAYS},
    [SCAP_EFFECT_RENAME] = {parse_rename, ALWAYS},
    [SCAP_EFFECT_BLOCKED] = {parse_blocked, ALWAYS},
    [SCAP_EFFECT_DEATH] = {parse_death, ALWAYS},
    [SCAP_EFFECT_ENVIRONMENT] = {parse_environment, ALWAYS},
};

/* Types that do more than their effect says. A type's effect is public, so they cannot be given a new one. */
static const struct special_type {
    uint16_t type;
    bool always_parsed;
    event_parser *parse;
} special_types[] = {
    {SCAP_REQUEST_ENTER, false, parse_saved_request},
    {SCAP_SHED_ENTER, true, parse_shed},
    {SCAP_PACK_ENTER, true, parse_pack},
    {SCAP_NOTIFICATION_ENTER, true, parse_notification},
    {SCAP_ORIGIN_ENTER, true, parse_origin},
    {SCAP_IO_URING_ENTER_EXIT, true, parse_io_uring},
    {SCAP_ASYNCEVENT_ENTER, true, parse_container},
    {SCAP_COUNTERS_ENTER, false, parse_counters},
    {SCAP_OFFCPU_ENTER, true, parse_offcpu},
    {SCAP_SWITCH_ENTER, false, parse_switch},
    {SCAP_SWITCH_146_ENTER, false, parse_switch},
    {SCAP_RECVMSG_EXIT, false, parse_recvmsg},
    {SCAP_RECVMMSG_EXIT, false, parse_recvmsg},
    {SCAP_URINGFILE_ENTER, false, parse_uring_file},
    {SCAP_URINGGAP_ENTER, true, parse_uring_gap},
};

static const struct special_type *find_special(unsigned type)
{
    for (size_t i = 0; i < sizeof special_types / sizeof *special_types; i++)
        if (special_types[i].type == type)
            return &special_types[i];
    return NULL;
}

/* A call changes state at its exit. */
static bool is_enter_of_call(unsigned type)
{
    return (scap_type_info(type)->flags & SCAP_TYPE_SYSCALL) && !scap_type_is_exit(type);
}

static bool moves_data(const struct scap_type_info *info)
{
    return info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD);
}

event_parser *parser_for(unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    const struct special_type *special = find_special(type);
    if (is_enter_of_call(type))
        return NULL;
    if (special)
        return special->parse;
    return info->effect == SCAP_EFFECT_NONE && moves_data(info) ? parse_plain_io : effect_of(info)->parse;
}

event_parser *thread_parser_for(unsigned type)
{
    const struct special_type *special = find_special(type);
    bool is_parsed = special ? special->always_parsed : effect_of(scap_type_info(type))->always_parsed;
    return is_parsed ? parser_for(type) : NULL;
}

unsigned parts_kept_by(unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    return is_enter_of_call(type) ? 0 : effect_of(info)->parts | (moves_data(info) ? PART(CONNECTS) : 0);
}
