/* What filters, formats and readers make the plan ask of the kernel side. */
#include "engine.h"
#include "model/handle.h"
#include "model/state/snapshot.h"
#include "support/machine.h"
#include "support/planning.h"

#include <sinsp/filter.h>
#include <sinsp/format.h>
#include <sinsp/plan.h>

static const struct scap_selection *selection;

#define PLAN(...) (selection = selection_for(script_handle(machine), &(struct questions){__VA_ARGS__}))
#define ASK(filter, format) PLAN(.readers = {{filter, format, false}})

static void describe_ids(struct sinsp_text *text, const char *subject, const struct scap_id_set *set)
{
    for (uint32_t i = 0; i < set->count; i++)
        sinsp_text_printf(text, " %s%s=%u", subject, set->negated ? "!" : "", (unsigned)set->ids[i]);
}

static void describe_names(struct sinsp_text *text, const char *subject, const struct scap_name_set *set)
{
    for (uint32_t i = 0; i < set->count; i++)
        sinsp_text_printf(text, " %s%s=%s", subject, set->negated ? "!" : "", set->names[i]);
}

static void describe_clause(struct sinsp_text *text, const struct scap_clause *clause)
{
    static const char *const classes[] = {"tcp", "other-ip", "local-stream", "other-socket", "not-socket"};
    describe_ids(text, "pid", &clause->pids);
    describe_ids(text, "tid", &clause->tids);
    describe_ids(text, "uid", &clause->uids);
    describe_names(text, "name", &clause->names);
    describe_names(text, "container", &clause->containers);
    if (clause->outcomes != SCAP_ANY_OUTCOME)
        sinsp_text_printf(text, clause->outcomes == SCAP_FAILED ? " failed" : " succeeded");
    if (clause->only_changes)
        sinsp_text_printf(text, " changes");
    for (unsigned bit = 0; bit < 5 && clause->fd_classes != SCAP_ANY_CLASS; bit++)
        sinsp_text_printf(text, clause->fd_classes >> bit & 1 ? " %s" : "%.0s", classes[bit]);
}

/* Each clause in brackets, so "[ ]" is always and "" is never. It lasts until the next call. */
static const char *described(uint32_t clauses)
{
    static struct sinsp_text text;
    text.size = 0;
    for (unsigned at = 0; at < SCAP_CLAUSE_LIMIT; at++) {
        if (clauses >> at & 1) {
            sinsp_text_printf(&text, "[");
            describe_clause(&text, &selection->clauses[at]);
            sinsp_text_printf(&text, " ]");
        }
    }
    sinsp_text_append(&text, "", 1);
    return text.data;
}

