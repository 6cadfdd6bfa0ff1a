/* Makes traced bytes harmless: to a terminal, and inside a JSON string. */
#include "ground/text/append.h"

/* Text is scanned a block at a time. The compiler turns these into the processor's vector instructions. */
typedef int8_t block __attribute__((vector_size(16)));
typedef uint64_t block_halves __attribute__((vector_size(16)));

#define JSON_ESCAPE_SIZE 6 /* \u001b, the most that one byte becomes */

static inline block load_block(const char *bytes)
{
    block loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

/* All ones in the lanes that are not printable ASCII. Bytes from 0x80 are negative here. */
static inline block unprintable_lanes(block bytes)
{
    return (bytes < ' ') | (bytes == 0x7f);
}

static inline bool is_printable(char byte)
{
    return byte >= ' ' && byte < 0x7f;
}

static inline void put_dotted_block(char *at, const char *bytes)
{
    block loaded = load_block(bytes);
    block hidden = unprintable_lanes(loaded);
    block shown = (loaded & ~hidden) | ('.' & hidden);
    memcpy(at, &shown, sizeof shown);
}

char *put_dotted(char *at, const char *bytes, size_t size)
{
    if (size < sizeof(block)) {
        for (size_t i = 0; i < size; i++)
            at[i] = is_printable(bytes[i]) ? bytes[i] : '.';
        return at + size;
    }
    size_t last = size - sizeof(block);
    for (size_t i = 0; i < last; i += sizeof(block))
        put_dotted_block(at + i, bytes + i);
    put_dotted_block(at + last, bytes + last);
    return at + size;
}

/*
 * Whether everything since `start` can stay as it is. The slack after the text is filled with spaces first,
 * so that the last block needs no special care.
 */
static inline bool is_plain_since(struct sinsp_text *text, size_t start, bool in_json)
{
    char *end = text_reserve(text, 0);
    if (!end) {
        text->size = start;
        return true;
    }
    memset(end, ' ', sizeof(block));
    block special = {0};
    for (const char *at = text->data + start; at < end; at += sizeof(block)) {
        block bytes = load_block(at);
        special |= unprintable_lanes(bytes);
        if (in_json)
            special |= (bytes == '"') | (bytes == '\\');
    }
    block_halves halves = (block_halves)special;
    return !(halves[0] | halves[1]);
}

/* The size of the valid multi-byte UTF-8 sequence at `bytes`, with its code point; 0 if there is none. */
static size_t decode_utf8(const char *bytes, size_t available, uint32_t *code_point)
{
    static const uint32_t least_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)bytes[0];
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf7 || size > available)
        return 0;
    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (((uint8_t)bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((uint8_t)bytes[i] & 0x3f);
    }
    if (code < least_of_size[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    *code_point = code;
    return size;
}

/* The C1 controls, which terminals obey, and the characters that break a line or reorder the rest of it. */
static bool is_wide_control(uint32_t code)
{
    return code <= 0x9f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static void dot_controls(char *at, const char *end)
{
    while (at < end) {
        uint32_t code;
        size_t size = decode_utf8(at, (size_t)(end - at), &code);
        if (size && !is_wide_control(code)) {
            at += size;
            continue;
        }
        if (!is_printable(*at))
            *at = '.';
        at++;
    }
}

void text_make_printable(struct sinsp_text *text, size_t start)
{
    if (!is_plain_since(text, start, false))
        dot_controls(text->data + start, text->data + text->size);
}

/* Everything beyond ASCII is escaped too, so the JSON is as safe on a terminal as anywhere. */
static char *put_json_unit(char *at, uint32_t code)
{
    static const char specials[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *special = code < 0x80 ? memchr(specials, (int)code, sizeof specials - 1) : NULL;
    *at++ = '\\';
    if (special) {
        *at++ = letters[special - specials];
        return at;
    }
    *at++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        at = put_lower_hex(at, code >> shift & 0xf);
    return at;
}

static char *put_json_escape(char *at, uint32_t code)
{
    if (code < 0x10000)
        return put_json_unit(at, code);
    at = put_json_unit(at, 0xd800 + ((code - 0x10000) >> 10));
    return put_json_unit(at, 0xdc00 + (code & 0x3ff));
}

static char *put_json_escaped(char *at, const char *bytes, const char *end)
{
    const uint32_t replacement_character = 0xfffd;
    while (bytes < end) {
        if (is_printable(*bytes) && *bytes != '"' && *bytes != '\\') {
            *at++ = *bytes++;
            continue;
        }
        uint32_t code = (uint8_t)*bytes < 0x80 ? (uint8_t)*bytes : replacement_character;
        size_t size = decode_utf8(bytes, (size_t)(end - bytes), &code);
        at = put_json_escape(at, code);
        bytes += size ? size : 1;
    }
    return at;
}

/* The escaped form is built after the original, and then moved over it. */
static void escape_json_since(struct sinsp_text *text, size_t start)
{
    char *escaped = text_reserve(text, (text->size - start) * JSON_ESCAPE_SIZE);
    text->size = start;
    if (!escaped)
        return;
    size_t size = (size_t)(put_json_escaped(escaped, text->data + start, escaped) - escaped);
    memmove(text->data + start, escaped, size);
    text->size += size;
}

void text_escape_json(struct sinsp_text *text, size_t start)
{
    if (!is_plain_since(text, start, true))
        escape_json_since(text, start);
}

void sinsp_text_append_printable(struct sinsp_text *text, const char *bytes, size_t size)
{
    size_t start = text->size;
    text_bytes(text, bytes, size);
    text_make_printable(text, start);
}

void sinsp_text_append_json(struct sinsp_text *text, const char *bytes, size_t size)
{
    text_char(text, '"');
    size_t start = text->size;
    text_bytes(text, bytes, size);
    text_escape_json(text, start);
    text_char(text, '"');
}
