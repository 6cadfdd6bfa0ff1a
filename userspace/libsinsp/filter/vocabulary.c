/* Fields that have only certain values. A mistyped value is refused, where it would silently match nothing.
 */
#include "filter/ascii.h"
#include "filter/check.h"
#include "filter/written.h"
#include "handle.h"

#include <scap/schema.h>

#define COMM_SIZE 15
#define ERRNO_LIMIT 1024

static const struct {
    const char *field, *values;
} vocabularies[] = {
    {"evt.dir", "> <"},
    {"evt.io_dir", "read write"},
    {"fd.sockfamily", "ip unix"},
    {"fd.l4proto", "tcp udp icmp raw <NA>"},
};

static const char *const comm_fields[] = {"proc.name", "proc.pname", "proc.aname", "proc.sname"};

static bool check_listed(struct parser *parser, const char *field, const char *values,
                         const struct literal *literal, struct scap_bytes value)
{
    struct scap_bytes rest = bytes_of(values), known;
    while (bytes_next_item(&rest, ' ', &known))
        if (bytes_equal(known, value))
            return true;
    return scanner_fail(&parser->scanner, literal->at, "%s is never \"%.*s\"; its values are: %s", field,
                        SHOWN(value), values);
}

/* Whether the word is one of the names that a function gives. If not, they have all been suggested. */
static bool is_among(struct sinsp_suggestion *suggestion, const char *(*name_of)(unsigned), unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        const char *name = name_of(i);
        if (name && suggestion->word.size && name[0] == suggestion->word.data[0] &&
            bytes_are(suggestion->word, name))
            return true;
    }
    for (unsigned i = 0; i < count; i++)
        if (name_of(i))
            sinsp_suggest(suggestion, name_of(i));
    return false;
}

static const char *result_name(unsigned number)
{
    return number ? scap_errno_name(number) : "SUCCESS";
}

/* The names of all types, then their older names. */
static const char *type_name(unsigned number)
{
    const struct scap_type_info *info = scap_type_info(number % SCAP_TYPE_LIMIT);
    if (!info)
        return NULL;
    return number < SCAP_TYPE_LIMIT ? info->name : info->older_name;
}

static bool check_named(struct parser *parser, const struct literal *literal, struct scap_bytes value,
                        const char *noun, const char *(*name_of)(unsigned), unsigned count)
{
    struct sinsp_suggestion suggestion = {.word = value};
    if (is_among(&suggestion, name_of, count))
        return true;
    scanner_fail(&parser->scanner, literal->at, "no %s is named \"%.*s\"", noun, SHOWN(value));
    return scanner_suggest(&parser->scanner, &suggestion);
}

static bool check_result(struct parser *parser, const struct literal *literal, struct scap_bytes value)
{
    if (value.size && (is_digit(value.data[0]) || value.data[0] == '-'))
        return scanner_fail(&parser->scanner, literal->at,
                            "evt.res is SUCCESS or the name of an error; did you mean evt.rawres?");
    if (bytes_are(value, "EWOULDBLOCK"))
        return scanner_fail(&parser->scanner, literal->at, "on Linux, EWOULDBLOCK is named EAGAIN");
    return check_named(parser, literal, value, "result", result_name, ERRNO_LIMIT);
}

/* These values are possible, so they are no mistake. Rule sets, which many hosts share, are left in peace. */
static void warn_if_unlikely(struct parser *parser, const struct sinsp_field *field,
                             const struct literal *literal, struct scap_bytes value)
{
    if (parser->names || literal->quote)
        return;
    struct sinsp_text shown = {0};
    sinsp_text_append_printable(&shown, value.data, value.size);
    struct scap_bytes text = {shown.data, shown.size};
    if (text.size && memchr(text.data, '*', text.size))
        sinsp_notice(parser->scanner.sinsp, "the * in %.*s stands for itself; for a pattern use %s glob",
                     SHOWN(text), field->text);
    for (size_t i = 0; i < sizeof comm_fields / sizeof *comm_fields; i++)
        if (text.size > COMM_SIZE && !strcmp(field->row->name, comm_fields[i]))
            sinsp_notice(parser->scanner.sinsp,
                         "Linux keeps %d bytes of a process's name; did you mean %.*s?", COMM_SIZE, COMM_SIZE,
                         text.data);
    sinsp_text_free(&shown);
}

bool names_event_types(const struct sinsp_field *field)
{
    return !strcmp(field->row->name, "evt.type") || !strcmp(field->row->name, "syscall.type");
}

bool check_vocabulary(struct parser *parser, const struct sinsp_field *field, const struct literal *literal,
                      struct scap_bytes value)
{
    const char *name = field->row->name;
    if (names_event_types(field))
        return check_named(parser, literal, value, "event type", type_name, 2 * SCAP_TYPE_LIMIT);
    if (!strcmp(name, "evt.res"))
        return check_result(parser, literal, value);
    for (size_t i = 0; i < sizeof vocabularies / sizeof *vocabularies; i++)
        if (!strcmp(name, vocabularies[i].field))
            return check_listed(parser, name, vocabularies[i].values, literal, value);
    warn_if_unlikely(parser, field, literal, value);
    return true;
}

static struct constant constant_of(const char *name)
{
    return (struct constant){.value = {.kind = SINSP_STRING, .bytes = bytes_of(name)}};
}

static bool name_passes(const struct check *check, const char *name)
{
    struct constant constant = constant_of(name);
    return check_holds_for(check, &constant.value);
}

static bool is_in_set(const struct check *set, const char *name)
{
    for (uint32_t i = 0; i < set->constant_count; i++)
        if (bytes_are(set->constants[i].value.bytes, name))
            return true;
    return false;
}

static bool add_newer_names(struct parser *parser, struct check *set)
{
    struct check written = *set;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type += 2) {
        const struct scap_type_info *info = scap_type_info(type);
        if (info && info->older_name && is_in_set(&written, info->older_name) &&
            !is_in_set(set, info->name) && !add_constant(parser, set, constant_of(info->name)))
            return false;
    }
    return true;
}

bool resolve_event_types(struct parser *parser, const struct written_check *written, struct check *check)
{
    if (!check->constant_count)
        return true;
    if (check->quantifier == (check->op == OP_EQUAL ? ANY_OF : ALL_OF) && check->op <= OP_DIFFERENT)
        return add_newer_names(parser, check);

    struct check set = {.field = check->field, .op = OP_EQUAL};
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type += 2) {
        const struct scap_type_info *info = scap_type_info(type);
        if (!info ||
            !(name_passes(check, info->name) || (info->older_name && name_passes(check, info->older_name))))
            continue;
        if (!is_in_set(&set, info->name) && !add_constant(parser, &set, constant_of(info->name)))
            return false;
    }
    *check = set;
    return set.constant_count || scanner_fail(&parser->scanner, written->literals[0].at,
                                              "no event type's name passes this test; -L lists them");
}
