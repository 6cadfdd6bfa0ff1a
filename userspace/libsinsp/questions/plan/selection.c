/* Packs a plan's conditions into the few clauses that a selection has room for. */
#include "questions/plan/kernel_tests.h"
#include "questions/plan/plan.h"
#include "questions/plan/stacks.h"

#include <stdlib.h>

/*
 * When the clauses run out, a term is weakened to its outcome and class. These last clauses are reserved for
 * such terms.
 */
#define CLAUSES_KEPT_BACK 8

struct packer {
    struct scap_selection *selection;
    struct term terms[SCAP_CLAUSE_LIMIT];
};

static unsigned clause_of(struct packer *packer, const struct term *term)
{
    uint32_t *count = &packer->selection->clause_count;
    for (unsigned at = 0; at < *count; at++)
        if (term_covers(&packer->terms[at], term) && term_covers(term, &packer->terms[at]))
            return at;

    if (term_tests_thread(term) && *count >= SCAP_CLAUSE_LIMIT - CLAUSES_KEPT_BACK)
        return clause_of(packer, &(struct term){.outcomes = term->outcomes, .fd_classes = term->fd_classes});
    if (*count == SCAP_CLAUSE_LIMIT)
        return ALWAYS_CLAUSE;
    packer->terms[*count] = *term;
    kernel_clause_of(term, packer->selection, *count);
    return (*count)++;
}

static uint32_t clauses_of(struct packer *packer, const struct condition *condition)
{
    uint32_t clauses = 0;
    for (unsigned at = 0; at < condition->count; at++)
        clauses |= 1U << clause_of(packer, &condition->terms[at]);
    return clauses;
}

struct scap_selection *plan_selection(const struct sinsp_plan *plan)
{
    struct packer packer = {.selection = calloc(1, sizeof *packer.selection)};
    if (!packer.selection)
        return NULL;
    packer.selection->size = sizeof *packer.selection;
    packer.selection->sums_files = plan->sums_files;
    clause_of(&packer, &term_always);

    /* The lowest types, which get their clauses first, are also the busiest: open, close, read and write. */
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        struct scap_type_selection *choice = &packer.selection->types[type];
        choice->clauses = clauses_of(&packer, &plan->decisions[type].deliver);
        choice->payload_clauses = clauses_of(&packer, &plan->decisions[type].payload);
        choice->clauses |= choice->payload_clauses;
    }
    packer.selection->execs_may_look_alike = !plan->recording && !plan->decisions[SCAP_EXECVE_EXIT].reader &&
                                             !plan->decisions[SCAP_EXECVEAT_EXIT].reader;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        packer.selection->stack_clauses[type] = clauses_of(&packer, &plan->decisions[type].stack);
    packer.selection->stack_rate = plan_stack_rate(plan);
    packer.selection->kernel_stacks = (plan->stack_needs & NEED_ENTER) != 0;
    return packer.selection;
}
