/* A plan in words. Calls that are treated alike share a paragraph, which describes the selection itself. */
#include "questions/fields/io.h"
#include "questions/plan/plan.h"

#include <stdlib.h>

#define LINE_WIDTH 100
#define NAMES_SHOWN 8
/* A paragraph for more calls than this counts them instead of naming them. */
#define CALLS_NAMED 120

struct explanation {
    const struct sinsp_plan *plan;
    const struct scap_selection *selection;
    struct sinsp_text *text;
    bool is_timed; /* the kernel tests the duration of these calls */
};

static const char *const tracked_names[TRACKED_COUNT] = {
    [TRACK_DESCRIPTORS] = "descriptors",
    [TRACK_PEERS] = "shared datagram sockets",
    [TRACK_CONNECTS] = "pending connects",
    [TRACK_DIRECTORIES] = "working directories",
    [TRACK_CREDENTIALS] = "users, sessions and limits",
    [TRACK_COUNTERS] = "memory and CPU figures",
    [TRACK_CPU_TIME] = "CPU time",
    [TRACK_THREADS] = "threads",
};

static const struct {
    unsigned classes;
    const char *name;
} class_names[] = {
    {SCAP_ANY_CLASS & ~SCAP_CLASS_NOT_SOCKET, "a socket"},
    {SCAP_CLASS_IP_SOCKET, "an IP socket"},
    {SCAP_CLASS_TCP, "a TCP socket"},
    {SCAP_CLASS_OTHER_IP, "an IP datagram socket"},
    {SCAP_CLASS_LOCAL_STREAM | SCAP_CLASS_OTHER_SOCKET, "a socket other than IP"},
    {SCAP_CLASS_LOCAL_STREAM, "a unix stream socket"},
    {SCAP_CLASS_OTHER_SOCKET, "a local datagram socket"},
    {SCAP_CLASS_NOT_SOCKET, "anything but a socket"},
};

/* The kernel tests only this one, for every clause that has a duration. */
static uint64_t shortest_duration(const struct scap_selection *selection)
{
    uint64_t shortest = UINT64_MAX;
    for (unsigned at = 0; at < selection->clause_count; at++)
        if (selection->least_durations[at] && selection->least_durations[at] < shortest)
            shortest = selection->least_durations[at];
    return shortest;
}

/* Starts a test, after "if" or "and". */
static void begin_test(struct sinsp_text *text, const char **joiner, const char *test)
{
    sinsp_text_printf(text, "%s%s", *joiner, test);
    *joiner = " and ";
}

static void describe_set(struct sinsp_text *text, const char **joiner, const char *subject,
                         const struct scap_id_set *ids, const struct scap_name_set *names)
{
    uint32_t count = ids ? ids->count : names->count;
    if (!count)
        return;
    begin_test(text, joiner, subject);
    sinsp_text_printf(text, (ids ? ids->negated : names->negated) ? " is not " : " is ");
    for (uint32_t i = 0; i < count && i < NAMES_SHOWN; i++) {
        sinsp_text_printf(text, "%s", i == 0 ? "" : i + 1 == count ? " or " : ", ");
        if (ids)
            sinsp_text_printf(text, "%u", (unsigned)ids->ids[i]);
        else
            sinsp_text_append_printable(text, names->names[i], strlen(names->names[i]));
    }
    if (count > NAMES_SHOWN)
        sinsp_text_printf(text, " or one of %u more", (unsigned)count - NAMES_SHOWN);
}

