#include "model/state/cpu_time.h"

#include <scap/base.h>

#define SECOND SCAP_NS_PER_SECOND
#define NS_PER_TICK (SECOND / 100)
/* Samples are a second apart, give or take this much. */
#define JITTER (SECOND / 10)
/* No estimate reaches further than this from a sample, and an older thread has had a whole second sampled. */
#define REACH (2 * SECOND)

/* Times can step backwards, and so can the counters where two captures were joined. */
static uint64_t rise(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

void cpu_note_birth(struct cpu_account *account, uint64_t time)
{
    if (!account->latest.time)
        *account = (struct cpu_account){.latest.time = time, .born_at = time};
}

/* A reading of /proc takes a while and has one time, so it can be out of order with a probe's. */
static bool is_overtaken(const struct cpu_sample *sample, const struct cpu_sample *latest)
{
    return sample->runtime && sample->runtime < latest->runtime && sample->time >= latest->time &&
           sample->time - latest->time < REACH;
}

void cpu_note_sample(struct cpu_account *account, const struct cpu_sample *sample)
{
    account->previous = account->latest;
    if (!is_overtaken(sample, &account->latest))
        account->latest = *sample;
    account->latest.time = sample->time;
    account->sample_count += account->sample_count < 3;
    account->switched_time = 0;
}

static bool is_young(const struct cpu_account *account, uint64_t time)
{
    return account->born_at && rise(account->born_at, time) < REACH;
}

static uint64_t current_run(const struct cpu_account *account, uint64_t now)
{
    return account->on_cpu_since ? rise(later(account->on_cpu_since, account->latest.time), now) : 0;
}

bool cpu_note_switch_in(struct cpu_account *account, uint64_t time)
{
    bool was_awaited = account->is_awaited;
    account->is_awaited = false;
    if (!is_young(account, time))
        return was_awaited;
    account->on_cpu_since = time;
    return account->has_switches = true;
}

bool cpu_note_switch_out(struct cpu_account *account, uint64_t time)
{
    if (!account->on_cpu_since)
        return false;
    account->switched_time += current_run(account, time);
    account->on_cpu_since = 0;
    return true;
}

static uint64_t total_of(const struct cpu_sample *sample)
{
    return sample->runtime ? sample->runtime : (sample->user_ticks + sample->system_ticks) * NS_PER_TICK;
}

uint64_t cpu_last_use(const struct cpu_account *account)
{
    return account->previous.time ? rise(total_of(&account->previous), total_of(&account->latest)) : 0;
}

static uint64_t last_interval(const struct cpu_account *account)
{
    return rise(account->previous.time, account->latest.time);
}

/* What the thread would use in `span` at its latest rate. A brief burst sets no rate for a whole second. */
static uint64_t use_over(const struct cpu_account *account, uint64_t span)
{
    uint64_t interval = last_interval(account);
    double share = (double)cpu_last_use(account) / (double)(interval < SECOND - JITTER ? SECOND : interval);
    return (uint64_t)((share < 1 ? share : 1) * (double)(span < REACH ? span : REACH));
}

uint64_t cpu_sampled_time(const struct cpu_account *account, uint64_t capture_start)
{
    uint64_t used = cpu_last_use(account), from = account->previous.time, to = account->latest.time;
    if (from < capture_start && capture_start <= to)
        return (uint64_t)((double)used * (double)(to - capture_start) / (double)(to - from));
    bool began_unsampled = account->sample_count == 2 && !account->born_at && !account->latest.runtime;
    uint64_t lead = rise(capture_start, from);
    return used + (began_unsampled && lead < REACH ? use_over(account, lead) : 0);
}

uint64_t cpu_unsampled_time(const struct cpu_account *account, uint64_t capture_start, uint64_t now)
{
    if (account->has_switches && is_young(account, now))
        return account->switched_time + current_run(account, now);
    return use_over(account, rise(later(account->latest.time, capture_start), now));
}

static double ticks_percent(uint64_t from, uint64_t to, uint64_t interval)
{
    /* As in sysdig, the interval is rounded to whole seconds. */
    return (double)rise(from, to) / (double)later((interval + SECOND / 2) / SECOND, 1);
}

/* The kernel splits the exact time in the same way: by where the clock ticks found the thread. */
static double system_share(const struct cpu_sample *from, const struct cpu_sample *to)
{
    uint64_t user = rise(from->user_ticks, to->user_ticks),
             system = rise(from->system_ticks, to->system_ticks);
    if (!user && !system) {
        user = to->user_ticks;
        system = to->system_ticks;
    }
    return system ? (double)system / ((double)user + (double)system) : 0;
}

struct cpu_percentages cpu_percentages(const struct cpu_account *account)
{
    const struct cpu_sample *from = &account->previous, *to = &account->latest;
    uint64_t interval = last_interval(account);
    if (!from->time)
        return (struct cpu_percentages){0};
    if (!to->runtime)
        return (struct cpu_percentages){ticks_percent(from->user_ticks, to->user_ticks, interval),
                                        ticks_percent(from->system_ticks, to->system_ticks, interval)};
    double whole =
        100 * (double)cpu_last_use(account) / (double)(interval < SECOND - JITTER ? SECOND : interval);
    double system = whole * system_share(from, to);
    return (struct cpu_percentages){whole - system, system};
}
