#include "consumers/waits/shapes.h"
#include "model/locks.h"
#include "questions/fields/paths.h"

/* By name, since older captures give some calls other types. Each name has a space on both sides. */
static const struct {
    enum shape shape;
    const char *names;
} named_shapes[] = {
    /* restart_syscall resumes a sleep, a poll or a futex wait, and does not say which. */
    {SHAPE_IDLE, " pause rt_sigsuspend rt_sigtimedwait io_getevents io_pgetevents msgrcv "
                 "mq_timedreceive futex_wait futex_waitv restart_syscall "},
    {SHAPE_SLEEP, " nanosleep clock_nanosleep "},
    {SHAPE_CHILD, " wait4 waitid waitpid vfork "},
    {SHAPE_SYNC, " sync syncfs msync "},
    {SHAPE_POLL, " poll ppoll select newselect pselect6 epoll_wait epoll_pwait epoll_pwait2 "},
    {SHAPE_URING, " io_uring_enter "},
    {SHAPE_EPOLL_CTL, " epoll_ctl "},
};

static enum shape shape_of_name(const char *name)
{
    for (size_t i = 0; i < sizeof named_shapes / sizeof *named_shapes; i++)
        for (const char *at = named_shapes[i].names; (at = strstr(at + 1, name));)
            if (at[-1] == ' ' && at[strlen(name)] == ' ')
                return named_shapes[i].shape;
    return SHAPE_PLAIN;
}

enum shape shape_of(unsigned type)
{
    static const uint8_t of_effects[SCAP_EFFECT_COUNT] = {
        [SCAP_EFFECT_TRANSFER] = SHAPE_TRANSFER,     [SCAP_EFFECT_ACCEPT] = SHAPE_ACCEPT,
        [SCAP_EFFECT_CONNECT] = SHAPE_CONNECT,       [SCAP_EFFECT_CLOSE] = SHAPE_CLOSE,
        [SCAP_EFFECT_GETSOCKOPT] = SHAPE_GETSOCKOPT,
    };
    static const uint8_t of_locks[] = {
        [LOCK_CALL_FUTEX] = SHAPE_FUTEX,
        [LOCK_CALL_FLOCK] = SHAPE_FLOCK,
        [LOCK_CALL_FCNTL] = SHAPE_FCNTL,
        [LOCK_CALL_SEMAPHORE] = SHAPE_SEMAPHORE,
    };
    const struct scap_type_info *info = scap_type_info(type | 1);
    if (!info || !(info->flags & SCAP_TYPE_SYSCALL))
        return SHAPE_PLAIN;
    if (of_effects[info->effect])
        return of_effects[info->effect];
    if (info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD))
        return info->flags & SCAP_TYPE_WRITES_FD ? SHAPE_WRITE : SHAPE_READ;
    if (lock_call_of(info))
        return of_locks[lock_call_of(info)];
    enum shape named = shape_of_name(info->name);
    return !named && info->category == SCAP_CATEGORY_FILE && type_has_path(type | 1) ? SHAPE_PATH : named;
}
