/* One run of the command: what its parts, the chisels among them, share and may change. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "options.h"

#include <sinsp/filter.h>

struct session {
    struct options options;
    struct sinsp *sinsp;
    struct chisels *chisels;
    struct sinsp_filter *filter; /* or NULL */
    struct sinsp_text filter_text;
    struct sinsp_filter *unsuppressed; /* the events that -U leaves in, or NULL */
    const char *source_name;           /* NULL until a source is open; "" when it is live */
    bool is_terminal;                  /* stdout is */
    bool color;                        /* stdout gets colour, by --color, NO_COLOR and is_terminal */

    bool end_requested; /* set it to stop after the current event, with status 0 */
    bool plan_stale;    /* set it when a reader's filter or fields have changed, and the plan is made again */
    struct words
        next_run; /* the arguments of a run to follow this one; the list and its words are malloc'd */
};

/* Reads the command line, which ends in NULL. Close the session whatever the result. */
bool session_open(struct session *session, char *const *words, struct scap_error *error);
void session_close(struct session *session);

/* Events must pass this as well as the filter so far. */
bool session_add_filter(struct session *session, const char *text, struct scap_error *error);
/* The text of the filter, "" if there is none. */
const char *session_filter_text(const struct session *session);

/* Takes effect at once if the source is open. It never lowers what the command line asked for. */
bool session_set_snap_length(struct session *session, uint32_t bytes, struct scap_error *error);
/* Call it after changing options.rendering. */
bool session_apply_rendering(struct session *session, struct scap_error *error);

/* A line on stderr, if -D or --log-level asks for this level. */
void session_log(const struct session *session, enum log_level level, const char *message);

/* The standard line under the current options. */
const char *session_default_format(const struct session *session);
/* That of -p, or else the standard line. */
const char *session_format(const struct session *session);

#endif
