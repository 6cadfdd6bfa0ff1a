/* A format string becomes a list of pieces, each some literal text and then a field. */
#include "format/format.h"

#include "filter/transform.h"
#include "format/value.h"
#include "handle.h"
#include "text/append.h"

#include <stdlib.h>

#define FORMAT_SIZE_LIMIT 65536
#define WIDTH_LIMIT 4096
#define ESCAPE '\033'

struct piece {
    size_t literal_at, literal_size; /* in the format's `literals` */
    field_printer *print;
    struct sinsp_field *field;
    size_t width; /* 0 for none */
    /* A plain field is copied, so that what it remembers, such as the previous line's time, is this format's.
     */
    struct sinsp_field *copy;
};

struct sinsp_format {
    struct piece *pieces; /* and one more, with no field, for the text after the last */
    size_t count;
    struct sinsp_text literals; /* with slack after them */
    const char *absent;         /* what stands for an absent field; NULL to skip the line */
    bool has_escape;
};

static void piece_free(struct piece *piece)
{
    if (!piece->copy) {
        transform_free(piece->field);
        return;
    }
    sinsp_text_free(&piece->copy->scratch);
    free(piece->copy);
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

/* Takes the text before the next % off `rest`, and expands its escapes. */
static void take_literal(struct sinsp_format *format, struct piece *piece, struct scap_bytes *rest)
{
    static const char letters[] = "nte\\", meanings[] = {'\n', '\t', ESCAPE, '\\'};
    struct scap_bytes literal = bytes_before(*rest, '%');
    *rest = bytes_after(*rest, literal.size);
    piece->literal_at = format->literals.size;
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
    piece->literal_size = format->literals.size - piece->literal_at;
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
    bool is_call = transform_starts(*rest);
    piece->field = (is_call ? transform_parse : field_parse_shown)(sinsp, *rest, &used, error);
    if (!piece->field)
        return false;
    *rest = bytes_after(*rest, used);
    if (is_call)
        return true;
    piece->copy = malloc(sizeof *piece->copy);
    if (!piece->copy)
        return scap_fail(error, "out of memory");
    *piece->copy = *piece->field;
    piece->field = piece->copy;
    piece->field->scratch = (struct sinsp_text){0};
    piece->field->memory = 0;
    piece->field->nth = FIELD_NTH_SHOWN;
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
    for (;; format->count++) {
        struct piece *piece = &format->pieces[format->count];
        take_literal(format, piece, &rest);
        if (!rest.size)
            return true;
        rest = bytes_after(rest, 1);
        if (!take_width(piece, &rest, error) || !take_field(sinsp, piece, &rest, error))
            return false;
        piece->print = field_text_printer(piece->field);
    }
}

static int by_name(const void *one, const void *other)
{
    return strcmp(((const struct piece *)one)->field->text, ((const struct piece *)other)->field->text);
}

/* Sorts the fields, drops those named twice, and replaces the literal text with the keys of an object. */
static void turn_into_json(struct sinsp_format *format)
{
    struct sinsp_text *literals = &format->literals;
    size_t kept = 0;
    qsort(format->pieces, format->count, sizeof *format->pieces, by_name);
    literals->size = 0;
    for (size_t i = 0; i < format->count; i++) {
        struct piece piece = format->pieces[i];
        if (kept && !by_name(&piece, &format->pieces[kept - 1])) {
            piece_free(&piece);
            continue;
        }
        piece.literal_at = literals->size;
        text_char(literals, kept ? ',' : '{');
        sinsp_text_append_json(literals, piece.field->text, strlen(piece.field->text));
        text_char(literals, ':');
        piece.literal_size = literals->size - piece.literal_at;
        piece.print = field_json_printer(piece.field);
        piece.width = 0;
        format->pieces[kept++] = piece;
    }
    const char *ending = kept ? "}" : "{}";
    format->pieces[kept] = (struct piece){.literal_at = literals->size, .literal_size = strlen(ending)};
    text_string(literals, ending);
    format->count = kept;
    format->has_escape = false;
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
    return (text_reserve(&format->literals, 0) && !format->literals.failed) ||
           scap_fail(error, "out of memory");
}

struct sinsp_format *sinsp_format_new(struct sinsp *sinsp, const char *text, bool json,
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

/* Pads or cuts what was appended since `start`. The remains of a character that is cut in two become dots. */
static void fit_width(struct sinsp_text *text, size_t start, size_t width)
{
    size_t size = text->size - start;
    if (size < width) {
        char *at = text_reserve(text, width - size);
        if (at)
            text_commit(text, (char *)memset(at, ' ', width - size) + (width - size));
        return;
    }
    char *first = text->data + start, *cut = first + width;
    bool splits = size > width && (*cut & 0xc0) == 0x80;
    for (char *at = cut; splits && at > first;) {
        splits = (*--at & 0xc0) == 0x80;
        *at = '.';
    }
    text_commit(text, cut);
}

static inline void append_literal(const struct sinsp_format *format, const struct piece *piece,
                                  struct sinsp_text *text)
{
    const char *literal = format->literals.data + piece->literal_at;
    char *at = text_reserve(text, piece->literal_size);
    if (!at)
        return;
    if (piece->literal_size <= TEXT_SLACK)
        memcpy(at, literal, TEXT_SLACK);
    else
        memcpy(at, literal, piece->literal_size);
    text_commit(text, at + piece->literal_size);
}

bool sinsp_format_event(struct sinsp_format *format, struct sinsp_event *event, struct sinsp_text *text)
{
    size_t line_start = text->size;
    for (const struct piece *piece = format->pieces;; piece++) {
        append_literal(format, piece, text);
        if (!piece->field)
            return true;
        size_t start = text->size;
        if (!piece->print(piece->field, event, text)) {
            if (!format->absent) {
                text->size = line_start;
                return false;
            }
            text_string(text, format->absent);
        }
        if (piece->width)
            fit_width(text, start, piece->width);
    }
}

bool sinsp_format_has_escape(const struct sinsp_format *format)
{
    return format->has_escape;
}

const struct sinsp_field *format_field(const struct sinsp_format *format, size_t index)
{
    return index < format->count ? format->pieces[index].field : NULL;
}
