#include "questions/fields/rows.h"

#define NS_PER_MS 1000000

enum time_part {
    PART_WHOLE,
    PART_SECONDS,
    PART_FRACTION,
};

static bool give_part(const struct sinsp_field *field, struct sinsp_value *value, uint64_t nanoseconds)
{
    if (field->row->variant == PART_SECONDS)
        nanoseconds /= SCAP_NS_PER_SECOND;
    else if (field->row->variant == PART_FRACTION)
        nanoseconds %= SCAP_NS_PER_SECOND;
    return give_number(field, value, (int64_t)nanoseconds);
}

/* Times in a file can step backwards. */
static uint64_t elapsed(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static uint64_t time_since_start(const struct sinsp_event *event)
{
    return elapsed(event->sinsp->first_time, event->raw->time);
}

static uint64_t time_since_last_read(struct sinsp_field *field, const struct sinsp_event *event)
{
    bool is_first = !field->memory || field->memory_source != event->sinsp->source_generation;
    uint64_t since = is_first ? 0 : elapsed(field->memory, event->raw->time);
    field->memory = event->raw->time;
    field->memory_source = event->sinsp->source_generation;
    return since;
}

BUILDER(calendar_time)
{
    clock_render(&field_store(event)->clock, text, event->raw->time, field->row->variant);
    return true;
}

BUILDER(output_time)
{
    switch (event->sinsp->options.time_mode) {
    case SINSP_TIME_EPOCH:
        clock_render_seconds(text, event->raw->time);
        break;
    case SINSP_TIME_SINCE_START:
        clock_render_seconds(text, time_since_start(event));
        break;
    case SINSP_TIME_LATENCY:
        clock_render_seconds(text, event_latency(event));
        break;
    case SINSP_TIME_SINCE_PREVIOUS:
        clock_render_seconds(text, time_since_last_read(field, event));
        break;
    default:
        clock_render(&field_store(event)->clock, text, event->raw->time, CLOCK_FRACTION);
    }
    return true;
}

EXTRACTOR(raw_time)
{
    return give_part(field, value, event->raw->time);
}

EXTRACTOR(relative_time)
{
    return give_part(field, value, time_since_start(event));
}

EXTRACTOR(delta_time)
{
    return give_part(field, value, time_since_last_read(field, event));
}

EXTRACTOR(latency)
{
    return give_part(field, value, event_latency(event));
}

BUILDER(human_latency)
{
    clock_render_human(text, event_latency(event));
    return true;
}

EXTRACTOR(latency_digits)
{
    int64_t digits = 0;
    for (uint64_t left = event_latency(event); left; left /= 10)
        digits++;
    return digits && give_number(field, value, digits);
}

EXTRACTOR(wait_latency)
{
    return event->info->flags & SCAP_TYPE_WAITS && scap_type_is_exit(event->raw->type) &&
           latency(field, event, value);
}

EXTRACTOR(distance)
{
    uint64_t time = event->raw->time, centre = (uint64_t)field->index;
    uint64_t apart = elapsed(time, centre) + elapsed(centre, time);
    return give_number(field, value, (int64_t)(apart / NS_PER_MS + (apart % NS_PER_MS != 0)));
}

#define CLOCK_FIELD(name, parts, help)                                                                       \
    BUILT_FIELD(name, EVENT, calendar_time, help, .variant = (parts), .style = STYLE_CLOCK)
#define SECONDS .variant = PART_SECONDS, .unit = UNIT_SECONDS
#define TIMED .needs = NEED_ENTER, .kernel_test = KERNEL_DURATION
#define FRACTION .variant = PART_FRACTION, .style = STYLE_NINE_DIGITS

static const struct field_row ROWS[] = {
    BUILT_FIELD("evt.outputtime", EVENT, output_time, "The time in the form that -t chooses.",
                .needs = NEED_OUTPUT_TIME, .style = STYLE_CLOCK),
    CLOCK_FIELD("evt.time", CLOCK_FRACTION, "The local time of day, as 17:35:48.514682170."),
    CLOCK_FIELD("evt.time.s", 0, "The same in whole seconds."),
    CLOCK_FIELD("evt.time.iso8601", CLOCK_DATE | CLOCK_FRACTION | CLOCK_ISO,
                "Date and time in UTC, as 2018-08-17T17:35:48.514682170+0000."),
    CLOCK_FIELD("evt.datetime", CLOCK_DATE | CLOCK_FRACTION,
                "The local date and time, as 2018-08-17 17:35:48.514682170."),
    CLOCK_FIELD("evt.datetime.s", CLOCK_DATE, "The same in whole seconds."),
    FIELD("evt.rawtime", TIME, EVENT, raw_time, "Nanoseconds since 1970."),
    FIELD("evt.rawtime.s", UNSIGNED, EVENT, raw_time, "Its whole seconds.", SECONDS),
    FIELD("evt.rawtime.ns", DURATION, EVENT, raw_time, "Its fraction of a second.", FRACTION),
    FIELD("evt.reltime", DURATION, EVENT, relative_time, "Nanoseconds since the capture began.",
          .style = STYLE_NINE_DIGITS),
    FIELD("evt.reltime.s", UNSIGNED, EVENT, relative_time, "Its whole seconds.", SECONDS),
    FIELD("evt.reltime.ns", DURATION, EVENT, relative_time, "Its fraction of a second.", FRACTION),
    FIELD("evt.deltatime", DURATION, EVENT, delta_time,
          "Nanoseconds since the last event that this use of the field was read for.",
          .flags = FIELD_STATEFUL),
    FIELD("evt.deltatime.s", UNSIGNED, EVENT, delta_time, "Its whole seconds.", SECONDS,
          .flags = FIELD_STATEFUL),
    FIELD("evt.deltatime.ns", DURATION, EVENT, delta_time, "Its fraction of a second.", FRACTION,
          .flags = FIELD_STATEFUL),
    FIELD("evt.latency", DURATION, EVENT, latency,
          "Nanoseconds from a call's enter to its exit. 0 on an enter, and on an exit whose enter was not "
          "captured.",
          TIMED),
    FIELD("evt.latency.s", UNSIGNED, EVENT, latency, "Its whole seconds.", SECONDS, TIMED),
    FIELD("evt.latency.ns", DURATION, EVENT, latency, "Its fraction of a second.", FRACTION, TIMED),
    BUILT_FIELD("evt.latency.human", EVENT, human_latency, "The latency with a unit, as 9.21us.",
                .needs = NEED_ENTER, .style = STYLE_WORD),
    FIELD("evt.latency.quantized", UNSIGNED, EVENT, latency_digits,
          "A logarithmic bucket: the number of digits in the latency.", .needs = NEED_ENTER,
          .flags = FIELD_UNLISTED, .presence = ON_EXIT),
    FIELD("evt.wait_latency", DURATION, EVENT, wait_latency,
          "The latency, only on the exit of a call that exists to wait.", TIMED, .presence = ON_EXIT),
    FIELD("evt.around", UNSIGNED, EVENT, distance,
          "evt.around[T]=D keeps the events within D milliseconds of T, which is in nanoseconds since 1970.",
          .argument = ARGUMENT_TIME, .flags = FIELD_FILTER_ONLY, .unit = UNIT_MILLISECONDS),
};

const struct field_class TIME_FIELDS = {
    .title = "Times",
    .about = "In JSON, the fields that show a clock all give nanoseconds since 1970.",
    ROWS_OF(ROWS),
};
