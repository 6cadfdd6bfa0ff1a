/* Hands a plan to a live source, and remembers how much of the tables it keeps true. */
#include "model/handle.h"
#include "model/state/snapshot.h"
#include "questions/plan/kernel_tests.h"
#include "questions/plan/plan.h"

#include <stdlib.h>

/* It outlives the plan, and so holds no pointer into a filter. Compared as bytes, up to `names_containers`.
 */
struct applied_plan {
    uint32_t classes_everywhere[TRACKED_COUNT];
    uint32_t classes_by_pid;
    uint32_t pid_count;
    uint32_t pids[TERM_LIMIT * SCAP_SET_LIMIT];
    bool names_containers;
    uint64_t descriptions; /* the handle's count of them */
    uint64_t enters_digest;
    uint64_t enters_changed_at; /* 0 if they are still those of the first plan */
};

bool plan_knows_is_dead(const struct sinsp *sinsp, int64_t pid)
{
    return sinsp_machine(sinsp) && !tables_thread(sinsp->tables, pid);
}

static uint64_t mix(uint64_t digest, uint64_t word)
{
    return text_hash((struct scap_bytes){(const char *)(uint64_t[]){digest, word}, 2 * sizeof word});
}

/* Of what the filter says, so it stays the same when a container's name only becomes known. */
static uint64_t digest_term(uint64_t digest, const struct term *term)
{
    for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++) {
        const struct check *check = term->members[subject].check;
        digest = mix(digest, term->members[subject].negated);
        for (uint32_t i = 0; check && i < check->constant_count; i++) {
            const struct sinsp_value *value = &check->constants[i].value;
            digest =
                mix(digest, value->kind == SINSP_STRING ? text_hash(value->bytes) : (uint64_t)value->number);
        }
    }
    return mix(mix(digest, term->fd_classes), term->least_duration != 0);
}

static uint64_t digest_enters(const struct sinsp_plan *plan)
{
    uint64_t digest = 0;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type += 2) {
        const struct condition *deliver = &plan->decisions[type].deliver;
        for (unsigned at = 0; at < deliver->count && (scap_type_info(type)->flags & SCAP_TYPE_SYSCALL); at++)
            digest = digest_term(mix(digest, type), &deliver->terms[at]);
    }
    return digest;
}

/*
 * If one plan takes a thread's enters, the next does not, and a third does, the thread's last enter may be
 * that of an earlier call than its next exit.
 */
static void note_change_of_enters(struct sinsp *sinsp, struct applied_plan *applied, uint64_t earlier_digest)
{
    if (applied->enters_digest == earlier_digest)
        return;
    sinsp->paired_since = applied->enters_changed_at;
    applied->enters_changed_at = wall_clock();
}

/* A test of the duration leaves out no exit whose enter was recorded, so it does not count here. */
static void note_lapses(const struct sinsp_plan *plan)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type += 2) {
        const struct condition *deliver = &plan->decisions[type].deliver;
        unsigned lapsed = SCAP_ANY_CLASS;
        for (const struct term *term = deliver->terms; term < deliver->terms + deliver->count; term++)
            if (!term_tests_thread(term))
                lapsed &= ~(unsigned)term->fd_classes;
        plan->sinsp->lapsed_classes[type / 2] |= (uint8_t)lapsed;
    }
}

static void summarize(const struct sinsp_plan *plan, struct applied_plan *applied)
{
    applied->descriptions = plan->sinsp->descriptions;
    applied->enters_digest = digest_enters(plan);
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct condition *deliver = &plan->decisions[type].deliver;
        for (unsigned at = 0; at < deliver->count; at++)
            applied->names_containers |= kernel_clause_names_containers(&deliver->terms[at]);
    }
    for (unsigned part = 0; part < TRACKED_COUNT; part++) {
        const struct condition *whose = &plan->tracking[part].whose;
        for (const struct term *term = whose->terms; term < whose->terms + whose->count; term++) {
            const struct check *pids = term->members[SUBJECT_PID].check;
            if (!pids) {
                applied->classes_everywhere[part] |= term->fd_classes;
            } else if (part == TRACK_DESCRIPTORS) {
                applied->classes_by_pid |= term->fd_classes;
                for (uint32_t i = 0; i < pids->constant_count; i++)
                    applied->pids[applied->pid_count++] = (uint32_t)pids->constants[i].value.number;
            }
        }
    }
}

static bool leaves_out_calls(const struct scap_selection *selection)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (plan_has_type(type) && (scap_type_info(type)->flags & SCAP_TYPE_SYSCALL) &&
            !(selection->types[type].clauses & 1U << ALWAYS_CLAUSE))
            return true;
    return false;
}

static bool apply_solved(const struct sinsp_plan *plan, const struct scap_selection *selection,
                         struct scap_error *error)
{
    struct sinsp *sinsp = plan->sinsp;
    if (selection->stack_rate && !stacks_prepare(sinsp, selection->kernel_stacks, error))
        return false;
    struct applied_plan *applied = calloc(1, sizeof *applied);
    if (!applied)
        return scap_fail(error, "out of memory");
    summarize(plan, applied);
    note_lapses(plan);

    /* What was not tracked until now has gone stale. */
    if (sinsp->plan.data &&
        memcmp(sinsp->plan.data, applied, offsetof(struct applied_plan, names_containers)) != 0)
        sinsp_request_rescan(sinsp);
    const struct applied_plan *earlier = sinsp->plan.data;
    uint64_t earlier_digest = (earlier ? earlier : applied)->enters_digest;
    applied->enters_changed_at = earlier ? earlier->enters_changed_at : 0;
    free(sinsp->plan.data);
    sinsp->plan = (struct sinsp_slot){applied, free};
    sinsp->selective |= leaves_out_calls(selection);
    if (!sinsp->has_schedule)
        sinsp->schedule_start = sinsp->has_tables ? wall_clock() : 0;
    sinsp->has_schedule = selection->types[SCAP_OFFCPU_ENTER].clauses != 0;
    bool is_selected = scap_select(sinsp->scap, selection, error);
    note_change_of_enters(sinsp, applied, earlier_digest);
    return is_selected;
}

bool sinsp_plan_apply(struct sinsp_plan *plan, struct scap_error *error)
{
    if (!plan)
        return scap_fail(error, "out of memory");
    if (!sinsp_is_live(plan->sinsp))
        return true;
    struct scap_selection *selection = plan_solve(plan) ? plan_selection(plan) : NULL;
    bool applied = selection ? apply_solved(plan, selection, error) : scap_fail(error, "out of memory");
    free(selection);
    return applied;
}

bool sinsp_plan_has_expired(const struct sinsp *sinsp)
{
    const struct applied_plan *applied = sinsp->plan.data;
    for (uint32_t i = 0; applied && i < applied->pid_count; i++)
        if (plan_knows_is_dead(sinsp, applied->pids[i]))
            return true;
    return applied && applied->names_containers && applied->descriptions != sinsp->descriptions;
}
