/*
 * Deadlocks. Any thread of a process can release its file lock or write to its pipe, so a circle of waits is
 * not enough. A wait is hopeless only if every thread that could end it is in a hopeless wait too. The
 * deadlocks are the circles among those.
 */
#include "consumers/stuck/graph.h"

/* Each pass settles at least one more link of every chain of waits. With longer chains, nothing is claimed.
 */
#define PASS_LIMIT 1024

/* Anyone may come and open a named pipe. */
static bool knows_all_others(const struct wait *wait)
{
    bool is_named_pipe = wait->fd && wait->fd->kind == SCAP_FD_PIPE && wait->fd->device;
    return wait->other_count && !wait->has_more_others && !is_named_pipe;
}

/* Idle workers read one pipe, each with a copy of its other end, and so does a thread that awaits signals. */
static bool reads_alongside(const struct wait *wait, const struct wait *other)
{
    return wait->awaits == AWAITS_INPUT && other->awaits == AWAITS_INPUT && wait->fd && other->fd &&
           (wait->fd == other->fd || (wait->fd->inode && wait->fd->inode == other->fd->inode));
}

/* Whether all who could end the wait are hopeless. `next` becomes one of them, or NULL. */
static bool depends_on_hopeless(const struct wait_graph *graph, struct wait *wait)
{
    wait->next = NULL;
    for (const struct party *party = wait->others; party < wait->others + wait->other_count; party++) {
        if (!party->process)
            return false;
        const struct sinsp_thread *first = party->thread ? party->thread : party->process->leader;
        const struct sinsp_thread *thread = first;
        do {
            struct wait *other = graph_wait_of(graph, thread);
            if (!thread->exited && !(other && other->is_hopeless))
                return false;
            /* A process's main thread often only waits for the one that matters. */
            if (other && !reads_alongside(wait, other) &&
                (!wait->next || wait->next == wait || wait->next->awaits == AWAITS_THREAD))
                wait->next = other;
        } while (!party->thread && (thread = thread->next_in_process) != first);
    }
    return true;
}

static bool find_hopeless(struct wait_graph *graph)
{
    struct wait *end = graph->waits + graph->count;
    for (struct wait *wait = graph->waits; wait < end; wait++)
        wait->is_hopeless = knows_all_others(wait);
    for (unsigned pass = 0; pass < PASS_LIMIT; pass++) {
        bool has_changed = false;
        for (struct wait *wait = graph->waits; wait < end; wait++) {
            if (wait->is_hopeless && !depends_on_hopeless(graph, wait)) {
                wait->is_hopeless = false;
                has_changed = true;
            }
        }
        if (!has_changed)
            return true;
    }
    return false;
}

void graph_find_circles(struct wait_graph *graph)
{
    if (!find_hopeless(graph))
        return;
    for (size_t walk = 1; walk <= graph->count; walk++) {
        struct wait *wait = &graph->waits[walk - 1];
        for (; wait && wait->is_hopeless && !wait->walk; wait = wait->next)
            wait->walk = walk;
        for (; wait && wait->walk == walk && !wait->in_circle; wait = wait->next)
            wait->in_circle = wait->next;
    }
}
