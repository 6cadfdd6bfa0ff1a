/* Numbers as digits, several times cheaper than printf. */
#include "text/append.h"

#define TEN_PAIRS(tens)                                                                                      \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char PAIRS[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3") TEN_PAIRS("4")
    TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

char *put_two_digits(char *at, unsigned number)
{
    memcpy(at, PAIRS + 2 * (size_t)number, 2);
    return at + 2;
}

static inline char *put_four_digits(char *at, uint32_t number)
{
    return put_two_digits(put_two_digits(at, number / 100), number % 100);
}

static inline char *put_eight_digits(char *at, uint32_t number)
{
    return put_four_digits(put_four_digits(at, number / 10000), number % 10000);
}

char *put_nine_digits(char *at, uint32_t number)
{
    *at = (char)('0' + number / 100000000);
    return put_eight_digits(at + 1, number % 100000000);
}

static inline char *put_up_to_two_digits(char *at, uint32_t number)
{
    if (number >= 10)
        return put_two_digits(at, number);
    *at = (char)('0' + number);
    return at + 1;
}

static inline char *put_up_to_four_digits(char *at, uint32_t number)
{
    if (number < 100)
        return put_up_to_two_digits(at, number);
    return put_two_digits(put_up_to_two_digits(at, number / 100), number % 100);
}

static inline char *put_up_to_eight_digits(char *at, uint32_t number)
{
    if (number < 10000)
        return put_up_to_four_digits(at, number);
    return put_four_digits(put_up_to_four_digits(at, number / 10000), number % 10000);
}

char *put_long_unsigned(char *at, uint64_t number)
{
    const uint64_t group = 100000000;
    if (number < group)
        return put_up_to_eight_digits(at, (uint32_t)number);
    uint64_t high = number / group;
    if (high < group) {
        at = put_up_to_eight_digits(at, (uint32_t)high);
    } else {
        at = put_up_to_four_digits(at, (uint32_t)(high / group));
        at = put_eight_digits(at, (uint32_t)(high % group));
    }
    return put_eight_digits(at, (uint32_t)(number % group));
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
