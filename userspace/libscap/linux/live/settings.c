#include "settings.h"
#include "linux/decode/decode.h"
#include "stack_settings.h"

#include <assert.h>
#include <scap/schema.h>
#include <stddef.h>
#include <stdlib.h>

#include "abi/hooks.h"

static_assert((int)SCAP_CLASS_TCP == SD_CLASS_TCP && (int)SCAP_CLASS_OTHER_IP == SD_CLASS_OTHER_IP &&
                  (int)SCAP_CLASS_LOCAL_STREAM == SD_CLASS_LOCAL_STREAM &&
                  (int)SCAP_CLASS_OTHER_SOCKET == SD_CLASS_OTHER_SOCKET &&
                  (int)SCAP_ANY_CLASS == SD_ANY_CLASS,
              "classes go to the kernel side as they are");
static_assert(SCAP_SUM_SPAN_NS == SD_SUM_SPAN_NS, "callers set their timers by it");

void settings_set_copy_plans(struct sd_settings *settings)
{
    for (unsigned abi = 0; abi < SD_ABI_COUNT; abi++) {
        for (unsigned role = 0; role < SD_ROLE_COUNT; role++)
            settings->role_slots[abi][role] = SD_SLOT(abi, SD_UNKNOWN_SLOT);
    }
    for (unsigned slot = 0; slot < SD_SLOT_COUNT; slot++) {
        struct sd_plan *plan = &settings->copy_plans[slot];
        *plan = scap_plans[slot];
        settings->role_slots[slot / SD_SLOTS_PER_ABI][plan->role] = (uint16_t)slot;
    }
}

void settings_set_snap_length(struct sd_settings *settings, uint32_t bytes, uint32_t ring_size)
{
    /*
     * The fill limits leave room for the longest record. They never rise again, because a probe may still be
     * copying with an earlier, greater snap length.
     */
    uint32_t for_state = ring_size - SD_RECORD_BASE_LIMIT - bytes;
    if (settings->fill_limit[1] == 0 || for_state < settings->fill_limit[1]) {
        settings->fill_limit[0] = for_state - ring_size / 4;
        settings->fill_limit[1] = for_state;
    }
    __atomic_store_n(&settings->snap_length, bytes, __ATOMIC_RELEASE);
}

void settings_set_time(struct sd_settings *settings, uint64_t now, uint64_t wall_offset)
{
    uint32_t phase = (uint32_t)(wall_offset % SD_SUM_SPAN_NS);
    uint32_t epoch = (uint32_t)((now >> SD_EPOCH_BITS) * SD_HASH_FACTOR);
    if (settings->epoch == epoch && settings->sum_phase == phase) /* every probe reads this cache line */
        return;
    __atomic_store_n(&settings->epoch, epoch, __ATOMIC_RELAXED);
    __atomic_store_n(&settings->sum_phase, phase, __ATOMIC_RELAXED);
}

/* Finds or adds the key's bucket. NULL if all SD_SEARCH_LIMIT buckets that it could use are taken. */
static struct sd_bucket *claim_bucket(struct sd_table *table, const uint64_t key[2])
{
    struct sd_bucket *bucket = &table->buckets[sd_home_bucket(key[0], key[1])];
    for (unsigned step = 0; step < SD_SEARCH_LIMIT; step++, bucket++) {
        if (!bucket->used)
            *bucket = (struct sd_bucket){{key[0], key[1]}, table->otherwise, 1};
        if (bucket->key[0] == key[0] && bucket->key[1] == key[1])
            return bucket;
    }
    return NULL;
}

static void set_everywhere(struct sd_table *table, uint32_t clause, bool holds)
{
    uint32_t value = holds ? clause : 0;
    table->otherwise = (table->otherwise & ~clause) | value;
    for (size_t i = 0; i < sizeof table->buckets / sizeof *table->buckets; i++)
        table->buckets[i].clauses = (table->buckets[i].clauses & ~clause) | value;
}

/* If the keys do not fit in the table, the clause holds for every thread, and userspace does the test. */
static void add_keys(struct sd_tests *tests, enum sd_property property, uint32_t clause, uint64_t (*keys)[2],
                     size_t count, bool negated)
{
    struct sd_table *table = &tests->tables[property];
    if (count == 0)
        return;
    set_everywhere(table, clause, negated);
    for (size_t i = 0; i < count; i++) {
        struct sd_bucket *bucket = claim_bucket(table, keys[i]);
        if (!bucket) {
            set_everywhere(table, clause, true);
            return;
        }
        bucket->clauses = negated ? bucket->clauses & ~clause : bucket->clauses | clause;
    }
    tests->testing[property] |= clause;
}

