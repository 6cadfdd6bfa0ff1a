#include "questions/filter/classifier.h"

#include "ground/map.h"
#include "questions/filter/ascii.h"
#include "questions/filter/automaton.h"
#include "questions/filter/check.h"
#include "questions/filter/glob.h"
#include "questions/filter/sieve.h"

#include <stdlib.h>

/* Fewer patterns than this are quicker tried one by one than through an automaton. */
#define AUTOMATON_THRESHOLD 3

/* The automaton's table grows with the bytes of its words, so words get shorter as they get more. */
#define LONGEST_WORD 12
#define SHORTEST_WORD 3
#define WORD_BYTES_BUDGET 16384

/* Beyond this size, a longer word is no rarer. */
#define TELLING_WORD 6
#define POPULARITY_SLOTS 4096

/* A signature is a sequence of these, with a number in the bits above. */
enum word_tag {
    TAG_FAMILY, /* starts the words of a value */
    TAG_RANK,
    TAG_MEMBER,
    TAG_LOOSE,
    TAG_INDEXED,
    TAG_BITS = 3,
};

struct pattern {
    const struct constant *constant;
    enum check_op op;
    uint64_t tried; /* on the value with this number */
};

struct patterns {
    struct pattern *items;
    uint32_t count;
};

struct member {
    struct scap_bytes text; /* no value in a free slot */
    uint32_t hash;
};

struct classifier {
    /* A value's rank among these settles every comparison with them. Both are sorted, with no repeats. */
    int64_t *integers;
    struct sinsp_value *bounds;
    uint32_t integer_count, bound_count;

    /* The texts that are tested for equality. Bit n of the sizes: one has that size, modulo 64. */
    struct member *members;
    uint32_t member_mask;
    uint64_t member_sizes;

    struct patterns loose;   /* tried on every value */
    struct patterns indexed; /* tried when the automaton finds their word */
    struct automaton *automaton;
    struct sieve sieve;
    size_t scan_limit; /* no word can count beyond this much of a text */
    uint64_t values_seen;
};

bool classifier_covers(const struct check *check)
{
    return !check->other && check->op != OP_REGEX && check->field->kind != SINSP_LIST;
}

/* Where a constant is kept. */
enum place {
    PLACE_INTEGERS,
    PLACE_BOUNDS,
    PLACE_MEMBERS,
    PLACE_PATTERNS,
    PLACE_COUNT,
};

static enum place place_of(enum check_op op, const struct constant *constant)
{
    enum family family = family_of(constant->value.kind);
    if (family == FAMILY_NUMBER)
        return is_plain_integer(&constant->value) ? PLACE_INTEGERS : PLACE_BOUNDS;
    if (family == FAMILY_TEXT && (op == OP_EQUAL || op == OP_DIFFERENT))
        return PLACE_MEMBERS;
    return op <= OP_AT_LEAST ? PLACE_BOUNDS : PLACE_PATTERNS;
}

static bool reserve(struct classifier *classifier, struct arena *arena, const struct expr *const *checks,
                    size_t count)
{
    size_t counts[PLACE_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < checks[i]->check.constant_count; j++)
            counts[place_of(checks[i]->check.op, &checks[i]->check.constants[j])]++;
    size_t slots = 2;
    while (slots < 2 * counts[PLACE_MEMBERS])
        slots *= 2;
    classifier->member_mask = (uint32_t)slots - 1;
    classifier->members = arena_take(arena, slots * sizeof(struct member));
    classifier->integers = arena_take(arena, counts[PLACE_INTEGERS] * sizeof(int64_t));
    classifier->bounds = arena_take(arena, 2 * counts[PLACE_BOUNDS] * sizeof(struct sinsp_value));
    classifier->loose.items = arena_take(arena, counts[PLACE_PATTERNS] * sizeof(struct pattern));
    return classifier->members && classifier->integers && classifier->bounds && classifier->loose.items;
}

/* The slot that holds the text, or the free one where it belongs. */
static struct member *find_member(const struct classifier *classifier, struct scap_bytes text, uint32_t hash)
{
    for (uint32_t slot = hash;; slot++) {
        struct member *member = &classifier->members[slot & classifier->member_mask];
        if (!member->text.data || (member->hash == hash && bytes_equal(member->text, text)))
            return member;
    }
}

static void add_constant(struct classifier *classifier, enum check_op op, const struct constant *constant)
{
    const struct sinsp_value *value = &constant->value;
    enum place place = place_of(op, constant);
    if (place == PLACE_INTEGERS) {
        classifier->integers[classifier->integer_count++] = value->number;
    } else if (place == PLACE_BOUNDS) {
        classifier->bounds[classifier->bound_count++] = *value;
        if (constant->last.data)
            classifier->bounds[classifier->bound_count++] =
                (struct sinsp_value){.kind = SINSP_ADDRESS, .bytes = constant->last};
    } else if (place == PLACE_MEMBERS) {
        uint32_t hash = (uint32_t)text_hash(value->bytes);
        *find_member(classifier, value->bytes, hash) = (struct member){value->bytes, hash};
        classifier->member_sizes |= 1ULL << value->bytes.size % 64;
    } else {
        classifier->loose.items[classifier->loose.count++] = (struct pattern){.constant = constant, .op = op};
    }
}

