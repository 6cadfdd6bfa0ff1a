#include "event_reader.h"

#include "params.h"

#include <scap/schema.h>

#include <stdlib.h>

#define SCRATCH_CAPACITY ((size_t)128 << 10)

#define V1_LENGTH_EXCESS 3

static const struct scap_type_info *file_type_info(unsigned type)
{
    if (type <= FILE_TYPE_GENERIC_EXIT)
        return scap_type_info(SCAP_GENERIC_TYPE(0, type));
    if (type >= SCAP_GENERIC_BASE)
        return NULL;
    return scap_type_info(type);
}

void event_reader_init(struct event_reader *reader)
{
    *reader = (struct event_reader){0};
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct scap_type_info *info = scap_type_info(type);
        if (info) {
            reader->format_count[type] = info->format_param_count;
            reader->known_count[type] = info->param_count + 1;
        }
        info = file_type_info(type);
        if (info && !(info->flags & SCAP_TYPE_LARGE))
            reader->count_bound[type] = info->format_param_count + 1;
    }
}

void event_reader_free(struct event_reader *reader)
{
    file_buffer_free(&reader->carried);
}

void event_memory_free(struct event_memory *memory)
{
    free(memory->scratch);
    file_buffer_free(&memory->old_carried);
}

/* Lays the values out in the scratch area, which may move only while no event of the batch points into it. */
static enum event_outcome assemble(struct event_reader *reader, const struct param_list *list,
                                   struct scap_event *event)
{
    struct event_memory *memory = reader->memory;
    size_t length_size = param_length_size(event->flags);
    size_t size = param_list_size(list, 0, length_size);
    if (!memory->scratch || size > memory->scratch_capacity - memory->scratch_used) {
        if (memory->scratch_used)
            return EVENT_POSTPONED;
        free(memory->scratch);
        memory->scratch = malloc(size + SCRATCH_CAPACITY);
        memory->scratch_capacity = memory->scratch ? size + SCRATCH_CAPACITY : 0;
        if (!memory->scratch)
            return EVENT_NO_MEMORY;
    }
    uint8_t *params = memory->scratch + memory->scratch_used;
    param_list_pack(list, 0, length_size, params);
    memory->scratch_used += size;
    event->params = params;
    event->params_size = (uint32_t)size;
    event->param_count = (uint16_t)list->count;
    return EVENT_READ;
}

/*
 * Moves our own parameters to follow today's list of the format's, which may be longer or shorter than the
 * file's.
 */
static void align_own_params(struct param_list *list, unsigned format_count, unsigned type,
                             uint32_t *truncated)
{
    const struct scap_type_info *info = scap_type_info(type);
    struct param_list old = *list;
    uint32_t old_marks = *truncated;
    *list = (struct param_list){0};
    *truncated = 0;
    for (unsigned from = 0; from < old.count; from++) {
        bool is_own = from >= format_count;
        unsigned to = is_own ? from - format_count + info->format_param_count : from;
        if (to >= (is_own ? info->param_count : info->format_param_count))
            continue;
        list->values[to] = old.values[from];
        list->count = to + 1;
        if (from < 32 && to < 32)
            *truncated |= (old_marks >> from & 1) << to;
    }
}

/*
 * Replaces the plain event, whose lengths have been validated, with the true one that its extension
 * describes.
 */
static inline enum event_outcome extend(struct event_reader *reader, const uint8_t *extension, size_t size,
                                        struct scap_event *event)
{
    if (size < EXTENSION_HEADER_SIZE)
        return EVENT_DAMAGED;
    if (extension[EXTENSION_FLAGS] & EXTENSION_STAND_IN)
        return EVENT_SKIPPED;
    unsigned type = load16(extension + EXTENSION_TYPE);
    unsigned shared = extension[EXTENSION_SHARED_COUNT];
    unsigned format_count = extension[EXTENSION_FORMAT_COUNT], own_count = extension[EXTENSION_OWN_COUNT];
    unsigned count = format_count + own_count;
    const uint8_t *rest = extension + EXTENSION_HEADER_SIZE;
    size_t rest_size = size - EXTENSION_HEADER_SIZE;
    size_t plain_length_size = param_length_size(event->flags);
    size_t length_size = param_length_size(extension[EXTENSION_FLAGS]);
    if (shared > count || shared > event->param_count || (shared && length_size < plain_length_size) ||
        !params_fill(rest, rest_size, count - shared, length_size))
        return EVENT_DAMAGED;

    event->type = (uint16_t)type;
    event->flags = extension[EXTENSION_FLAGS] & EXTENSION_EVENT_FLAGS;
    event->truncated = load32(extension + EXTENSION_TRUNCATED);
    bool aligned =
        count < reader->known_count[type] &&
        (own_count ? format_count == reader->format_count[type] : count <= reader->format_count[type]);
    if (aligned && !shared) {
        event->params = rest;
        event->params_size = (uint32_t)rest_size;
        event->param_count = (uint16_t)count;
        return EVENT_READ;
    }
    if (aligned && shared == count && count == event->param_count && length_size == plain_length_size)
        return EVENT_READ;