static void add_ids(struct sd_tests *tests, enum sd_property property, uint32_t clause,
                    const struct scap_id_set *set)
{
    uint64_t keys[SCAP_SET_LIMIT][2] = {0};
    size_t count = set->count <= SCAP_SET_LIMIT ? set->count : 0;
    for (size_t i = 0; i < count; i++)
        keys[i][0] = set->ids[i];
    add_keys(tests, property, clause, keys, count, set->negated);
}

static void add_names(struct sd_tests *tests, enum sd_property property, uint32_t clause,
                      const struct scap_name_set *set)
{
    uint64_t keys[SCAP_SET_LIMIT][2];
    size_t count = set->count <= SCAP_SET_LIMIT ? set->count : 0;
    memcpy(keys, set->names, count * sizeof *keys);
    add_keys(tests, property, clause, keys, count, set->negated);
}

static void add_clause(struct sd_tests *tests, uint32_t bit, const struct scap_clause *clause)
{
    add_ids(tests, SD_BY_PID, bit, &clause->pids);
    add_ids(tests, SD_BY_TID, bit, &clause->tids);
    add_ids(tests, SD_BY_UID, bit, &clause->uids);
    add_names(tests, SD_BY_NAME, bit, &clause->names);
    add_names(tests, SD_BY_CONTAINER, bit, &clause->containers);
    if (clause->outcomes != SCAP_FAILED)
        tests->by_outcome[0] |= bit;
    if (clause->outcomes != SCAP_SUCCEEDED)
        tests->by_outcome[1] |= bit;
    if (clause->only_changes)
        tests->testing_change |= bit;
    unsigned admitted = clause->fd_classes ? clause->fd_classes : SCAP_ANY_CLASS;
    if (admitted != SCAP_ANY_CLASS)
        tests->testing_class |= bit;
    for (unsigned classes = 0; classes <= SCAP_ANY_CLASS; classes++)
        tests->by_classes[classes] |= classes & admitted ? bit : 0;
}

/*
 * Old kernels leave stale bytes after the NUL of a thread's name. Shifting the factor keeps them out of the
 * hash, which then covers only as many bytes as the shortest listed name has with its NUL.
 */
static uint64_t name_factor_of(const struct sd_table *names)
{
    size_t shortest = sizeof(uint64_t) - 1;
    for (size_t i = 0; i < sizeof names->buckets / sizeof *names->buckets; i++) {
        if (names->buckets[i].used)
            shortest = strnlen((const char *)names->buckets[i].key, shortest);
    }
    return SD_HASH_FACTOR << 8 * (sizeof(uint64_t) - 1 - shortest);
}

static uint32_t hint_of(const struct sd_tests *tests, enum sd_property property, uint64_t key)
{
    return property == SD_BY_PID ? sd_hint_of_pid((uint32_t)key) : sd_hint_of_name(key, tests->name_factor);
}

static void build_hints(const struct sd_tests *tests, enum sd_property property, __u64 hints[SD_HINT_COUNT])
{
    const struct sd_table *table = &tests->tables[property];
    for (size_t i = 0; i < SD_HINT_COUNT; i++)
        hints[i] = (uint64_t)table->otherwise << 32 | UINT32_MAX;
    for (size_t i = 0; i < sizeof table->buckets / sizeof *table->buckets; i++) {
        const struct sd_bucket *bucket = &table->buckets[i];
        if (bucket->used)
            hints[hint_of(tests, property, bucket->key[0])] |= (uint64_t)bucket->clauses << 32;
    }
}

static void add_duration(struct sd_tests *tests, uint32_t bit, uint64_t least)
{
    if (!least)
        return;
    if (!tests->testing_duration || least < tests->least_duration)
        tests->least_duration = least;
    tests->testing_duration |= bit;
}

static void build_tests(struct sd_tests *tests, const struct scap_selection *selection)
{
    memset(tests, 0, sizeof *tests);
    for (unsigned property = 0; property < SD_PROPERTY_COUNT; property++)
        tests->tables[property].otherwise = UINT32_MAX;
    for (unsigned index = 0; selection && index < selection->clause_count; index++) {
        add_clause(tests, 1U << index, &selection->clauses[index]);
        add_ids(tests, SD_BY_PORT, 1U << index, &selection->ports[index]);
        add_duration(tests, 1U << index, selection->least_durations[index]);
    }
    tests->sums_files = selection && selection->sums_files;
    tests->testing_rarely =
        tests->testing[SD_BY_TID] | tests->testing[SD_BY_UID] | tests->testing[SD_BY_CONTAINER];
    tests->testing_thread = tests->testing[SD_BY_PID] | tests->testing[SD_BY_NAME] | tests->testing_rarely;
    tests->name_factor = name_factor_of(&tests->tables[SD_BY_NAME]);
    build_hints(tests, SD_BY_PID, tests->pid_hints);
    build_hints(tests, SD_BY_NAME, tests->name_hints);
}

