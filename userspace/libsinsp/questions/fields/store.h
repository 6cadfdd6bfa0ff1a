/* What the fields of one handle share: the fields themselves, and the caches that make printing cheap. */
#ifndef SINSP_QUESTIONS_FIELDS_STORE_H
#define SINSP_QUESTIONS_FIELDS_STORE_H

#include "model/handle.h"
#include "model/state/path.h"
#include "questions/fields/field.h"
#include "questions/fields/services.h"
#include "questions/format/clock.h"
#include "questions/format/flags.h"

/* "name=", padded so that one fixed-size copy writes it. */
struct param_label {
    char text[31];
    uint8_t size;
};

struct owned_field;

struct field_store {
    struct text_map shared;     /* struct owned_field by its text */
    struct owned_field *newest; /* all of them, linked */
    struct service_table *services;
    struct clock_cache clock;
    struct flag_cache flags;
    struct param_label labels[SCAP_PARAM_NAME_COUNT]; /* each filled on first use */
    struct path_buffer path;
};

/* Makes it on first use. NULL if memory ran out. */
struct field_store *field_store_open(struct sinsp *sinsp);

/* A field has been made, or the event could not be asked for one, so the store exists. */
static inline struct field_store *field_store(const struct sinsp_event *event)
{
    return event->sinsp->fields.data;
}

/* The shared field with exactly this text, or NULL. */
struct sinsp_field *field_store_find(const struct sinsp *sinsp, struct scap_bytes text);

/* The handle's field for this text: a copy of `parsed`, with its row, unless a shared one already exists. */
struct sinsp_field *field_store_keep(struct sinsp *sinsp, const struct sinsp_field *parsed,
                                     struct scap_bytes text, bool shared);

#endif
