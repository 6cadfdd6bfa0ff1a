#include "questions/plan/kernel_tests.h"

#include "ground/bytes.h"
#include "model/containers/cgroup.h"
#include "model/parsers/effects.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static const uint8_t tests_of_subjects[SUBJECT_PORT] = {
    [SUBJECT_PID] = KERNEL_PID,
    [SUBJECT_TID] = KERNEL_TID,
    [SUBJECT_UID] = KERNEL_UID,
    [SUBJECT_NAME] = KERNEL_THREAD_NAME,
    [SUBJECT_CONTAINER] = KERNEL_CONTAINER,
};

static bool has_test(const struct check *check, enum field_kernel_test test)
{
    return check->field->row->kernel_test == test;
}

static bool is_text(const struct constant *constant, const char *text)
{
    return constant->value.kind == SINSP_STRING && bytes_equal(constant->value.bytes, bytes_of(text));
}

/* `= x` or `in (x, y)`. */
static bool is_among(const struct check *check)
{
    return check->op == OP_EQUAL && check->quantifier == ANY_OF && !check->other;
}

/* `!= x`. */
static bool is_none_of(const struct check *check)
{
    return check->op == OP_DIFFERENT && check->quantifier == ALL_OF && !check->other;
}

static bool fits_set(const struct check *check, enum subject subject)
{
    if (check->constant_count > SCAP_SET_LIMIT)
        return false;
    for (uint32_t i = 0; i < check->constant_count; i++) {
        const struct sinsp_value *value = &check->constants[i].value;
        /* The largest id and the name <NA> stand for what userspace does not know, and the kernel does. */
        if (subject < SUBJECT_NAME || subject == SUBJECT_PORT
                ? value->kind != SINSP_SIGNED || (uint64_t)value->number >= SCAP_NO_ID
                : value->kind != SINSP_STRING || is_text(&check->constants[i], "<NA>") ||
                      memchr(value->bytes.data, 0, value->bytes.size))
            return false;
    }
    return true;
}

static void test_thread(struct term *term, const struct check *check, const struct scap_type_info *info,
                        bool negated)
{
    if (!is_among(check) && !is_none_of(check))
        return;
    /* A negated check passes where the field is absent, as it is for the idle task's context switches. */
    if (negated && !(info->flags & SCAP_TYPE_SYSCALL))
        return;
    struct membership membership = {check, is_none_of(check) != negated};
    for (unsigned subject = 0; subject < SUBJECT_PORT; subject++)
        if (has_test(check, tests_of_subjects[subject]) && fits_set(check, subject))
            term->members[subject] = membership;
    /* The kernel tests every cgroup on the path, so it can tell only that a thread may be in a unit. */
    if ((has_test(check, KERNEL_CONTAINER_NAME) || (has_test(check, KERNEL_UNIT) && !membership.negated)) &&
        fits_set(check, SUBJECT_CONTAINER))
        term->members[SUBJECT_CONTAINER] = membership;
}

/* The outcomes of the results that are `op` than `number`. */
static unsigned outcomes_of_comparison(enum check_op op, int64_t number)
{
    switch (op) {
    case OP_EQUAL:
        return number < 0 ? SCAP_FAILED : SCAP_SUCCEEDED;
    case OP_LESS:
        return number <= 0 ? SCAP_FAILED : SCAP_ANY_OUTCOME;
    case OP_AT_MOST:
        return number < 0 ? SCAP_FAILED : SCAP_ANY_OUTCOME;
    case OP_GREATER:
        return number >= -1 ? SCAP_SUCCEEDED : SCAP_ANY_OUTCOME;
    case OP_AT_LEAST:
        return number >= 0 ? SCAP_SUCCEEDED : SCAP_ANY_OUTCOME;
    default:
        return SCAP_ANY_OUTCOME;
    }
}

