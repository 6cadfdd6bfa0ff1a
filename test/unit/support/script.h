/*
 * A source of made-up events for a real handle. Describe threads and descriptors first, then add events one
 * at a time; each comes back with state brought up to it. Any misuse fails the running test.
 *
 *     struct script *script = script_new();
 *     script_thread(script, &(struct scap_thread){.tid = 7, .comm = TEXT("cat"), .cwd = TEXT("/")});
 *     event = script_event(script, 7, SCAP_OPEN_EXIT, "fd=3|name=etc/hosts");
 */
#ifndef TEST_SUPPORT_SCRIPT_H
#define TEST_SUPPORT_SCRIPT_H

#include <sinsp/sinsp.h>

#define TEXT(literal) ((struct scap_bytes){literal, sizeof(literal) - 1})

/* Events come SCRIPT_STEP ns apart, from SCRIPT_START. */
#define SCRIPT_START (1700000000 * SCAP_NS_PER_SECOND)
#define SCRIPT_STEP 1000

struct script;

struct script *script_new(void);
/* Frees the handle too. */
void script_free(struct script *script);
struct sinsp *script_handle(struct script *script);

/* Items of a snapshot, whose texts must outlive it. After an event they start a new one. A pid of 0 is the
 * tid. */
void script_thread(struct script *script, const struct scap_thread *thread);
void script_fd(struct script *script, const struct scap_fd *fd);
void script_user(struct script *script, const struct scap_user *user);
void script_group(struct script *script, const struct scap_group *group);
/* Leaves the items for snapshot_load(), as a live source does with a rescan. */
void script_withhold_snapshot(struct script *script);
/* Loads the snapshot, as the next event would. */
void script_load(struct script *script);

/*
 * Delivers one event, and gives NULL if the handle hid it. Its parameters are a printf format that yields
 * name=value items between bars. The event ends at the last one named, and those skipped are empty. A value
 * is:
 *
 *     an integer       as strtoll reads it, in any base
 *     text or a buffer with \\0 for a NUL and \\xHH for any byte
 *     an address       1.2.3.4:80, [::1]:80 or /unix/path
 *     a tuple          two IP addresses around ->, or "a1->b2 /unix/path" with ids in hex
 *     anything else    its bytes, as for a buffer
 */
struct sinsp_event *script_event(struct script *script, int64_t tid, unsigned type, const char *params, ...)
    SCAP_PRINTF(4, 5);
/* The same, with no parameters. */
struct sinsp_event *script_bare(struct script *script, int64_t tid, unsigned type);
struct sinsp_event *script_raw(struct script *script, const struct scap_event *raw);

/* These apply to the next event. */
void script_wait(struct script *script, uint64_t nanoseconds);
void script_flags(struct script *script, unsigned flags);

/* All the notices so far, one to a line. */
const char *script_notices(const struct script *script);

#endif
