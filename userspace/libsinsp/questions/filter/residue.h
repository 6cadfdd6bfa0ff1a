/*
 * A residue is what is left to decide of a set of expressions once some of their checks are settled. Residues
 * are never changed and equal ones are the same object, so each can serve as a state of an automaton.
 */
#ifndef SINSP_QUESTIONS_FILTER_RESIDUE_H
#define SINSP_QUESTIONS_FILTER_RESIDUE_H

#include "questions/filter/inspection.h"

enum residue_kind {
    RESIDUE_FALSE,
    RESIDUE_TRUE,
    RESIDUE_CHECK,
    RESIDUE_NOT,
    RESIDUE_AND,
    RESIDUE_OR,
    RESIDUE_ROOT,  /* of one expression of the set; its child is what is left of it */
    RESIDUE_GROUP, /* of roots that can still match, or of smaller groups */
};

struct residue {
    uint8_t stage; /* its inspection's */
    uint8_t kind;
    uint32_t hash;
    uint32_t match_count; /* of the roots below that are known to match */
    uint32_t child_count;
    struct inspection *inspection; /* the first that it depends on */
    uintptr_t subject;             /* a check's expression, or a root's index */

    struct edge *latest_edge;
    struct residue *next_in_bucket;
    uint64_t pass; /* the one that gave `rewritten` */
    struct residue *rewritten;
    struct residue *children[];
};

struct residue_store;

/* It borrows its arguments. At most about `budget` bytes of residues and edges are kept. */
struct residue_store *residue_store_new(const struct inspections *inspections,
                                        const struct expr *const *roots, size_t root_count, size_t expr_count,
                                        size_t budget);
void residue_store_free(struct residue_store *store);
/* Forgets every residue and edge. */
void residue_store_clear(struct residue_store *store);

/* These give NULL when the store is full. Stateful expressions are left out. */
struct residue *residue_of_type(struct residue_store *store, unsigned type);
/* What is left once the residue's inspection has looked at the event. */
struct residue *residue_step(struct residue_store *store, struct residue *residue, struct sinsp_event *event);

/* Writes the indexes of a settled residue's `match_count` roots, in order, and gives the end. */
uint32_t *residue_list_matches(const struct residue *residue, uint32_t *indexes);

#endif