/*
 * After such a call the thread may match a clause that it failed before. The exit's fields can depend on the
 * enter, so the enter is not tested.
 */
static bool may_change_thread(unsigned type)
{
    return type == SCAP_EXECVE_ENTER || type == SCAP_EXECVEAT_ENTER || type == SCAP_PRCTL_ENTER ||
           type == SCAP_SETUID_ENTER || type == SCAP_SETREUID_ENTER || type == SCAP_SETRESUID_ENTER;
}

struct gate_maker {
    const struct scap_selection *selection;
    const struct sd_tests *tests;
    unsigned bank;
    bool is_timed[SCAP_TYPE_LIMIT / 2]; /* by pair of types: its enters are held back */
};

/* The exit's line shows such a text only if the enter could not read it, which a late enter nearly always
 * can. */
static bool exit_repeats_text(unsigned enter_type)
{
    const struct scap_type_info *exit = scap_type_info(enter_type + 1);
    for (const struct scap_param_info *param = exit->params; param < exit->params + exit->param_count;
         param++)
        if (param->enter_param != SCAP_NO_PARAM &&
            (param->type == SCAP_CHARBUF || param->type == SCAP_FSPATH || param->type == SCAP_FSRELPATH))
            return true;
    return false;
}

/* Many calls write back to a struct or a set of descriptors: an offset, the time left, an old value. */
static bool may_overwrite(unsigned enter_type, const struct sd_copy *copy)
{
    if (copy->kind == SD_COPY_STRUCT)
        return enter_type != SCAP_EPOLL_CTL_ENTER && enter_type != SCAP_EPOLL_PWAIT2_ENTER;
    return copy->kind == SD_COPY_ARRAY && copy->unit == 0;
}

/* Whether what the enter reads from memory can just as well be read at the exit. */
static bool can_copy_late(const struct sd_plan *plan)
{
    const struct sd_copy *copies = plan->copies[0];
    for (unsigned at = 0; at < SD_COPY_LIMIT; at++)
        if (may_overwrite(plan->type, &copies[at]))
            return false;
    return copies[0].kind == SD_COPY_END || !exit_repeats_text(plan->type);
}

/* The calls with the other roles lose their registers, or have exits that come from other probes. */
static bool can_hold_enter(const struct sd_plan *plan)
{
    return (plan->role == SD_ROLE_PLAIN || plan->role == SD_ROLE_CLOSES ||
            plan->role == SD_ROLE_ARGS_IN_MEMORY || plan->role == SD_ROLE_MAPS) &&
           !may_change_thread(plan->type) && can_copy_late(plan);
}

/* All the calls of one type are treated alike, so that an exit is never paired with another call's enter. */
bool scap_selection_times(const struct scap_selection *selection, unsigned type)
{
    unsigned enter = type & ~1U;
    const struct scap_type_info *info = scap_type_info(enter);
    if (selection->size < offsetof(struct scap_selection, execs_may_look_alike) || !info ||
        !(info->flags & SCAP_TYPE_SYSCALL) || !selection->types[enter].clauses)
        return false;
    for (unsigned index = 0; index < SCAP_CLAUSE_LIMIT; index++)
        if (selection->types[enter].clauses >> index & 1 && !selection->least_durations[index])
            return false;
    for (const struct sd_plan *plan = scap_plans; plan < scap_plans + SD_SLOT_COUNT; plan++)
        if (plan->type == enter && !can_hold_enter(plan))
            return false;
    return true;
}

static void choose_timed_types(struct gate_maker *maker)
{
    for (unsigned type = 0; maker->tests->testing_duration && type < SCAP_TYPE_LIMIT; type += 2)
        maker->is_timed[type / 2] = scap_selection_times(maker->selection, type);
}

static uint64_t gate_of_clauses(const struct gate_maker *maker, uint32_t clauses)
{
    return (uint64_t)clauses << 32 | (maker->bank ? SD_GATE_BANK : 0) |
           (clauses & maker->tests->testing[SD_BY_PID] ? SD_GATE_BY_PID : 0) |
           (clauses & maker->tests->testing[SD_BY_NAME] ? SD_GATE_BY_NAME : 0);
}

