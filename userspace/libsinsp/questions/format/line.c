/* Prints an event through a compiled format. */
#include "questions/format/pieces.h"

#include "ground/text/append.h"
#include "model/handle.h"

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

/* The bytes must have slack after them, as the text does. */
static inline void append_padded(struct sinsp_text *text, const char *bytes, size_t size)
{
    char *at = text_reserve(text, size);
    if (!at)
        return;
    memcpy(at, bytes, TEXT_SLACK);
    if (size > TEXT_SLACK)
        memcpy(at, bytes, size);
    text_commit(text, at + size);
}

static inline bool print_piece(const struct sinsp_format *format, const struct piece *piece,
                               struct sinsp_event *event, struct sinsp_text *text)
{
    size_t start = text->size;
    if (!piece->print(piece->field, event, text)) {
        if (!format->absent)
            return false;
        text_string(text, format->absent);
    }
    if (piece->width)
        fit_width(text, start, piece->width);
    append_padded(text, piece->literal.data, piece->literal.size);
    return true;
}

__attribute__((noinline)) static bool print_fresh_run(const struct sinsp_format *format,
                                                      const struct piece *first, struct sinsp_event *event,
                                                      struct sinsp_text *text, struct printed_run *cached)
{
    size_t start = text->size;
    for (const struct piece *piece = first; piece < first->run_end; piece++)
        if (!print_piece(format, piece, event, text))
            return false;
    struct scap_bytes printed = text_since(text, start);
    if (printed.size <= sizeof cached->text && !text->failed) {
        cached->generation = event->thread->generation;
        cached->type = event->raw->type;
        cached->size = (uint16_t)printed.size;
        memcpy(cached->text, printed.data, printed.size);
    }
    return true;
}

static inline bool print_run(const struct sinsp_format *format, const struct piece *first,
                             struct sinsp_event *event, struct sinsp_text *text)
{
    uint64_t generation = event->thread->generation;
    unsigned type = event->raw->type;
    uint64_t hash = (generation * SCAP_TYPE_LIMIT + type) * 0x9e3779b97f4a7c15ULL;
    struct printed_run *cached = &first->run_cache[hash >> (64 - RUN_CACHE_BITS)];
    if (cached->generation != generation || cached->type != type)
        return print_fresh_run(format, first, event, text, cached);
    append_padded(text, cached->text, cached->size);
    return true;
}

bool sinsp_format_event(struct sinsp_format *format, struct sinsp_event *event, struct sinsp_text *text)
{
    size_t line_start = text->size;
    const struct piece *piece = format->pieces, *end = piece + format->count;
    if (format->opening.size)
        append_padded(text, format->opening.data, format->opening.size);
    while (piece < end) {
        bool is_run = piece->run_cache && event->thread;
        if (!(is_run ? print_run(format, piece, event, text) : print_piece(format, piece, event, text))) {
            text->size = line_start;
            return false;
        }
        piece = is_run ? piece->run_end : piece + 1;
    }
    return true;
}
