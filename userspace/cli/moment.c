#include "moment.h"

#include <scap/scap.h>

#include <ctype.h>
#include <stdio.h>
#include <time.h>

#ifdef _WIN32
#define timegm _mkgmtime
#endif

#define SECOND ((int64_t)SCAP_NS_PER_SECOND)
/* A plain number from here up is a time since the epoch, as `-t a` prints it, and no offset. */
#define LEAST_EPOCH_SECONDS 1000000000
#define MOST_SECONDS 9000000000

static bool take(const char **at, char wanted)
{
    return **at == wanted && ++*at;
}

/* At most `limit`. */
static bool take_number(const char **at, int64_t limit, int64_t *number)
{
    const char *start = *at;
    for (*number = 0; isdigit((unsigned char)**at) && *number <= limit; ++*at)
        *number = *number * 10 + (**at - '0');
    return *at != start && *number <= limit;
}

static bool take_part(const char **at, int limit, int *part)
{
    int64_t number;
    bool is_taken = take_number(at, limit, &number);
    *part = (int)number;
    return is_taken;
}

/* In nanoseconds. */
static int64_t take_fraction(const char **at)
{
    int64_t fraction = 0, unit = SECOND;
    if (take(at, '.'))
        for (; isdigit((unsigned char)**at); ++*at)
            fraction += (unit /= 10) * (**at - '0');
    return fraction;
}

/* Like 90, 1.5s, 250ms or 1h30m. */
static bool read_length(const char *at, int64_t *length)
{
    static const struct {
        const char *name;
        int64_t thousandths;
    } units[] = {{"ms", 1},      {"s", 1000},     {"min", 60000}, {"m", 60000},
                 {"h", 3600000}, {"d", 86400000}, {"", 1000}};
    *length = 0;
    do {
        int64_t whole, part;
        if (!take_number(&at, MOST_SECONDS, &whole))
            return false;
        int64_t fraction = take_fraction(&at);
        size_t unit = 0;
        while (strncmp(at, units[unit].name, strlen(units[unit].name)) != 0)
            unit++;
        at += strlen(units[unit].name);
        if ((*at && !*units[unit].name) ||
            __builtin_mul_overflow(whole, units[unit].thousandths * (SECOND / 1000), &part) ||
            __builtin_add_overflow(*length, part, length) ||
            __builtin_add_overflow(*length, fraction * units[unit].thousandths / 1000, length))
            return false;
    } while (*at);
    return true;
}

struct clock_reading {
    struct tm parts;
    int64_t fraction;
    bool has_date, has_zone;
    int zone_seconds;
};

/* Nothing, Z, +HH, +HH:MM or +HHMM. */
static bool read_zone(const char *at, struct clock_reading *reading)
{
    int hours, minutes = 0, sign = *at == '-' ? -1 : 1;
    bool is_joined = strlen(at) == strlen("+HHMM") && !strchr(at, ':');
    reading->has_zone = *at;
    if (!*at || take(&at, 'Z'))
        return !*at;
    if (!(take(&at, '+') || take(&at, '-')) || !take_part(&at, is_joined ? 2359 : 23, &hours) ||
        (take(&at, ':') && !take_part(&at, 59, &minutes)))
        return false;
    reading->zone_seconds = sign * 60 * (is_joined ? hours / 100 * 60 + hours % 100 : hours * 60 + minutes);
    return !*at;
}

/* [YYYY-MM-DD][ HH:MM[:SS[.FRACTION]]][ZONE] */
static bool read_clock(const char *text, struct clock_reading *reading)
{
    struct tm *parts = &reading->parts;
    const char *at = text;
    reading->has_date = take_part(&at, 2200, &parts->tm_year) && take(&at, '-');
    if (!reading->has_date) {
        at = text;
    } else {
        if (!take_part(&at, 12, &parts->tm_mon) || !take(&at, '-') || !take_part(&at, 31, &parts->tm_mday) ||
            parts->tm_year < 1971 || !parts->tm_mon--)
            return false;
        parts->tm_year -= 1900;
        struct tm normal = *parts;
        timegm(&normal);
        if (normal.tm_mday != parts->tm_mday || !(take(&at, 'T') || take(&at, ' ')))
            return normal.tm_mday == parts->tm_mday && !*at;
    }
    if (!take_part(&at, 23, &parts->tm_hour) || !take(&at, ':') || !take_part(&at, 59, &parts->tm_min) ||
        (take(&at, ':') && !take_part(&at, 60, &parts->tm_sec)))
        return false;
    reading->fraction = take_fraction(&at);
    return read_zone(at + (*at == ' '), reading);
}

static int64_t time_of(const struct clock_reading *reading)
{
    struct tm parts = reading->parts;
    parts.tm_isdst = -1;
    return (reading->has_zone ? timegm(&parts) - reading->zone_seconds : mktime(&parts)) * SECOND +
           reading->fraction;
}

static bool find_start(struct recording_span *span, struct scap_error *error)
{
    return span->start || scap_files_span(span->paths, &span->start, NULL, error);
}

static bool find_end(struct recording_span *span, struct scap_error *error)
{
    return span->end || scap_files_span(span->paths, &span->start, &span->end, error);
}

/* On the first day that has it within the recording, or else the nearer of the days before and after. */
static bool place_time_of_day(struct clock_reading *reading, struct recording_span *span, uint64_t earliest,
                              int64_t *time, struct scap_error *error)
{
    if (!earliest && !find_start(span, error))
        return false;
    int64_t start = (int64_t)(earliest ? earliest : span->start);
    time_t second = start / SECOND + reading->zone_seconds;
    const struct tm *day = reading->has_zone ? gmtime(&second) : localtime(&second);
    reading->parts.tm_year = day->tm_year;
    reading->parts.tm_mon = day->tm_mon;
    reading->parts.tm_mday = day->tm_mday;
    reading->parts.tm_mday -= time_of(reading) > start;
    int64_t before = time_of(reading);
    reading->parts.tm_mday++;
    *time = time_of(reading);
    if (!find_end(span, error))
        return false;
    if (before == start || *time - (int64_t)span->end > start - before)
        *time = before;
    return true;
}

bool moment_resolve(const char *option, const char *text, struct recording_span *span, uint64_t earliest,
                    uint64_t *time, struct scap_error *error)
{
    struct clock_reading reading = {0};
    int64_t moment;
    bool has_sign = *text == '+' || *text == '-';
    if (read_clock(text, &reading)) {
        if (reading.has_date)
            moment = time_of(&reading);
        else if (!place_time_of_day(&reading, span, earliest, &moment, error))
            return false;
    } else if (!read_length(text + has_sign, &moment)) {
        return scap_fail(error,
                         "%s %s is no time: give one like 14:05:30 or '2026-03-01 14:05', +90s from the "
                         "recording's start, or -5m from its end",
                         option, text);
    } else if (*text == '-') {
        if (!find_end(span, error))
            return false;
        moment = (int64_t)span->end - moment;
    } else if (has_sign || moment < LEAST_EPOCH_SECONDS * SECOND) {
        if (!find_start(span, error))
            return false;
        if (__builtin_add_overflow(moment, (int64_t)span->start, &moment))
            moment = INT64_MAX;
    }
    *time = moment > 0 ? (uint64_t)moment : 1;
    return true;
}
