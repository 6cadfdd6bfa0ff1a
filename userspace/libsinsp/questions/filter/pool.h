/* Owns expressions, and all that they point to. Start with all zero. */
#ifndef SINSP_QUESTIONS_FILTER_POOL_H
#define SINSP_QUESTIONS_FILTER_POOL_H

#include "ground/map.h"
#include "questions/filter/arena.h"
#include "questions/filter/expr.h"

struct pool {
    struct arena arena;
    uint32_t expr_count;
    size_t constant_count;
    struct pool_resource *resources;
    struct text_map by_text;
};

void pool_free(struct pool *pool);

/* False when memory runs out, and the thing is then freed at once. */
bool pool_own_field(struct pool *pool, struct sinsp_field *field);
bool pool_own_regex(struct pool *pool, struct regex *regex);

/* These give NULL when memory runs out, or when a part is NULL. */
struct expr *expr_of_check(struct pool *pool, const struct check *check);
/* An EXPR_NOT or an EXPR_ONCE. */
struct expr *expr_around(struct pool *pool, enum expr_kind kind, struct expr *child);
/* An EXPR_AND or an EXPR_OR, unless one part is left after joining equalities into sets. */
struct expr *expr_joining(struct pool *pool, enum expr_kind kind, struct expr *const *parts, size_t count);

/* The first expression that was offered with this text, so that rules share what they repeat. */
struct expr *pool_share(struct pool *pool, struct scap_bytes text, struct expr *expr);

/* Walks the tree in written order, and stops as soon as the answer is known. */
bool expr_holds(const struct expr *expr, struct sinsp_event *event);

#endif
