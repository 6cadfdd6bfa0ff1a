/* A capture or replay: the session's sources, and everything that consumes their events. */
#ifndef CLI_CAPTURE_H
#define CLI_CAPTURE_H

#include "alerts.h"
#include "command.h"
#include "printer.h"
#include "report.h"
#include "summary.h"

struct capture {
    struct session *session;
    struct printer printer;
    struct alerts alerts;
    struct sinsp_recorder *recorder; /* or NULL */
    struct summary *summary;         /* or NULL */
    struct command command;
    struct report report;
};

/* Runs every source to its end. Either way `status` is what a --run command gave, or 0. */
bool capture_run(struct session *session, int *status, struct scap_error *error);

/* Prints what capture_run() would ask of the kernel. */
bool capture_explain(struct session *session, struct scap_error *error);

/* Whether a replay may pass over the types of event that no chisel wants. */
bool capture_feeds_only_chisels(const struct capture *capture);

/* Tells the open source what the consumers need, as that now stands. */
bool capture_push_down(struct capture *capture, struct scap_error *error);

#endif
