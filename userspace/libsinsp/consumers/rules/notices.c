#include "consumers/rules/notices.h"

#include "model/handle.h"

#include <stdarg.h>
#include <stdio.h>

#define KIND_LIMIT 100

struct notice {
    const char *message;
    size_t others;
    struct notice *next;
};

void notices_add_placed(struct notices *notices, const char *kind, const char *message)
{
    if (notices->muted)
        return;
    struct notice *notice = text_map_get(&notices->by_kind, bytes_of(kind));
    if (notice || notices->by_kind.count == KIND_LIMIT) {
        ++*(notice ? &notice->others : &notices->untold);
        return;
    }
    notice = arena_take(&notices->arena, sizeof *notice);
    kind = arena_copy(&notices->arena, bytes_of(kind));
    message = arena_copy(&notices->arena, bytes_of(message));
    if (!notice || !kind || !message || !text_map_put(&notices->by_kind, bytes_of(kind), notice))
        return;
    *notice = (struct notice){.message = message};
    *(notices->last ? &notices->last->next : &notices->first) = notice;
    notices->last = notice;
}

void notices_add(struct notices *notices, const char *kind, const struct node *place, struct subject subject,
                 const char *format, ...)
{
    struct scap_error text, placed;
    va_list values;
    va_start(values, format);
    vsnprintf(text.message, sizeof text.message, format, values);
    va_end(values);
    node_fail(place, subject, &placed, "%s", text.message);
    notices_add_placed(notices, kind ? kind : text.message, placed.message);
}

void notices_tell(const struct notices *notices, struct sinsp *sinsp)
{
    for (const struct notice *notice = notices->first; notice; notice = notice->next) {
        if (notice->others)
            sinsp_notice(sinsp, "%s (and %zu more like it)", notice->message, notice->others);
        else
            sinsp_notice(sinsp, "%s", notice->message);
    }
    if (notices->untold)
        sinsp_notice(sinsp, "%zu more notices about the rules are left out; mend those above to see them",
                     notices->untold);
}

void notices_clear(struct notices *notices)
{
    text_map_free(&notices->by_kind);
    arena_free(&notices->arena);
    *notices = (struct notices){0};
}
