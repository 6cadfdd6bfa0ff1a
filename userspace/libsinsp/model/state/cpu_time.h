/*
 * A thread's CPU time. The kernel's totals arrive in procinfo events, called samples here. Our engines take
 * one when a capture starts and ends, at an exec and an exit, and each second. Other captures have only the
 * last kind, and a piece of a capture is cut between two, so there the time at the edges is estimated.
 */
#ifndef SINSP_MODEL_STATE_CPU_TIME_H
#define SINSP_MODEL_STATE_CPU_TIME_H

#include <stdbool.h>
#include <stdint.h>

struct cpu_sample {
    uint64_t time; /* 0 if there is no sample */
    uint64_t user_ticks, system_ticks;
    uint64_t runtime; /* the exact sum of the two, in ns; 0 if the capture lacks it */
};

struct cpu_account {
    struct cpu_sample previous, latest; /* a birth counts as a sample of zeros */
    uint64_t born_at;                   /* 0 unless the birth was seen */
    uint64_t on_cpu_since;              /* by context switches; 0 if it is off its CPU, or that is unknown */
    uint64_t switched_time;             /* what those add up to since `latest` */
    bool has_switches;
    bool is_awaited; /* a recording has the switch that took it off its CPU, and needs the one that follows */
    uint8_t sample_count; /* stops at 3 */
};

/* A thread that already has a sample keeps it. */
void cpu_note_birth(struct cpu_account *account, uint64_t time);
void cpu_note_sample(struct cpu_account *account, const struct cpu_sample *sample);

/* For a capture with no sample at each exit. These say whether the switch matters to the estimate. */
bool cpu_note_switch_in(struct cpu_account *account, uint64_t time);
bool cpu_note_switch_out(struct cpu_account *account, uint64_t time);

/* Nanoseconds used between the last two samples. */
uint64_t cpu_last_use(const struct cpu_account *account);
/* The same, but cut or stretched to the capture's start if the earlier one came before that, or was the
 * first. */
uint64_t cpu_sampled_time(const struct cpu_account *account, uint64_t capture_start);
/* An estimate of those used from then until `now`. */
uint64_t cpu_unsampled_time(const struct cpu_account *account, uint64_t capture_start, uint64_t now);

struct cpu_percentages {
    double user, system;
};

/* Between the last two samples. Less than a second counts as one, so that a second's samples can be summed.
 */
struct cpu_percentages cpu_percentages(const struct cpu_account *account);

#endif
