#include "questions/filter/residue.h"

#include "questions/filter/check.h"

#include <stdlib.h>

/* Settling a check copies only the groups above it, so groups are small. */
#define GROUP_SIZE 16
#define FEWEST_BUCKETS 256
#define MOST_BUCKETS 32768

/* Where a residue leads when its inspection finds this signature. */
struct edge {
    struct residue *from, *to;
    struct edge *next_in_bucket;
    uint32_t size;
    uint32_t words[];
};

struct specialised {
    uint64_t pass;
    struct residue *residue;
};

struct residue_store {
    const struct inspections *inspections;
    const struct expr *const *roots;
    size_t root_count;

    struct arena lasting;
    struct residue *no, *yes;
    struct specialised *of_expr; /* by id */
    struct residue **pending;    /* a stack: the children of the residues under construction */
    size_t pending_count;
    uint64_t pass; /* counts rewritings, each of which visits a shared part once */

    struct arena arena;
    size_t budget;
    bool full;
    struct residue **residues;
    struct edge **edges;
    uint32_t bucket_mask;
};

static uint32_t hash_step(uint32_t hash, uint64_t word)
{
    return (uint32_t)((((uint64_t)hash << 7 ^ word) * 0x9e3779b97f4a7c15ULL) >> 32);
}

static void *take(struct residue_store *store, size_t size)
{
    void *piece = store->arena.used < store->budget ? arena_take(&store->arena, size) : NULL;
    store->full |= !piece;
    return piece;
}

static void settle_inspection(const struct residue_store *store, struct residue *residue)
{
    residue->inspection = store->inspections->end;
    if (residue->kind == RESIDUE_CHECK)
        residue->inspection = store->inspections->of_expr[((const struct expr *)residue->subject)->id];
    for (uint32_t i = 0; i < residue->child_count; i++) {
        if (residue->children[i]->inspection < residue->inspection)
            residue->inspection = residue->children[i]->inspection;
        residue->match_count += residue->children[i]->match_count;
    }
    residue->match_count += residue->kind == RESIDUE_ROOT && residue->children[0] == store->yes;
    residue->stage = (uint8_t)residue->inspection->stage;
}

/* In a full store this gives any residue, and the caller's caller throws the result away. */
static struct residue *intern(struct residue_store *store, enum residue_kind kind, uintptr_t subject,
                              struct residue *const *children, size_t count)
{
    uint32_t hash = hash_step(kind, subject);
    for (size_t i = 0; i < count; i++)
        hash = hash_step(hash, children[i]->hash);
    size_t children_size = count * sizeof(struct residue *);
    struct residue **bucket = &store->residues[hash & store->bucket_mask];
    for (struct residue *known = *bucket; known; known = known->next_in_bucket)
        if (known->hash == hash && known->kind == kind && known->subject == subject &&
            known->child_count == count && (!count || !memcmp(known->children, children, children_size)))
            return known;

    struct residue *residue = take(store, sizeof *residue + children_size);
    if (!residue)
        return store->no;
    residue->kind = (uint8_t)kind;
    residue->hash = hash;
    residue->subject = subject;
    residue->child_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        residue->children[i] = children[i];
    settle_inspection(store, residue);
    residue->next_in_bucket = *bucket;
    *bucket = residue;
    return residue;
}

static struct residue *truth(const struct residue_store *store, bool holds)
{
    return holds ? store->yes : store->no;
}

static struct residue *negation(struct residue_store *store, struct residue *child)
{
    if (child == store->yes || child == store->no)
        return truth(store, child == store->no);
    return child->kind == RESIDUE_NOT ? child->children[0] : intern(store, RESIDUE_NOT, 0, &child, 1);
}

static struct residue *root(struct residue_store *store, size_t index, struct residue *child)
{
    return child == store->no ? child : intern(store, RESIDUE_ROOT, index, &child, 1);
}

/* Adds a child to the and, or or group under construction. True if that child decides it. */
static bool push(struct residue_store *store, enum residue_kind kind, struct residue *child)
{
    if (child == truth(store, kind != RESIDUE_AND))
        return true;
    if (child != truth(store, kind == RESIDUE_AND))
        store->pending[store->pending_count++] = child;
    return false;
}

/* Makes one residue of the children that were pushed since the count was `base`. */
static struct residue *pop(struct residue_store *store, enum residue_kind kind, size_t base, bool decided)
{
    size_t count = store->pending_count - base;
    store->pending_count = base;
    if (decided || !count)
        return truth(store, decided != (kind == RESIDUE_AND));
    return count == 1 ? store->pending[base] : intern(store, kind, 0, store->pending + base, count);
}

static struct residue *specialise(struct residue_store *store, const struct expr *expr, unsigned type);