static enum check_op opposite(enum check_op op)
{
    static const uint8_t pairs[][2] = {
        {OP_EQUAL, OP_DIFFERENT}, {OP_LESS, OP_AT_LEAST}, {OP_GREATER, OP_AT_MOST}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (op == pairs[i][0] || op == pairs[i][1])
            return pairs[i][op == pairs[i][0]];
    return OP_EXISTS;
}

/* The outcomes on which the field is `op` to the constant. */
static unsigned outcomes_of_constant(const struct check *check, enum check_op op,
                                     const struct constant *constant)
{
    if (has_test(check, KERNEL_RESULT) && constant->value.kind == SINSP_SIGNED)
        return outcomes_of_comparison(op, constant->value.number);
    if (op != OP_EQUAL && op != OP_DIFFERENT)
        return SCAP_ANY_OUTCOME;
    if (has_test(check, KERNEL_FAILED))
        return (constant->value.number != 0) == (op == OP_EQUAL) ? SCAP_FAILED : SCAP_SUCCEEDED;
    if (has_test(check, KERNEL_RESULT_NAME) && is_text(constant, RESULT_SUCCESS))
        return op == OP_EQUAL ? SCAP_SUCCEEDED : SCAP_FAILED;
    return has_test(check, KERNEL_RESULT_NAME) && op == OP_EQUAL ? SCAP_FAILED : SCAP_ANY_OUTCOME;
}

static unsigned outcomes_of(const struct check *check, const struct scap_type_info *info, bool negated)
{
    if (check->other || !(check->constant_count == 1 || (is_among(check) && !negated)))
        return SCAP_ANY_OUTCOME;
    enum check_op op = negated ? opposite(check->op) : check->op;
    unsigned outcomes = 0;
    for (uint32_t i = 0; i < check->constant_count; i++)
        outcomes |= outcomes_of_constant(check, op, &check->constants[i]);
    if (info->result_param != SCAP_NO_PARAM)
        return outcomes;
    /* An event with no result has not failed, whatever the call returned. */
    return has_test(check, KERNEL_FAILED) && !(outcomes & SCAP_SUCCEEDED) ? 0 : SCAP_ANY_OUTCOME;
}

static unsigned classes_of_value(const struct check *check, const struct constant *constant)
{
    for (const struct word_classes *entry = check->field->row->vocabulary->classes; entry->word; entry++)
        if (is_text(constant, entry->word))
            return entry->classes;
    return SCAP_ANY_CLASS;
}

static unsigned classes_of(const struct check *check)
{
    if (has_test(check, KERNEL_IP_SOCKET) || has_test(check, KERNEL_PORT))
        return SCAP_CLASS_IP_SOCKET;
    if (!has_test(check, KERNEL_FD_CLASS) || !is_among(check))
        return SCAP_ANY_CLASS;
    unsigned classes = 0;
    for (uint32_t i = 0; i < check->constant_count; i++)
        classes |= classes_of_value(check, &check->constants[i]);
    return classes;
}

static bool lists_word(const struct check *check, const char *word)
{
    for (uint32_t i = 0; i < check->constant_count; i++)
        if (is_text(&check->constants[i], word))
            return true;
    return false;
}

bool kernel_test_is_ip_socket(const struct check *check)
{
    if (!has_test(check, KERNEL_FD_CLASS) || classes_of(check) != SCAP_CLASS_IP_SOCKET)
        return false;
    /* A vocabulary that tells IP sockets apart more finely, by protocol, has no word for some of them. */
    for (const struct word_classes *entry = check->field->row->vocabulary->classes; entry->word; entry++)
        if (entry->classes & SCAP_CLASS_IP_SOCKET &&
            (entry->classes != SCAP_CLASS_IP_SOCKET || !lists_word(check, entry->word)))
            return false;
    return true;
}

bool kernel_test_is_file(const struct check *check)
{
    return has_test(check, KERNEL_FD_CLASS) && classes_of(check) == SCAP_CLASS_NOT_SOCKET &&
           check->constant_count == 1 && lists_word(check, "file");
}

static unsigned classes_to_test(const struct check *check, const struct scap_type_info *info)
{
    unsigned classes = classes_of(check);
    if (info->flags & SCAP_TYPE_CREATES_FD)
        return classes & effect_of(info)->made_classes ? SCAP_ANY_CLASS : 0;
    return info->fd_param != SCAP_NO_PARAM ? classes : SCAP_ANY_CLASS;
}

/* The nanoseconds that a call must take for the check to hold, or 0. */
static uint64_t least_duration_of(const struct check *check, bool negated)
{
    if (!has_test(check, KERNEL_DURATION) || negated || check->other || check->constant_count != 1 ||
        (check->op != OP_GREATER && check->op != OP_AT_LEAST))
        return 0;
    const struct sinsp_value *value = &check->constants[0].value;
    uint64_t unit = check->field->row->unit == UNIT_SECONDS ? SCAP_NS_PER_SECOND : 1;
    if (value->kind != SINSP_SIGNED || (uint64_t)value->number >= INT64_MAX / unit)
        return 0;
    return ((uint64_t)value->number + (check->op == OP_GREATER)) * unit;
}

struct term kernel_test_of(const struct check *check, unsigned type, bool negated)
{
    const struct scap_type_info *info = scap_type_info(type);
    struct term term = term_always;
    test_thread(&term, check, info, negated);
    term.outcomes = (uint8_t)outcomes_of(check, info, negated);
    if (!negated)
        term.fd_classes = (uint8_t)classes_to_test(check, info);
    if (has_test(check, KERNEL_PORT) && term.fd_classes == SCAP_CLASS_IP_SOCKET && is_among(check) &&
        fits_set(check, SUBJECT_PORT))
        term.members[SUBJECT_PORT].check = check;
    term.least_duration = least_duration_of(check, negated);
    if (term.least_duration && !scap_type_is_exit(type))
        term.outcomes = 0; /* only an exit has a latency */
    return term;
}

static void fill_ids(struct scap_id_set *set, struct membership membership)
{
    set->negated = membership.negated;
    for (uint32_t i = 0; membership.check && i < membership.check->constant_count; i++)
        set->ids[set->count++] = (uint32_t)membership.check->constants[i].value.number;
}

static void fill_names(struct scap_name_set *set, struct membership membership)
{
    set->negated = membership.negated;
    for (uint32_t i = 0; membership.check && i < membership.check->constant_count; i++) {
        struct scap_bytes name = membership.check->constants[i].value.bytes;
        if (has_test(membership.check, KERNEL_UNIT) && name.size >= SCAP_NAME_SIZE)
            name.size = SCAP_NAME_SIZE - 1;
        /* No thread has a longer name, and a container with a longer id passes every test. */
        if (name.size < SCAP_NAME_SIZE)
            memcpy(set->names[set->count++], name.data, name.size);
    }
}

static void exclude_unless_named(struct scap_name_set *set, struct membership membership,
                                 struct scap_bytes id, struct scap_bytes name)
{
    bool is_listed = false;
    for (uint32_t i = 0; i < membership.check->constant_count; i++)
        is_listed |= bytes_equal(name, membership.check->constants[i].value.bytes);
    if (is_listed == membership.negated && set->count < SCAP_SET_LIMIT)
        memcpy(set->names[set->count++], id.data, id.size);
}

/* The kernel knows no names. It leaves out the containers that are known to fail, so a new one passes. */
static void fill_by_container_names(struct scap_name_set *set, struct membership membership)
{
    const struct sinsp *sinsp = membership.check->field->sinsp;
    set->negated = true;
    exclude_unless_named(set, membership, bytes_of("host"), bytes_of("host"));
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&sinsp->containers, &cursor));) {
        const struct sinsp_container *container = entry->value;
        if (container->references && container->details.name.size && container->id.size == SHORT_ID_SIZE)
            exclude_unless_named(set, membership, container->id, container->details.name);
    }
}

bool kernel_clause_names_containers(const struct term *term)
{
    const struct check *check = term->members[SUBJECT_CONTAINER].check;
    return check && has_test(check, KERNEL_CONTAINER_NAME);
}

void kernel_clause_of(const struct term *term, struct scap_selection *selection, unsigned index)
{
    struct scap_clause *clause = &selection->clauses[index];
    selection->least_durations[index] = term->least_duration;
    fill_ids(&selection->ports[index], term->members[SUBJECT_PORT]);
    *clause = (struct scap_clause){
        .outcomes = term->outcomes, .fd_classes = term->fd_classes, .only_changes = term->only_changes};
    fill_ids(&clause->pids, term->members[SUBJECT_PID]);
    fill_ids(&clause->tids, term->members[SUBJECT_TID]);
    fill_ids(&clause->uids, term->members[SUBJECT_UID]);
    fill_names(&clause->names, term->members[SUBJECT_NAME]);
    if (kernel_clause_names_containers(term))
        fill_by_container_names(&clause->containers, term->members[SUBJECT_CONTAINER]);
    else
        fill_names(&clause->containers, term->members[SUBJECT_CONTAINER]);
}
