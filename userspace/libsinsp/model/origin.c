#include "model/origin.h"

#include "model/parsers/parsers.h"

#include <sinsp/text.h>

#include <stdlib.h>

#define AT(name) SCAP_ORIGIN_ENTER_##name
#define PARAM_COUNT (AT(is_arm) + 1)
#define BYTES_OF(number) ((struct scap_bytes){(const char *)&(number), sizeof(number)})

#ifdef __aarch64__
static const uint8_t RUNS_ON_ARM = 1;
#else
static const uint8_t RUNS_ON_ARM = 0;
#endif

static void read_params(const struct scap_event *raw, struct scap_bytes values[PARAM_COUNT])
{
    for (unsigned i = 0; i < PARAM_COUNT; i++)
        values[i] = scap_event_param(raw, i);
}

struct built_event *origin_event_copy(const struct scap_event *raw)
{
    struct scap_bytes values[PARAM_COUNT];
    read_params(raw, values);
    return built_event_with(raw, values);
}

void parse_origin(struct sinsp_event *event)
{
    free(event->sinsp->origin.stated);
    event->sinsp->origin.stated = origin_event_copy(event->raw);
}

bool origin_is_arm(const struct sinsp *sinsp)
{
    const struct built_event *stated = sinsp->origin.stated;
    int64_t is_arm;
    return stated && scap_event_integer(&stated->event, AT(is_arm), &is_arm) ? is_arm : RUNS_ON_ARM;
}

/* A recording of a filtered file has passed both filters. */
static struct scap_bytes join_filters(struct scap_bytes earlier, const char *later, struct sinsp_text *room)
{
    struct scap_bytes text = bytes_before(earlier, '\0');
    if (!later || !*later)
        return earlier;
    if (!text.size)
        return with_nul(bytes_of(later));
    sinsp_text_printf(room, "(%.*s) and (%s)%c", (int)text.size, text.data, later, '\0');
    return (struct scap_bytes){room->data, room->size};
}

struct built_event *origin_event_new(struct sinsp *sinsp, const struct origin_notes *notes)
{
    const struct origin *origin = &sinsp->origin;
    struct scap_bytes values[PARAM_COUNT] = {0};
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(sinsp, &stats);
    if (origin->stated) {
        read_params(&origin->stated->event, values);
    } else if (stats.kernel) {
        values[AT(kernel)] = with_nul(bytes_of(stats.kernel));
        values[AT(engine)] = with_nul(bytes_of(stats.engine));
        values[AT(snap_length)] = BYTES_OF(origin->snap_length);
        values[AT(scope_pid)] = BYTES_OF(origin->scope_pid);
        values[AT(follows_uring)] = (struct scap_bytes){"\1", stats.follows_uring};
        values[AT(is_arm)] = BYTES_OF(RUNS_ON_ARM);
    }
    struct sinsp_text filters = {0};
    values[AT(writer)] = with_nul(bytes_of("sysdrill " SYSDRILL_VERSION));
    values[AT(filter)] = join_filters(values[AT(filter)], notes->filter, &filters);
    values[AT(began)] = BYTES_OF(notes->began);
    if (notes->is_selective)
        values[AT(is_selective)] = (struct scap_bytes){"\1", 1};
    if (notes->trigger)
        values[AT(trigger)] = with_nul(bytes_of(notes->trigger));
    struct built_event *built =
        filters.failed ? NULL : built_event_new(SCAP_ORIGIN_ENTER, values, PARAM_COUNT);
    if (built && origin->stated) /* a filter or a trigger that was redacted */
        built->event.truncated = origin->stated->event.truncated;
    sinsp_text_free(&filters);
    return built;
}
