/* Compiles a format string. */
#include "questions/format/pieces.h"

#include "ground/text/append.h"
#include "model/handle.h"
#include "questions/filter/transform.h"

#include <stdlib.h>

#define FORMAT_SIZE_LIMIT 65536
#define WIDTH_LIMIT 4096
#define RUN_LIMIT 8
#define ESCAPE '\033'

static void piece_free(struct piece *piece)
{
    free(piece->run_cache);
    if (!piece->is_copy) {
        transform_free(piece->field);
        return;
    }
    sinsp_text_free(&piece->field->scratch);
    free(piece->field);
}

void sinsp_format_free(struct sinsp_format *format)
{
    if (!format)
        return;
    for (size_t i = 0; i < format->count; i++)
        piece_free(&format->pieces[i]);
    free(format->pieces);
    sinsp_text_free(&format->literals);
    free(format);
}

/* Takes the text before the next % off `rest`, expands its escapes, and gives its new size. */
static size_t take_literal(struct sinsp_format *format, struct scap_bytes *rest)
{
    static const char letters[] = "nte\\", meanings[] = {'\n', '\t', ESCAPE, '\\'};
    struct scap_bytes literal = bytes_before(*rest, '%');
    size_t start = format->literals.size;
    *rest = bytes_after(*rest, literal.size);
    for (size_t i = 0; i < literal.size; i++) {
        char byte = literal.data[i];
        const char *letter =
            byte == '\\' && i + 1 < literal.size ? strchr(letters, literal.data[i + 1]) : NULL;
        if (letter) {
            byte = meanings[letter - letters];
            i++;
        }
        format->has_escape |= byte == ESCAPE;
        text_char(&format->literals, byte);
    }
    return format->literals.size - start;
}

static bool take_width(struct piece *piece, struct scap_bytes *rest, struct scap_error *error)
{
    for (; rest->size && rest->data[0] >= '0' && rest->data[0] <= '9'; *rest = bytes_after(*rest, 1)) {
        piece->width = piece->width * 10 + (size_t)(rest->data[0] - '0');
        if (piece->width > WIDTH_LIMIT)
            return scap_fail(error, "a width is over the limit of %d", WIDTH_LIMIT);
    }
    if (!rest->size)
        return scap_fail(error, "it ends in a %% with no field: write one after it, as in %%proc.name");
    if (rest->data[0] == '%')
        return scap_fail(error, "%%%% has no meaning: every %% starts a field, as in %%proc.name");
    if (rest->data[0] == '-')
        return scap_fail(error, "a width cannot be negative: %%12proc.name is already aligned to the left");
    return true;
}

static bool take_field(struct sinsp *sinsp, struct piece *piece, struct scap_bytes *rest,
                       struct scap_error *error)
{
    size_t used;
    piece->is_copy = !transform_starts(*rest);
    struct sinsp_field *field =
        (piece->is_copy ? field_parse_shown : transform_parse)(sinsp, *rest, &used, error);
    if (!field)
        return false;
    *rest = bytes_after(*rest, used);
    piece->field = piece->is_copy ? malloc(sizeof *field) : field;
    if (!piece->field)
        return scap_fail(error, "out of memory");
    if (piece->is_copy) {
        *piece->field = *field;
        piece->field->scratch = (struct sinsp_text){0};
        piece->field->memory = 0;
        piece->field->nth = FIELD_NTH_SHOWN;
    }
    piece->print = field_text_printer(piece->field);
    return true;
}

static bool parse(struct sinsp *sinsp, struct sinsp_format *format, struct scap_bytes rest,
                  struct scap_error *error)
{
    size_t signs = 0;
    for (size_t i = 0; i < rest.size; i++)
        signs += rest.data[i] == '%';
    format->pieces = calloc(signs + 1, sizeof *format->pieces);
    if (!format->pieces)
        return scap_fail(error, "out of memory");
    format->opening.size = take_literal(format, &rest);
    for (; rest.size; format->count++) {
        struct piece *piece = &format->pieces[format->count];
        rest = bytes_after(rest, 1);
        if (!take_width(piece, &rest, error) || !take_field(sinsp, piece, &rest, error))
            return false;
        piece->literal.size = take_literal(format, &rest);
    }
    return true;
}

static int by_name(const void *one, const void *other)
{
    return strcmp(((const struct piece *)one)->field->text, ((const struct piece *)other)->field->text);
}

