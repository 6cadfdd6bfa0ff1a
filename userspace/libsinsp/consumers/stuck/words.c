/* How bad a wait is, and how to say it. */
#include "consumers/stuck/graph.h"
#include "ground/text/append.h"

#include <inttypes.h>

#define NAMED_LIMIT 3
#define CIRCLE_LIMIT 16

static const struct {
    const char *word, *phrase;
    const char *preposition; /* before the object, if that is told */
    uint8_t level;           /* enum sinsp_stuck_level */
} KINDS[] = {
    [AWAITS_CALL] = {"call", "its call", "on", SINSP_STUCK_WAITING},
    [AWAITS_INPUT] = {"input", "input", "from", SINSP_STUCK_WAITING},
    [AWAITS_ROOM] = {"room", "room to write", "to", SINSP_STUCK_STUCK},
    [AWAITS_CLIENT] = {"client", "a client", "on", SINSP_STUCK_IDLE},
    [AWAITS_SERVER] = {"server", "its connection to be taken", "on", SINSP_STUCK_STUCK},
    [AWAITS_FILE_LOCK] = {"file_lock", "a lock", "on", SINSP_STUCK_STUCK},
    [AWAITS_MUTEX] = {"mutex", "the mutex", "at", SINSP_STUCK_STUCK},
    [AWAITS_FUTEX] = {"futex", "the futex", "at", SINSP_STUCK_IDLE},
    [AWAITS_THREAD] = {"thread", "the end of", NULL, SINSP_STUCK_IDLE},
    [AWAITS_CHILD] = {"child", "a child", NULL, SINSP_STUCK_IDLE},
    [AWAITS_EVENT] = {"event", "an event", NULL, SINSP_STUCK_IDLE},
    [AWAITS_TIME] = {"time", "its timer", NULL, SINSP_STUCK_IDLE},
    [AWAITS_KERNEL] = {"kernel", "the kernel", NULL, SINSP_STUCK_WAITING},
    [AWAITS_RELEASE] = {"release", NULL, NULL, SINSP_STUCK_STUCK},
};

static const struct {
    const char *word, *release;
} STATES[] = {
    {"", ""},
    [SCAP_THREAD_STATES_SLEEPING] = {"sleeping", ""},
    [SCAP_THREAD_STATES_UNINTERRUPTIBLE] = {"uninterruptible", ""},
    [SCAP_THREAD_STATES_STOPPED] = {"stopped", "a SIGCONT"},
    [SCAP_THREAD_STATES_TRACED] = {"traced", "its debugger"},
    [SCAP_THREAD_STATES_FROZEN] = {"frozen", "its cgroup to be thawed"},
};

static unsigned known_state(const struct wait *wait)
{
    return wait->state < sizeof STATES / sizeof *STATES ? wait->state : 0;
}

const char *wait_word(const struct wait *wait)
{
    return KINDS[wait->awaits].word;
}

const char *wait_state_word(const struct wait *wait)
{
    return STATES[known_state(wait)].word;
}

/* The scan of /proc calls both ends of a unix connection clients, so there only a pending one is sure. */
bool wait_is_for_reply(const struct wait *wait)
{
    const struct sinsp_fd *fd = wait->fd;
    return wait->awaits == AWAITS_INPUT && fd && fd->role == SCAP_ROLE_CLIENT &&
           (fd_is_ip(fd) || !fd->scanned || wait->is_unaccepted);
}

/* A server between requests, a terminal, an eventfd, and a pipe that only its own process can write to. */
static bool is_idle_input(const struct wait *wait)
{
    const struct sinsp_fd *fd = wait->fd;
    if (!fd)
        return false;
    if (wait->other_count == 1 && wait->others[0].process == wait->thread->process)
        return wait->thread->process->thread_count > 1;
    return fd->kind != SCAP_FD_PIPE &&
           !((fd_is_ip(fd) || fd->kind == SCAP_FD_UNIX) && fd->role == SCAP_ROLE_CLIENT);
}

enum sinsp_stuck_level wait_level(const struct wait *wait)
{
    if (wait->in_circle)
        return SINSP_STUCK_DEADLOCKED;
    /* The parent of a vfork cannot be interrupted either. */
    if (wait->state == SCAP_THREAD_STATES_UNINTERRUPTIBLE && wait->awaits != AWAITS_CHILD)
        return SINSP_STUCK_STUCK;
    if (wait->is_unaccepted)
        return SINSP_STUCK_STUCK;
    return wait->awaits == AWAITS_INPUT && is_idle_input(wait) ? SINSP_STUCK_IDLE : KINDS[wait->awaits].level;
}

