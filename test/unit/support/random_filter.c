#include "support/random_filter.h"

#include "ground/text/address.h"
#include "questions/fields/rows.h"
#include "questions/filter/ascii.h"
#include "questions/filter/call.h"
#include "questions/filter/check.h"
#include "questions/filter/transform.h"

#include <inttypes.h>
#include <stdlib.h>

#define OPERAND_LIMIT 512
#define SAMPLE_LIMIT 12
#define SAMPLE_SIZE_LIMIT 200
#define PICK(filters, array) (array)[random_below(filters, sizeof(array) / sizeof *(array))]

/* Half of all checks are of these, so that filters share fields and cover every kind of operand. */
static const char *const favourites[] = {
    "evt.type",
    "evt.dir",
    "proc.name",
    "proc.pname",
    "proc.aname",
    "proc.aname[2]",
    "proc.apid",
    "proc.cmdline",
    "proc.pid",
    "user.uid",
    "container.id",
    "fd.name",
    "fd.directory",
    "fd.type",
    "fd.num",
    "fd.port",
    "fd.ip",
    "fd.net",
    "fd.sport",
    "fd.types",
    "evt.buffer",
    "evt.rawres",
    "evt.res",
    "evt.latency",
    "evt.arg.flags",
    "evt.arg[1]",
    "evt.arg.size",
    "evt.rawarg.fd",
    "evt.rawarg.name",
    "toupper(proc.name)",
    "len(fd.name)",
    "b64(proc.name)",
    "basename(fd.name)",
    "concat(proc.name, \"-\", fd.type)",
    "join(\"+\", fd.types)",
    "getopt(proc.args, \"c:lv\")",
};

struct sample {
    struct sinsp_value value;
    char bytes[SAMPLE_SIZE_LIMIT];
};

struct operand {
    struct sinsp_field *field;
    struct sample samples[SAMPLE_LIMIT];
    unsigned seen;
};

struct random_filters {
    uint64_t state;
    struct operand operands[OPERAND_LIMIT];
    unsigned count;
};

unsigned random_below(struct random_filters *filters, unsigned limit)
{
    filters->state = filters->state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(filters->state >> 33) % limit;
}

static void add_operand(struct random_filters *filters, struct sinsp *sinsp, const char *text)
{
    struct scap_error error;
    struct scanner scanner = {.sinsp = sinsp, .text = bytes_of(text), .error = &error};
    struct sinsp_field *field = parse_operand(&scanner);
    if (field && !(field->row->flags & FIELD_STATEFUL) && filters->count < OPERAND_LIMIT)
        filters->operands[filters->count++].field = field;
}

struct random_filters *random_filters_new(struct sinsp *sinsp, uint64_t seed)
{
    struct random_filters *filters = calloc(1, sizeof *filters);
    if (!filters)
        abort();
    filters->state = seed;
    for (size_t i = 0; i < sizeof favourites / sizeof *favourites; i++)
        add_operand(filters, sinsp, favourites[i]);
    for (const struct field_class *const *class = FIELD_CLASSES; *class; class ++)
        for (size_t i = 0; i < (*class)->count; i++)
            add_operand(filters, sinsp, (*class)->rows[i].name);
    return filters;
}

void random_filters_free(struct random_filters *filters)
{
    for (unsigned i = 0; i < filters->count; i++)
        transform_free(filters->operands[i].field);
    free(filters);
}

void random_filters_learn(struct random_filters *filters, struct sinsp_event *event)
{
    for (struct operand *operand = filters->operands; operand < filters->operands + filters->count;
         operand++) {
        struct sinsp_value value;
        if (!extract_nth(operand->field, event, 0, &value))
            continue;
        unsigned slot =
            operand->seen < SAMPLE_LIMIT ? operand->seen : random_below(filters, operand->seen + 1);
        operand->seen++;
        if (slot >= SAMPLE_LIMIT)
            continue;
        struct sample *sample = &operand->samples[slot];
        sample->value = value;
        if (family_of(value.kind) == FAMILY_NUMBER)
            continue;
        size_t size = value.bytes.size < SAMPLE_SIZE_LIMIT ? value.bytes.size : SAMPLE_SIZE_LIMIT;
        put_bytes(sample->bytes, value.bytes.data, size);
        sample->value.bytes = (struct scap_bytes){sample->bytes, size};
    }
}

static const struct sinsp_value *pick_sample(struct random_filters *filters, const struct operand *operand)
{
    return &operand
                ->samples[random_below(filters, operand->seen < SAMPLE_LIMIT ? operand->seen : SAMPLE_LIMIT)]
                .value;
}

static void write_byte(struct sinsp_text *text, char byte)
{
    if (is_letter(byte) || is_digit(byte) || byte == '/')
        text_char(text, byte);
    else
        sinsp_text_printf(text, "\\x%02x", (uint8_t)byte);
}

/* The value with some of its bytes turned into wildcards. */
static void write_pattern(struct random_filters *filters, struct scap_bytes value, bool is_regex,
                          struct sinsp_text *text)
{
    static const char *const globs[] = {"*", "?", "[a-m]", "[!/]", "*"};
    static const char *const regexes[] = {".*", ".", "[a-m]", "[^/]+", "(a|.)"};
    for (size_t i = 0; i < value.size && i < 40; i++) {
        char byte = value.data[i];
        if (!random_below(filters, 8)) {
            text_string(text, is_regex ? PICK(filters, regexes) : PICK(filters, globs));
            i += random_below(filters, 2);
        } else if (!is_regex && (byte == '[' || byte == '\\')) {
            text_char(text, '?');
        } else {
            write_byte(text, byte);
        }
    }
    if (value.size > 40 || !random_below(filters, 3))
        text_string(text, is_regex ? ".*" : "*");
}

