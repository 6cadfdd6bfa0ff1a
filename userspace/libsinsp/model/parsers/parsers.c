#include "model/parsers/parsers.h"

/* These make, end or describe threads, containers or users, or may have a notice to give. */
static event_parser *const of_threads[SCAP_EFFECT_COUNT] = {
    [SCAP_EFFECT_IO_URING] = parse_io_uring,   [SCAP_EFFECT_CLONE] = parse_clone,
    [SCAP_EFFECT_EXEC] = parse_exec,           [SCAP_EFFECT_PROCEXIT] = parse_procexit,
    [SCAP_EFFECT_CHDIR] = parse_chdir,         [SCAP_EFFECT_FCHDIR] = parse_chdir,
    [SCAP_EFFECT_GETCWD] = parse_chdir,        [SCAP_EFFECT_CHROOT] = parse_chroot,
    [SCAP_EFFECT_SETUID] = parse_setid,        [SCAP_EFFECT_SETGID] = parse_setid,
    [SCAP_EFFECT_SETSID] = parse_setsid,       [SCAP_EFFECT_SETPGID] = parse_setpgid,
    [SCAP_EFFECT_RLIMIT] = parse_rlimit,       [SCAP_EFFECT_PRCTL] = parse_prctl,
    [SCAP_EFFECT_CAPSET] = parse_capset,       [SCAP_EFFECT_UNSHARE] = parse_unshare,
    [SCAP_EFFECT_SETNS] = parse_setns,         [SCAP_EFFECT_CONTAINER] = parse_container,
    [SCAP_EFFECT_USER_ADDED] = parse_account,  [SCAP_EFFECT_USER_DELETED] = parse_account,
    [SCAP_EFFECT_GROUP_ADDED] = parse_account, [SCAP_EFFECT_GROUP_DELETED] = parse_account,
    [SCAP_EFFECT_DROP] = parse_drop,           [SCAP_EFFECT_RENAME] = parse_rename,
};

/* These keep descriptors and counters, which a plain recording does without. */
static event_parser *const of_details[SCAP_EFFECT_COUNT] = {
    [SCAP_EFFECT_OPEN] = parse_open,
    [SCAP_EFFECT_CLOSE] = parse_close,
    [SCAP_EFFECT_CLOSE_RANGE] = parse_close_range,
    [SCAP_EFFECT_DUP] = parse_dup,
    [SCAP_EFFECT_FCNTL] = parse_fcntl,
    [SCAP_EFFECT_IOCTL] = parse_ioctl,
    [SCAP_EFFECT_SOCKET] = parse_socket,
    [SCAP_EFFECT_SOCKETPAIR] = parse_socketpair,
    [SCAP_EFFECT_BIND] = parse_bind,
    [SCAP_EFFECT_LISTEN] = parse_listen,
    [SCAP_EFFECT_CONNECT] = parse_connect,
    [SCAP_EFFECT_ACCEPT] = parse_accept,
    [SCAP_EFFECT_GETSOCKOPT] = parse_getsockopt,
    [SCAP_EFFECT_SEND] = parse_message,
    [SCAP_EFFECT_RECEIVE] = parse_message,
    [SCAP_EFFECT_TRANSFER] = parse_plain_io,
    [SCAP_EFFECT_PIPE] = parse_pipe,
    [SCAP_EFFECT_EVENTFD] = parse_special_fd,
    [SCAP_EFFECT_SIGNALFD] = parse_special_fd,
    [SCAP_EFFECT_TIMERFD] = parse_special_fd,
    [SCAP_EFFECT_INOTIFY] = parse_special_fd,
    [SCAP_EFFECT_EPOLL] = parse_special_fd,
    [SCAP_EFFECT_USERFAULTFD] = parse_special_fd,
    [SCAP_EFFECT_MEMFD] = parse_special_fd,
    [SCAP_EFFECT_PIDFD] = parse_special_fd,
    [SCAP_EFFECT_BPF] = parse_special_fd,
    [SCAP_EFFECT_GETFD] = parse_getfd,
    [SCAP_EFFECT_NEW_FD] = parse_special_fd,
    [SCAP_EFFECT_MEMORY] = parse_memory,
    [SCAP_EFFECT_PROCINFO] = parse_procinfo,
};

event_parser *thread_parser_for(unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    if ((info->flags & SCAP_TYPE_SYSCALL) && !scap_type_is_exit(type))
        return NULL;
    if (type == SCAP_NOTIFICATION_ENTER)
        return parse_notification;
    return type == SCAP_IO_URING_ENTER_EXIT ? parse_io_uring : of_threads[info->effect];
}

event_parser *parser_for(unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    event_parser *parser = thread_parser_for(type);
    if (parser || ((info->flags & SCAP_TYPE_SYSCALL) && !scap_type_is_exit(type)))
        return parser;
    switch (type) {
    case SCAP_SWITCH_ENTER:
    case SCAP_SWITCH_146_ENTER:
        return parse_switch;
    case SCAP_RECVMSG_EXIT:
    case SCAP_RECVMMSG_EXIT:
        return parse_recvmsg;
    default:
        if (info->effect == SCAP_EFFECT_NONE && (info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD)))
            return parse_plain_io;
        return of_details[info->effect];
    }
}