static struct residue *specialise_anew(struct residue_store *store, const struct expr *expr, unsigned type)
{
    if (expr->kind == EXPR_NOT)
        return negation(store, specialise(store, expr->children[0], type));
    if (expr->kind == EXPR_ONCE) {
        struct residue *child = specialise(store, expr->children[0], type);
        return child == store->no || expr_verdict(expr, type) == VERDICT_NEVER ? store->no : child;
    }
    if (expr->kind == EXPR_CHECK) {
        enum verdict verdict = expr_verdict(expr, type);
        if (verdict != VERDICT_MAYBE)
            return truth(store, verdict == VERDICT_ALWAYS);
        return intern(store, RESIDUE_CHECK, (uintptr_t)expr, NULL, 0);
    }
    enum residue_kind kind = expr->kind == EXPR_AND ? RESIDUE_AND : RESIDUE_OR;
    size_t base = store->pending_count;
    bool decided = false;
    for (uint32_t i = 0; i < expr->child_count && !decided; i++)
        decided = push(store, kind, specialise(store, expr->children[i], type));
    return pop(store, kind, base, decided);
}

static struct residue *specialise(struct residue_store *store, const struct expr *expr, unsigned type)
{
    struct specialised *known = &store->of_expr[expr->id];
    if (known->pass != store->pass)
        *known = (struct specialised){store->pass, specialise_anew(store, expr, type)};
    return known->residue;
}

/* Groups go by the roots' indexes, so that types which keep the same roots share them. */
static struct residue *specialise_roots(struct residue_store *store, size_t first, size_t span, unsigned type)
{
    if (span == 1)
        return store->roots[first]->stateful
                   ? store->no
                   : root(store, first, specialise(store, store->roots[first], type));
    size_t base = store->pending_count, part = span / GROUP_SIZE;
    for (size_t start = first; start < first + span && start < store->root_count; start += part)
        push(store, RESIDUE_GROUP, specialise_roots(store, start, part, type));
    return pop(store, RESIDUE_GROUP, base, false);
}

struct residue *residue_of_type(struct residue_store *store, unsigned type)
{
    size_t span = GROUP_SIZE;
    while (span < store->root_count)
        span *= GROUP_SIZE;
    store->pass++;
    struct residue *residue = specialise_roots(store, 0, span, type);
    return store->full ? NULL : residue;
}

/* What an inspection found. Checks are decided on `value` if there is one, and else they read the event
 * again. */
struct finding {
    struct inspection *inspection;
    struct sinsp_event *event;
    const struct sinsp_value *value;
};

static struct residue *rewrite(struct residue_store *store, struct residue *residue,
                               const struct finding *finding);

static struct residue *rewrite_anew(struct residue_store *store, const struct residue *residue,
                                    const struct finding *finding)
{
    if (residue->kind == RESIDUE_CHECK) {
        const struct check *check = &((const struct expr *)residue->subject)->check;
        return truth(store, finding->value ? check_holds_for(check, finding->value)
                                           : check_holds(check, finding->event));
    }
    if (residue->kind == RESIDUE_NOT)
        return negation(store, rewrite(store, residue->children[0], finding));
    if (residue->kind == RESIDUE_ROOT)
        return root(store, residue->subject, rewrite(store, residue->children[0], finding));
    size_t base = store->pending_count;
    bool decided = false;
    for (uint32_t i = 0; i < residue->child_count && !decided; i++)
        decided = push(store, residue->kind, rewrite(store, residue->children[i], finding));
    return pop(store, residue->kind, base, decided);
}

static struct residue *rewrite(struct residue_store *store, struct residue *residue,
                               const struct finding *finding)
{
    if (residue->inspection != finding->inspection)
        return residue;
    if (residue->pass != store->pass) {
        residue->rewritten = rewrite_anew(store, residue, finding);
        residue->pass = store->pass;
    }
    return residue->rewritten;
}

static bool edge_has(const struct edge *edge, const struct signature *signature)
{
    if (edge->size != signature->size)
        return false;
    for (uint32_t i = 0; i < edge->size; i++)
        if (edge->words[i] != signature->words[i])
            return false;
    return true;
}

static struct edge **bucket_of(const struct residue_store *store, const struct residue *from,
                               const struct signature *signature)
{
    uint32_t hash = from->hash;
    for (uint32_t i = 0; i < signature->size; i++)
        hash = hash_step(hash, signature->words[i]);
    return &store->edges[hash & store->bucket_mask];
}

static struct edge *find_edge(const struct residue_store *store, const struct residue *from,
                              const struct signature *signature)
{
    if (signature->size > SIGNATURE_LIMIT)
        return NULL;
    struct edge *edge = *bucket_of(store, from, signature);
    while (edge && (edge->from != from || !edge_has(edge, signature)))
        edge = edge->next_in_bucket;
    return edge;
}

