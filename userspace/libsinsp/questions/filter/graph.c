#include "questions/filter/graph.h"

#include <stdlib.h>

#define FEWEST_JUMPS 512
#define MOST_JUMPS (128 * (size_t)1024)

/* The table of jumps doubles when this many are pushed out too early within so many events. */
#define CROWDING_LIMIT 128
#define CROWDING_EVENTS 32768

/* An automaton that is full after so few events cost more than it saved, and the pause before the next
 * doubles. */
#define WORTHWHILE_WALKS 256
#define LONGEST_PAUSE (1U << 20)

struct graph *graph_new(const struct pool *pool, const struct expr *const *roots, size_t root_count,
                        size_t budget)
{
    struct graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return NULL;
    graph->roots = roots;
    graph->root_count = (uint32_t)root_count;
    graph->jumps = calloc(FEWEST_JUMPS, sizeof *graph->jumps);
    graph->jump_mask = FEWEST_JUMPS - 1;
    graph->matches = arena_take(&graph->arena, root_count * sizeof *graph->matches);
    graph->stateful_roots = arena_take(&graph->arena, root_count * sizeof *graph->stateful_roots);
    if (inspections_build(&graph->inspections, &graph->arena, roots, root_count, pool->expr_count))
        graph->store = residue_store_new(&graph->inspections, roots, root_count, pool->expr_count, budget);
    if (!graph->jumps || !graph->matches || !graph->stateful_roots || !graph->store) {
        graph_free(graph);
        return NULL;
    }
    for (uint32_t i = 0; i < root_count; i++)
        if (roots[i]->stateful)
            graph->stateful_roots[graph->stateful_count++] = i;
    return graph;
}

void graph_free(struct graph *graph)
{
    if (!graph)
        return;
    residue_store_free(graph->store);
    arena_free(&graph->arena);
    free(graph->jumps);
    free(graph);
}

static inline struct jump *graph_jump_slot(const struct graph *graph, const struct residue *from,
                                           uint64_t generation)
{
    return &graph->jumps[(generation + from->hash) & graph->jump_mask];
}

/* Only a return to an object older than the one in its slot shows a lack of room: new objects always miss. */
static void note_crowding(struct graph *graph, uint64_t event_number)
{
    if (event_number - graph->crowding_start > CROWDING_EVENTS) {
        graph->crowding_start = event_number;
        graph->crowding = 0;
    }
    size_t count = 2 * (graph->jump_mask + 1);
    if (++graph->crowding < CROWDING_LIMIT || count > MOST_JUMPS)
        return;
    graph->crowding = 0;
    struct jump *jumps = calloc(count, sizeof *jumps);
    if (!jumps)
        return;
    free(graph->jumps);
    graph->jumps = jumps;
    graph->jump_mask = count - 1;
}

/* Both give NULL if the store is full. */
static struct residue *walk_stage(struct graph *graph, struct residue *residue, struct sinsp_event *event)
{
    unsigned stage = residue->stage;
    do
        residue = residue_step(graph->store, residue, event);
    while (residue && residue->stage == stage);
    return residue;
}

static __attribute__((noinline)) struct residue *learn_jump(struct graph *graph, struct residue *from,
                                                            struct sinsp_event *event, uint64_t generation,
                                                            uint64_t ancestry_generation)
{
    struct residue *to = walk_stage(graph, from, event);
    if (graph_jump_slot(graph, from, generation)->generation > generation)
        note_crowding(graph, event->number);
    *graph_jump_slot(graph, from, generation) = (struct jump){generation, from, to, ancestry_generation};
    return to;
}

static inline struct residue *jump_stage(struct graph *graph, struct residue *from, struct sinsp_event *event,
                                         uint64_t generation, uint64_t ancestry_generation)
{
    const struct jump *jump = graph_jump_slot(graph, from, generation);
    if (jump->generation == generation && jump->from == from &&
        jump->ancestry_generation == ancestry_generation)
        return jump->to;
    return learn_jump(graph, from, event, generation, ancestry_generation);
}

