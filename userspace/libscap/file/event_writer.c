#include "event_writer.h"

#define TRAILER_SIZE 4
/* Room for all of a block, or of an extension, but the parameters. */
#define OVERHEAD 72
#define USUAL_PARAMS_LIMIT (PLAIN_LENGTH_LIMIT - EVENT_HEADER_SIZE)
#define CARRIER_HEAD_SIZE (EVENT_AT + EVENT_HEADER_SIZE + sizeof(uint32_t))

static void make_plans(struct write_plan plans[SCAP_TYPE_LIMIT])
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

bool event_writer_init(struct event_writer *writer)
{
    size_t capacity = EVENT_WRITER_CAPACITY + USUAL_PARAMS_LIMIT + OVERHEAD;
    make_plans(writer->plans);
    if (!file_buffer_reserve(&writer->blocks, capacity) || !file_buffer_reserve(&writer->carrier, capacity))
        return false;
    writer->carrier.size = CARRIER_HEAD_SIZE;
    return true;
}

void event_writer_free(struct event_writer *writer)
{
    file_buffer_free(&writer->blocks);
    file_buffer_free(&writer->carrier);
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

/* Ends the block whose plain event ends at `end`, and returns where its option's value goes. */
static inline uint8_t *end_with_option(struct event_writer *writer, uint8_t *end, uint16_t code,
                                       uint16_t size)
{
    uint8_t *block = writer->blocks.data + writer->blocks.size, *option = put_padding(block, end);
    writer->blocks.size += put_totals(block, option + OPTION_HEAD_SIZE + size);
    store16(option, code);
    store16(option + sizeof code, size);
    return option + OPTION_HEAD_SIZE;
}

/* Returns where the `rest_size` bytes of the parameters that are not shared go. */
static inline uint8_t *end_with_extension(struct event_writer *writer, uint8_t *end,
                                          const struct scap_event *event, size_t shared,
                                          unsigned type_format_count, size_t rest_size)
{
    if (!rest_size)
        return put_extension_header(end_with_option(writer, end, OPTION_EXTENSION, EXTENSION_HEADER_SIZE),
                                    event, shared, type_format_count);
    size_t at = writer->carrier.size, size = EXTENSION_HEADER_SIZE + rest_size;
    uint8_t *reference = end_with_option(writer, end, OPTION_REFERENCE, REFERENCE_SIZE);
    store32(reference, (uint32_t)(at - CARRIER_HEAD_SIZE));
    store32(reference + sizeof(uint32_t), (uint32_t)size);
    writer->carrier.size = at + size;
    return put_extension_header(writer->carrier.data + at, event, shared, type_format_count);
}

static inline void end_plainly(struct event_writer *writer, uint8_t *end)
{
    writer->blocks.size += put_totals(writer->blocks.data + writer->blocks.size, end);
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

static inline uint8_t *begin_usual(struct event_writer *writer, const struct scap_event *event, unsigned type,
                                   size_t count, size_t params_size)
{
    return put_head(writer->blocks.data + writer->blocks.size, event, false, is_hidden(event), type, count,
                    params_size);
}

/* A generic event from another writer's file, which is the same in ours. */
static bool write_bare_generic(struct event_writer *writer, const struct write_plan *plan,
                               const struct scap_event *event)
{
    size_t count = event->param_count;
    if (!count || event->flags || event->truncated || event->params_size != 2 * count * sizeof(uint16_t) ||
        load16(event->params) != sizeof(uint16_t))
        return false;
    unsigned id = load16(event->params + count * sizeof(uint16_t));
    if (id >= PLAIN_SYSCALL_ID_LIMIT || event->type != SCAP_GENERIC_TYPE(id, plan->file_type))
        return false;
    uint8_t *at = begin_usual(writer, event, plan->file_type, count, event->params_size);
    end_plainly(writer, put_bytes(at, event->params, event->params_size));
    return true;
}

/* The extension repeats the two small parameters, so that the reader need not put the event together. */
static bool write_generic(struct event_writer *writer, const struct write_plan *plan,
                          const struct scap_event *event)
{
    enum {
        COUNT = 2,
        SIZE = 2 * COUNT * sizeof(uint16_t),
        BOTH_LENGTHS = 0x00020002
    };
    if (event->param_count <= COUNT)
        return write_bare_generic(writer, plan, event);
    if (load32(event->params) != BOTH_LENGTHS)
        return false;
    const uint8_t *ids = event->params + event->param_count * sizeof(uint16_t);
    uint8_t *at = begin_usual(writer, event, plan->file_type, COUNT, SIZE);
    store32(at, BOTH_LENGTHS);
    store32(at + SIZE / 2, load32(ids));
    if (load16(ids) >= PLAIN_SYSCALL_ID_LIMIT)
        store16(at + SIZE / 2, 0);
    memcpy(end_with_extension(writer, at + SIZE, event, 0, COUNT, event->params_size), event->params,
           event->params_size);
    return true;
}

static bool write_marked(struct event_writer *writer, const struct write_plan *plan,
                         const struct scap_event *event)
{
    if (lacks_a_value(plan, event->params, event->param_count))
        return false;
    uint8_t *at = begin_usual(writer, event, event->type, event->param_count, event->params_size);
    at = put_bytes(at, event->params, event->params_size);
    if (event->flags == SCAP_EVENT_STATE_ONLY && !event->truncated)
        end_plainly(writer, at);
    else
        end_with_extension(writer, at, event, event->param_count, plan->format_count, 0);
    return true;
}

/* For an event with more parameters than other readers accept. */
static bool write_split(struct event_writer *writer, const struct write_plan *plan,
                        const struct scap_event *event)
{
    const uint8_t *params = event->params;
    size_t count = event->param_count, shared = plan->file_count;
    if (lacks_a_value(plan, params, shared))
        return false;
    size_t shared_lengths = shared * sizeof(uint16_t), all_lengths = count * sizeof(uint16_t),
           other_values = 0;
    for (size_t i = shared; i < count; i++)
        other_values += param_length(params, i, sizeof(uint16_t));
    size_t shared_values = event->params_size - all_lengths - other_values;
    size_t plain_size = shared_lengths + shared_values;

    uint8_t *at = begin_usual(writer, event, event->type, shared, plain_size);
    at = put_bytes(at, params, shared_lengths);
    at = put_bytes(at, params + all_lengths, shared_values);
    at = end_with_extension(writer, at, event, shared, plan->format_count, event->params_size - plain_size);
    at = put_bytes(at, params + shared_lengths, all_lengths - shared_lengths);
    put_bytes(at, params + all_lengths + shared_values, other_values);
    return true;
}

/* Kept out of line, so that the commonest path needs few registers. */
__attribute__((noinline)) static bool write_extended(struct event_writer *writer,
                                                     const struct scap_event *event)
{
    const struct write_plan *plan = &writer->plans[event->type];
    if (event->param_count >= plan->count_bound || (event->flags & SCAP_EVENT_WIDE))
        return false;
    if (event->type >= SCAP_GENERIC_BASE)
        return write_generic(writer, plan, event);
    return event->param_count > plan->file_count ? write_split(writer, plan, event)
                                                 : write_marked(writer, plan, event);
}

bool event_write_usual(struct event_writer *writer, const struct scap_event *event)
{
    size_t count = event->param_count, size = event->params_size;
    if (event->type >= SCAP_TYPE_LIMIT || size > USUAL_PARAMS_LIMIT)
        return false;
    const struct write_plan *plan = &writer->plans[event->type];
    if (count >= plan->bare_bound || (event->flags | event->truncated))
        return write_extended(writer, event);
    if (lacks_a_value(plan, event->params, count))
        return false;
    uint8_t *at =
        put_head(writer->blocks.data + writer->blocks.size, event, false, false, event->type, count, size);
    end_plainly(writer, at + size);
    put_bytes(at, event->params, size);
    return true;
}

/* How many of the first parameters the plain event holds as they are. */
static unsigned count_shared(const struct param_list *params, const struct plain_event *plain, unsigned flags)
{
    unsigned shared = 0;
    if (plain->is_large && !(flags & SCAP_EVENT_WIDE))
        return 0;
    while (shared < params->count && shared < plain->params.count &&
           params->values[shared].size == plain->params.values[shared].size &&
           params->values[shared].data == plain->params.values[shared].data)
        shared++;
    return shared;
}

static bool needs_extension(const struct scap_event *event, const struct plain_event *plain)
{
    unsigned plain_flags = (event->flags & SCAP_EVENT_STATE_ONLY) | (plain->is_large ? SCAP_EVENT_WIDE : 0);
    return !plain->is_exact || event->flags != plain_flags || event->truncated;
}

static void append(struct event_writer *writer, const struct scap_event *event, bool is_stand_in)
{
    struct param_list params;
    struct plain_event plain;
    param_list_of_event(&params, event);
    plain_event_make(&plain, event->type, &params);
    size_t plain_length_size = plain.is_large ? sizeof(uint32_t) : sizeof(uint16_t);
    size_t plain_size = param_list_size(&plain.params, 0, plain_length_size);
    if (!file_buffer_reserve(&writer->blocks, OVERHEAD + plain_size) ||
        !file_buffer_reserve(&writer->carrier, OVERHEAD + event->params_size))
        return;

    uint8_t *at = put_head(writer->blocks.data + writer->blocks.size, event, plain.is_large, is_hidden(event),
                           plain.type, plain.params.count, plain_size);
    param_list_pack(&plain.params, 0, plain_length_size, at);
    at += plain_size;
    if (is_stand_in) {
        at = end_with_option(writer, at, OPTION_EXTENSION, EXTENSION_HEADER_SIZE);
        memset(at, 0, EXTENSION_HEADER_SIZE);
        at[EXTENSION_FLAGS] = EXTENSION_STAND_IN;
    } else if (needs_extension(event, &plain)) {
        size_t length_size = param_length_size(event->flags);
        unsigned shared = count_shared(&params, &plain, event->flags);
        at = end_with_extension(writer, at, event, shared, scap_type_info(event->type)->format_param_count,
                                param_list_size(&params, shared, length_size));
        param_list_pack(&params, shared, length_size, at);
    } else {
        end_plainly(writer, at);
    }
}

bool event_write_any(struct event_writer *writer, const struct scap_event *event, bool is_stand_in,
                     struct scap_error *error)
{
    const struct scap_type_info *info = scap_type_info(event->type);
    if (!info || event->param_count > info->param_count ||
        !params_fill(event->params, event->params_size, event->param_count, param_length_size(event->flags)))
        return scap_fail(error, "cannot save an event of type %u: it does not match the schema", event->type);
    if (event->params_size > EVENT_SIZE_LIMIT)
        return scap_fail(error, "cannot save a %s event of %u bytes: the limit is %zu MiB", info->name,
                         event->params_size, EVENT_SIZE_LIMIT / MEBIBYTE);
    append(writer, event, is_stand_in);
    return true;
}

size_t event_writer_pending(const struct event_writer *writer)
{
    size_t carrier_size = writer->carrier.size;
    return writer->blocks.size + (carrier_size > CARRIER_HEAD_SIZE ? padded(carrier_size) + TRAILER_SIZE : 0);
}

/* It takes the time of the first event that follows it. */
static size_t finish_carrier(struct event_writer *writer)
{
    size_t size = writer->carrier.size - CARRIER_HEAD_SIZE;
    if (!size)
        return 0;
    const uint8_t *first = writer->blocks.data;
    first += block_has_flags(load32(first)) ? FLAGGED_EVENT_AT : EVENT_AT;
    struct scap_event event = {.time = load64(first + EVENT_TIME), .tid = -1};
    uint8_t *block = writer->carrier.data;
    store32(put_head(block, &event, true, false, FILE_TYPE_CARRIER, 1, sizeof(uint32_t) + size),
            (uint32_t)size);
    return put_totals(block, block + writer->carrier.size);
}

bool event_writer_drain(struct event_writer *writer, struct file_output *output, struct scap_error *error)
{
    if (writer->blocks.failed || writer->carrier.failed)
        return scap_fail(error, "out of memory while saving an event");
    bool written = file_output_write(output, writer->carrier.data, finish_carrier(writer), error) &&
                   file_output_write(output, writer->blocks.data, writer->blocks.size, error);
    writer->blocks.size = 0;
    writer->carrier.size = CARRIER_HEAD_SIZE;
    return written;
}
