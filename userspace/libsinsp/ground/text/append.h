/*
 * The fast ways to build text. A put_ function writes into room that text_reserve() gave and returns the end
 * of what it wrote; a text_ function reserves for itself.
 */
#ifndef SINSP_GROUND_TEXT_APPEND_H
#define SINSP_GROUND_TEXT_APPEND_H

#include <sinsp/text.h>

#include <string.h>

/* The most that a put_ function of numbers writes: 22 octal digits, or a sign and 20 decimal ones. */
#define TEXT_NUMBER_ROOM 24

/* Reserved beyond what is asked for, so that a short run can be written with one fixed-size copy. */
#define TEXT_SLACK 32

char *text_grow(struct sinsp_text *text, size_t room);

/* Where `room` more bytes may be written; NULL if memory ran out. Finish with text_commit(). */
static inline char *text_reserve(struct sinsp_text *text, size_t room)
{
    if (__builtin_expect(text->capacity - text->size < room + TEXT_SLACK, 0))
        return text_grow(text, room);
    return text->data + text->size;
}

static inline void text_commit(struct sinsp_text *text, const char *end)
{
    text->size = (size_t)(end - text->data);
}

/* What was appended since the size was `start`. Never "no value", even when it is empty. */
static inline struct scap_bytes text_since(const struct sinsp_text *text, size_t start)
{
    return (struct scap_bytes){text->data ? text->data + start : "", text->size - start};
}

/* Copies without a call when the run is short, as most are. */
static inline char *put_bytes(char *at, const char *bytes, size_t size)
{
    if (size > 16) {
        memcpy(at, bytes, size);
    } else if (size >= 8) {
        memcpy(at, bytes, 8);
        memcpy(at + size - 8, bytes + size - 8, 8);
    } else if (size >= 4) {
        memcpy(at, bytes, 4);
        memcpy(at + size - 4, bytes + size - 4, 4);
    } else if (size) {
        at[0] = bytes[0];
        at[size / 2] = bytes[size / 2];
        at[size - 1] = bytes[size - 1];
    }
    return at + size;
}

/* For literals and short names. */
static inline char *put_string(char *at, const char *string)
{
    return put_bytes(at, string, strlen(string));
}

/* For a number from 10. It may scribble on the slack after its digits. */
char *put_long_unsigned(char *at, uint64_t number);

static inline char *put_unsigned(char *at, uint64_t number)
{
    if (number >= 10)
        return put_long_unsigned(at, number);
    *at = (char)('0' + number);
    return at + 1;
}

static inline char *put_signed(char *at, int64_t number)
{
    if (number >= 0)
        return put_unsigned(at, (uint64_t)number);
    *at = '-';
    return put_unsigned(at + 1, -(uint64_t)number);
}

/* Exactly two and exactly nine digits. */
char *put_two_digits(char *at, unsigned number);
char *put_nine_digits(char *at, uint32_t number);

/* No prefix and no leading zeros. */
char *put_upper_hex(char *at, uint64_t number);
char *put_lower_hex(char *at, uint64_t number);
char *put_octal(char *at, uint64_t number);

/* Printable ASCII as it is and a dot for every other byte, so exactly `size` bytes. */
char *put_dotted(char *at, const char *bytes, size_t size);

static inline void text_bytes(struct sinsp_text *text, const char *bytes, size_t size)
{
    char *at = text_reserve(text, size);
    if (at)
        text_commit(text, put_bytes(at, bytes, size));
}

static inline void text_string(struct sinsp_text *text, const char *string)
{
    text_bytes(text, string, strlen(string));
}

static inline void text_char(struct sinsp_text *text, char character)
{
    text_bytes(text, &character, 1);
}

static inline void text_unsigned(struct sinsp_text *text, uint64_t number)
{
    char *at = text_reserve(text, TEXT_NUMBER_ROOM);
    if (at)
        text_commit(text, put_unsigned(at, number));
}

static inline void text_signed(struct sinsp_text *text, int64_t number)
{
    char *at = text_reserve(text, TEXT_NUMBER_ROOM);
    if (at)
        text_commit(text, put_signed(at, number));
}

/* These rework, in place, what was appended since the size was `start`. The second adds no quotes. */
void text_make_printable(struct sinsp_text *text, size_t start);
void text_escape_json(struct sinsp_text *text, size_t start);

#endif