void wait_tell_object(const struct wait *wait, struct sinsp_text *text)
{
    struct sinsp_fd *fd = wait->fd;
    struct scap_bytes name = wait->path;
    if (fd && !name.size)
        name = fd->kind == SCAP_FD_UNIX ? path_of_unix(fd) : fd_name(fd);
    if (fd && fd->kind == SCAP_FD_PIPE && !fd->device && fd->inode)
        sinsp_text_printf(text, "pipe:[%" PRIu64 "]", fd->inode);
    else if (name.size)
        text_bytes(text, name.data, name.size);
    else if (wait->address)
        sinsp_text_printf(text, "0x%" PRIx64, wait->address);
    else if (wait->fd_number >= 0)
        sinsp_text_printf(text, "%s %" PRId64, fd && fd->kind == SCAP_FD_UNIX ? "local socket" : "descriptor",
                          wait->fd_number);
}

static void tell_thread(const struct sinsp_thread *thread, struct sinsp_text *text)
{
    text_bytes(text, thread->comm.data, thread->comm.size);
    sinsp_text_printf(text, " (%" PRId64 ")", thread->tid);
}

static void tell_party(const struct party *party, struct sinsp_text *text)
{
    if (party->process)
        tell_thread(party->thread ? party->thread : party->process->leader, text);
    else
        sinsp_text_printf(text, "process %" PRId64, party->pid);
}

static void tell_awaited(const struct wait *wait, struct sinsp_text *text)
{
    if (wait->awaits == AWAITS_CALL)
        sinsp_text_printf(text, "its %s", wait->call->name);
    else if (wait->awaits == AWAITS_RELEASE)
        text_string(text, STATES[known_state(wait)].release);
    else
        text_string(text, KINDS[wait->awaits].phrase);
    if (KINDS[wait->awaits].preposition && (wait->path.size || wait->address || wait->fd_number >= 0)) {
        sinsp_text_printf(text, " %s ", KINDS[wait->awaits].preposition);
        wait_tell_object(wait, text);
    }
}

static const char *link_to_others(const struct wait *wait)
{
    switch (wait->awaits) {
    case AWAITS_FILE_LOCK:
    case AWAITS_MUTEX:
        return ", held by ";
    case AWAITS_THREAD:
        return " ";
    case AWAITS_CHILD:
        return ": ";
    default:
        return wait->is_unaccepted ? ", not yet accepted by " : ", whose other end is in ";
    }
}

/* The other end's own wait is the next thing that a reader asks for. */
static void tell_next_link(const struct wait_graph *graph, const struct party *party, struct sinsp_text *text)
{
    const struct sinsp_process *process = party->process;
    const struct wait *next =
        process ? graph_wait_of(graph, party->thread ? party->thread : process->leader) : NULL;
    if (!next || (!party->thread && process->thread_count > 1 && next->awaits != AWAITS_RELEASE))
        return;
    if (next->awaits == AWAITS_RELEASE || !next->call)
        sinsp_text_printf(text, ", which is %s", wait_state_word(next));
    else
        sinsp_text_printf(text, ", which is in %s", next->call->name);
}

void wait_tell_summary(const struct wait_graph *graph, const struct wait *wait, struct sinsp_text *text)
{
    tell_awaited(wait, text);
    for (unsigned i = 0; i < wait->other_count && i < NAMED_LIMIT; i++) {
        text_string(text, i ? ", " : link_to_others(wait));
        tell_party(&wait->others[i], text);
    }
    if (wait->other_count > NAMED_LIMIT)
        text_string(text, " and more");
    else if (wait->other_count == 1 && !wait->in_circle)
        tell_next_link(graph, &wait->others[0], text);
    else if (wait->missing_owner)
        sinsp_text_printf(text, ", held by thread %" PRId64 "%s", wait->missing_owner,
                          wait_number(wait, SCAP_BLOCKED_ENTER_shared) ? "" : ", which is gone");
    else if (!wait->other_count && wait->awaits == AWAITS_FILE_LOCK)
        text_string(text, ", whose holder is not known");
}

void wait_tell_circle(const struct wait *first, struct sinsp_text *text)
{
    const struct wait *wait = first;
    unsigned told = 0;
    tell_thread(wait->thread, text);
    do {
        text_string(text, told ? ", which waits for " : " waits for ");
        tell_awaited(wait, text);
        text_string(text, link_to_others(wait));
        wait = wait->in_circle;
        tell_thread(wait->thread, text);
    } while (wait != first && ++told < CIRCLE_LIMIT);
    text_string(text, wait == first ? "" : ", and so on");
}
