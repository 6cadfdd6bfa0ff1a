/*
 * Push-down. Say what will be read from which events, and the plan works out the least that the source has to
 * deliver. It changes the cost and never the results. With no plan applied, everything is delivered. Set the
 * handle's time_mode first, since a latency in its place needs more events.
 */
#ifndef SINSP_PLAN_H
#define SINSP_PLAN_H

#include <sinsp/field.h>
#include <sinsp/filter.h>
#include <sinsp/format.h>

struct sinsp_plan;

/* Filters that choose events, and the fields read of those. It borrows them until the plan is freed. */
struct sinsp_reader;

/* These give NULL when memory runs out. A NULL plan or reader may be passed on: sinsp_plan_apply() then
 * fails. */
SCAP_API struct sinsp_plan *sinsp_plan_new(struct sinsp *sinsp);
SCAP_API struct sinsp_reader *sinsp_plan_reader(struct sinsp_plan *plan, const char *name);
SCAP_API void sinsp_plan_free(struct sinsp_plan *plan);

/* No reader sees an event that fails this filter; NULL adds none. */
SCAP_API void sinsp_plan_filter(struct sinsp_plan *plan, const struct sinsp_filter *filter);

/* The reader sees only the events that pass every filter given here; NULL adds none. */
SCAP_API void sinsp_reader_filter(struct sinsp_reader *reader, const struct sinsp_filter *filter);
SCAP_API void sinsp_reader_field(struct sinsp_reader *reader, const struct sinsp_field *field);
SCAP_API void sinsp_reader_format(struct sinsp_reader *reader, const struct sinsp_format *format);
/* It takes the events of this private type too, as far as its filters let them pass. */
SCAP_API void sinsp_reader_ask_for(struct sinsp_reader *reader, unsigned type);
/* It has no use for internal events, such as procinfo. */
SCAP_API void sinsp_reader_skip_internal(struct sinsp_reader *reader);
/* No budget sheds its events, or what its fields need of them. */
SCAP_API void sinsp_reader_never_shed(struct sinsp_reader *reader);
/* It may read anything of its events, and the tables of every process. */
SCAP_API void sinsp_reader_anything(struct sinsp_reader *reader);

/* What the readers see is also saved, so anything of those events and their processes may be read later. */
SCAP_API void sinsp_plan_recording(struct sinsp_plan *plan);

/* After the source is open; again whenever the readers have changed. */
SCAP_API bool sinsp_plan_apply(struct sinsp_plan *plan, struct scap_error *error);
/*
 * Whether the applied plan has to be made again. A filter on proc.pid lets it follow the descriptors of those
 * processes alone, which holds only while they live: a later process with the same pid could descend from
 * any.
 */
SCAP_API bool sinsp_plan_has_expired(const struct sinsp *sinsp);
/* Appends what the kernel is asked for, and why. */
SCAP_API void sinsp_plan_explain(struct sinsp_plan *plan, struct sinsp_text *text);

#endif
