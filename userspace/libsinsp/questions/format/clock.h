/* Times and durations as text. */
#ifndef SINSP_QUESTIONS_FORMAT_CLOCK_H
#define SINSP_QUESTIONS_FORMAT_CLOCK_H

#include <sinsp/text.h>

/* The calendar is asked once a second. Start with all zero. */
struct calendar_second {
    uint64_t second_plus_one;
    char text[24]; /* YYYY-MM-DD HH:MM:SS */
};

struct clock_cache {
    struct calendar_second local, utc;
};

enum clock_part {
    CLOCK_DATE = 1 << 0,
    CLOCK_FRACTION = 1 << 1,
    CLOCK_ISO = 1 << 2, /* in UTC, with a T after the date and +0000 at the end */
};

/* The time of day, with the enum clock_part that `parts` asks for. */
void clock_render(struct clock_cache *cache, struct sinsp_text *text, uint64_t time, unsigned parts);

/* Like 5.000000123. */
void clock_render_seconds(struct sinsp_text *text, uint64_t nanoseconds);

/* Like 9.21us, 37ms or 2:3, which is minutes and seconds. Digits are cut, not rounded. */
void clock_render_human(struct sinsp_text *text, uint64_t nanoseconds);

#endif
