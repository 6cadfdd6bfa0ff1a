/* One parameter of an event, and its value taken apart. Nothing here trusts a size that the event gives. */
#ifndef SINSP_MODEL_PARAM_H
#define SINSP_MODEL_PARAM_H

#include "model/handle.h"

struct param {
    const struct scap_param_info *info;
    struct scap_bytes bytes; /* no value if it is empty */
    uint8_t type;            /* enum scap_param_type: the info's, or the one that an SCAP_DYN selects */
};

/* Walks all of an event's values in one pass, where scap_event_param() would start afresh for each. */
struct param_cursor {
    const uint8_t *length;
    const char *value;
    bool is_wide;
};

static inline struct param_cursor param_cursor_of(const struct scap_event *event)
{
    bool is_wide = event->flags & SCAP_EVENT_WIDE;
    size_t lengths_size = event->param_count * (is_wide ? sizeof(uint32_t) : sizeof(uint16_t));
    const char *values = lengths_size ? (const char *)event->params + lengths_size : NULL;
    return (struct param_cursor){event->params, values, is_wide};
}

static inline struct scap_bytes param_cursor_next(struct param_cursor *cursor)
{
    uint32_t size;
    if (cursor->is_wide) {
        memcpy(&size, cursor->length, sizeof size);
        cursor->length += sizeof size;
    } else {
        uint16_t narrow;
        memcpy(&narrow, cursor->length, sizeof narrow);
        cursor->length += sizeof narrow;
        size = narrow;
    }
    struct scap_bytes bytes = {size ? cursor->value : NULL, size};
    cursor->value += size;
    return bytes;
}

static inline bool param_is_truncated(const struct scap_event *event, unsigned index)
{
    return index < 8 * sizeof event->truncated && event->truncated >> index & 1;
}

/* Follows the selector of an SCAP_DYN. The type stays SCAP_DYN if that selects nothing. */
void param_select(struct param *param);

static inline struct param param_of(const struct scap_param_info *info, struct scap_bytes bytes)
{
    struct param param = {info, bytes, info->type};
    if (param.type == SCAP_DYN)
        param_select(&param);
    return param;
}

static inline bool param_is_integer(const struct param *param)
{
    return param->type < SCAP_CHARBUF;
}

static inline bool type_is_text(enum scap_param_type type)
{
    return type == SCAP_CHARBUF || type == SCAP_FSPATH || type == SCAP_FSRELPATH;
}

static inline bool param_is_signed(const struct param *param)
{
    return param->type <= SCAP_INT64 || (param->type >= SCAP_ERRNO && param->type <= SCAP_PID);
}

/* An integer, not extended by its sign. False if its size is not its type's. */
static inline bool param_bits(const struct param *param, uint64_t *bits)
{
    size_t size = param->info->size ? param->info->size : scap_param_type_size(param->type);
    if (param->bytes.size != size)
        return false;
    if (size == sizeof(uint64_t)) {
        memcpy(bits, param->bytes.data, sizeof *bits);
    } else if (size == sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, param->bytes.data, sizeof word);
        *bits = word;
    } else if (size == sizeof(uint16_t)) {
        uint16_t half;
        memcpy(&half, param->bytes.data, sizeof half);
        *bits = half;
    } else if (size) {
        *bits = (uint8_t)param->bytes.data[0];
    }
    return size;
}

static inline int64_t sign_extended(uint64_t bits, size_t size)
{
    uint64_t sign = 1ULL << (8 * size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

/* Up to the NUL. */
static inline struct scap_bytes param_text(const struct param *param)
{
    return bytes_before(param->bytes, '\0');
}

struct polled_fd {
    int64_t number;
    uint16_t events; /* poll_flags */
};

/* An entry of an SCAP_FDLIST; false past the last. */
bool param_polled_fd(struct scap_bytes list, size_t index, struct polled_fd *polled);

#endif
