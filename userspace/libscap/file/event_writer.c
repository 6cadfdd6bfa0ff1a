#include "event_writer.h"

#define TRAILER_SIZE 4
/* With this much, the headers and an extension still fit in a plain block. */
#define USUAL_PARAMS_LIMIT 64900

void write_plans_init(struct write_plan plans[SCAP_TYPE_LIMIT])
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct scap_type_info *info = scap_type_info(type);
        struct write_plan *plan = &plans[type];
        *plan = (struct write_plan){0};
        bool is_generic = type >= SCAP_GENERIC_BASE;
        /* The writer follows execs, to give each exit an enter of the same thread. */
        if (!info || (!is_generic && info->file_type != type) || type <= FILE_TYPE_GENERIC_EXIT ||
            (info->flags & SCAP_TYPE_LARGE) || type_is_unusable_enter(type) ||
            info->effect == SCAP_EFFECT_EXEC || info->file_param_count > 32)
            continue;
        plan->file_type = info->file_type;
        plan->file_count = info->file_param_count;
        plan->format_count = info->format_param_count;
        plan->count_bound = info->param_count + 1;
        plan->bare_bound = is_generic ? 0 : info->file_param_count + 1;
        for (unsigned i = 0; i < plan->file_count; i++)
            plan->needs_value |= (uint32_t)plain_param_needs_value(&info->params[i]) << i;
    }
}

/* Writes all that precedes the parameters, but for the total, and returns where they go. */
static inline uint8_t *put_head(uint8_t *block, const struct scap_event *event, bool is_large, bool is_hidden,
                                unsigned type, size_t count, size_t params_size)
{
    uint8_t *header = block + (is_hidden ? FLAGGED_EVENT_AT : EVENT_AT);
    if (is_large)
        store32(block, is_hidden ? BLOCK_LARGE_EVENT_FLAGS : BLOCK_LARGE_EVENT);
    else
        store32(block, is_hidden ? BLOCK_EVENT_FLAGS : BLOCK_EVENT);
    store16(block + BLOCK_HEAD_SIZE, event->cpu);
    if (is_hidden)
        store32(block + EVENT_AT, BLOCK_STATE_ONLY);
    store64(header + EVENT_TIME, event->time);
    store64(header + EVENT_TID, (uint64_t)event->tid);
    store32(header + EVENT_LENGTH, (uint32_t)(EVENT_HEADER_SIZE + params_size));
    store16(header + EVENT_TYPE, (uint16_t)type);
    store32(header + EVENT_COUNT, (uint32_t)count);
    return header + EVENT_HEADER_SIZE;
}

/* The trailer always follows, so four zeros are safe to write. */
static inline uint8_t *put_padding(const uint8_t *block, uint8_t *end)
{
    store32(end, 0);
    return end + (size_t)(block - end) % 4;
}

static inline size_t put_totals(uint8_t *block, uint8_t *end)
{
    end = put_padding(block, end);
    uint32_t total = (uint32_t)(end + TRAILER_SIZE - block);
    store32(block + sizeof(uint32_t), total);
    store32(end, total);
    return total;
}

static inline uint8_t *put_extension_header(uint8_t *extension, const struct scap_event *event, size_t shared,
                                            unsigned type_format_count)
{
    unsigned format_count = event->param_count < type_format_count ? event->param_count : type_format_count;
    store16(extension + EXTENSION_TYPE, event->type);
    extension[EXTENSION_FLAGS] = event->flags & EXTENSION_EVENT_FLAGS;
    extension[EXTENSION_SHARED_COUNT] = (uint8_t)shared;
    extension[EXTENSION_FORMAT_COUNT] = (uint8_t)format_count;
    extension[EXTENSION_OWN_COUNT] = (uint8_t)(event->param_count - format_count);
    store32(extension + EXTENSION_TRUNCATED, event->truncated);
    return extension + EXTENSION_HEADER_SIZE;
}

/* Starts the option after the plain event that ends at `end`, and returns where the extension goes. */
static inline uint8_t *put_option_head(const uint8_t *block, uint8_t *end, size_t rest_size)
{
    uint8_t *option = put_padding(block, end);
    store16(option, OPTION_EXTENSION);
    store16(option + sizeof(uint16_t), (uint16_t)(EXTENSION_HEADER_SIZE + rest_size));
    return option + OPTION_HEAD_SIZE;
}

/* An invented event is hidden from other readers too. */
static inline bool is_hidden(const struct scap_event *event)
{
    return event->flags & (SCAP_EVENT_STATE_ONLY | SCAP_EVENT_INVENTED);
}

