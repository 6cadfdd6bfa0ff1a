#include "parsers/parsers.h"

static event_parser *const by_effect[SCAP_EFFECT_COUNT] = {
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
    [SCAP_EFFECT_IO_URING] = parse_io_uring,
    [SCAP_EFFECT_MEMFD] = parse_special_fd,
    [SCAP_EFFECT_PIDFD] = parse_special_fd,
    [SCAP_EFFECT_BPF] = parse_special_fd,
    [SCAP_EFFECT_GETFD] = parse_getfd,
    [SCAP_EFFECT_NEW_FD] = parse_special_fd,
    [SCAP_EFFECT_CLONE] = parse_clone,
    [SCAP_EFFECT_EXEC] = parse_exec,
    [SCAP_EFFECT_PROCEXIT] = parse_procexit,
    [SCAP_EFFECT_CHDIR] = parse_chdir,
    [SCAP_EFFECT_FCHDIR] = parse_chdir,
    [SCAP_EFFECT_GETCWD] = parse_chdir,
    [SCAP_EFFECT_CHROOT] = parse_chroot,
    [SCAP_EFFECT_SETUID] = parse_setid,
    [SCAP_EFFECT_SETGID] = parse_setid,
    [SCAP_EFFECT_SETSID] = parse_setsid,
    [SCAP_EFFECT_SETPGID] = parse_setpgid,
    [SCAP_EFFECT_RLIMIT] = parse_rlimit,
    [SCAP_EFFECT_PRCTL] = parse_prctl,
    [SCAP_EFFECT_CAPSET] = parse_capset,
    [SCAP_EFFECT_UNSHARE] = parse_unshare,
    [SCAP_EFFECT_SETNS] = parse_setns,
    [SCAP_EFFECT_MEMORY] = parse_memory,
    [SCAP_EFFECT_CONTAINER] = parse_container,
    [SCAP_EFFECT_USER_ADDED] = parse_account,
    [SCAP_EFFECT_USER_DELETED] = parse_account,
    [SCAP_EFFECT_GROUP_ADDED] = parse_account,
    [SCAP_EFFECT_GROUP_DELETED] = parse_account,
    [SCAP_EFFECT_DROP] = parse_drop,
    [SCAP_EFFECT_PROCINFO] = parse_procinfo,
    [SCAP_EFFECT_RENAME] = parse_rename,
};

event_parser *parser_for(unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    if ((info->flags & SCAP_TYPE_SYSCALL) && !scap_type_is_exit(type))
        return NULL;
    switch (type) {
    case SCAP_SWITCH_ENTER:
    case SCAP_SWITCH_146_ENTER:
        return parse_switch;
    case SCAP_NOTIFICATION_ENTER:
        return parse_notification;
    case SCAP_RECVMSG_EXIT:
    case SCAP_RECVMMSG_EXIT:
        return parse_recvmsg;
    case SCAP_IO_URING_ENTER_EXIT:
        return parse_io_uring;
    default:
        if (info->effect == SCAP_EFFECT_NONE && (info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD)))
            return parse_plain_io;
        return by_effect[info->effect];
    }
}

bool parser_follows_threads(event_parser *parser)
{
    static event_parser *const followers[] = {
        parse_clone,        parse_exec,     parse_procexit,  parse_setid,   parse_capset,
        parse_setsid,       parse_setpgid,  parse_rlimit,    parse_prctl,   parse_rename,
        parse_setns,        parse_unshare,  parse_container, parse_account, parse_drop,
        parse_notification, parse_io_uring, parse_chdir,     parse_chroot,
    };
    for (size_t i = 0; i < sizeof followers / sizeof *followers; i++)
        if (parser == followers[i])
            return true;
    return false;
}
