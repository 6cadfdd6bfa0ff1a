/* Comparing and cutting borrowed bytes. */
#ifndef SINSP_GROUND_BYTES_H
#define SINSP_GROUND_BYTES_H

#include <scap/base.h>

#include <string.h>

#define NO_BYTES ((struct scap_bytes){NULL, 0})

static inline struct scap_bytes bytes_of(const char *string)
{
    return (struct scap_bytes){string, string ? strlen(string) : 0};
}

static inline bool bytes_equal(struct scap_bytes a, struct scap_bytes b)
{
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static inline bool bytes_start_with(struct scap_bytes text, struct scap_bytes prefix)
{
    return text.size >= prefix.size && (!prefix.size || !memcmp(text.data, prefix.data, prefix.size));
}

static inline bool bytes_end_with(struct scap_bytes text, struct scap_bytes suffix)
{
    return text.size >= suffix.size &&
           (!suffix.size || !memcmp(text.data + text.size - suffix.size, suffix.data, suffix.size));
}

/* All but the first `count`, which must be there. */
static inline struct scap_bytes bytes_after(struct scap_bytes text, size_t count)
{
    return count ? (struct scap_bytes){text.data + count, text.size - count} : text;
}

/* Up to the first `end`, or the whole if there is none. */
static inline struct scap_bytes bytes_before(struct scap_bytes text, char end)
{
    const char *found = text.size ? memchr(text.data, end, text.size) : NULL;
    return found ? (struct scap_bytes){text.data, (size_t)(found - text.data)} : text;
}

/* Takes the next item off a list whose items end in `end`; the last need not. False when none is left. */
static inline bool bytes_next_item(struct scap_bytes *list, char end, struct scap_bytes *item)
{
    if (!list->size)
        return false;
    *item = bytes_before(*list, end);
    *list = bytes_after(*list, item->size < list->size ? item->size + 1 : item->size);
    return true;
}

#endif