static inline bool lacks_a_value(const struct write_plan *plan, const uint8_t *lengths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!load16(lengths + i * sizeof(uint16_t)) && (plan->needs_value >> i & 1))
            return true;
    return false;
}

static inline uint8_t *put_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size)
        memcpy(to, from, size);
    return to + size;
}

/* The extension repeats the two small parameters, so that the reader need not put the event together. */
static size_t write_generic(const struct write_plan *plan, const struct scap_event *event, uint8_t *block)
{
    enum {
        COUNT = 2,
        SIZE = 2 * COUNT * sizeof(uint16_t),
        BOTH_LENGTHS = 0x00020002
    };
    if (event->param_count < COUNT || load32(event->params) != BOTH_LENGTHS)
        return 0;
    const uint8_t *ids = event->params + event->param_count * sizeof(uint16_t);
    uint8_t *at = put_head(block, event, false, is_hidden(event), plan->file_type, COUNT, SIZE);
    store32(at, BOTH_LENGTHS);
    store32(at + SIZE / 2, load32(ids));
    if (load16(ids) >= PLAIN_SYSCALL_ID_LIMIT)
        store16(at + SIZE / 2, 0);
    at = put_extension_header(put_option_head(block, at + SIZE, event->params_size), event, 0, COUNT);
    return put_totals(block, put_bytes(at, event->params, event->params_size));
}

static size_t write_extended(const struct write_plan *plan, const struct scap_event *event, uint8_t *block)
{
    size_t count = event->param_count, shared = count < plan->file_count ? count : plan->file_count;
    if (lacks_a_value(plan, event->params, shared))
        return 0;
    size_t shared_lengths = shared * sizeof(uint16_t), all_lengths = count * sizeof(uint16_t);
    size_t other_values = 0;
    for (size_t i = shared; i < count; i++)
        other_values += param_length(event->params, i, sizeof(uint16_t));
    size_t shared_values = event->params_size - all_lengths - other_values;
    size_t plain_size = shared_lengths + shared_values;

    uint8_t *at = put_head(block, event, false, is_hidden(event), plan->file_type, shared, plain_size);
    if (shared == count) {
        at = put_bytes(at, event->params, plain_size);
        if (event->flags == SCAP_EVENT_STATE_ONLY && !event->truncated)
            return put_totals(block, at);
        return put_totals(
            block, put_extension_header(put_option_head(block, at, 0), event, shared, plan->format_count));
    }
    at = put_bytes(at, event->params, shared_lengths);
    at = put_bytes(at, event->params + all_lengths, shared_values);
    at = put_option_head(block, at, event->params_size - plain_size);
    at = put_extension_header(at, event, shared, plan->format_count);
    at = put_bytes(at, event->params + shared_lengths, all_lengths - shared_lengths);
    return put_totals(block, put_bytes(at, event->params + all_lengths + shared_values, other_values));
}

size_t event_write_usual(const struct write_plan *plan, const struct scap_event *event, uint8_t *to)
{
    size_t count = event->param_count, size = event->params_size;
    if (size > USUAL_PARAMS_LIMIT)
        return 0;
    if (count >= plan->bare_bound || event->flags || event->truncated) {
        if (count >= plan->count_bound || (event->flags & SCAP_EVENT_WIDE))
            return 0;
        return event->type >= SCAP_GENERIC_BASE ? write_generic(plan, event, to)
                                                : write_extended(plan, event, to);
    }
    if (lacks_a_value(plan, event->params, count))
        return 0;
    uint8_t *at = put_head(to, event, false, false, event->type, count, size);
    return put_totals(to, put_bytes(at, event->params, size));
}

/* The slow path's view of an event. */
struct encoding {
    const struct scap_event *event;
    struct param_list params;
    struct plain_event plain;
    size_t plain_length_size, plain_size;
    unsigned shared; /* how many of the first parameters the plain event holds as they are */
    size_t rest_size;
};

/* Room for everything in a block but the parameters. */
#define BLOCK_OVERHEAD 72

static void count_shared(struct encoding *encoding)
{
    const struct param_list *ours = &encoding->params, *plain = &encoding->plain.params;
    size_t length_size = param_length_size(encoding->event->flags);
    unsigned shared = 0;
    while (length_size >= encoding->plain_length_size && shared < ours->count && shared < plain->count &&
           ours->values[shared].size == plain->values[shared].size &&
           ours->values[shared].data == plain->values[shared].data)
        shared++;
    encoding->shared = shared;
    encoding->rest_size = param_list_size(ours, shared, length_size);
}

