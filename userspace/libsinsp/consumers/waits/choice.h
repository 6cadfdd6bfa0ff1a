/* Which threads and calls the pipeline's filter chooses for the waits analysis. */
#ifndef SINSP_CONSUMERS_WAITS_CHOICE_H
#define SINSP_CONSUMERS_WAITS_CHOICE_H

#include "pipeline/pipeline.h"

/*
 * A filter that reads only facts about threads chooses threads, with all their events, so that it changes no
 * row's numbers. Any other filter is tested on each event.
 */
struct choice {
    struct sinsp_pipeline *pipeline;
    bool is_by_event;
    bool reads_name, reads_ancestry;
};

/* What a thread's verdict was based on. */
struct choice_stamp {
    uint64_t thread, leader, ancestry;
};

/* Looks at the filter again. */
void choice_refresh(struct choice *choice);
/* Narrows a reader as far as that loses no chosen thread's events. */
void choice_narrow(const struct choice *choice, struct sinsp_reader *reader);

static inline struct choice_stamp choice_stamp_of(const struct choice *choice,
                                                  const struct sinsp_thread *thread)
{
    return (struct choice_stamp){thread->generation, thread->process->leader->generation,
                                 choice->reads_ancestry ? choice->pipeline->sinsp->ancestry_generation : 0};
}

/* An event that stands for the thread, for fields and filters. It borrows `raw`. */
struct sinsp_event row_of_thread(struct sinsp *sinsp, struct sinsp_thread *thread, struct scap_event *raw);

bool choice_takes_thread(const struct choice *choice, const struct sinsp_thread *thread);

static inline bool choice_takes_event(const struct choice *choice, struct sinsp_event *event)
{
    return !choice->is_by_event || sinsp_filter_matches(choice->pipeline->filter, event);
}

#endif