static void write_text(struct random_filters *filters, const char *op, struct scap_bytes value,
                       struct sinsp_text *text)
{
    size_t start = 0, end = value.size;
    if (strstr(op, "contains") || strstr(op, "endswith"))
        start = random_below(filters, (unsigned)end + 1);
    if (strstr(op, "contains") || strstr(op, "startswith"))
        end -= random_below(filters, (unsigned)(end - start) + 1);
    if (!strcmp(op, "pmatch"))
        while (end && value.data[--end] != '/')
            continue;
    bool changes_case = strstr(op, "contains") && !random_below(filters, 3);
    text_char(text, '"');
    if (strstr(op, "glob") || !strcmp(op, "regex"))
        write_pattern(filters, value, op[0] == 'r', text);
    else
        for (size_t i = start; i < end; i++)
            write_byte(text, (char)(changes_case ? upper_case(value.data[i]) : value.data[i]));
    text_char(text, '"');
}

static void write_value(struct random_filters *filters, const struct operand *operand, const char *op,
                        struct sinsp_text *text)
{
    const struct sinsp_value *value = pick_sample(filters, operand);
    if (value->kind == SINSP_BOOL) {
        text_string(text, value->number ? "true" : "false");
    } else if (value->kind == SINSP_REAL) {
        sinsp_text_printf(text, "%.2f", value->real);
    } else if (family_of(value->kind) == FAMILY_NUMBER) {
        sinsp_text_printf(text, value->kind == SINSP_UNSIGNED ? "%" PRIu64 : "%" PRId64, value->number);
    } else if (value->kind == SINSP_ADDRESS) {
        text_address(text, (const uint8_t *)value->bytes.data, value->bytes.size);
        if (operand->field->row->flags & FIELD_NETWORK)
            sinsp_text_printf(text, "/%u", random_below(filters, 8 * (unsigned)value->bytes.size + 1));
    } else {
        write_text(filters, op, value->kind == SINSP_LIST ? bytes_before(value->bytes, '\0') : value->bytes,
                   text);
    }
}

static const char *pick_operator(struct random_filters *filters, const struct operand *operand)
{
    static const char *const for_all[] = {"=", "=", "!=", "in", "not in", "exists"};
    static const char *const for_lists[] = {"in", "intersects", "not in"};
    static const char *const for_order[] = {"<", "<=", ">", ">="};
    static const char *const for_buffers[] = {"contains", "startswith", "endswith", "contains anyof"};
    static const char *const for_strings[] = {
        "contains", "icontains", "startswith",     "endswith",         "glob",     "iglob",     "pmatch",
        "regex",    "<",         "contains allof", "startswith oneof", "!= anyof", "glob anyof"};
    unsigned kind = operand->field->kind;
    if (kind == SINSP_LIST)
        return PICK(filters, for_lists);
    if (kind == SINSP_ADDRESS || kind == SINSP_BOOL || !random_below(filters, 3))
        return PICK(filters, for_all);
    if (kind == SINSP_STRING)
        return PICK(filters, for_strings);
    return kind == SINSP_BUFFER ? PICK(filters, for_buffers) : PICK(filters, for_order);
}

static void write_check(struct random_filters *filters, struct sinsp_text *text)
{
    static const char *const between_fields[] = {
        "proc.name=val(proc.pname)", "fd.name contains val(proc.name)",
        "proc.pid<val(thread.tid)",  "fd.type in val(fd.types)",
        "fd.cip!=val(fd.sip)",       "evt.arg.size>=4096"};
    if (!random_below(filters, 30)) {
        text_string(text, PICK(filters, between_fields));
        return;
    }
    const struct operand *operand;
    do
        operand = &filters->operands[random_below(
            filters, random_below(filters, 2) ? filters->count : sizeof favourites / sizeof *favourites)];
    while (!operand->seen);
    const char *op = pick_operator(filters, operand);
    sinsp_text_printf(text, "%s %s ", operand->field->text, op);
    if (!strcmp(op, "exists"))
        return;
    bool is_list = bytes_end_with(bytes_of(op), bytes_of("in")) ||
                   bytes_end_with(bytes_of(op), bytes_of("of")) || !strcmp(op, "pmatch") ||
                   !strcmp(op, "intersects");
    text_string(text, is_list ? "(" : "");
    for (unsigned left = is_list ? 1 + random_below(filters, 4) : 1; left--;) {
        write_value(filters, operand, op, text);
        text_string(text, left ? ", " : "");
    }
    text_string(text, is_list ? ")" : "");
}

/* A value that was cut or changed may be one that its field is known never to have. */
static void write_valid_check(struct random_filters *filters, struct sinsp_text *text)
{
    for (size_t start = text->size;; text->size = start) {
        write_check(filters, text);
        text_char(text, '\0');
        struct scap_error error;
        struct sinsp_filter *filter =
            sinsp_filter_new(filters->operands->field->sinsp, text->data + start, &error);
        text->size--;
        sinsp_filter_free(filter);
        if (filter)
            return;
    }
}

void random_filter(struct random_filters *filters, unsigned depth, struct sinsp_text *text)
{
    if (!random_below(filters, 5))
        text_string(text, "not ");
    if (!depth || !random_below(filters, 4)) {
        write_valid_check(filters, text);
        return;
    }
    text_char(text, '(');
    for (unsigned left = 2 + random_below(filters, 2); left--;) {
        random_filter(filters, depth - 1, text);
        if (left)
            text_string(text, random_below(filters, 2) ? " and " : " or ");
    }
    text_char(text, ')');
}
