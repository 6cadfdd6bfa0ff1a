/* From the text of a field to its row and argument. */
#include "questions/fields/params.h"
#include "questions/fields/rows.h"

#define ARGUMENT_LIMIT 1024
#define QUOTED_LIMIT 80

/* Classes that other tracers have. Their fields are refused by name, so that nobody hunts for a typing
 * mistake. */
static const struct {
    const char *prefix, *feature;
} LEFT_OUT[] = {
    {"span.", "tracers"},
    {"evtin.", "tracers"},
    {"evt.plugin", "plugins"},
    {"mesos.", "Mesos"},
    {"marathon.", "Mesos"},
    {"k8s.rc.", "the Kubernetes API client"},
    {"k8s.svc.", "the Kubernetes API client"},
    {"k8s.rs.", "the Kubernetes API client"},
    {"k8s.deployment.", "the Kubernetes API client"},
    {"k8s.ns.id", "the Kubernetes API client"},
    {"k8s.ns.label", "the Kubernetes API client"},
};

/* The length of the run of letters, digits, underscores and `others` that the text starts with. */
static size_t word_size(struct scap_bytes text, const char *others)
{
    size_t size = 0;
    for (; size < text.size; size++) {
        char byte = text.data[size];
        bool is_letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
        if (!is_letter && !(byte >= '0' && byte <= '9') && byte != '_' && !(byte && strchr(others, byte)))
            break;
    }
    return size;
}

static int quoted_size(struct scap_bytes text)
{
    return text.size < QUOTED_LIMIT ? (int)text.size : QUOTED_LIMIT;
}

static bool fail_unknown(const char *what, const struct sinsp_suggestion *suggestion, const char *listing,
                         struct scap_error *error)
{
    struct scap_bytes word = suggestion->word;
    if (suggestion->best)
        return scap_fail(error, "unknown %s '%.*s': did you mean '%s'?", what, quoted_size(word), word.data,
                         suggestion->best);
    return scap_fail(error, "unknown %s '%.*s': `sysdrill %s` lists them all", what, quoted_size(word),
                     word.data, listing);
}

bool field_fail_unknown(struct scap_bytes text, struct scap_error *error)
{
    struct sinsp_suggestion suggestion = {.word = {text.data, word_size(text, ".")}};
    if (!suggestion.word.size)
        return scap_fail(error, "a field is missing here, such as proc.name: `sysdrill -l` lists them all");
    for (size_t i = 0; i < sizeof LEFT_OUT / sizeof *LEFT_OUT; i++)
        if (bytes_start_with(suggestion.word, bytes_of(LEFT_OUT[i].prefix)))
            return scap_fail(error, "the field '%.*s' needs %s, which sysdrill does not support",
                             quoted_size(suggestion.word), text.data, LEFT_OUT[i].feature);
    for (const struct field_class *const *class = FIELD_CLASSES; *class; class ++)
        for (size_t i = 0; i < (*class)->count; i++)
            sinsp_suggest(&suggestion, (*class)->rows[i].name);
    return fail_unknown("field", &suggestion, "-l", error);
}

/* Copies the row with the longest name that the text starts with, completed from its class. */
static bool find_row(struct scap_bytes text, struct field_row *found)
{
    size_t longest = 0;
    for (const struct field_class *const *class = FIELD_CLASSES; *class && text.size; class ++) {
        for (size_t i = 0; i < (*class)->count; i++) {
            const struct field_row *row = &(*class)->rows[i];
            if (row->name[0] != text.data[0])
                continue;
            struct scap_bytes name = bytes_of(row->name);
            if (name.size <= longest || !bytes_start_with(text, name))
                continue;
            longest = name.size;
            *found = *row;
            found->needs |= (*class)->needs;
            found->flags |= (*class)->flags;
            found->presence = row->presence ? row->presence : (*class)->presence;
        }
    }
    return longest;
}