static int compare_integers(const void *one, const void *other)
{
    int64_t first = *(const int64_t *)one, second = *(const int64_t *)other;
    return (first > second) - (first < second);
}

static int compare_values(const void *one, const void *other)
{
    return value_order(one, other);
}

static int compare_patterns(const void *one, const void *other)
{
    const struct pattern *first = one, *second = other;
    if (first->op != second->op)
        return (int)first->op - (int)second->op;
    return value_order(&first->constant->value, &second->constant->value);
}

/* Gives the count that is left. */
static uint32_t sort_without_repeats(void *items, uint32_t count, size_t size,
                                     int (*compare)(const void *, const void *))
{
    char *bytes = items;
    qsort(items, count, size, compare);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!kept || compare(bytes + (kept - 1) * size, bytes + i * size))
            memmove(bytes + kept++ * size, bytes + i * size, size);
    return kept;
}

/* Walks the runs of bytes that every text which matches a pattern holds. */
struct literals {
    enum check_op op;
    struct scap_bytes rest, component;
};

static struct literals literals_of(const struct pattern *pattern)
{
    return (struct literals){.op = pattern->op, .rest = pattern->constant->value.bytes};
}

static bool next_literal(struct literals *literals, struct scap_bytes *literal)
{
    if (literals->op == OP_GLOB || literals->op == OP_IGLOB)
        return glob_next_literal(&literals->rest, literal);
    if (literals->op != OP_PMATCH) {
        *literal = literals->rest;
        literals->rest.size = 0;
        return literal->size > 0;
    }
    while (!literals->component.size || !glob_next_literal(&literals->component, literal))
        if (!bytes_next_item(&literals->rest, '/', &literals->component))
            return false;
    return true;
}

/* How many patterns hold a literal. Two literals may share a count, which only makes a choice less good. */
struct popularity {
    uint32_t counts[POPULARITY_SLOTS];
};

static uint32_t *count_of(struct popularity *popularity, struct scap_bytes literal)
{
    return &popularity->counts[text_hash(literal) % POPULARITY_SLOTS];
}

/*
 * The literal that is least likely to be in a text which does not match: a long one that few patterns share,
 * as many share /usr/lib/. Paths differ most towards their ends, so the end is kept, and the later one wins a
 * tie.
 */
static struct scap_bytes word_of(const struct pattern *pattern, struct popularity *popularity,
                                 size_t size_limit)
{
    struct scap_bytes word = NO_BYTES, literal;
    double best = 0;
    for (struct literals literals = literals_of(pattern); next_literal(&literals, &literal);) {
        double size = (double)(literal.size < TELLING_WORD ? literal.size : TELLING_WORD);
        double merit = size * size * size / *count_of(popularity, literal);
        if (merit >= best) {
            best = merit;
            word = literal;
        }
    }
    return word.size > size_limit ? bytes_after(word, word.size - size_limit) : word;
}

static size_t word_size_limit(uint32_t pattern_count)
{
    size_t limit = WORD_BYTES_BUDGET / pattern_count;
    if (limit < SHORTEST_WORD)
        return SHORTEST_WORD;
    return limit < LONGEST_WORD ? limit : LONGEST_WORD;
}

/* Moves the loose patterns that have a word to the automaton. */
static bool index_patterns(struct classifier *classifier, struct arena *arena)
{
    struct patterns all = classifier->loose, *indexed = &classifier->indexed;
    struct scap_bytes *words = arena_take(arena, all.count * sizeof *words);
    indexed->items = arena_take(arena, all.count * sizeof *indexed->items);
    classifier->automaton = arena_take(arena, sizeof *classifier->automaton);
    if (!words || !indexed->items || !classifier->automaton)
        return false;
    struct popularity popularity = {0};
    struct scap_bytes literal;
    for (uint32_t i = 0; i < all.count; i++)
        for (struct literals literals = literals_of(&all.items[i]); next_literal(&literals, &literal);)
            ++*count_of(&popularity, literal);

    classifier->loose.count = 0;
    for (uint32_t i = 0; i < all.count; i++) {
        struct pattern pattern = all.items[i];
        struct scap_bytes word = word_of(&pattern, &popularity, word_size_limit(all.count));
        if (!word.size) {
            classifier->loose.items[classifier->loose.count++] = pattern;
            continue;
        }
        words[indexed->count] = word;
        indexed->items[indexed->count++] = pattern;
        size_t reach = pattern.op == OP_STARTSWITH ? pattern.constant->value.bytes.size : SIZE_MAX;
        if (classifier->scan_limit < reach)
            classifier->scan_limit = reach;
    }
    return automaton_build(classifier->automaton, arena, words, indexed->count) &&
           sieve_build(&classifier->sieve, arena, words, indexed->count);
}

