/* The errors that are seldom harmless, and who moves the most bytes. Each is a top table. */
#include "consumers/findings/finder.h"
#include "pipeline/pipeline.h"

#include <sinsp/top.h>

#include <stdio.h>
#include <stdlib.h>

#define ROW_LIMIT 100
#define MIB (1 << 20)

/* Every table's keys start with these. Errors are not told apart by pid, since scripts fail in many
 * processes. */
enum {
    NAME,
    CONTAINER,
    PID = 2,
    ERROR = 2,
    CALL,
    SERVER,
    PORT
};
#define WHO "proc.name", "container.name"

struct question;
typedef void teller(struct report *report, const struct question *question, const struct sinsp_top_row *row);
static teller tell_errors, tell_bytes;

static const struct question {
    enum finding_kind kind;
    enum sinsp_severity severity;
    double least;
    size_t limit;
    teller *tell;
    const char *sum, *filter;
    const char *keys[PORT + 2];
} QUESTIONS[] = {
    /* A terminal gives EIO when its other end has gone, and some calls give ENOMEM for a hole in a range. */
    {FINDING_EXHAUSTED,
     SINSP_CRITICAL,
     1,
     ROW_LIMIT,
     tell_errors,
     "evt.count",
     "evt.failed=true and (evt.res in (ENOSPC, EDQUOT, EMFILE, ENFILE, ESTALE) or "
     "(evt.res=ENOMEM and not evt.type in (madvise, mincore, msync, mremap, mprotect, mlock)) or "
     "(evt.res=EIO and fd.type=file and not fd.name startswith /dev/ and not fd.name startswith /proc/ and "
     "not fd.name startswith /sys/) or (evt.res=EAGAIN and evt.type in (clone, clone3, fork, vfork)) or "
     "(evt.res=EADDRNOTAVAIL and evt.type=connect and fd.l4proto=tcp))",
     {WHO, "evt.res", "evt.type"}},
    {FINDING_UNREACHABLE,
     SINSP_WARNING,
     1,
     ROW_LIMIT,
     tell_errors,
     "evt.count",
     "evt.failed=true and evt.res in (ECONNREFUSED, ETIMEDOUT, EHOSTUNREACH) and fd.is_server=false and "
     "fd.sport exists",
     {WHO, "evt.res", "evt.type", "fd.sip", "fd.sport"}},
    {FINDING_DENIED,
     SINSP_NOTE,
     10,
     ROW_LIMIT,
     tell_errors,
     "evt.count",
     "evt.failed=true and evt.res in (EACCES, EROFS) and evt.type in (open, openat, openat2, creat)",
     {WHO, "evt.res", "evt.type"}},
    {FINDING_FILE_BYTES,
     SINSP_NOTE,
     MIB,
     1,
     tell_bytes,
     "evt.io_bytes",
     "fd.type=file and not fd.name startswith /dev/",
     {WHO, "proc.pid"}},
    {FINDING_NETWORK_BYTES,
     SINSP_NOTE,
     MIB,
     1,
     tell_bytes,
     "evt.io_bytes",
     "fd.type in (ipv4, ipv6)",
     {WHO, "proc.pid"}},
};
#define QUESTION_COUNT (sizeof QUESTIONS / sizeof *QUESTIONS)

struct tables_of_calls {
    struct sinsp_top *tops[QUESTION_COUNT];
    struct sinsp_consumer *consumers[QUESTION_COUNT];
};

static const char *meaning_of(struct scap_bytes error)
{
    static const char *const meanings[][2] = {
        {"ENOSPC", "no space is left"},
        {"EDQUOT", "a disk quota is used up"},
        {"EMFILE", "it is at its limit of descriptors"},
        {"ENFILE", "the machine is at its limit of open files"},
        {"ESTALE", "a network file is gone"},
        {"ENOMEM", "memory was refused"},
        {"EIO", "the device failed"},
        {"EAGAIN", "it is at a limit of processes"},
        {"EADDRNOTAVAIL", "no local port or address is free"},
        {"ECONNREFUSED", "nothing listens there"},
        {"ETIMEDOUT", "there was no answer"},
        {"EHOSTUNREACH", "there is no route"},
        {"EROFS", "the file system is read-only"},
    };
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
        if (bytes_equal(error, bytes_of(meanings[i][0])))
            return meanings[i][1];
    return "it lacks the permission";
}

