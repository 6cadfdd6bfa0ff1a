/*
 * Decides any number of expressions together, as an automaton that is built while events pass. Its states are
 * residues. The event's type picks the first, and each inspection leads to the next, so a field is read at
 * most once and only while some expression depends on it. The steps that depend only on a thread or on a
 * descriptor are remembered by that object's generation, and taken in one jump. The latest is also kept in
 * the object.
 */
#ifndef SINSP_QUESTIONS_FILTER_GRAPH_H
#define SINSP_QUESTIONS_FILTER_GRAPH_H

#include "model/handle.h"
#include "questions/filter/pool.h"
#include "questions/filter/residue.h"

/* The automaton is forgotten and built again when it outgrows this. */
#define GRAPH_BUDGET (8 * (size_t)1024 * 1024)

struct jump {
    uint64_t generation;
    const struct residue *from;
    struct residue *to;
    uint64_t ancestry_generation; /* 0 in the other stages */
};

struct graph {
    struct jump *jumps; /* a slot holds the latest jump that hashes to it */
    size_t jump_mask;
    uint64_t epoch; /* a memo with an earlier serial is of residues that have been freed; 0 until the first
                       event */
    const struct residue *outcome; /* of the latest event, until it is listed in `matches` */
    uint32_t *matches;

    const struct expr *const *roots;
    uint32_t root_count;
    uint32_t *stateful_roots;
    uint32_t stateful_count;
    struct inspections inspections;
    struct residue_store *store;
    struct arena arena;
    uint64_t crowding_start; /* the event since which `crowding` counts */
    uint32_t crowding;
    uint64_t walks;             /* events that took a step of the automaton since it was started */
    uint32_t pause, pause_left; /* events that are decided the plain way before it is started again */

    /*
     * NULL until an event of the type has come. A graph with stateful expressions uses the second table, so
     * that graph_match() finds nothing, and never settles one of its events alone.
     */
    struct residue *of_type[2][SCAP_TYPE_LIMIT];
};

/* It borrows the expressions, which are the pool's, and their array. NULL when memory runs out. */
struct graph *graph_new(const struct pool *pool, const struct expr *const *roots, size_t root_count,
                        size_t budget);
void graph_free(struct graph *graph);

/* The indexes of the expressions that graph_match() counted, in order. */
const uint32_t *graph_matches(struct graph *graph);

/* The rest of graph_match(), from the residue that it reached, if any. */
size_t graph_match_from(struct graph *graph, struct residue *residue, struct sinsp_event *event);

static inline bool graph_can_use(const struct graph *graph, const struct memo *memo,
                                 const struct residue *from, uint64_t generation)
{
    return memo->from == from && memo->serial >= generation && memo->serial >= graph->epoch;
}

/* How many of the expressions hold for the event. */
static inline size_t graph_match(struct graph *graph, struct sinsp_event *event)
{
    struct residue *residue = graph->of_type[0][event->raw->type];
    if (!residue)
        return graph_match_from(graph, residue, event);
    if (SCAP_LIKELY(residue->stage == STAGE_THREAD && event->thread &&
                    graph_can_use(graph, &event->thread->memo, residue, event->thread->generation)))
        residue = event->thread->memo.to;
    if (residue->stage != STAGE_SETTLED)
        return graph_match_from(graph, residue, event);
    if (residue->match_count)
        graph->outcome = residue;
    return residue->match_count;
}

#endif
