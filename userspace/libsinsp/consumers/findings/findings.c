/* Runs the finders, and ranks what they find. */
#include "consumers/findings/finder.h"
#include "pipeline/pipeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Of one kind, so that a hundred workers with one trouble leave room for the next trouble. */
#define KIND_LIMIT 3
#define FILTER_SIZE 96

/* A later one may leave out what an earlier one has explained. */
static const struct finder *const FINDERS[] = {&STUCK_FINDER,   &DEATH_FINDER, &CALL_FINDER,
                                               &REQUEST_FINDER, &LEAK_FINDER,  &WAIT_FINDER};
#define FINDER_COUNT (sizeof FINDERS / sizeof(struct finder *))

static const struct {
    const char *word, *unit, *chisel;
} KINDS[FINDING_KIND_COUNT] = {
    [FINDING_DEADLOCK] = {"deadlock", "ns", "stuck"},
    [FINDING_OOM] = {"oom", "count", "deaths"},
    [FINDING_CRASH] = {"crash", "count", "deaths"},
    [FINDING_EXHAUSTED] = {"exhausted", "count", "topprocs_errors"},
    [FINDING_THROTTLED] = {"throttled", "ns", "waits"},
    [FINDING_KILLED] = {"killed", "count", "deaths"},
    [FINDING_STUCK] = {"stuck", "ns", "stuck"},
    [FINDING_PACKET_LOSS] = {"packet_loss", "ns", "waits"},
    [FINDING_SLOW_DISK] = {"slow_disk", "ns", "waits"},
    [FINDING_PAGING] = {"paging", "ns", "waits"},
    [FINDING_SLOW_NETWORK] = {"slow_network", "ns", "waits"},
    [FINDING_CONTENDED] = {"contended", "ns", "waits"},
    [FINDING_LEAK] = {"leak", "count", "fd_leaks"},
    [FINDING_FAILED_REQUESTS] = {"failed_requests", "count", "requests failed"},
    [FINDING_UNREACHABLE] = {"unreachable", "count", "conns"},
    [FINDING_STARVED] = {"starved", "ns", "waits"},
    [FINDING_CROWDED] = {"crowded", "ns", "waits"},
    [FINDING_SLOW_REQUESTS] = {"slow_requests", "ns", "slow_requests 1000"},
    [FINDING_WAITING] = {"waiting", "ns", "stuck"},
    [FINDING_FAILING] = {"failing", "count", "deaths"},
    [FINDING_DENIED] = {"denied", "count", "topfiles_errors"},
    [FINDING_BUSY] = {"busy", "percent", "topprocs_cpu"},
    [FINDING_FILE_BYTES] = {"file_bytes", "bytes", "topfiles_bytes"},
    [FINDING_NETWORK_BYTES] = {"network_bytes", "bytes", "topconns"},
};

struct kept_finding {
    struct sinsp_finding finding;
    enum finding_kind kind;
    size_t order;
    char filter[FILTER_SIZE];
    char texts[];
};

struct sinsp_findings {
    struct sinsp_pipeline *pipeline;
    struct sinsp_consumer *consumer;
    void *states[FINDER_COUNT];
};

void *finder_state(size_t size, struct scap_error *error)
{
    void *state = calloc(1, size);
    if (!state)
        scap_fail(error, "out of memory");
    return state;
}

static bool is_in_container(const struct subject *subject)
{
    return subject->container.size && !bytes_equal(subject->container, bytes_of("host"));
}

void report_subject(struct report *report, const struct subject *subject)
{
    text_bytes(&report->text, subject->name.data, subject->name.size);
    if (subject->pid)
        sinsp_text_printf(&report->text, " (%" PRId64 ")", subject->pid);
    if (is_in_container(subject)) {
        text_string(&report->text, " in ");
        text_bytes(&report->text, subject->container.data, subject->container.size);
    }
}

static struct scap_bytes keep(char **room, struct scap_bytes text)
{
    struct scap_bytes kept = {*room, text.size};
    *room = put_bytes(*room, text.data, text.size);
    return kept;
}

static bool has_room(struct report *report)
{
    if (report->count < report->capacity)
        return true;
    size_t capacity = 2 * report->capacity + 16;
    void *findings = realloc((void *)report->findings, capacity * sizeof(struct kept_finding *));
    if (findings) {
        report->findings = (struct kept_finding **)findings;
        report->capacity = capacity;
    }
    return findings != NULL;
}