static inline struct residue *jump_by_memo(struct graph *graph, struct residue *from,
                                           struct sinsp_event *event, struct memo *memo, uint64_t generation)
{
    if (graph_can_use(graph, memo, from, generation))
        return memo->to;
    /* An object that has had no memo since it changed has no jump either, and a large table is slow to reach.
     */
    struct residue *to = memo->serial < generation ? walk_stage(graph, from, event)
                                                   : jump_stage(graph, from, event, generation, 0);
    if (to)
        *memo = (struct memo){event->sinsp->serial, from, to};
    return to;
}

static struct residue *pass_stage(struct graph *graph, struct residue *residue, struct sinsp_event *event)
{
    if (residue->stage == STAGE_FD && event_fd(event))
        return jump_by_memo(graph, residue, event, &event->fd->memo, event->fd->generation);
    if (residue->stage == STAGE_THREAD && event->thread)
        return jump_by_memo(graph, residue, event, &event->thread->memo, event->thread->generation);
    if (residue->stage == STAGE_ANCESTRY && event->thread)
        return jump_stage(graph, residue, event, event->thread->generation,
                          event->sinsp->ancestry_generation);
    return residue_step(graph->store, residue, event);
}

static __attribute__((noinline)) size_t match_plainly(struct graph *graph, struct sinsp_event *event)
{
    size_t count = 0;
    for (uint32_t i = 0; i < graph->root_count; i++)
        if (expr_holds(graph->roots[i], event))
            graph->matches[count++] = i;
    return count;
}

/* The store is full. This event is decided the plain way, and a later one starts a new automaton. */
static __attribute__((noinline)) size_t start_again(struct graph *graph, struct sinsp_event *event)
{
    residue_store_clear(graph->store);
    memset(graph->of_type, 0, sizeof graph->of_type);
    memset(graph->jumps, 0, (graph->jump_mask + 1) * sizeof *graph->jumps);
    graph->epoch = 0;
    graph->outcome = NULL;
    if (graph->walks >= WORTHWHILE_WALKS)
        graph->pause = 0;
    else if (graph->pause < LONGEST_PAUSE)
        graph->pause = 2 * graph->pause + 1;
    graph->pause_left = graph->pause;
    graph->walks = 0;
    return match_plainly(graph, event);
}

static __attribute__((noinline)) size_t add_stateful(struct graph *graph, size_t count,
                                                     struct sinsp_event *event)
{
    graph_matches(graph);
    for (uint32_t i = 0; i < graph->stateful_count; i++) {
        uint32_t index = graph->stateful_roots[i];
        if (!expr_holds(graph->roots[index], event))
            continue;
        size_t place = count++;
        for (; place && graph->matches[place - 1] > index; place--)
            graph->matches[place] = graph->matches[place - 1];
        graph->matches[place] = index;
    }
    return count;
}

static struct residue **first_residue(struct graph *graph, const struct sinsp_event *event)
{
    return &graph->of_type[graph->stateful_count != 0][event->raw->type];
}

__attribute__((noinline)) size_t graph_match_from(struct graph *graph, struct residue *residue,
                                                  struct sinsp_event *event)
{
    if (!residue && !(residue = *first_residue(graph, event))) {
        if (graph->pause_left) {
            graph->pause_left--;
            return match_plainly(graph, event);
        }
        if (!graph->epoch)
            graph->epoch = next_serial(event->sinsp);
        residue = *first_residue(graph, event) = residue_of_type(graph->store, event->raw->type);
    }
    graph->walks++;
    while (residue && residue->stage != STAGE_SETTLED)
        residue = pass_stage(graph, residue, event);
    if (!residue)
        return start_again(graph, event);
    graph->outcome = residue;
    return graph->stateful_count ? add_stateful(graph, residue->match_count, event) : residue->match_count;
}

const uint32_t *graph_matches(struct graph *graph)
{
    if (graph->outcome)
        residue_list_matches(graph->outcome, graph->matches);
    graph->outcome = NULL;
    return graph->matches;
}