static void tell_errors(struct report *report, const struct question *question,
                        const struct sinsp_top_row *row)
{
    const struct subject subject = {0, row->keys[NAME], row->keys[CONTAINER]};
    char filter[48];
    report_subject(report, &subject);
    sinsp_text_printf(&report->text, " got %.*s from %.*s", PRINTED(row->keys[ERROR]),
                      PRINTED(row->keys[CALL]));
    if (question->keys[SERVER]) {
        sinsp_text_printf(&report->text, " for %.*s port %.*s", PRINTED(row->keys[SERVER]),
                          PRINTED(row->keys[PORT]));
        filter[0] = '\0';
    } else {
        snprintf(filter, sizeof filter, "evt.res=%.*s", PRINTED(row->keys[ERROR]));
    }
    sinsp_text_printf(&report->text, row->value == 1 ? " once" : " %.0f times", row->value);
    sinsp_text_printf(&report->text, ": %s", meaning_of(row->keys[ERROR]));
    report_add(report, question->kind, question->severity, &subject, row->value, filter);
}

static void tell_bytes(struct report *report, const struct question *question,
                       const struct sinsp_top_row *row)
{
    char pid[TEXT_NUMBER_ROOM];
    snprintf(pid, sizeof pid, "%.*s", PRINTED(row->keys[PID]));
    const struct subject subject = {strtoll(pid, NULL, 10), row->keys[NAME], row->keys[CONTAINER]};
    report_subject(report, &subject);
    text_string(&report->text, question->kind == FINDING_FILE_BYTES ? " moved the most to and from files: "
                                                                    : " moved the most over the network: ");
    text_size(&report->text, row->value < 0x1p63 ? (uint64_t)row->value : INT64_MAX);
    report_add(report, question->kind, question->severity, &subject, row->value, NULL);
}

struct search {
    struct report *report;
    const struct question *question;
};

static void visit_row(void *context, const struct sinsp_top_row *row)
{
    const struct search *search = context;
    if (row->value >= search->question->least)
        search->question->tell(search->report, search->question, row);
}

static bool find(void *state, struct report *report)
{
    const struct tables_of_calls *tables = state;
    bool whole = true;
    for (size_t i = 0; whole && i < QUESTION_COUNT; i++)
        whole = sinsp_top_visit(tables->tops[i], QUESTIONS[i].limit, visit_row,
                                &(struct search){report, &QUESTIONS[i]});
    return whole;
}

static void clear(void *state)
{
    const struct tables_of_calls *tables = state;
    for (size_t i = 0; i < QUESTION_COUNT; i++)
        sinsp_top_clear(tables->tops[i]);
}

static void close_finder(void *state)
{
    struct tables_of_calls *tables = state;
    for (size_t i = 0; i < QUESTION_COUNT && tables->tops[i]; i++) {
        sinsp_consumer_remove(tables->consumers[i]);
        sinsp_top_free(tables->tops[i]);
    }
    free(tables);
}

static void *open_finder(struct sinsp_pipeline *pipeline, struct sinsp_consumer *before,
                         struct scap_error *error)
{
    struct tables_of_calls *tables = finder_state(sizeof *tables, error);
    for (size_t i = 0; tables && i < QUESTION_COUNT; i++) {
        const struct sinsp_top_options options = {.size = sizeof options,
                                                  .keys = QUESTIONS[i].keys,
                                                  .sum = QUESTIONS[i].sum,
                                                  .filter = QUESTIONS[i].filter,
                                                  .optional_keys = 1 << CONTAINER};
        if (!(tables->tops[i] = sinsp_top_new(pipeline->sinsp, &options, error)) ||
            !(tables->consumers[i] =
                  sinsp_pipeline_add_top(pipeline, tables->tops[i], "the findings", before, error))) {
            close_finder(tables);
            return NULL;
        }
    }
    return tables;
}

const struct finder CALL_FINDER = {open_finder, close_finder, clear, find};