static void describe_clause(const struct explanation *explanation, unsigned index, const char *joiner)
{
    const struct scap_selection *selection = explanation->selection;
    struct sinsp_text *text = explanation->text;
    const struct scap_clause *clause = &selection->clauses[index];
    describe_set(text, &joiner, "the pid", &clause->pids, NULL);
    describe_set(text, &joiner, "the tid", &clause->tids, NULL);
    describe_set(text, &joiner, "the uid", &clause->uids, NULL);
    describe_set(text, &joiner, "the name", NULL, &clause->names);
    describe_set(text, &joiner, "the container", NULL, &clause->containers);
    if (clause->outcomes != SCAP_ANY_OUTCOME)
        begin_test(text, &joiner, clause->outcomes == SCAP_FAILED ? "it failed" : "it succeeded");
    if (explanation->is_timed && selection->least_durations[index]) {
        begin_test(text, &joiner, "the call takes at least ");
        sinsp_text_printf(text, "%llu ns", (unsigned long long)shortest_duration(selection));
    }
    describe_set(text, &joiner, "a port of a TCP socket", &selection->ports[index], NULL);
    if (clause->only_changes)
        begin_test(text, &joiner, "it can change a descriptor");

    unsigned classes = clause->fd_classes == SCAP_ANY_CLASS ? 0 : clause->fd_classes;
    const char *lead = "the descriptor is ";
    for (size_t i = 0; i < sizeof class_names / sizeof class_names[0]; i++) {
        if (class_names[i].classes & ~classes)
            continue;
        begin_test(text, &joiner, lead);
        sinsp_text_printf(text, "%s", class_names[i].name);
        classes &= ~class_names[i].classes;
        joiner = " or ";
        lead = "";
    }
}

static bool tests_nothing(const struct explanation *explanation, uint32_t clauses)
{
    struct sinsp_text words = {0};
    struct explanation trial = *explanation;
    trial.text = &words;
    bool is_open = false;
    for (unsigned at = 0; at < SCAP_CLAUSE_LIMIT && !is_open; at++) {
        if (clauses & 1U << at) {
            words.size = 0;
            describe_clause(&trial, at, "");
            is_open = words.size == 0;
        }
    }
    sinsp_text_free(&words);
    return is_open;
}

static void describe_clauses(const struct explanation *explanation, const char *what, uint32_t clauses)
{
    sinsp_text_printf(explanation->text, "    %-8s", what);
    if (!clauses || tests_nothing(explanation, clauses)) {
        sinsp_text_printf(explanation->text, clauses ? "always\n" : "never\n");
        return;
    }
    const char *joiner = "if ";
    for (unsigned at = 0; at < SCAP_CLAUSE_LIMIT; at++) {
        if (clauses & 1U << at) {
            describe_clause(explanation, at, joiner);
            joiner = ",\n            or if ";
        }
    }
    sinsp_text_printf(explanation->text, "\n");
}

static void describe_reasons(const struct explanation *explanation, unsigned enter)
{
    const struct decision *both = &explanation->plan->decisions[enter];
    struct sinsp_text *text = explanation->text;
    const char *reader = both[1].reader ? both[1].reader : both[0].reader;
    if (reader) {
        sinsp_text_printf(text, "    why:    for ");
        sinsp_text_append_printable(text, reader, strlen(reader));
        sinsp_text_printf(
            text, "%s%s\n", both[0].several_readers || both[1].several_readers ? " and others" : "",
            both[0].for_exit && !both[0].reader ? " (the enter only to time or complete the exit)" : "");
    }
    for (unsigned part = 0; part < TRACKED_COUNT; part++) {
        const char *cause = explanation->plan->tracking[part].cause;
        if (!((both[0].tracked | both[1].tracked) & 1U << part) || (part == TRACK_THREADS && reader))
            continue;
        sinsp_text_printf(text, "    why:    to keep track of %s", tracked_names[part]);
        if (cause) {
            sinsp_text_printf(text, ", for ");
            sinsp_text_append_printable(text, cause, strlen(cause));
        }
        sinsp_text_printf(text, "\n");
    }
}