static uint64_t make_gate(const struct gate_maker *maker, unsigned type, bool has_class)
{
    bool is_exit = scap_type_is_exit(type);
    if (!maker->selection)
        return SD_GATE_OPEN | (is_exit ? SD_GATE_PAYLOAD : 0);
    const struct sd_tests *tests = maker->tests;
    uint32_t clauses = maker->selection->types[type].clauses;
    uint32_t for_payload = is_exit ? maker->selection->types[type].payload_clauses & clauses : 0;
    if (!clauses)
        return 0;

    uint32_t testing = tests->testing_thread;
    testing |= has_class ? tests->testing_class : 0;
    testing |= is_exit && scap_type_info(type)->flags & SCAP_TYPE_SELDOM_CHANGES ? tests->testing_change : 0;
    testing |= is_exit ? ~(tests->by_outcome[0] & tests->by_outcome[1]) : 0;
    testing |= maker->is_timed[type / 2] ? tests->testing_duration : 0;
    if (for_payload & ~testing)
        return SD_GATE_OPEN | SD_GATE_PAYLOAD;
    if ((!for_payload && clauses & ~testing) || may_change_thread(type))
        return SD_GATE_OPEN;
    return gate_of_clauses(maker, clauses);
}

static bool needs_role(const struct sd_plan *plan, const uint64_t gates[2], bool is_exit)
{
    switch (plan->role) {
    case SD_ROLE_ARGS_IN_MEMORY:
        return gates[is_exit] != 0;
    case SD_ROLE_SOCKETCALL:
    case SD_ROLE_EXECVE:
    case SD_ROLE_EXECVEAT:
        return true;
    case SD_ROLE_CLONE:
    case SD_ROLE_FORK:
        return is_exit && gates[1] != 0;
    default:
        return false;
    }
}

static bool has_descriptor(const struct sd_plan *plan)
{
    return plan->descriptors[0] != SD_NO_VALUE || plan->descriptors[1] != SD_NO_VALUE;
}

/* Whether the socket that the kernel finds has the ends that libsinsp shows for the call. */
static bool keeps_its_ends(const struct sd_plan *plan)
{
    const struct scap_type_info *exit = scap_type_info(plan->type + 1U);
    return plan->role != SD_ROLE_CLOSES && !(exit->flags & SCAP_TYPE_CREATES_FD) &&
           exit->effect != SCAP_EFFECT_CONNECT;
}

/* The flags of a call's gate that depend on its copy plan. `gates` are those of its enter and its exit. */
static uint64_t flags_of_call(const struct sd_plan *plan, const uint64_t gates[2], bool is_exit,
                              const struct sd_tests *tests)
{
    uint32_t clauses = sd_clauses_of(gates[is_exit]);
    uint64_t flags = needs_role(plan, gates, is_exit) ? SD_GATE_ROLE | SD_GATE_HAS_WORK : 0;
    if (is_exit && plan->change_test.argument && clauses & tests->testing_change)
        flags |= SD_GATE_BY_CHANGE;
    if (plan->role == SD_ROLE_CLOSES && sd_clauses_of(gates[1]) & tests->testing_class)
        flags |= SD_GATE_BY_CLASS | SD_GATE_STASHES_CLASS | (is_exit ? 0 : SD_GATE_HAS_WORK);
    else if (has_descriptor(plan) && clauses & tests->testing_class)
        flags |= SD_GATE_BY_CLASS;
    if (flags & SD_GATE_BY_CLASS && plan->descriptors[0] == 0 && plan->descriptors[1] == SD_NO_VALUE)
        flags |= SD_GATE_FIRST_FD;
    if (flags & SD_GATE_FIRST_FD && clauses & tests->testing[SD_BY_PORT] && keeps_its_ends(plan))
        flags |= SD_GATE_BY_PORT;
    return flags;
}

/* For an exit that is not selected itself. Its clauses test only the thread. */
static uint64_t make_summing_gate(const struct gate_maker *maker, const struct sd_plan *plan)
{
    uint32_t clauses = maker->selection ? maker->selection->types[SCAP_NETBYTES_ENTER].clauses : 0;
    if (!clauses || !scap_type_moves_bytes(scap_type_info(plan->type + 1U)))
        return 0;
    return gate_of_clauses(maker, clauses) | SD_GATE_SUMS;
}

/* Whether `gate` may have work for a thread that `other` rejects. */
static bool is_wider(uint64_t gate, uint64_t other)
{
    return gate & (SD_GATE_OPEN | SD_GATE_HAS_WORK) || sd_clauses_of(gate) & ~sd_clauses_of(other);
}

static bool takes_every_exit(const struct gate_maker *maker)
{
    for (unsigned slot = 0; slot < SD_SLOT_COUNT; slot++)
        if (!(make_gate(maker, scap_plans[slot].type + 1U, true) & SD_GATE_OPEN))
            return false;
    return true;
}