static __attribute__((noinline)) struct residue *add_edge(struct residue_store *store, struct residue *from,
                                                          const struct signature *signature,
                                                          const struct finding *finding)
{
    store->pass++;
    struct residue *to = rewrite(store, from, finding);
    if (signature->size > SIGNATURE_LIMIT)
        return store->full ? NULL : to;
    size_t words_size = signature->size * sizeof *signature->words;
    struct edge *edge = take(store, sizeof *edge + words_size), **bucket = bucket_of(store, from, signature);
    if (store->full)
        return NULL;
    *edge = (struct edge){.from = from, .to = to, .next_in_bucket = *bucket, .size = signature->size};
    memcpy(edge->words, signature->words, words_size);
    *bucket = edge;
    return to;
}

static __attribute__((noinline)) void sign_slowly(struct residue_store *store, struct inspection *inspection,
                                                  struct sinsp_event *event, struct signature *signature)
{
    if (!inspection->is_group) {
        signature_add(signature, check_holds(&inspection->checks[0]->check, event));
        return;
    }
    if (!inspection->classifier)
        inspection->classifier = classifier_new(&store->lasting, inspection->checks, inspection->check_count);
    if (!inspection->classifier) {
        signature->size = SIGNATURE_LIMIT + 1;
        return;
    }
    struct sinsp_value value;
    for (unsigned nth = 0; extract_nth(inspection->field, event, nth, &value); nth++)
        classify(inspection->classifier, &value, signature);
}

struct residue *residue_step(struct residue_store *store, struct residue *residue, struct sinsp_event *event)
{
    struct inspection *inspection = residue->inspection;
    struct sinsp_value value;
    struct signature signature;
    signature.size = 0;
    bool has_value = false;
    if (!inspection->classifier || inspection->field->plurality != FIELD_ONE_VALUE) {
        sign_slowly(store, inspection, event, &signature);
    } else if (inspection->field->row->extract(inspection->field, event, &value)) {
        classify(inspection->classifier, &value, &signature);
        has_value = true;
    }

    struct edge *edge = residue->latest_edge;
    if (edge && edge_has(edge, &signature))
        return edge->to;
    edge = find_edge(store, residue, &signature);
    if (!edge)
        return add_edge(store, residue, &signature,
                        &(struct finding){inspection, event, has_value ? &value : NULL});
    residue->latest_edge = edge;
    return edge->to;
}

uint32_t *residue_list_matches(const struct residue *residue, uint32_t *indexes)
{
    if (residue->kind == RESIDUE_ROOT) {
        *indexes = (uint32_t)residue->subject;
        return indexes + 1;
    }
    for (uint32_t i = 0; i < residue->child_count; i++)
        indexes = residue_list_matches(residue->children[i], indexes);
    return indexes;
}

static struct residue *new_constant(struct residue_store *store, enum residue_kind kind)
{
    struct residue *residue = arena_take(&store->lasting, sizeof *residue);
    if (residue) {
        residue->kind = (uint8_t)kind;
        residue->hash = hash_step(0, kind + 1);
        settle_inspection(store, residue);
    }
    return residue;
}

/* The most children that are ever pending: no expression has more than its weight, nor a group its roots. */
static size_t most_pending(const struct expr *const *roots, size_t count)
{
    size_t heaviest = 0;
    for (size_t i = 0; i < count; i++)
        if (heaviest < roots[i]->weight)
            heaviest = roots[i]->weight;
    return heaviest + count;
}

struct residue_store *residue_store_new(const struct inspections *inspections,
                                        const struct expr *const *roots, size_t root_count, size_t expr_count,
                                        size_t budget)
{
    struct residue_store *store = malloc(sizeof *store);
    if (!store)
        return NULL;
    size_t buckets = FEWEST_BUCKETS;
    while (buckets < MOST_BUCKETS && buckets < 16 * expr_count)
        buckets *= 2;
    *store = (struct residue_store){.inspections = inspections,
                                    .roots = roots,
                                    .root_count = root_count,
                                    .budget = budget,
                                    .bucket_mask = (uint32_t)buckets - 1};
    store->no = new_constant(store, RESIDUE_FALSE);
    store->yes = new_constant(store, RESIDUE_TRUE);
    store->of_expr = arena_take(&store->lasting, expr_count * sizeof *store->of_expr);
    store->pending = arena_take(&store->lasting, most_pending(roots, root_count) * sizeof(struct residue *));
    store->residues = arena_take(&store->lasting, buckets * sizeof(struct residue *));
    store->edges = arena_take(&store->lasting, buckets * sizeof(struct edge *));
    if (store->no && store->yes && store->of_expr && store->pending && store->residues && store->edges)
        return store;
    residue_store_free(store);
    return NULL;
}

void residue_store_clear(struct residue_store *store)
{
    arena_free(&store->arena);
    memset(store->residues, 0, (store->bucket_mask + (size_t)1) * sizeof(struct residue *));
    memset(store->edges, 0, (store->bucket_mask + (size_t)1) * sizeof(struct edge *));
    store->full = false;
}

void residue_store_free(struct residue_store *store)
{
    if (!store)
        return;
    arena_free(&store->arena);
    arena_free(&store->lasting);
    free(store);
}
