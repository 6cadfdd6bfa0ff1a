#include "option_value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The text after the digits, or NULL if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)text[0]))
        return NULL;
    char *rest;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return errno ? NULL : rest;
}

bool option_number(const struct option_use *use, uint64_t least, uint64_t most, uint64_t *number)
{
    const char *rest = read_digits(use->value, number);
    if (rest && !*rest && *number >= least && *number <= most)
        return true;
    return scap_fail(use->error, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                     use->spelling, least, most, use->value);
}

bool option_size(const struct option_use *use, uint64_t *bytes)
{
    static const char *const endings[] = {"", "B", "b", "iB", "ib", NULL};
    static const char units[] = "KMG";

    const char *rest = read_digits(use->value, bytes);
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    if (!rest || option_find_choice(unit ? rest + 1 : rest, endings) < 0 || *bytes == 0 ||
        *bytes > UINT64_MAX >> shift)
        return scap_fail(use->error, "%s takes a size such as 65536, 512K or 16M, not '%s'", use->spelling,
                         use->value);
    *bytes <<= shift;
    return true;
}

/* The text after digits with perhaps a point, or NULL if there are none. */
static const char *read_decimal(const char *text, double *number)
{
    char *rest;
    *number = strtod(text, &rest);
    return rest > text && (size_t)(rest - text) == strspn(text, "0123456789.") ? rest : NULL;
}

bool option_duration(const struct option_use *use, uint64_t *nanoseconds)
{
    static const char *const units[] = {"", "ms", "s", "m", "h", NULL};
    static const double seconds_in[] = {1, 0.001, 1, 60, 3600};

    double number;
    const char *rest = read_decimal(use->value, &number);
    int unit = rest ? option_find_choice(rest, units) : -1;
    if (unit < 0 || number * seconds_in[unit] > 24 * 3600)
        return scap_fail(use->error,
                         "%s takes a time of at most a day, such as 30, 0.5, 200ms or 5m, not '%s'",
                         use->spelling, use->value);
    *nanoseconds = (uint64_t)(number * seconds_in[unit] * SCAP_NS_PER_SECOND + 0.5);
    return true;
}

bool option_percent(const struct option_use *use, double *percent)
{
    const char *rest = read_decimal(use->value, percent);
    return (rest && !rest[*rest == '%'] && *percent > 0 && *percent <= 100) ||
           scap_fail(use->error, "%s takes a percentage above 0 and up to 100, such as 5 or 0.5, not '%s'",
                     use->spelling, use->value);
}

int option_find_choice(const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(word, choices[i]) == 0)
            return i;
    return -1;
}

bool option_choice(const struct option_use *use, const char *const *choices, int *index)
{
    *index = option_find_choice(use->value, choices);
    if (*index >= 0)
        return true;
    scap_fail(use->error, "%s takes %s", use->spelling, choices[0]);
    for (int i = 1; choices[i]; i++)
        scap_fail(use->error, "%s%s%s", use->error->message, choices[i + 1] ? ", " : " or ", choices[i]);
    return scap_fail(use->error, "%s, not '%s'", use->error->message, use->value);
}

bool option_choices(const struct option_use *use, const char *const *choices, uint32_t *bits)
{
    char word[32];
    struct option_use one = *use;
    one.value = word;
    for (const char *at = use->value;; at++) {
        at += strspn(at, " ");
        size_t size = strcspn(at, ", ");
        int index;
        snprintf(word, sizeof word, "%.*s", (int)size, at);
        if (!option_choice(&one, choices, &index) || index < 0)
            return false;
        *bits |= 1U << index;
        if (!*(at += size))
            return true;
    }
}
