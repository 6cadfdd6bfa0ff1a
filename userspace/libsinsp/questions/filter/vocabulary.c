/* Fields that have only certain values. A mistyped value is refused, where it would silently match nothing.
 */
#include "model/handle.h"
#include "questions/filter/ascii.h"
#include "questions/filter/check.h"
#include "questions/filter/leniency.h"
#include "questions/filter/written.h"

#include <scap/schema.h>

#define COMM_SIZE 15

/* The first number that gives the word, or the vocabulary's count. */
static unsigned find_word(const struct vocabulary *vocabulary, struct scap_bytes value)
{
    for (unsigned i = 0; value.size && i < vocabulary->count; i++) {
        const char *word = vocabulary->word(i);
        if (word && word[0] == value.data[0] && bytes_are(value, word))
            return i;
    }
    return vocabulary->count;
}

static bool refuse_word(struct scanner *scanner, const struct field_row *row, struct scap_bytes value,
                        size_t at)
{
    const struct vocabulary *vocabulary = row->vocabulary;
    struct sinsp_suggestion suggestion = {.word = value};
    struct sinsp_text words = {0};
    for (unsigned i = 0; i < vocabulary->count; i++) {
        const char *word = vocabulary->word(i);
        if (word && word[1])
            sinsp_suggest(&suggestion, word);
        if (word && vocabulary->count <= SHORT_VOCABULARY && find_word(vocabulary, bytes_of(word)) == i)
            sinsp_text_printf(&words, "%s%s", words.size ? " " : "; its values are: ", word);
    }
    const char *advice = vocabulary->advise ? vocabulary->advise(value) : NULL;
    if (advice)
        suggestion.best = advice;
    scanner_fail(scanner, at, "%s is never \"%.*s\"%.*s", row->name, SHOWN(value),
                 suggestion.best ? 0 : (int)words.size, words.data ? words.data : "");
    sinsp_text_free(&words);
    return scanner_suggest(scanner, &suggestion);
}

/* A notice for values that are possible but probably a slip. Rule files get none, as their user seldom wrote
 * them. */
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
    if (text.size > COMM_SIZE && field->row->flags & FIELD_THREAD_NAME)
        sinsp_notice(parser->scanner.sinsp, "Linux keeps %d bytes of a process's name; did you mean %.*s?",
                     COMM_SIZE, COMM_SIZE, text.data);
    sinsp_text_free(&shown);
}

bool check_vocabulary(struct parser *parser, const struct sinsp_field *field, const struct literal *literal,
                      struct scap_bytes value)
{
    /* Filters that were written for sysdig or Falco use this text to leave out what is unknown. */
    if (bytes_are(value, "<NA>"))
        return true;
    const struct vocabulary *vocabulary = field->row->vocabulary;
    size_t resume_at = parser->scanner.at;
    if (vocabulary)
        return find_word(vocabulary, value) < vocabulary->count ||
               refuse_word(&parser->scanner, field->row, value, literal->at) ||
               parser_forgive(parser, resume_at);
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
    size_t resume_at = parser->scanner.at;
    return set.constant_count ||
           scanner_fail(&parser->scanner, written->literals[0].at,
                        "no event type's name passes this test; -L lists them") ||
           parser_forgive(parser, resume_at);
}