#define ALWAYS "[ ]"
#define NEVER ""
#define assert_selects(type, text) assert_string_equal(described(selection->types[SCAP_##type].clauses), text)
#define assert_copies_data(type, text)                                                                       \
    assert_string_equal(described(selection->types[SCAP_##type].payload_clauses), text)

static void a_type_and_a_direction_select_one_event(void **state)
{
    (void)state;
    ASK("evt.type=read and evt.dir=<", "%evt.rawres");
    assert_selects(READ_EXIT, ALWAYS);
    assert_copies_data(READ_EXIT, NEVER);
    assert_selects(READ_ENTER, NEVER);
    assert_selects(WRITE_EXIT, NEVER);
    assert_selects(SWITCH_ENTER, NEVER);
}

static void tests_of_the_thread_the_outcome_and_the_class_become_clauses(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"proc.pid in (1, 100)", "[ pid=1 pid=100 ]"},
        {"thread.tid!=100 and user.uid=5", "[ tid!=100 uid=5 ]"},
        {"proc.name=a or container.id!=host", "[ name=a ][ container!=host ]"},
        {"not (proc.name=a or evt.failed=true)", "[ name!=a succeeded ]"},
        {"evt.res=EAGAIN and fd.port=80", "[ failed tcp other-ip ]"},
        {"fd.type=file and fd.l4proto=tcp", NEVER},
        {"proc.name=a and fd.name contains x", "[ name=a ]"},
        {"proc.name=a or fd.name contains x", ALWAYS},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ASK(cases[i][0], NULL);
        assert_selects(READ_EXIT, cases[i][1]);
    }
}

static void data_is_copied_only_for_those_who_read_it(void **state)
{
    (void)state;
    ASK("proc.name=a and evt.buffer contains x", NULL);
    assert_copies_data(READ_EXIT, "[ name=a ]");
    PLAN(.readers = {{"proc.name=a", "%evt.buffer", false}, {"proc.name=b", "%evt.rawres", false}});
    assert_selects(WRITE_EXIT, "[ name=a ][ name=b ]");
    assert_copies_data(WRITE_EXIT, "[ name=a ]");
}

static void a_shared_filter_narrows_every_reader(void **state)
{
    (void)state;
    PLAN(.readers = {{"evt.type=read", NULL, false}, {"evt.type=write and user.uid=5", NULL, false}},
         .shared_filter = "proc.name=a");
    assert_selects(READ_EXIT, "[ name=a ]");
    assert_selects(WRITE_EXIT, "[ uid=5 name=a ]");
    assert_selects(LSEEK_EXIT, NEVER);
}

static void a_latency_needs_the_enter_whatever_the_outcome(void **state)
{
    (void)state;
    ASK("evt.type=read and evt.dir=< and evt.failed=true and user.uid=5", "%evt.latency");
    assert_selects(READ_ENTER, "[ uid=5 ]");
    assert_selects(READ_EXIT, "[ uid=5 failed ]");
}

static void state_events_flow_only_for_the_fields_that_depend_on_them(void **state)
{
    (void)state;
    ASK("evt.type=getppid", "%proc.name");
    assert_selects(CLONE_EXIT, ALWAYS);
    assert_selects(EXECVE_EXIT, ALWAYS);
    assert_selects(OPENAT_EXIT, NEVER);
    assert_selects(CHDIR_EXIT, NEVER);
    assert_selects(SETUID_EXIT, NEVER);
    ASK("evt.type=getppid", "%proc.cwd");
    assert_selects(CHDIR_EXIT, ALWAYS);
    assert_selects(CHDIR_ENTER, NEVER);
    assert_selects(SETUID_EXIT, NEVER);
    ASK("evt.type=getppid", "%user.uid");
    assert_selects(SETUID_EXIT, ALWAYS);
}

static void descriptors_are_followed_in_every_process_that_could_come_to_match(void **state)
{
    (void)state;
    ASK("evt.type=read and proc.name=a", "%fd.name");
    assert_selects(OPENAT_EXIT, "[ succeeded ]");
    assert_selects(CLOSE_EXIT, ALWAYS);
    assert_selects(FCNTL_EXIT, "[ succeeded changes ]");
    ASK("evt.type=read and proc.pid=100", "%fd.name");
    assert_selects(OPENAT_EXIT, "[ pid=100 succeeded ]");
    assert_selects(CLOSE_EXIT, "[ pid=100 ]");
}

static void a_dead_pid_narrows_no_state_since_it_may_be_reused(void **state)
{
    (void)state;
    script_load(machine);
    ASK("evt.type=read and proc.pid=4242", "%fd.name");
    assert_selects(READ_EXIT, "[ pid=4242 ]");
    assert_selects(OPENAT_EXIT, "[ succeeded ]");
}

static void a_question_about_sockets_follows_no_files(void **state)
{
    (void)state;
    ASK("evt.type=read and fd.type=ipv4", "%fd.name");
    assert_selects(OPENAT_EXIT, NEVER);
    assert_selects(CLOSE_EXIT, "[ tcp other-ip ]");
    assert_selects(DUP2_EXIT, "[ succeeded ]");
}

static void a_recording_and_a_reader_of_anything_need_data_and_state(void **state)
{
    (void)state;
    for (int is_recorded = 0; is_recorded < 2; is_recorded++) {
        PLAN(.readers = {{"evt.type=read and proc.name=a", NULL, !is_recorded}}, .is_recorded = is_recorded);
        assert_copies_data(READ_EXIT, "[ name=a ]");
        assert_selects(OPENAT_EXIT, "[ succeeded ]");
        assert_selects(CHDIR_EXIT, ALWAYS);
        assert_selects(LSEEK_EXIT, NEVER);
    }
}

static void a_set_that_is_too_large_is_left_to_userspace(void **state)
{
    (void)state;
    struct sinsp_text filter = {0};
    for (unsigned uid = 0; uid <= SCAP_SET_LIMIT; uid++)
        sinsp_text_printf(&filter, "%s%u", uid ? ", " : "proc.name=a and user.uid in (", uid);
    sinsp_text_append(&filter, ")", 2);
    ASK(filter.data, NULL);
    assert_selects(READ_EXIT, "[ name=a ]");
    sinsp_text_free(&filter);
}

static bool start_nothing(struct scap *scap, struct scap_error *error)
{
    (void)scap, (void)error;
    return true;
}

static bool select_nothing(struct scap *scap, const struct scap_selection *given, struct scap_error *error)
{
    (void)given;
    return start_nothing(scap, error);
}

static uint64_t clock_at_zero(const struct scap *scap)
{
    (void)scap;
    return 0;
}

/* Applies a plan that reads latencies, as if the scripted source were live. */
static void apply_live(const char *text)
{
    static const struct scap_engine live = {
        .start = start_nothing, .select = select_nothing, .clock = clock_at_zero};
    struct sinsp *sinsp = script_handle(machine);
    const struct scap_engine *scripted = sinsp->scap->engine;
    struct sinsp_filter *filter = sinsp_filter_new(sinsp, text, NULL);
    struct sinsp_plan *plan = sinsp_plan_new(sinsp);
    struct sinsp_reader *reader = sinsp_plan_reader(plan, "a test");
    sinsp_reader_filter(reader, filter);
    sinsp_reader_field(reader, sinsp_field(sinsp, "evt.latency", NULL));
    sinsp->scap->engine = &live;
    assert_true(sinsp_plan_apply(plan, NULL));
    sinsp->scap->engine = scripted;
    sinsp_plan_free(plan);
    sinsp_filter_free(filter);
}

static void an_enter_from_before_two_changes_of_plan_gives_no_latency(void **state)
{
    (void)state;
    script_bare(machine, 7, SCAP_GETUID_ENTER);
    script_bare(machine, 8, SCAP_GETUID_ENTER);
    apply_live("thread.tid in (7, 8)");
    apply_live("thread.tid in (7, 8) and proc.name contains a");
    apply_live("thread.tid=8");
    assert_int_not_equal(event_latency(script_bare(machine, 8, SCAP_GETUID_EXIT)), 0);
    apply_live("thread.tid in (7, 8)");
    assert_int_equal(event_latency(script_bare(machine, 7, SCAP_GETUID_EXIT)), 0);
    script_wait(machine, wall_clock() - SCRIPT_START);
    script_bare(machine, 7, SCAP_GETUID_ENTER);
    assert_int_equal(event_latency(script_bare(machine, 7, SCAP_GETUID_EXIT)), SCRIPT_STEP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_type_and_a_direction_select_one_event),
        MACHINE_TEST(tests_of_the_thread_the_outcome_and_the_class_become_clauses),
        MACHINE_TEST(data_is_copied_only_for_those_who_read_it),
        MACHINE_TEST(a_shared_filter_narrows_every_reader),
        MACHINE_TEST(a_latency_needs_the_enter_whatever_the_outcome),
        MACHINE_TEST(state_events_flow_only_for_the_fields_that_depend_on_them),
        MACHINE_TEST(descriptors_are_followed_in_every_process_that_could_come_to_match),
        MACHINE_TEST(a_dead_pid_narrows_no_state_since_it_may_be_reused),
        MACHINE_TEST(a_question_about_sockets_follows_no_files),
        MACHINE_TEST(a_recording_and_a_reader_of_anything_need_data_and_state),
        MACHINE_TEST(a_set_that_is_too_large_is_left_to_userspace),
        MACHINE_TEST(an_enter_from_before_two_changes_of_plan_gives_no_latency),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