    struct param_list list;
    list.count = 0;
    param_list_add(&list, event->params, event->param_count, plain_length_size, 0, shared);
    param_list_add(&list, rest, count - shared, length_size, 0, count - shared);
    if (!aligned)
        align_own_params(&list, format_count, type, &event->truncated);
    return assemble(reader, &list, event);
}

/* A later release may know types that we do not. Its plain event is then the best that we can give. */
static inline bool can_extend(const struct event_reader *reader, const uint8_t *extension, size_t size)
{
    if (size < EXTENSION_HEADER_SIZE || (extension[EXTENSION_FLAGS] & EXTENSION_STAND_IN))
        return true;
    unsigned type = load16(extension + EXTENSION_TYPE);
    return type < SCAP_TYPE_LIMIT && reader->known_count[type];
}

static inline uint16_t generic_type(const struct event_reader *reader, unsigned file_type,
                                    const uint8_t *params, size_t count)
{
    size_t id = SCAP_LIKELY(count && load16(params) == sizeof(uint16_t))
                    ? load16(params + count * sizeof(uint16_t))
                    : 0;
    size_t type = SCAP_GENERIC_TYPE(id, file_type);
    return (uint16_t)(SCAP_LIKELY(type < SCAP_PRIVATE_BASE && reader->known_count[type])
                          ? type
                          : SCAP_GENERIC_TYPE(0, file_type));
}

/* The extension that an option holds or refers to; with `at` NULL if there is none. */
static inline struct cursor extension_in(const struct event_reader *reader, unsigned code,
                                         struct cursor value)
{
    if (code == OPTION_EXTENSION)
        return value;
    if (code != OPTION_REFERENCE || value.left < REFERENCE_SIZE)
        return cursor_over(NULL, 0);
    uint64_t offset = load32(value.at), size = load32(value.at + sizeof(uint32_t));
    if (!size || offset + size > reader->carried.size)
        return cursor_over(NULL, 0);
    return cursor_over(reader->carried.data + offset, (size_t)size);
}

/* Wireshark's comments may stand before it. */
static struct cursor find_extension(const struct event_reader *reader, struct cursor options)
{
    struct cursor extension = cursor_over(NULL, 0);
    while (reader->extended && !extension.at && options.left >= OPTION_HEAD_SIZE) {
        unsigned code = cursor_u16(&options), size = cursor_u16(&options);
        if (code == OPTION_END)
            break;
        extension = extension_in(reader, code, cursor_take(&options, size));
        cursor_take(&options, padded(size) - size);
    }
    return extension;
}

/* Copied, because the window moves on while events still refer to it. */
static enum event_outcome read_carrier(struct event_reader *reader, struct cursor params)
{
    struct cursor value = cursor_take(&params, cursor_u32(&params));
    struct event_memory *memory = reader->memory;
    if (!memory->has_carrier) {
        struct file_buffer unused = memory->old_carried;
        memory->old_carried = reader->carried;
        reader->carried = unused;
        memory->has_carrier = true;
    }
    reader->carried.size = 0;
    if (params.overrun || params.left)
        return EVENT_DAMAGED;
    file_buffer_put(&reader->carried, value.at, value.left);
    return reader->carried.failed ? EVENT_NO_MEMORY : EVENT_SKIPPED;
}

/* A version 1 event does not say how many parameters it has. */
static bool guess_v1_count(struct cursor params, size_t length_size, unsigned most, uint32_t *count)
{
    for (*count = most; !params_fill(params.at, params.left, *count, length_size); --*count)
        if (*count == 0)
            return false;
    return true;
}

/* Parameters that the format has gained since this release must not pass for our own. */
static enum event_outcome drop_surplus(struct event_reader *reader, size_t count, size_t wanted,
                                       struct scap_event *event)
{
    struct param_list list;
    list.count = 0;
    param_list_add(&list, event->params, count, param_length_size(event->flags), 0, wanted);
    return assemble(reader, &list, event);
}

enum event_outcome event_reader_read(struct event_reader *reader, const uint8_t *block, bool is_first,
                                     struct scap_event *event)
{
    bool is_v1 = block_is_v1_event(load32(block));
    struct cursor body = cursor_over_body(block);
    *event = (struct scap_event){.cpu = cursor_u16(&body)};
    if (block_has_flags(load32(block)) && (cursor_u32(&body) & BLOCK_STATE_ONLY))
        event->flags = SCAP_EVENT_STATE_ONLY;
    event->time = cursor_u64(&body);
    event->tid = cursor_i64(&body);
    uint32_t length = cursor_u32(&body);
    event->type = cursor_u16(&body);
    uint32_t count = is_v1 ? 0 : cursor_u32(&body);
    if (is_v1 && (event->type == SCAP_NOTIFICATION_ENTER || event->type == SCAP_INFRA_ENTER))
        length -= V1_LENGTH_EXCESS;
    struct cursor params = cursor_take(&body, length - (is_v1 ? EVENT_V1_HEADER_SIZE : EVENT_HEADER_SIZE));
    if (reader->extended && event->type == FILE_TYPE_CARRIER)
        return is_first ? read_carrier(reader, params) : EVENT_POSTPONED;
    if (body.overrun)
        return EVENT_DAMAGED;
    cursor_take(&body, body.left % 4);
    struct cursor extension = find_extension(reader, body);
    bool has_extension = extension.at && can_extend(reader, extension.at, extension.left);

