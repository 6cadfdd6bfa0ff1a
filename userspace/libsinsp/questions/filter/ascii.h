/* Letters, digits and spaces as ASCII has them, whatever the locale. */
#ifndef SINSP_QUESTIONS_FILTER_ASCII_H
#define SINSP_QUESTIONS_FILTER_ASCII_H

#include "ground/bytes.h"

static inline bool bytes_are(struct scap_bytes bytes, const char *string)
{
    return bytes_equal(bytes, bytes_of(string));
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline char lower_case(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static inline char upper_case(char byte)
{
    return (char)(byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
}

static inline bool is_letter(char byte)
{
    return lower_case(byte) != upper_case(byte);
}

static inline bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* 16 for a byte that is no hex digit. */
static inline unsigned digit_value(char byte)
{
    char letter = lower_case(byte);
    if (is_digit(byte))
        return (unsigned)(byte - '0');
    return letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10) : 16;
}

static inline bool bytes_equal_in_any_case(struct scap_bytes one, struct scap_bytes other)
{
    if (one.size != other.size)
        return false;
    for (size_t i = 0; i < one.size; i++)
        if (lower_case(one.data[i]) != lower_case(other.data[i]))
            return false;
    return true;
}

static inline struct scap_bytes bytes_trimmed(struct scap_bytes bytes)
{
    while (bytes.size && is_space(bytes.data[0]))
        bytes = bytes_after(bytes, 1);
    while (bytes.size && is_space(bytes.data[bytes.size - 1]))
        bytes.size--;
    return bytes;
}

#endif