/* Takes [TEXT], ["TEXT"] or ['TEXT'] off the start of `rest`. */
static bool take_brackets(struct scap_bytes *rest, struct scap_bytes *inside)
{
    struct scap_bytes after = bytes_after(*rest, 1);
    bool is_quoted = after.size && (after.data[0] == '"' || after.data[0] == '\'');
    *inside = is_quoted ? bytes_before(bytes_after(after, 1), after.data[0]) : bytes_before(after, ']');
    size_t end = inside->size + (is_quoted ? 2 : 0);
    if (end >= after.size || after.data[end] != ']')
        return false;
    *rest = bytes_after(after, end + 1);
    return true;
}

static bool read_index(struct scap_bytes digits, int64_t *index)
{
    int64_t number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int digit = digits.data[i] - '0';
        if (digit < 0 || digit > 9 || number > (INT64_MAX - digit) / 10)
            return false;
        number = number * 10 + digit;
    }
    *index = number;
    return true;
}

static const struct argument_syntax {
    const char *example;
    const char *dotted; /* what a word after a dot may hold besides letters and digits; NULL if it needs [] */
    bool optional, takes_number, takes_text;
} SYNTAXES[] = {
    [ARGUMENT_ANCESTOR] = {"[2]", NULL, .optional = true, .takes_number = true},
    [ARGUMENT_INDEX] = {"[0]", NULL, .optional = true, .takes_number = true},
    [ARGUMENT_WORD] = {".cpu", "", .takes_text = true},
    [ARGUMENT_KEY] = {"[app]", "-./", .takes_text = true},
    [ARGUMENT_OPTIONAL_KEY] = {"[HOME]", NULL, .optional = true, .takes_text = true},
    [ARGUMENT_VARIABLE] = {"[HOME]", NULL, .optional = true, .takes_text = true},
    [ARGUMENT_MOUNT] = {"[0]", NULL, .takes_number = true, .takes_text = true},
    [ARGUMENT_PARAM] = {".fd", "", .takes_number = true, .takes_text = true},
    [ARGUMENT_TYPE] = {".open", "", .takes_number = true, .takes_text = true},
    [ARGUMENT_TIME] = {"[1700000000000000000]", NULL, .takes_number = true},
};

/* Takes the argument off the start of `rest`, into the field's `index` or else its `key`. */
static bool take_argument(struct sinsp_field *field, struct scap_bytes *rest, struct scap_error *error)
{
    const char *name = field->row->name;
    const struct argument_syntax *syntax = &SYNTAXES[field->row->argument];
    struct scap_bytes argument = NO_BYTES;
    if (bytes_start_with(*rest, bytes_of("["))) {
        if (!take_brackets(rest, &argument))
            return scap_fail(error, "the [ after %s is not closed: write it like %s%s", name, name,
                             syntax->example);
    } else if (syntax->dotted && bytes_start_with(*rest, bytes_of("."))) {
        argument = bytes_after(*rest, 1);
        argument.size = word_size(argument, syntax->dotted);
        *rest = bytes_after(*rest, 1 + argument.size);
    } else if (syntax->optional) {
        return true;
    }
    if (!argument.size)
        return scap_fail(error, "%s needs an argument, as in %s%s", name, name, syntax->example);
    if (argument.size > ARGUMENT_LIMIT)
        return scap_fail(error, "the argument of %s is over the limit of %d bytes", name, ARGUMENT_LIMIT);
    if (syntax->takes_number && read_index(argument, &field->index))
        return true;
    if (!syntax->takes_text)
        return scap_fail(error, "%s takes a whole number from 0, as in %s%s", name, name, syntax->example);
    field->key = argument;
    return true;
}

static bool check_type_name(struct scap_bytes name, struct scap_error *error)
{
    struct sinsp_suggestion suggestion = {.word = name};
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (scap_type_info(type) && bytes_equal(name, bytes_of(scap_type_info(type)->name)))
            return true;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        if (scap_type_info(type))
            sinsp_suggest(&suggestion, scap_type_info(type)->name);
    return fail_unknown("event type", &suggestion, "-L", error);
}