    const struct scap_type_info *info = file_type_info(event->type);
    if (!info && !has_extension)
        return EVENT_SKIPPED;
    if (info && (info->flags & SCAP_TYPE_LARGE))
        event->flags |= SCAP_EVENT_WIDE;
    size_t length_size = param_length_size(event->flags);
    if (is_v1 && info ? !guess_v1_count(params, length_size, info->format_param_count, &count)
                      : count > UINT16_MAX || !params_fill(params.at, params.left, count, length_size))
        return EVENT_DAMAGED;
    event->params = params.at;
    event->params_size = (uint32_t)params.left;
    event->param_count = (uint16_t)count;

    if (has_extension)
        return extend(reader, extension.at, extension.left, event);
    if (event->type <= FILE_TYPE_GENERIC_EXIT)
        event->type = generic_type(reader, event->type, params.at, count);
    return count > info->format_param_count ? drop_surplus(reader, count, info->format_param_count, event)
                                            : EVENT_READ;
}

/*
 * Whether all that follows the event in its block is one option of ours, and its extension has been applied.
 */
__attribute__((noinline)) static bool read_sole_option(struct event_reader *reader, const uint8_t *option,
                                                       size_t room, struct scap_event *event)
{
    size_t size = load16(option + sizeof(uint16_t));
    if (!reader->extended || OPTION_HEAD_SIZE + padded(size) != room)
        return false;
    struct cursor extension =
        extension_in(reader, load16(option), cursor_over(option + OPTION_HEAD_SIZE, size));
    return extension.at && can_extend(reader, extension.at, extension.left) &&
           extend(reader, extension.at, extension.left, event) == EVENT_READ;
}

/* Most events have at most four parameters, and two additions sum their lengths. */
static inline bool short_params_fill(const uint8_t *params, size_t size, size_t count)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    static const struct {
        uint64_t even[5], odd[5];
    } lanes = {
        {0, 0xffff, 0xffff, 0xffff0000ffff, 0xffff0000ffff},
        {0, 0, 0xffff, 0xffff, 0xffff0000ffff},
    };
    if (SCAP_LIKELY(count <= 4)) {
        uint64_t lengths = load64(params);
        uint64_t pairs = (lengths & lanes.even[count]) + (lengths >> 16 & lanes.odd[count]);
        return (uint32_t)(pairs + (pairs >> 32)) + count * sizeof(uint16_t) == size;
    }
#endif
    return params_fill(params, size, count, sizeof(uint16_t));
}

/* Out of line, so that the loop has the registers to itself. */
__attribute__((noinline)) size_t event_reader_run(struct event_reader *reader, const uint8_t **at,
                                                  const uint8_t *end, struct scap_event *events,
                                                  size_t capacity)
{
    enum {
        PARAMS_AT = EVENT_AT + EVENT_HEADER_SIZE,
        TRAILER_SIZE = 4,
        LOOK_AHEAD = PARAMS_AT + sizeof(uint64_t)
    };
    const uint8_t *block = *at;
    if (end - block < LOOK_AHEAD)
        return 0;
    /* A block is taken only if the next one's start can be looked at, so one comparison bounds both. */
    size_t room = (size_t)(end - block) - LOOK_AHEAD;
    struct scap_event *event = events, *events_end = events + capacity;
    for (; event < events_end && load32(block) == BLOCK_EVENT; event++) {
        const uint8_t *header = block + EVENT_AT, *params = block + PARAMS_AT;
        size_t total = block_total(block), count = load32(header + EVENT_COUNT),
               type = load16(header + EVENT_TYPE);
        size_t size = load32(header + EVENT_LENGTH) - (uint32_t)EVENT_HEADER_SIZE;
        uint64_t bare_total = ((uint64_t)size + PARAMS_AT + TRAILER_SIZE + 3) & ~(uint64_t)3;
        if (!SCAP_LIKELY(total <= room && bare_total <= total &&
                         load32(block + total - TRAILER_SIZE) == total && type < SCAP_GENERIC_BASE &&
                         count < reader->count_bound[type] && short_params_fill(params, size, count)))
            break;

        memcpy(event, header, EVENT_LENGTH);
        event->params = params;
        event->params_size = (uint32_t)size;
        event->truncated = 0;
        event->type = (uint16_t)type;
        event->param_count = (uint16_t)count;
        event->cpu = load16(block + BLOCK_HEAD_SIZE);
        event->flags = 0;
        if (!SCAP_LIKELY(total == bare_total)) {
            if (!read_sole_option(reader, block + bare_total - TRAILER_SIZE, total - bare_total, event))
                break;
        } else if (type <= FILE_TYPE_GENERIC_EXIT) {
            event->type = generic_type(reader, (unsigned)type, params, count);
        }
        block += total;
        room -= total;
    }
    *at = block;
    return (size_t)(event - events);
}
