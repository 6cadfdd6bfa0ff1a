/* One run of the command: the options, made into a pipeline with its consumers. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "chisel/host.h"
#include "command.h"
#include "options.h"

#include <sinsp/rules.h>

struct session {
    char *const *words; /* the command line */
    struct options options;
    struct sinsp *sinsp;
    struct sinsp_pipeline *pipeline;
    struct chisel_host chisel_host;
    struct chisels *chisels;
    struct command command; /* of --run */

    /* What consumers borrow. Either may be NULL. */
    struct sinsp_rules *rules;
    struct sinsp_filter *process_filter;

    /* NULL unless the options ask for them, but every live capture has a budget. */
    struct sinsp_consumer *alerts;
    struct sinsp_flight *flight;
    struct sinsp_budget *budget;
    struct sinsp_metrics *metrics;
};

/* Reads the command line, which ends in NULL. Close the session whatever the result. */
bool session_open(struct session *session, char *const *words, struct scap_error *error);
void session_close(struct session *session);

/* Runs every source to its end. Either way the command's status is then known. */
bool session_capture(struct session *session, struct scap_error *error);
/* Prints what session_capture() would ask of the kernel. */
bool session_explain(struct session *session, struct scap_error *error);

#endif
