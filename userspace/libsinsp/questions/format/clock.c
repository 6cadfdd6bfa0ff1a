#include "questions/format/clock.h"

#include "ground/text/append.h"

#include <time.h>

#define DATE_SIZE 11 /* with the space after it */
#define TIME_SIZE 8
#define CLOCK_ROOM 48

static bool break_down(time_t second, bool in_utc, struct tm *parts)
{
#ifdef _WIN32
    return !(in_utc ? gmtime_s(parts, &second) : localtime_s(parts, &second));
#else
    return in_utc ? gmtime_r(&second, parts) : localtime_r(&second, parts);
#endif
}

__attribute__((noinline)) static void ask_calendar(struct calendar_second *cached, uint64_t second,
                                                   bool in_utc)
{
    struct tm parts;
    cached->second_plus_one = second + 1;
    if (!break_down((time_t)second, in_utc, &parts) ||
        !strftime(cached->text, sizeof cached->text, "%Y-%m-%d %H:%M:%S", &parts))
        strcpy(cached->text, "0000-00-00 00:00:00");
}

static char *put_fraction(char *at, uint64_t nanoseconds)
{
    *at = '.';
    return put_nine_digits(at + 1, (uint32_t)(nanoseconds % SCAP_NS_PER_SECOND));
}

void clock_render(struct clock_cache *cache, struct sinsp_text *text, uint64_t time, unsigned parts)
{
    struct calendar_second *cached = parts & CLOCK_ISO ? &cache->utc : &cache->local;
    uint64_t second = time / SCAP_NS_PER_SECOND;
    if (cached->second_plus_one != second + 1)
        ask_calendar(cached, second, parts & CLOCK_ISO);
    char *at = text_reserve(text, CLOCK_ROOM);
    if (!at)
        return;
    if (parts & CLOCK_DATE) {
        at = put_bytes(at, cached->text, DATE_SIZE - 1);
        *at++ = parts & CLOCK_ISO ? 'T' : ' ';
    }
    at = put_bytes(at, cached->text + DATE_SIZE, TIME_SIZE);
    if (parts & CLOCK_FRACTION)
        at = put_fraction(at, time);
    text_commit(text, parts & CLOCK_ISO ? put_string(at, "+0000") : at);
}

void clock_render_seconds(struct sinsp_text *text, uint64_t nanoseconds)
{
    char *at = text_reserve(text, CLOCK_ROOM);
    if (at)
        text_commit(text, put_fraction(put_unsigned(at, nanoseconds / SCAP_NS_PER_SECOND), nanoseconds));
}

static char *put_minutes(char *at, uint64_t seconds)
{
    unsigned minute = (unsigned)(seconds / 60 % 60), second = (unsigned)(seconds % 60);
    uint64_t hours = seconds / 3600;
    if (!hours)
        return put_unsigned(put_string(put_unsigned(at, minute), ":"), second);
    at = hours < 10 ? put_two_digits(at, (unsigned)hours) : put_unsigned(at, hours);
    at = put_two_digits(put_string(at, ":"), minute);
    return put_two_digits(put_string(at, ":"), second);
}

static char *put_with_unit(char *at, uint64_t nanoseconds)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    size_t scale = 0;
    uint64_t unit = 1;
    for (; unit < SCAP_NS_PER_SECOND && nanoseconds >= unit * 1000; unit *= 1000)
        scale++;
    at = put_unsigned(at, nanoseconds / unit);
    if (unit == SCAP_NS_PER_SECOND || (unit > 1 && nanoseconds < 10 * unit))
        at = put_two_digits(put_string(at, "."), (unsigned)(nanoseconds % unit / (unit / 100)));
    return put_string(at, names[scale]);
}

void clock_render_human(struct sinsp_text *text, uint64_t nanoseconds)
{
    char *at = text_reserve(text, CLOCK_ROOM);
    uint64_t seconds = nanoseconds / SCAP_NS_PER_SECOND;
    if (at)
        text_commit(text, seconds >= 60 ? put_minutes(at, seconds) : put_with_unit(at, nanoseconds));
}
