#include "stack_settings.h"
#include "linux/decode/decode.h"

#include <scap/schema.h>

/* In a call that is not slow yet, a sleep is worth a kernel stack from this part of slow, or from 1 ms. */
#define LONG_SLEEP_SHARE 8
#define LONG_SLEEP_NS 1000000
/* An exit is timed for its stack a moment before its record is stamped, so the test allows for that. */
#define TIMING_SLACK_SHARE 32

bool stacks_are_selected(const struct scap_selection *selection)
{
    return selection && selection->stack_rate;
}

uint64_t stack_flag_of(const struct scap_selection *selection, unsigned type)
{
    /* An enter also notes the time for its exit. */
    bool is_needed = stacks_are_selected(selection) &&
                     (selection->stack_clauses[type] || selection->stack_clauses[type | 1]);
    return is_needed ? SD_GATE_STACKS : 0;
}

static void set_durations(struct sd_stacks *stacks, const struct scap_selection *selection)
{
    uint32_t of_exits = 0, timed = 0;
    uint64_t least = UINT64_MAX;
    for (unsigned type = 1; type < SCAP_TYPE_LIMIT; type += 2)
        of_exits |= selection->stack_clauses[type];
    for (unsigned index = 0; index < selection->clause_count; index++) {
        uint64_t duration = of_exits >> index & 1 ? selection->least_durations[index] : 0;
        timed |= (uint32_t)(duration != 0) << index;
        if (duration && duration < least)
            least = duration;
    }
    stacks->testing_duration = (uint64_t)timed << 32;
    stacks->least_duration = least - least / TIMING_SLACK_SHARE;
    stacks->least_sleep = least / LONG_SLEEP_SHARE;
    if (timed != of_exits && stacks->least_sleep > LONG_SLEEP_NS)
        stacks->least_sleep = LONG_SLEEP_NS;
}

/* Pairs with the probe's load of the gate, on which its reads of the tests depend. */
static void publish(__u64 *gate, uint64_t clauses, unsigned bank)
{
    __atomic_store_n(gate, clauses ? clauses << 32 | (bank ? SD_GATE_BANK : 0) : 0, __ATOMIC_RELEASE);
}

void stack_settings_select(struct sd_settings *settings, const struct scap_selection *selection,
                           unsigned bank)
{
    struct sd_stacks *stacks = &settings->stacks;
    settings->gates[SD_RECORD_MAPPING] = stacks_are_selected(selection) ? SD_GATE_OPEN : 0;
    if (!stacks_are_selected(selection)) {
        settings->gates[SD_RECORD_STACK_COPY] = stacks->signal_gate = 0;
        return;
    }
    stacks->interval = SCAP_NS_PER_SECOND / selection->stack_rate;
    set_durations(stacks, selection);
    for (unsigned slot = 0; slot < SD_SLOT_COUNT; slot++) {
        unsigned type = scap_plans[slot].type;
        publish(&stacks->call_gates[0][slot], selection->stack_clauses[type], bank);
        publish(&stacks->call_gates[1][slot], selection->stack_clauses[type + 1], bank);
    }
    publish(&stacks->signal_gate, selection->stack_clauses[SCAP_SIGNALDELIVER_ENTER], bank);
    settings->gates[SD_RECORD_STACK_COPY] = selection->kernel_stacks ? SD_GATE_OPEN : 0;
}