/* Checks the name, and fits the row's needs and flags to the parameters that the field can come to read. */
static bool bind_param(struct sinsp_field *field, struct field_row *row, struct scap_error *error)
{
    bool is_known = !field->key.data;
    row->needs = 0;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct scap_type_info *info = scap_type_info(type);
        unsigned index = info ? field_param_search(field, info) : SCAP_NO_PARAM;
        if (index == SCAP_NO_PARAM)
            continue;
        is_known = true;
        row->needs |= param_needs(&info->params[index], row->kind == SINSP_STRING);
        if (index == info->result_param)
            row->flags |= FIELD_RESULT;
    }
    if (is_known)
        return true;
    struct sinsp_suggestion suggestion = {.word = field->key};
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++)
        for (unsigned i = 0; scap_type_info(type) && i < scap_type_info(type)->param_count; i++)
            sinsp_suggest(&suggestion, scap_type_info(type)->params[i].name);
    return fail_unknown("event parameter", &suggestion, "-L", error);
}

static enum field_plurality plurality_of(const struct sinsp_field *field)
{
    if (field->row->flags & FIELD_BOTH_ENDS)
        return FIELD_EITHER_END;
    bool walks = field->row->argument == ARGUMENT_ANCESTOR || field->row->argument == ARGUMENT_VARIABLE;
    return walks && field->index == FIELD_NO_INDEX && !field->key.data ? FIELD_ANY_VALUE : FIELD_ONE_VALUE;
}

/* A large rule set names the same few fields thousands of times. */
static struct sinsp_field *find_parsed(const struct sinsp *sinsp, struct scap_bytes text)
{
    struct scap_bytes word = {text.data, word_size(text, ".-/[")};
    struct sinsp_field *field = field_store_find(sinsp, word);
    return field && !(field->row->flags & FIELD_STATEFUL) ? field : NULL;
}

static struct sinsp_field *parse(struct sinsp *sinsp, struct scap_bytes text, size_t *used,
                                 bool always_shared, struct scap_error *error)
{
    struct sinsp_field *field = find_parsed(sinsp, text);
    *used = field ? strlen(field->text) : 0;
    if (field)
        return field;
    struct field_row row;
    if (!find_row(text, &row)) {
        field_fail_unknown(text, error);
        return NULL;
    }
    struct sinsp_field parsed = {.row = &row, .kind = row.kind, .index = FIELD_NO_INDEX, .sinsp = sinsp};
    struct scap_bytes rest = bytes_after(text, strlen(row.name));
    if (row.argument && !take_argument(&parsed, &rest, error))
        return NULL;
    if (row.argument == ARGUMENT_TYPE && parsed.key.data && !check_type_name(parsed.key, error))
        return NULL;
    if (row.argument == ARGUMENT_PARAM && !bind_param(&parsed, &row, error))
        return NULL;
    parsed.plurality = plurality_of(&parsed);
    text.size -= rest.size;
    field = field_store_keep(sinsp, &parsed, text, always_shared || !(row.flags & FIELD_STATEFUL));
    if (!field)
        scap_fail(error, "out of memory");
    *used = text.size;
    return field;
}

struct sinsp_field *field_parse(struct sinsp *sinsp, struct scap_bytes text, size_t *used,
                                struct scap_error *error)
{
    return parse(sinsp, text, used, false, error);
}

struct sinsp_field *field_parse_shown(struct sinsp *sinsp, struct scap_bytes text, size_t *used,
                                      struct scap_error *error)
{
    struct sinsp_field *field = parse(sinsp, text, used, true, error);
    if (!field || !(field->row->flags & FIELD_FILTER_ONLY))
        return field;
    scap_fail(error, "%s can only be used in a filter, since it has no one value to show%s", field->row->name,
              field->row->presence == ON_FD ? ": try fd.name, fd.cip, fd.sip, fd.cport or fd.sport" : "");
    return NULL;
}

struct sinsp_field *sinsp_field(struct sinsp *sinsp, const char *text, struct scap_error *error)
{
    struct scap_bytes whole = bytes_of(text);
    struct sinsp_field *field = field_store_find(sinsp, whole);
    if (field && !(field->row->flags & FIELD_FILTER_ONLY))
        return field;
    size_t used;
    field = field_parse_shown(sinsp, whole, &used, error);
    if (!field || used == whole.size)
        return field;
    if (word_size(whole, ".") > used)
        field_fail_unknown(whole, error);
    else
        scap_fail(error, "'%.*s' is more than one field: give only '%s'", quoted_size(whole), text,
                  field->text);
    return NULL;
}