static uint8_t *put_extension(uint8_t *extension, const struct encoding *encoding, unsigned shared,
                              size_t rest_size)
{
    const struct scap_event *event = encoding->event;
    uint8_t *rest =
        put_extension_header(extension, event, shared, scap_type_info(event->type)->format_param_count);
    param_list_pack(&encoding->params, shared, param_length_size(event->flags), rest);
    return rest + rest_size;
}

static void append_carrier(const struct encoding *encoding, struct file_buffer *blocks)
{
    const struct scap_event *event = encoding->event;
    size_t size = EXTENSION_HEADER_SIZE + event->params_size;
    if (!file_buffer_reserve(blocks, BLOCK_OVERHEAD + size))
        return;
    uint8_t *block = blocks->data + blocks->size;
    uint8_t *at = put_head(block, event, true, false, FILE_TYPE_CARRIER, 1, sizeof(uint32_t) + size);
    store32(at, (uint32_t)size);
    blocks->size += put_totals(block, put_extension(at + sizeof(uint32_t), encoding, 0, event->params_size));
}

enum plain_role {
    PLAIN_ALONE,
    PLAIN_EXTENDED,
    PLAIN_STAND_IN,
};

static void append_plain(const struct encoding *encoding, enum plain_role role, struct file_buffer *blocks)
{
    const struct plain_event *plain = &encoding->plain;
    if (!file_buffer_reserve(blocks, BLOCK_OVERHEAD + encoding->plain_size + encoding->rest_size))
        return;
    uint8_t *block = blocks->data + blocks->size;
    uint8_t *at = put_head(block, encoding->event, plain->is_large, is_hidden(encoding->event), plain->type,
                           plain->params.count, encoding->plain_size);
    param_list_pack(&plain->params, 0, encoding->plain_length_size, at);
    at += encoding->plain_size;
    if (role == PLAIN_EXTENDED) {
        at = put_option_head(block, at, encoding->rest_size);
        at = put_extension(at, encoding, encoding->shared, encoding->rest_size);
    } else if (role == PLAIN_STAND_IN) {
        at = put_option_head(block, at, 0);
        memset(at, 0, EXTENSION_HEADER_SIZE);
        at[EXTENSION_FLAGS] = EXTENSION_STAND_IN;
        at += EXTENSION_HEADER_SIZE;
    }
    blocks->size += put_totals(block, at);
}

static bool needs_extension(const struct encoding *encoding)
{
    const struct scap_event *event = encoding->event;
    unsigned plain_flags =
        (event->flags & SCAP_EVENT_STATE_ONLY) | (encoding->plain.is_large ? SCAP_EVENT_WIDE : 0);
    return !encoding->plain.is_exact || event->flags != plain_flags || event->truncated;
}

static bool extension_fits(const struct encoding *encoding)
{
    size_t beside = encoding->plain.is_large ? 0 : encoding->plain_size;
    return BLOCK_OVERHEAD + beside + encoding->rest_size <= PLAIN_BLOCK_LIMIT;
}

bool event_write_any(const struct scap_event *event, bool is_stand_in, struct file_buffer *blocks,
                     struct scap_error *error)
{
    const struct scap_type_info *info = scap_type_info(event->type);
    if (!info || event->param_count > info->param_count ||
        !params_fill(event->params, event->params_size, event->param_count, param_length_size(event->flags)))
        return scap_fail(error, "cannot save an event of type %u: it does not match the schema", event->type);
    if (event->params_size > EVENT_SIZE_LIMIT)
        return scap_fail(error, "cannot save a %s event of %u bytes: the limit is %zu MiB", info->name,
                         event->params_size, EVENT_SIZE_LIMIT / MEBIBYTE);

    struct encoding encoding;
    encoding.event = event;
    param_list_of_event(&encoding.params, event);
    if (type_is_unusable_enter(event->type)) {
        append_carrier(&encoding, blocks);
        return true;
    }
    plain_event_make(&encoding.plain, event->type, &encoding.params);
    encoding.plain_length_size = encoding.plain.is_large ? sizeof(uint32_t) : sizeof(uint16_t);
    encoding.plain_size = param_list_size(&encoding.plain.params, 0, encoding.plain_length_size);
    count_shared(&encoding);

    if (is_stand_in) {
        append_plain(&encoding, PLAIN_STAND_IN, blocks);
    } else if (!needs_extension(&encoding)) {
        append_plain(&encoding, PLAIN_ALONE, blocks);
    } else if (extension_fits(&encoding)) {
        append_plain(&encoding, PLAIN_EXTENDED, blocks);
    } else {
        append_carrier(&encoding, blocks);
        append_plain(&encoding, PLAIN_STAND_IN, blocks);
    }
    return true;
}