static void sort_and_drop_repeats(struct sinsp_format *format)
{
    size_t kept = 0;
    qsort(format->pieces, format->count, sizeof *format->pieces, by_name);
    for (size_t i = 0; i < format->count; i++) {
        if (kept && !by_name(&format->pieces[i], &format->pieces[kept - 1]))
            piece_free(&format->pieces[i]);
        else
            format->pieces[kept++] = format->pieces[i];
    }
    format->count = kept;
}

/* Adds what comes before a piece in a JSON object, or after the last, and gives its size. */
static size_t add_json_literal(struct sinsp_format *format, size_t index)
{
    struct sinsp_text *literals = &format->literals;
    size_t start = literals->size;
    if (index == format->count) {
        text_string(literals, index ? "}" : "{}");
    } else {
        const char *key = format->pieces[index].field->text;
        text_char(literals, index ? ',' : '{');
        sinsp_text_append_json(literals, key, strlen(key));
        text_char(literals, ':');
    }
    return literals->size - start;
}

static void turn_into_json(struct sinsp_format *format)
{
    sort_and_drop_repeats(format);
    format->has_escape = false;
    format->literals.size = 0;
    format->opening.size = add_json_literal(format, 0);
    for (size_t i = 0; i < format->count; i++) {
        struct piece *piece = &format->pieces[i];
        piece->print = field_json_printer(piece->field);
        piece->width = 0;
        piece->literal.size = add_json_literal(format, i + 1);
    }
}

/* The literals lie back to back, and can be pointed at once they have stopped moving. */
static bool place_literals(struct sinsp_format *format)
{
    if (!text_reserve(&format->literals, 0) || format->literals.failed)
        return false;
    struct scap_bytes *previous = &format->opening;
    previous->data = format->literals.data;
    for (size_t i = 0; i < format->count; previous = &format->pieces[i++].literal)
        format->pieces[i].literal.data = previous->data + previous->size;
    return true;
}

static bool fits_in_run(const struct piece *piece)
{
    const struct field_row *row = piece->field->row;
    return (row->scope == FIELD_OF_TYPE || row->scope == FIELD_OF_THREAD) && !(row->flags & FIELD_STATEFUL);
}

/* A run that finds no memory is only slower. */
static void find_runs(struct sinsp_format *format)
{
    struct piece *piece = format->pieces, *end = piece + format->count;
    for (size_t runs = 0; piece < end && runs < RUN_LIMIT; piece++) {
        struct piece *first = piece;
        while (piece < end && fits_in_run(piece))
            piece++;
        if (piece == first)
            continue;
        first->run_end = piece;
        first->run_cache = calloc((size_t)1 << RUN_CACHE_BITS, sizeof *first->run_cache);
        runs++;
    }
}

static bool compile(struct sinsp *sinsp, struct sinsp_format *format, struct scap_bytes text, bool json,
                    struct scap_error *error)
{
    if (!text.size)
        return scap_fail(error, "it is empty: name at least one field, as in %%proc.name");
    if (text.size > FORMAT_SIZE_LIMIT)
        return scap_fail(error, "it is over the limit of %d bytes", FORMAT_SIZE_LIMIT);
    if (text.data[0] == '*') {
        format->absent = json ? "null" : "<NA>";
        text = bytes_after(text, 1);
    }
    if (!parse(sinsp, format, text, error))
        return false;
    if (json)
        turn_into_json(format);
    return place_literals(format) || scap_fail(error, "out of memory");
}

struct sinsp_format *format_new_uncached(struct sinsp *sinsp, const char *text, bool json,
                                         struct scap_error *error)
{
    struct scap_error cause = {"out of memory"};
    struct sinsp_format *format = calloc(1, sizeof *format);
    if (format && compile(sinsp, format, bytes_of(text), json, &cause))
        return format;
    sinsp_format_free(format);
    scap_fail(error, "in the output format: %s", cause.message);
    return NULL;
}

struct sinsp_format *sinsp_format_new(struct sinsp *sinsp, const char *text, bool json,
                                      struct scap_error *error)
{
    struct sinsp_format *format = format_new_uncached(sinsp, text, json, error);
    if (format)
        find_runs(format);
    return format;
}

bool sinsp_format_has_escape(const struct sinsp_format *format)
{
    return format->has_escape;
}

const struct sinsp_field *format_field(const struct sinsp_format *format, size_t index)
{
    return index < format->count ? format->pieces[index].field : NULL;
}