struct classifier *classifier_new(struct arena *arena, const struct expr *const *checks, size_t count)
{
    struct classifier *classifier = arena_take(arena, sizeof *classifier);
    if (!classifier || !reserve(classifier, arena, checks, count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < checks[i]->check.constant_count; j++)
            add_constant(classifier, checks[i]->check.op, &checks[i]->check.constants[j]);

    classifier->integer_count = sort_without_repeats(classifier->integers, classifier->integer_count,
                                                     sizeof(int64_t), compare_integers);
    classifier->bound_count = sort_without_repeats(classifier->bounds, classifier->bound_count,
                                                   sizeof(struct sinsp_value), compare_values);
    classifier->loose.count = sort_without_repeats(classifier->loose.items, classifier->loose.count,
                                                   sizeof(struct pattern), compare_patterns);
    if (classifier->loose.count >= AUTOMATON_THRESHOLD && !index_patterns(classifier, arena))
        return NULL;
    return classifier;
}

static void add_word(struct signature *signature, enum word_tag tag, size_t number)
{
    signature_add(signature, (uint32_t)number << TAG_BITS | tag);
}

/* A rank is twice the count of constants below the value, plus one if the value is itself a constant. */
static uint32_t rank_among_integers(const struct classifier *classifier, int64_t number)
{
    uint32_t low = 0, high = classifier->integer_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (classifier->integers[middle] == number)
            return 2 * middle + 1;
        if (classifier->integers[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * low;
}

static uint32_t rank_among_bounds(const struct classifier *classifier, const struct sinsp_value *value)
{
    uint32_t low = 0, high = classifier->bound_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        int order = value_order(&classifier->bounds[middle], value);
        if (!order)
            return 2 * middle + 1;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * low;
}

static void classify_number(const struct classifier *classifier, const struct sinsp_value *value,
                            struct signature *signature)
{
    if (is_plain_integer(value)) {
        add_word(signature, TAG_FAMILY, FAMILY_VARYING + 1 + rank_among_integers(classifier, value->number));
        return;
    }
    /* Reals and huge numbers are rare enough to be ranked the slow way. */
    uint32_t rank = 0;
    for (uint32_t i = 0; i < classifier->integer_count; i++) {
        struct sinsp_value integer = {.kind = SINSP_SIGNED, .number = classifier->integers[i]};
        rank += (uint32_t)(value_order(value, &integer) + 1);
    }
    add_word(signature, TAG_FAMILY, FAMILY_NUMBER);
    add_word(signature, TAG_RANK, rank);
}

static __attribute__((noinline)) void try_indexed_patterns(struct classifier *classifier,
                                                           const struct sinsp_value *value,
                                                           struct signature *signature)
{
    const struct automaton *automaton = classifier->automaton;
    struct scap_bytes text = value->bytes;
    if (text.size > classifier->scan_limit)
        text.size = classifier->scan_limit;
    uint64_t serial = ++classifier->values_seen;
    size_t at = sieve_skip(&classifier->sieve, text);
    uint32_t state = 0;
    while (automaton_advance(automaton, text, &at, &state)) {
        uint32_t word = automaton_first_word(automaton, state);
        for (; word != AUTOMATON_NO_WORD; word = automaton->next_word[word]) {
            struct pattern *pattern = &classifier->indexed.items[word];
            if (pattern->tried != serial && operator_holds(pattern->op, value, pattern->constant))
                add_word(signature, TAG_INDEXED, word);
            pattern->tried = serial;
        }
    }
}

static void classify_text(struct classifier *classifier, const struct sinsp_value *value,
                          struct signature *signature)
{
    add_word(signature, TAG_FAMILY, FAMILY_TEXT);
    if (classifier->member_sizes >> value->bytes.size % 64 & 1) {
        const struct member *member =
            find_member(classifier, value->bytes, (uint32_t)text_hash(value->bytes));
        if (member->text.data)
            add_word(signature, TAG_MEMBER, (size_t)(member - classifier->members));
    }
    for (uint32_t i = 0; i < classifier->loose.count; i++)
        if (operator_holds(classifier->loose.items[i].op, value, classifier->loose.items[i].constant))
            add_word(signature, TAG_LOOSE, i);
    if (classifier->indexed.count)
        try_indexed_patterns(classifier, value, signature);
}

void classify(struct classifier *classifier, const struct sinsp_value *value, struct signature *signature)
{
    enum family family = family_of(value->kind);
    if (family == FAMILY_NUMBER)
        classify_number(classifier, value, signature);
    else if (family == FAMILY_TEXT)
        classify_text(classifier, value, signature);
    else
        add_word(signature, TAG_FAMILY, family);
    if (classifier->bound_count)
        add_word(signature, TAG_RANK, rank_among_bounds(classifier, value));
}