/* What is asked for a pair of types and why, without their name. */
static void describe_pair(const struct explanation *explanation, unsigned enter)
{
    const struct scap_type_selection *both = &explanation->selection->types[enter];
    if (!(both[0].clauses | both[1].clauses))
        return;
    if (enter == SCAP_NETBYTES_ENTER) {
        describe_clauses(explanation, "sum:", both[0].clauses);
    } else if (!(scap_type_info(enter)->flags & SCAP_TYPE_SYSCALL)) {
        describe_clauses(explanation, "event:", both[0].clauses);
    } else if (both[0].clauses == both[1].clauses) {
        describe_clauses(explanation, "call:", both[0].clauses);
    } else {
        describe_clauses(explanation, "enter:", both[0].clauses);
        describe_clauses(explanation, "exit:", both[1].clauses);
    }
    if (plan_has_type(enter + 1) && type_payload_param(scap_type_info(enter + 1)) != SCAP_NO_PARAM)
        describe_clauses(explanation, "data:", both[1].payload_clauses);
    const uint32_t *stacks = &explanation->selection->stack_clauses[enter];
    struct explanation of_stacks = *explanation;
    of_stacks.is_timed = true; /* stacks time their calls themselves */
    if (stacks[0] | stacks[1])
        describe_clauses(&of_stacks, "stack:", stacks[0] | stacks[1]);
    describe_reasons(explanation, enter);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void list_names(struct sinsp_text *text, const char **names, size_t count)
{
    if (count > CALLS_NAMED) {
        sinsp_text_printf(text, "%zu other calls\n", count);
        return;
    }
    qsort(names, count, sizeof *names, compare_names);
    size_t line_start = text->size;
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(names[i], names[i - 1]) == 0)
            continue;
        bool wraps = text->size - line_start + strlen(names[i]) >= LINE_WIDTH;
        sinsp_text_printf(text, "%s", i == 0 ? "" : wraps ? "\n" : " ");
        if (wraps)
            line_start = text->size;
        sinsp_text_printf(text, "%s", names[i]);
    }
    sinsp_text_printf(text, "\n");
}

static bool same_text(const struct sinsp_text *left, const struct sinsp_text *right)
{
    return left->size == right->size && memcmp(left->data, right->data, left->size) == 0;
}

/* `descriptions` has a text for each pair of types, empty if it is not asked for or has been written. */
static void write_paragraph(struct sinsp_text *text, struct sinsp_text *descriptions, unsigned first)
{
    const struct sinsp_text description = descriptions[first];
    if (!description.size)
        return;
    const char *names[SCAP_TYPE_LIMIT / 2];
    size_t count = 0;
    for (unsigned pair = 0; pair < SCAP_TYPE_LIMIT / 2; pair++) {
        if (same_text(&description, &descriptions[pair])) {
            names[count++] = scap_type_info(2 * pair)->name;
            descriptions[pair].size = 0;
        }
    }
    list_names(text, names, count);
    sinsp_text_append(text, description.data, description.size);
    sinsp_text_printf(text, "\n");
}

/* What the user asked for comes before what only keeps state. */
static void write_paragraphs(const struct sinsp_plan *plan, struct sinsp_text *text,
                             struct sinsp_text *descriptions)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (plan->decisions[type].reader)
            write_paragraph(text, descriptions, type / 2);
    for (unsigned pair = 0; pair < SCAP_TYPE_LIMIT / 2; pair++)
        write_paragraph(text, descriptions, pair);
}

void sinsp_plan_explain(struct sinsp_plan *plan, struct sinsp_text *text)
{
    struct scap_selection *selection = plan_solve(plan) ? plan_selection(plan) : NULL;
    struct sinsp_text *descriptions = calloc(SCAP_TYPE_LIMIT / 2, sizeof *descriptions);
    if (selection && descriptions) {
        size_t kinds = 0, left_out = 0;
        for (unsigned enter = 0; enter < SCAP_TYPE_LIMIT; enter += 2) {
            if (!plan_has_type(enter))
                continue;
            describe_pair(&(struct explanation){plan, selection, &descriptions[enter / 2],
                                                scap_selection_times(selection, enter)},
                          enter);
            if (scap_type_info(enter)->flags & SCAP_TYPE_PRIVATE) /* no source delivers those unasked */
                continue;
            kinds++;
            left_out += descriptions[enter / 2].size == 0;
        }
        write_paragraphs(plan, text, descriptions);
        sinsp_text_printf(text, "Left in the kernel: %zu of %zu kinds of event.\n", left_out, kinds);
    } else {
        text->failed = true;
    }
    for (unsigned pair = 0; descriptions && pair < SCAP_TYPE_LIMIT / 2; pair++)
        sinsp_text_free(&descriptions[pair]);
    free(descriptions);
    free(selection);
}