void report_add(struct report *report, enum finding_kind kind, enum sinsp_severity severity,
                const struct subject *subject, double figure, const char *filter)
{
    text_char(&report->text, '.');
    size_t size = report->text.size + subject->name.size + subject->container.size;
    struct kept_finding *kept = !report->text.failed && has_room(report) ? malloc(sizeof *kept + size) : NULL;
    if (!kept) {
        report->out_of_memory = true;
        return;
    }
    char *room = kept->texts;
    *kept = (struct kept_finding){.finding = {.severity = severity,
                                              .kind = KINDS[kind].word,
                                              .pid = subject->pid,
                                              .figure = figure,
                                              .unit = KINDS[kind].unit,
                                              .chisel = KINDS[kind].chisel,
                                              .filter = kept->filter},
                                  .kind = kind,
                                  .order = report->count};
    kept->finding.process_name = keep(&room, subject->name);
    kept->finding.container_name = keep(&room, is_in_container(subject) ? subject->container : NO_BYTES);
    kept->finding.text = keep(&room, text_since(&report->text, 0));
    if (filter)
        snprintf(kept->filter, sizeof kept->filter, "%s", filter);
    else if (subject->pid)
        snprintf(kept->filter, sizeof kept->filter, "proc.pid=%" PRId64, subject->pid);
    report->findings[report->count++] = kept;
    report->text.size = 0;
}

bool report_has(const struct report *report, enum finding_kind kind, int64_t pid)
{
    for (size_t i = 0; i < report->count; i++)
        if (report->findings[i]->kind == kind && report->findings[i]->finding.pid == pid)
            return true;
    return false;
}

static int compare_findings(const void *one, const void *other)
{
    const struct kept_finding *a = *(struct kept_finding *const *)one,
                              *b = *(struct kept_finding *const *)other;
    if (a->finding.severity != b->finding.severity)
        return a->finding.severity > b->finding.severity ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->finding.figure != b->finding.figure)
        return a->finding.figure > b->finding.figure ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

/* The last of a kind that is shown says how many more there are, and its command shows them all. */
static bool visit_ranked(struct report *report,
                         void (*visit)(void *context, const struct sinsp_finding *finding), void *context)
{
    size_t totals[FINDING_KIND_COUNT] = {0}, shown[FINDING_KIND_COUNT] = {0};
    if (report->count)
        qsort((void *)report->findings, report->count, sizeof(struct kept_finding *), compare_findings);
    for (size_t i = 0; i < report->count; i++)
        totals[report->findings[i]->kind]++;
    for (size_t i = 0; i < report->count && !report->text.failed; i++) {
        enum finding_kind kind = report->findings[i]->kind;
        struct sinsp_finding finding = report->findings[i]->finding;
        size_t limit = kind == FINDING_CROWDED ? 1 : KIND_LIMIT;
        if (++shown[kind] == limit && totals[kind] > limit) {
            report->text.size = 0;
            text_bytes(&report->text, finding.text.data, finding.text.size);
            sinsp_text_printf(&report->text, " Like it: %zu more.", totals[kind] - limit);
            finding.text = text_since(&report->text, 0);
            finding.filter = "";
        }
        if (shown[kind] <= limit)
            visit(context, &finding);
    }
    return !report->text.failed;
}

bool sinsp_findings_visit(struct sinsp_findings *findings,
                          void (*visit)(void *context, const struct sinsp_finding *finding), void *context)
{
    const struct sinsp *sinsp = findings->pipeline->sinsp;
    uint64_t now = sinsp_clock(sinsp) > sinsp->last_time ? sinsp_clock(sinsp) : sinsp->last_time;
    struct report report = {.span = now > sinsp->first_time ? now - sinsp->first_time : 1};
    bool whole = true;
    for (size_t i = 0; whole && i < FINDER_COUNT; i++)
        whole = FINDERS[i]->find(findings->states[i], &report) && !report.out_of_memory;
    whole = whole && visit_ranked(&report, visit, context);
    while (report.count)
        free(report.findings[--report.count]);
    free((void *)report.findings);
    sinsp_text_free(&report.text);
    return whole;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct sinsp_findings *findings = context;
    (void)error;
    for (size_t i = 0; i < FINDER_COUNT; i++)
        if (FINDERS[i]->clear)
            FINDERS[i]->clear(findings->states[i]);
    return true;
}

struct sinsp_findings *sinsp_findings_new(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                                          struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .start = on_start};
    struct sinsp_findings *findings = finder_state(sizeof *findings, error);
    if (!findings)
        return NULL;
    findings->pipeline = pipeline;
    bool opened =
        (findings->consumer = sinsp_pipeline_add(pipeline, &calls, findings, before, error)) != NULL;
    for (size_t i = 0; opened && i < FINDER_COUNT; i++)
        opened = (findings->states[i] = FINDERS[i]->open(pipeline, before, error)) != NULL;
    if (opened)
        return findings;
    sinsp_findings_free(findings);
    return NULL;
}

void sinsp_findings_free(struct sinsp_findings *findings)
{
    if (!findings)
        return;
    for (size_t i = 0; i < FINDER_COUNT && findings->states[i]; i++)
        FINDERS[i]->close(findings->states[i]);
    sinsp_consumer_remove(findings->consumer);
    free(findings);
}
