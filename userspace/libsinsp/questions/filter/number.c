#include "questions/filter/number.h"

#include "questions/filter/ascii.h"

#define KIB 1024ULL

static const struct unit {
    const char *name;
    uint64_t ns, bytes;
} units[] = {
    {"ns", 1, 0},
    {"us", 1000, 0},
    {"\xc2\xb5s", 1000, 0},
    {"\xce\xbcs", 1000, 0},
    {"ms", 1000000, 0},
    {"s", SCAP_NS_PER_SECOND, 0},
    {"m", 60 * SCAP_NS_PER_SECOND, 0},
    {"min", 60 * SCAP_NS_PER_SECOND, 0},
    {"h", 3600 * SCAP_NS_PER_SECOND, 0},
    {"d", 86400 * SCAP_NS_PER_SECOND, 0},
    {"B", 0, 1},
    {"kB", 0, 1000},
    {"KB", 0, 1000},
    {"MB", 0, 1000000},
    {"GB", 0, 1000000000},
    {"TB", 0, 1000000000000},
    {"KiB", 0, KIB},
    {"MiB", 0, KIB << 10},
    {"GiB", 0, KIB << 20},
    {"TiB", 0, KIB << 30},
    {0},
};

/* Kept exact, so that 1.5s is no nanosecond off. */
struct fraction {
    uint64_t above, below;
    bool overflowed;
};

static uint64_t common_divisor(uint64_t one, uint64_t other)
{
    while (other) {
        uint64_t remainder = one % other;
        one = other;
        other = remainder;
    }
    return one;
}

static void scale(struct fraction *number, uint64_t above, uint64_t below)
{
    uint64_t own = common_divisor(above, below);
    above /= own;
    below /= own;
    uint64_t first = common_divisor(above, number->below), second = common_divisor(number->above, below);
    number->overflowed |= __builtin_mul_overflow(number->above / second, above / first, &number->above) ||
                          __builtin_mul_overflow(number->below / first, below / second, &number->below);
}

/* Gives how many digits there were. */
static size_t take_digits(struct scap_bytes *text, unsigned base, bool after_point, struct fraction *number)
{
    size_t count = 0;
    for (; count < text->size && digit_value(text->data[count]) < base; count++)
        number->overflowed |=
            __builtin_mul_overflow(number->above, base, &number->above) ||
            __builtin_add_overflow(number->above, digit_value(text->data[count]), &number->above) ||
            __builtin_mul_overflow(number->below, after_point ? base : 1, &number->below);
    *text = bytes_after(*text, count);
    return count;
}

static bool take_prefix(struct scap_bytes *text, const char *prefix)
{
    struct scap_bytes start = {text->data, strlen(prefix)};
    if (text->size < start.size || !bytes_equal_in_any_case(start, bytes_of(prefix)))
        return false;
    *text = bytes_after(*text, start.size);
    return true;
}

static bool take_magnitude(struct scap_bytes *text, struct number_style style, struct fraction *number)
{
    if (take_prefix(text, "0x"))
        return take_digits(text, 16, false, number);
    if (take_prefix(text, "0o") || (style.zero_means_octal && bytes_start_with(*text, bytes_of("0"))))
        return take_digits(text, 8, false, number);
    size_t count = take_digits(text, 10, false, number);
    if (take_prefix(text, "."))
        count += take_digits(text, 10, true, number);
    return count;
}

static bool apply_unit(struct scap_bytes name, struct number_style style, struct fraction *number,
                       struct scap_error *problem)
{
    for (const struct unit *unit = units; unit->name; unit++) {
        uint64_t field_unit = unit->ns ? style.ns_per_unit : style.bytes_per_unit;
        if (!bytes_are(name, unit->name))
            continue;
        if (!field_unit)
            return scap_fail(problem, "is %s, which the field does not count; give a plain number",
                             unit->ns ? "a time" : "a size");
        scale(number, unit->ns + unit->bytes, field_unit);
        return true;
    }
    for (size_t i = 0; i < name.size; i++)
        if (!is_letter(name.data[i]))
            return scap_fail(problem, "is not a number");
    if (style.ns_per_unit)
        return scap_fail(problem, "has no unit of time; use ns, us, ms, s, m, h or d");
    if (style.bytes_per_unit)
        return scap_fail(problem, "has no unit of size; use B, KB, MB, GB, TB, KiB, MiB, GiB or TiB");
    return scap_fail(problem, "has a unit, and a plain number is needed");
}

bool number_parse(struct scap_bytes text, struct number_style style, struct sinsp_value *value,
                  struct scap_error *problem)
{
    struct fraction number = {.below = 1};
    bool negative = take_prefix(&text, "-");
    if (!negative)
        take_prefix(&text, "+");
    if (!take_magnitude(&text, style, &number))
        return scap_fail(problem, "is not a number");
    if (text.size && !number.overflowed && !apply_unit(text, style, &number, problem))
        return false;
    if (number.overflowed || (negative && number.above / number.below > (uint64_t)INT64_MAX + 1))
        return scap_fail(problem, "has too many digits for 64 bits");

    if (style.is_real) {
        double real = (double)number.above / (double)number.below;
        *value = (struct sinsp_value){.kind = SINSP_REAL, .real = negative ? -real : real};
        return true;
    }
    if (number.above % number.below)
        return scap_fail(problem, "is not a whole number of the field's units");
    uint64_t magnitude = number.above / number.below;
    *value = (struct sinsp_value){.kind = !negative && magnitude > INT64_MAX ? SINSP_UNSIGNED : SINSP_SIGNED,
                                  .number = (int64_t)(negative ? -magnitude : magnitude)};
    return true;
}
