#include "questions/filter/pool.h"

#include "questions/filter/check.h"
#include "questions/filter/regex.h"
#include "questions/filter/transform.h"

#include <string.h>

/* A larger set gains nothing from being joined, and macros could make its copies double at each level. */
#define JOINED_SET_LIMIT 16

struct pool_resource {
    struct pool_resource *next;
    struct sinsp_field *field;
    struct regex *regex;
};

static void release(const struct pool_resource *resource)
{
    if (resource->field)
        transform_free(resource->field);
    if (resource->regex)
        regex_free(resource->regex);
}

void pool_free(struct pool *pool)
{
    for (const struct pool_resource *resource = pool->resources; resource; resource = resource->next)
        release(resource);
    text_map_free(&pool->by_text);
    arena_free(&pool->arena);
    *pool = (struct pool){0};
}

static bool own(struct pool *pool, struct pool_resource resource)
{
    struct pool_resource *kept = arena_take(&pool->arena, sizeof *kept);
    if (!kept) {
        release(&resource);
        return false;
    }
    *kept = resource;
    kept->next = pool->resources;
    pool->resources = kept;
    return true;
}

bool pool_own_field(struct pool *pool, struct sinsp_field *field)
{
    return own(pool, (struct pool_resource){.field = field});
}

bool pool_own_regex(struct pool *pool, struct regex *regex)
{
    return own(pool, (struct pool_resource){.regex = regex});
}

static struct expr *new_expr(struct pool *pool, enum expr_kind kind, size_t child_room)
{
    struct expr *expr = arena_take(&pool->arena, sizeof *expr + child_room * sizeof(struct expr *));
    if (expr)
        *expr = (struct expr){
            .kind = kind, .children = (struct expr **)(expr + 1), .id = pool->expr_count++, .weight = 1};
    return expr;
}

static void add_child(struct expr *parent, struct expr *child)
{
    parent->children[parent->child_count++] = child;
    parent->weight =
        child->weight < UINT32_MAX - parent->weight ? parent->weight + child->weight : UINT32_MAX;
    parent->choices += child->choices + (parent->kind == EXPR_AND && child->kind == EXPR_OR);
    if (parent->depth <= child->depth)
        parent->depth = child->depth + 1;
    parent->stateful |= child->stateful;
    parent->uses_direction |= child->uses_direction;
}

static void note_field(struct expr *expr, const struct sinsp_field *field)
{
    expr->stateful |= (field->row->flags & FIELD_STATEFUL) != 0;
    expr->uses_direction |= (field->row->flags & FIELD_DIRECTION) != 0;
}

struct expr *expr_of_check(struct pool *pool, const struct check *check)
{
    struct expr *expr = new_expr(pool, EXPR_CHECK, 0);
    if (!expr)
        return NULL;
    expr->check = *check;
    check_sort_constants(&expr->check);
    note_field(expr, check->field);
    if (check->other)
        note_field(expr, check->other);
    return expr;
}

struct expr *expr_around(struct pool *pool, enum expr_kind kind, struct expr *child)
{
    struct expr *expr = child ? new_expr(pool, kind, 1) : NULL;
    if (expr)
        add_child(expr, child);
    return expr;
}

/* a=1 or a=2 is one set, and so is a!=1 and a!=2, unless each may be true of a different value of the field.
 */
static bool is_set_part(enum expr_kind joint, const struct expr *expr)
{
    const struct check *check = &expr->check;
    if (expr->kind != EXPR_CHECK || expr->stateful || check->other ||
        check->constant_count > JOINED_SET_LIMIT)
        return false;
    if (joint == EXPR_OR)
        return check->op == OP_EQUAL && check->quantifier == ANY_OF;
    return check->op == OP_DIFFERENT && check->quantifier == ALL_OF &&
           check->field->plurality != FIELD_ANY_VALUE;
}

/* How many parts, from the first, make one set. */
static size_t set_length(enum expr_kind joint, struct expr *const *parts, size_t count)
{
    size_t length = 0;
    while (length < count && is_set_part(joint, parts[length]) &&
           parts[length]->check.field == parts[0]->check.field)
        length++;
    return length;
}

static struct expr *join_set(struct pool *pool, struct expr *const *parts, size_t count)
{
    struct check set = parts[0]->check;
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += parts[i]->check.constant_count;
    set.constants = arena_take(&pool->arena, total * sizeof *set.constants);
    if (!set.constants)
        return NULL;
    set.constant_count = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < parts[i]->check.constant_count; j++)
            set.constants[set.constant_count++] = parts[i]->check.constants[j];
    pool->constant_count += total;
    return expr_of_check(pool, &set);
}

struct expr *expr_joining(struct pool *pool, enum expr_kind kind, struct expr *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!parts[i])
            return NULL;
    if (count == 1)
        return parts[0];
    struct expr *expr = new_expr(pool, kind, count);
    if (!expr)
        return NULL;
    for (size_t i = 0; i < count;) {
        size_t length = set_length(kind, parts + i, count - i);
        struct expr *child = length > 1 ? join_set(pool, parts + i, length) : parts[i];
        if (!child)
            return NULL;
        add_child(expr, child);
        i += length ? length : 1;
    }
    return expr->child_count == 1 ? expr->children[0] : expr;
}

struct expr *pool_share(struct pool *pool, struct scap_bytes text, struct expr *expr)
{
    struct expr *first = text_map_get(&pool->by_text, text);
    if (first)
        return first;
    /* Without the memory to remember it, the expression is merely not shared. */
    text.data = expr->stateful ? NULL : arena_copy(&pool->arena, text);
    if (text.data)
        text_map_put(&pool->by_text, text, expr);
    return expr;
}
