/* A small scripted machine for the tests of state, and short ways to make things happen on it. */
#ifndef TEST_SUPPORT_MACHINE_H
#define TEST_SUPPORT_MACHINE_H

#include "model/handle.h"
#include "support/script.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* It starts with init, and a shell in /home that has /dev/tty open as 0. */
enum {
    INIT = 1,
    SHELL = 100,
};

#define THREAD_FLAGS                                                                                         \
    (SCAP_CLONE_FLAGS_CLONE_THREAD | SCAP_CLONE_FLAGS_CLONE_FILES | SCAP_CLONE_FLAGS_CLONE_FS)

extern struct script *machine;

int machine_set_up(void **state);
int machine_tear_down(void **state);
#define MACHINE_TEST(test) cmocka_unit_test_setup_teardown(test, machine_set_up, machine_tear_down)

#define ENTER(tid, call, ...) script_event(machine, tid, SCAP_##call##_ENTER, __VA_ARGS__)
#define EXIT(tid, call, ...) script_event(machine, tid, SCAP_##call##_EXIT, __VA_ARGS__)

/* The two returns of a clone. */
struct sinsp_event *child_returns(int64_t child, int64_t caller, unsigned flags);
struct sinsp_event *parent_returns(int64_t child, int64_t caller, unsigned flags);
struct sinsp_event *runs(int64_t tid, const char *program);
struct sinsp_event *opens(int64_t tid, int64_t number, const char *path, unsigned flags);
struct sinsp_event *ends(int64_t tid);
/* Says that the scan went on until so many more events have passed. */
void scan_lasts(unsigned event_count);

/* After the present event is over. NULL if the thread is not in the tables. */
struct sinsp_thread *thread_of(int64_t tid);

/* These last until the next call. An absent field is <NA>. */
const char *shown(struct sinsp *sinsp, struct sinsp_event *event, const char *format);
/* For a call that the thread now makes on that descriptor. */
const char *shown_for_fd(int64_t tid, int64_t number, const char *format);

#define assert_shows(event, format, text)                                                                    \
    assert_string_equal(shown(script_handle(machine), event, format), text)
#define assert_fd(tid, number, name) assert_string_equal(shown_for_fd(tid, number, "%fd.name"), name)
#define assert_no_fd(tid, number) assert_string_equal(shown_for_fd(tid, number, "%fd.type"), "<NA>")
#define assert_thread(tid, format, text) assert_string_equal(shown_for_fd(tid, 0, format), text)

#endif