/* Pairs with the probe's load of the gate, on which its reads of the tests depend. */
#define PUBLISH(gate, value) __atomic_store_n(&(gate), value, __ATOMIC_RELEASE)

void settings_select(struct sd_settings *settings, const struct scap_selection *selection, unsigned bank)
{
    struct sd_tests *tests = &settings->banks[bank].tests;
    build_tests(tests, selection);
    struct gate_maker maker = {.selection = selection, .tests = tests, .bank = bank};
    choose_timed_types(&maker);
    stack_settings_select(settings, selection, bank);
    uint64_t enter_flags = takes_every_exit(&maker) ? 0 : SD_GATE_CHECKS_ATTRIBUTES;
    /* Backwards, because a 32-bit call meets the native gate of its number first, which has to let it by. */
    for (unsigned slot = SD_SLOT_COUNT; slot-- > 0;) {
        const struct sd_plan *plan = &scap_plans[slot];
        const uint64_t gates[2] = {make_gate(&maker, plan->type, has_descriptor(plan)),
                                   make_gate(&maker, plan->type + 1U, has_descriptor(plan))};
        tests->payload_clauses[slot] = selection ? selection->types[plan->type + 1].payload_clauses : 0;
        for (unsigned is_exit = 0; is_exit < 2; is_exit++) {
            uint64_t gate = gates[is_exit] | flags_of_call(plan, gates, is_exit, tests);
            gate |= gates[is_exit] && !is_exit ? enter_flags : 0;
            gate |= gates[is_exit] ? stack_flag_of(selection, plan->type + is_exit) : 0;
            if (is_exit && plan->role == SD_ROLE_MAPS && stacks_are_selected(selection))
                gate |= SD_GATE_ROLE | SD_GATE_HAS_WORK;
            if (is_exit && !gate)
                gate = make_summing_gate(&maker, plan);
            /* An enter that an earlier selection held back is still owed to its exit. */
            bool may_be_owed = is_exit && gates[1] && settings->call_gates[1][slot] & SD_GATE_BY_DURATION;
            if (maker.is_timed[plan->type / 2] || may_be_owed)
                gate |= SD_GATE_BY_DURATION | (bank ? SD_GATE_BANK : 0);
            if (slot < SD_NUMBER_LIMIT &&
                is_wider(settings->call_gates[is_exit][SD_SLOT(SD_ABI_COMPAT, slot)], gate))
                gate |= SD_GATE_HAS_WORK;
            PUBLISH(settings->call_gates[is_exit][slot], gate);
        }
    }
    PUBLISH(settings->gates[SD_RECORD_SWITCH], make_gate(&maker, SCAP_SWITCH_ENTER, false));
    PUBLISH(settings->gates[SD_RECORD_CPU_TIME], make_gate(&maker, SCAP_PROCINFO_ENTER, false));
    PUBLISH(settings->gates[SD_RECORD_DEATH], selection ? make_gate(&maker, SCAP_DEATH_ENTER, false) : 0);
    PUBLISH(settings->gates[SD_RECORD_OFFCPU], selection ? make_gate(&maker, SCAP_OFFCPU_ENTER, false) : 0);
    PUBLISH(settings->gates[SD_RECORD_SIGNAL], make_gate(&maker, SCAP_SIGNALDELIVER_ENTER, false));
    PUBLISH(settings->gates[SD_RECORD_PAGE_FAULT], make_gate(&maker, SCAP_PAGE_FAULT_ENTER, false));
}

static uint64_t kinds_of_gates(const struct sd_settings *settings)
{
    uint64_t kinds = SD_EVERY_CAPTURE;
    for (unsigned kind = 0; kind < SD_RECORD_KIND_COUNT; kind++)
        kinds |= (uint64_t)(settings->gates[kind] != 0) << kind;
    for (unsigned slot = 0; slot < SD_SLOT_COUNT; slot++) {
        uint64_t gate = settings->call_gates[0][slot];
        if (sd_clauses_of(gate) || gate & (SD_GATE_OPEN | SD_GATE_STASHES_CLASS))
            kinds |= SD_KIND(ENTER);
    }
    return kinds;
}

bool settings_find_kinds(const struct scap_selection *selection, uint64_t *kinds)
{
    struct sd_settings *trial = calloc(1, sizeof *trial);
    if (!trial)
        return false;
    settings_select(trial, selection, 0);
    *kinds = kinds_of_gates(trial) | (selection && selection->execs_may_look_alike ? 0 : SD_KIND(ENTER));
    free(trial);
    return true;
}
