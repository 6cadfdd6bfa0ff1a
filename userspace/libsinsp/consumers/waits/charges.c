/* Puts a thread's time on its account. */
#include "consumers/waits/analysis.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void charge(const struct subject *subject, enum sinsp_wait_kind kind, struct cause *cause,
            const struct span *span)
{
    struct waiter *waiter = subject->waiter;
    struct account *account = waiter->account;
    if (!account || !span->time)
        return;
    account->threads += waiter->counted_in != account->epoch;
    waiter->counted_in = account->epoch;
    account->times[kind] += span->time;
    account->disk += span->disk;
    if (cause)
        span_add(&cause->span, span);
    const struct sinsp_waits_options *options = &subject->waits->options;
    if (!options->on_wait || kind == SINSP_WAIT_CPU)
        return;
    struct scap_bytes on = !cause                     ? bytes_of("")
                           : cause->member_count == 1 ? text_since(&cause->first_member, 0)
                                                      : cause->name;
    options->on_wait(options->context, waiter->tid, kind, span->time, on);
}

struct cause *cause_named(const struct subject *subject, enum sinsp_wait_kind kind, const char *format, ...)
{
    char name[128];
    va_list values;
    va_start(values, format);
    vsnprintf(name, sizeof name, format, values);
    va_end(values);
    return ledger_cause(&subject->waits->ledger, subject->waiter->account, kind, bytes_of(name));
}

bool name_of_thread(const struct sinsp_waits *waits, int64_t tid, struct thread_name *name)
{
    const struct sinsp_thread *thread = tables_thread(waits->sinsp->tables, tid);
    const struct ended_name *ended = &waits->ended_names[(uint64_t)tid % ENDED_NAME_COUNT];
    if (thread && thread->origin != THREAD_UNKNOWN)
        thread_name_set(name, thread);
    else
        *name = ended->tid == tid ? ended->name : (struct thread_name){0};
    return name->size > 0;
}

/* Processes of one name make one cause, since a build or a batch job is many short ones. */
static struct cause *cause_of_rival(const struct subject *subject, int64_t tid)
{
    struct sinsp_waits *waits = subject->waits;
    const struct sinsp_thread *rival = tables_thread(waits->sinsp->tables, tid);
    int64_t pid = rival ? rival->process->pid : tid;
    struct thread_name name;
    if (pid <= 0)
        return pid ? cause_named(subject, SINSP_WAIT_RUNNABLE, "the tracer itself") : NULL;
    if (pid == subject->waiter->account->label.pid)
        return cause_named(subject, SINSP_WAIT_RUNNABLE, "its own threads");
    if (!name_of_thread(waits, pid, &name))
        return cause_named(subject, SINSP_WAIT_RUNNABLE, "process %" PRId64 ", outside the capture", pid);

    struct sinsp_text *text = &waits->scratch;
    text->size = 0;
    text_bytes(text, name.text, name.size);
    if (rival && rival->container) {
        const struct sinsp_container *container = rival->container;
        struct scap_bytes known_as = container->details.name.size ? container->details.name : container->id;
        text_string(text, " in container ");
        text_bytes(text, known_as.data, known_as.size);
    }
    struct cause *cause =
        ledger_cause(&waits->ledger, subject->waiter->account, SINSP_WAIT_RUNNABLE, text_since(text, 0));
    if (!cause || cause->rival_pid == pid || !cause_join(cause, &(uint64_t){0}))
        return cause;
    cause->rival_pid = pid;
    if (cause->member_count == 1) {
        text_bytes(&cause->first_member, text->data, text->size);
        sinsp_text_printf(&cause->first_member, " (%" PRId64 ")", pid);
    }
    return cause;
}

void charge_runnable(const struct subject *subject, int64_t rival_tid, const struct span *span)
{
    if (subject->waiter->account && span->time)
        charge(subject, SINSP_WAIT_RUNNABLE, cause_of_rival(subject, rival_tid), span);
}

void charge_cpu_up_to(const struct subject *subject, uint64_t total)
{
    struct span span = span_of(excess(total, subject->waiter->cpu_charged));
    subject->waiter->cpu_charged += span.time;
    charge(subject, SINSP_WAIT_CPU, NULL, &span);
}

uint64_t estimated_cpu(const struct subject *subject, uint64_t now)
{
    uint64_t start = subject->waits->sinsp->stream.opening_time;
    /* A filter on events may have left the samples out. */
    bool may_estimate = subject->thread && !subject->waits->choice.is_by_event;
    return subject->waiter->cpu_sampled +
           (may_estimate ? cpu_unsampled_time(&subject->thread->cpu, start, now) : 0);
}
