/* The options become consumers of the session's pipeline. */
#ifndef CLI_CONSUMERS_CONSUMERS_H
#define CLI_CONSUMERS_CONSUMERS_H

#include "session.h"

/*
 * One line for each file of this folder, in the order in which the pipeline calls them. The file defines
 * add_NAME(), which adds its consumer if the options ask for it.
 */
#define EACH_CONSUMER(CONSUMER)                                                                              \
    CONSUMER(printer)                                                                                        \
    CONSUMER(alerts)                                                                                         \
    CONSUMER(budget)                                                                                         \
    CONSUMER(flight)                                                                                         \
    CONSUMER(recording)                                                                                      \
    CONSUMER(export)                                                                                         \
    CONSUMER(metrics)                                                                                        \
    CONSUMER(chisels)                                                                                        \
    CONSUMER(summary)                                                                                        \
    CONSUMER(standard_output)                                                                                \
    CONSUMER(stacks)                                                                                         \
    CONSUMER(report)                                                                                         \
    CONSUMER(service)                                                                                        \
    CONSUMER(start_signal)

#define DECLARE_CONSUMER(name) bool add_##name(struct session *session, struct scap_error *error);
EACH_CONSUMER(DECLARE_CONSUMER)

static inline bool consumers_add(struct session *session, struct scap_error *error)
{
#define ADD_CONSUMER(name) add_##name(session, error) &&
    return EACH_CONSUMER(ADD_CONSUMER) true;
}

/* --validate */
bool alerts_validate(struct session *session, struct scap_error *error);
bool flight_validate(struct session *session, struct scap_error *error);

/* For a reload. The first gives the rules of `options`, for the session's handle; NULL on failure. */
struct sinsp_rules *alerts_load(const struct session *session, const struct options *options,
                                struct scap_error *error);
bool flight_configure(struct session *session, const struct options *options, struct scap_error *error);

#endif
