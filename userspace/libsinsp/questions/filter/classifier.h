/*
 * Matches a value against all the constants of many checks at once. The result is a short signature: values
 * with the same signature pass exactly the same checks.
 */
#ifndef SINSP_QUESTIONS_FILTER_CLASSIFIER_H
#define SINSP_QUESTIONS_FILTER_CLASSIFIER_H

#include "questions/filter/arena.h"
#include "questions/filter/expr.h"

#define SIGNATURE_LIMIT 256

struct signature {
    uint32_t size; /* above the limit if words were lost, and it then stands for nothing */
    uint32_t words[SIGNATURE_LIMIT];
};

static inline void signature_add(struct signature *signature, uint32_t word)
{
    if (signature->size < SIGNATURE_LIMIT)
        signature->words[signature->size] = word;
    signature->size++;
}

struct classifier;

/* Whether a classifier can stand for the check. */
bool classifier_covers(const struct check *check);

/* For expressions that are such checks, all of one field. NULL when memory runs out. */
struct classifier *classifier_new(struct arena *arena, const struct expr *const *checks, size_t count);

/* Appends the value's signature. It is never empty, and no sequence of others spells it. */
void classify(struct classifier *classifier, const struct sinsp_value *value, struct signature *signature);

#endif
