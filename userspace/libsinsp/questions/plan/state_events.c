/* Which events keep each part of the tables true. A live exit holds all that its enter does. */
#include "questions/fields/params.h"
#include "questions/plan/kernel_tests.h"
#include "questions/plan/plan.h"

#define LOCAL_CLASSES (SCAP_CLASS_LOCAL_STREAM | SCAP_CLASS_OTHER_SOCKET)

/* The classes on which an exit has to be seen, for descriptors of the `tracked` classes to be right. */
static unsigned classes_that_matter(const struct scap_type_info *info, unsigned tracked)
{
    switch (info->effect) {
    case SCAP_EFFECT_DUP: /* it can replace a descriptor of one class by one of another */
    case SCAP_EFFECT_CLOSE_RANGE:
        return SCAP_ANY_CLASS;
    case SCAP_EFFECT_CLOSE:
    case SCAP_EFFECT_FCNTL:
    case SCAP_EFFECT_IOCTL:
        return tracked;
    case SCAP_EFFECT_SOCKET:
    case SCAP_EFFECT_ACCEPT:
    case SCAP_EFFECT_BIND:
    case SCAP_EFFECT_LISTEN:
    case SCAP_EFFECT_CONNECT:
    case SCAP_EFFECT_SHUTDOWN:
    case SCAP_EFFECT_GETSOCKOPT: /* these work on nothing but sockets, so the kernel need not look */
        return (tracked & SOCKET_CLASSES) == SOCKET_CLASSES ? SCAP_ANY_CLASS : tracked & SOCKET_CLASSES;
    case SCAP_EFFECT_SEND:
        return tracked & DATAGRAM_CLASSES;
    case SCAP_EFFECT_RECEIVE: /* a message can bring descriptors of any class */
        return (tracked & DATAGRAM_CLASSES) | (has_param(info, SCAP_P_msgcontrol) ? LOCAL_CLASSES : 0);
    default:
        return (info->flags & SCAP_TYPE_CREATES_FD) && (tracked & classes_made_by(info)) ? SCAP_ANY_CLASS : 0;
    }
}

/*
 * Nobody reads these processes' tables, so a closed socket may stay there: its number is not looked up again
 * before it has been given to another datagram socket. The other calls are for streams.
 */
static bool matters_for_peers(const struct scap_type_info *info)
{
    switch (info->effect) {
    case SCAP_EFFECT_CLOSE:
    case SCAP_EFFECT_CLOSE_RANGE:
    case SCAP_EFFECT_ACCEPT:
    case SCAP_EFFECT_LISTEN:
    case SCAP_EFFECT_SHUTDOWN:
    case SCAP_EFFECT_GETSOCKOPT:
        return false;
    default:
        return true;
    }
}

static bool matters_when_failed(const struct scap_type_info *info)
{
    return info->effect == SCAP_EFFECT_CLOSE || info->effect == SCAP_EFFECT_CONNECT ||
           info->effect == SCAP_EFFECT_SEND;
}

/* The part that an effect changes, descriptors aside; TRACKED_COUNT for none. */
static enum tracked part_changed_by(enum scap_effect effect)
{
    switch (effect) {
    case SCAP_EFFECT_CHDIR:
    case SCAP_EFFECT_FCHDIR:
    case SCAP_EFFECT_GETCWD:
    case SCAP_EFFECT_CHROOT:
        return TRACK_DIRECTORIES;
    case SCAP_EFFECT_SETUID:
    case SCAP_EFFECT_SETGID:
    case SCAP_EFFECT_SETSID:
    case SCAP_EFFECT_SETPGID:
    case SCAP_EFFECT_RLIMIT:
    case SCAP_EFFECT_CAPSET:
        return TRACK_CREDENTIALS;
    case SCAP_EFFECT_MEMORY:
    case SCAP_EFFECT_PROCINFO:
        return TRACK_COUNTERS;
    case SCAP_EFFECT_CLONE:
    case SCAP_EFFECT_EXEC:
    case SCAP_EFFECT_PROCEXIT:
    case SCAP_EFFECT_PRCTL:
    case SCAP_EFFECT_UNSHARE:
    case SCAP_EFFECT_SETNS:
    case SCAP_EFFECT_IO_URING: /* for the notice that I/O totals are incomplete */
        return TRACK_THREADS;
    default:
        return TRACKED_COUNT;
    }
}

/* When an event of the type is needed for a part that is tracked under `term`. It may never be. */
static struct term term_for_state(unsigned type, enum tracked part, struct term term)
{
    const struct scap_type_info *info = scap_type_info(type);
    bool is_call = info->flags & SCAP_TYPE_SYSCALL;
    if (is_call && !scap_type_is_exit(type)) {
        term.fd_classes = 0;
    } else if (part == TRACK_PEERS && !matters_for_peers(info)) {
        term.fd_classes = 0;
    } else if (part == TRACK_DESCRIPTORS || part == TRACK_PEERS) {
        term.fd_classes = (uint8_t)classes_that_matter(info, term.fd_classes);
        term.outcomes = matters_when_failed(info) ? SCAP_ANY_OUTCOME : SCAP_SUCCEEDED;
        term.only_changes = info->flags & SCAP_TYPE_SELDOM_CHANGES;
    } else if (part == TRACK_CONNECTS) {
        bool moves_data = (info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD)) ||
                          info->effect == SCAP_EFFECT_TRANSFER;
        term.fd_classes &= moves_data ? SCAP_CLASS_TCP : 0;
    } else if (part != part_changed_by(info->effect)) {
        term.fd_classes = 0;
    }
    return term;
}

void plan_add_state_events(struct sinsp_plan *plan)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        struct decision *decision = &plan->decisions[type];
        for (unsigned part = 0; part < TRACKED_COUNT && plan_has_type(type); part++) {
            const struct condition *whose = &plan->tracking[part].whose;
            for (unsigned at = 0; at < whose->count; at++) {
                struct term term = term_for_state(type, part, whose->terms[at]);
                condition_add(&decision->deliver, &term);
                decision->tracked |= term.fd_classes ? 1U << part : 0;
            }
        }
    }
}
