/* Numbers as digits, several times cheaper than printf. */
#include "ground/text/append.h"

#define EIGHT_DIGITS 100000000
#define EIGHT_ZEROS 0x3030303030303030ULL

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are stored a word at a time");

char *put_two_digits(char *at, unsigned number)
{
    at[0] = (char)('0' + number / 10);
    at[1] = (char)('0' + number % 10);
    return at + 2;
}

/*
 * One digit in each byte, the first in the lowest. The number is split in two, four and then eight, all parts
 * at once: the multiplications and shifts divide each by 100 and by 10.
 */
static inline uint64_t eight_digits(uint32_t number)
{
    uint64_t halves = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = halves * 10486 >> 20 & 0x0000007f0000007fULL;
    uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000fULL;
    return tens | (pairs - 10 * tens) << 8;
}

static inline char *put_eight_digits(char *at, uint32_t number)
{
    uint64_t characters = eight_digits(number) | EIGHT_ZEROS;
    memcpy(at, &characters, sizeof characters);
    return at + sizeof characters;
}

char *put_nine_digits(char *at, uint32_t number)
{
    *at = (char)('0' + number / EIGHT_DIGITS);
    return put_eight_digits(at + 1, number % EIGHT_DIGITS);
}

/* Not for 0. It writes eight bytes, however few of them count. */
static inline char *put_up_to_eight_digits(char *at, uint32_t number)
{
    uint64_t digits = eight_digits(number);
    unsigned leading_zeros = (unsigned)__builtin_ctzll(digits) / 8;
    uint64_t characters = (digits | EIGHT_ZEROS) >> 8 * leading_zeros;
    memcpy(at, &characters, sizeof characters);
    return at + sizeof characters - leading_zeros;
}

char *put_long_unsigned(char *at, uint64_t number)
{
    if (number < EIGHT_DIGITS)
        return put_up_to_eight_digits(at, (uint32_t)number);
    uint64_t high = number / EIGHT_DIGITS;
    if (high < EIGHT_DIGITS) {
        at = put_up_to_eight_digits(at, (uint32_t)high);
    } else {
        at = put_up_to_eight_digits(at, (uint32_t)(high / EIGHT_DIGITS));
        at = put_eight_digits(at, (uint32_t)(high % EIGHT_DIGITS));
    }
    return put_eight_digits(at, (uint32_t)(number % EIGHT_DIGITS));
}

static inline char *put_power_of_two_digits(char *at, uint64_t number, unsigned digit_bits,
                                            const char *digits)
{
    unsigned bits = 64 - (unsigned)__builtin_clzll(number | 1);
    char *end = at + (bits + digit_bits - 1) / digit_bits;
    for (char *digit = end; digit > at; number >>= digit_bits)
        *--digit = digits[number & ((1U << digit_bits) - 1)];
    return end;
}

char *put_upper_hex(char *at, uint64_t number)
{
    return put_power_of_two_digits(at, number, 4, "0123456789ABCDEF");
}

char *put_lower_hex(char *at, uint64_t number)
{
    return put_power_of_two_digits(at, number, 4, "0123456789abcdef");
}

char *put_octal(char *at, uint64_t number)
{
    return put_power_of_two_digits(at, number, 3, "01234567");
}
