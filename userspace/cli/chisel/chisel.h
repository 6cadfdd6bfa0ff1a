/* The chisels of one run, as the main loop drives them. Each call that can fail names the file, line and
 * cause. */
#ifndef CLI_CHISEL_CHISEL_H
#define CLI_CHISEL_CHISEL_H

#include <sinsp/plan.h>

struct chisels;
struct session;

/* NULL when memory runs out. The session's handle exists; its options are complete only by chisels_init(). */
struct chisels *chisels_new(struct session *session);
void chisels_free(struct chisels *chisels);

/*
 * Loads the chisel of a -c. `following` holds the words after its name and ends in NULL; `took_word` says
 * whether the first of them was its arguments.
 */
bool chisels_add(struct chisels *chisels, const char *name, char *const *following, bool *took_word,
                 struct scap_error *error);
size_t chisels_count(const struct chisels *chisels);

/* For each source in turn: init before it opens, start once its tables are loaded, and end whatever happened.
 */
bool chisels_init(struct chisels *chisels, struct scap_error *error);
bool chisels_start(struct chisels *chisels, struct scap_error *error);
bool chisels_end(struct chisels *chisels, struct scap_error *error);

/* Adds a reader for each chisel, behind the session's filter. The plan is applied and freed straight away. */
void chisels_plan(struct chisels *chisels, struct sinsp_plan *plan);

/*
 * By type, whether any chisel has a use for such events, its intervals aside. The pointer stays valid, and
 * the values are right from chisels_start() on.
 */
const bool *chisels_wanted_types(const struct chisels *chisels);

/* An event that has passed the session's filter. */
bool chisels_event(struct chisels *chisels, struct sinsp_event *event, struct scap_error *error);
/* An event with two sides that has not. The filter may yet pass when it looks at the other descriptor. */
bool chisels_rejected_event(struct chisels *chisels, struct sinsp_event *event, struct scap_error *error);

/*
 * Intervals. The loop calls chisels_tick() before any event, filtered out or not, whose time has reached
 * `*chisels_deadline()`, and live also with the clock's time and no event. The pointer stays valid; its value
 * is UINT64_MAX when no interval is set.
 */
const uint64_t *chisels_deadline(const struct chisels *chisels);
bool chisels_tick(struct chisels *chisels, uint64_t time, struct sinsp_event *event,
                  struct scap_error *error);

/* -cl and -i, on stdout. */
bool chisels_list(struct chisels *chisels, struct scap_error *error);
bool chisels_describe(struct chisels *chisels, const char *name, struct scap_error *error);

#endif
