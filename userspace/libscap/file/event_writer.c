#include "event_writer.h"

#define TRAILER_SIZE 4
/* Room for all of a block, or of an extension, but the parameters. */
#define OVERHEAD 72
#define USUAL_PARAMS_LIMIT (PLAIN_LENGTH_LIMIT - EVENT_HEADER_SIZE)
#define CARRIER_HEAD_SIZE (EVENT_AT + EVENT_HEADER_SIZE + sizeof(uint32_t))
#define STEP static inline __attribute__((always_inline))

static void make_layouts(struct write_layout layouts[SCAP_TYPE_LIMIT])
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct scap_type_info *info = scap_type_info(type);
        struct write_layout *layout = &layouts[type];
        *layout = (struct write_layout){0};
        bool is_generic = type >= SCAP_GENERIC_BASE;
        /* The writer follows execs, to give each exit an enter of the same thread. */
        if (!info || (!is_generic && info->file_type != type) || type <= FILE_TYPE_GENERIC_EXIT ||
            (info->flags & SCAP_TYPE_LARGE) || type_is_written_blank(type) ||
            info->effect == SCAP_EFFECT_EXEC || info->file_param_count > 32)
            continue;
        layout->file_type = info->file_type;
        layout->file_count = info->file_param_count;
        layout->format_count = info->format_param_count;
        layout->count_bound = info->param_count + 1;
        layout->bare_bound = is_generic ? 0 : info->file_param_count + 1;
        for (unsigned i = 0; i < layout->file_count; i++)
            layout->needs_value |= (uint32_t)plain_param_needs_value(&info->params[i]) << i;
        for (unsigned i = 0; i < LANE_COUNT; i++)
            layout->needed_lanes[i] = layout->needs_value >> i & 1 ? UINT16_MAX : 0;
    }
}

bool event_writer_init(struct event_writer *writer)
{
    size_t capacity = EVENT_WRITER_CAPACITY + USUAL_PARAMS_LIMIT + OVERHEAD;
    make_layouts(writer->layouts);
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
STEP uint8_t *put_head(uint8_t *block, const struct scap_event *event, bool is_large, bool is_hidden,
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
    memcpy(header, event, EVENT_LENGTH);
    store32(header + EVENT_LENGTH, (uint32_t)(EVENT_HEADER_SIZE + params_size));
    store16(header + EVENT_TYPE, (uint16_t)type);
    store32(header + EVENT_COUNT, (uint32_t)count);
    return header + EVENT_HEADER_SIZE;
}

/* The trailer always follows, so four zeros are safe to write. Returns the padded size. */
STEP size_t put_padding(const uint8_t *block, uint8_t *end)
{
    store32(end, 0);
    return padded((size_t)(end - block));
}

/* This and the functions that end a block return where the next one goes. */
STEP uint8_t *put_totals(uint8_t *block, size_t trailer_at)
{
    size_t total = trailer_at + TRAILER_SIZE;
    store32(block + sizeof(uint32_t), (uint32_t)total);
    store32(block + trailer_at, (uint32_t)total);
    return block + total;
}

STEP uint8_t *end_plainly(uint8_t *block, uint8_t *end)
{
    return put_totals(block, put_padding(block, end));
}

STEP uint8_t *put_extension_header(uint8_t *extension, const struct scap_event *event, size_t shared,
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

struct ending {
    uint8_t *next_block;
    uint8_t *value; /* for the caller to fill */
};

STEP struct ending end_with_option(uint8_t *block, uint8_t *end, uint16_t code, uint16_t size)
{
    size_t option_at = put_padding(block, end);
    uint8_t *option = block + option_at, *value = option + OPTION_HEAD_SIZE;
    store16(option, code);
    store16(option + sizeof code, size);
    if (size % 4)
        store32(value + padded(size) - 4, 0);
    return (struct ending){put_totals(block, option_at + OPTION_HEAD_SIZE + padded(size)), value};
}

/* The value is the `rest_size` bytes of the parameters that are not shared. */
STEP struct ending end_with_extension(struct file_buffer *carrier, uint8_t *block, uint8_t *end,
                                      const struct scap_event *event, size_t shared,
                                      unsigned type_format_count, size_t rest_size)
{
    struct ending ending;
    if (rest_size) {
        size_t at = carrier->size, size = EXTENSION_HEADER_SIZE + rest_size;
        ending = end_with_option(block, end, OPTION_REFERENCE, REFERENCE_SIZE);
        store32(ending.value, (uint32_t)(at - CARRIER_HEAD_SIZE));
        store32(ending.value + sizeof(uint32_t), (uint32_t)size);
        carrier->size = at + size;
        ending.value = carrier->data + at;
    } else {
        ending = end_with_option(block, end, OPTION_EXTENSION, EXTENSION_HEADER_SIZE);
    }
    ending.value = put_extension_header(ending.value, event, shared, type_format_count);
    return ending;
}

/* An invented event is hidden from other readers too. */
STEP bool is_hidden(const struct scap_event *event)
{
    return event->flags & (SCAP_EVENT_STATE_ONLY | SCAP_EVENT_INVENTED);
}

/*
 * Whether one of the first `count` parameters is empty though other readers need a value. The vector test may
 * also look at bytes past the last length; a false alarm there only leads to the exact loop.
 */
STEP bool lacks_a_value(const struct write_layout *layout, const struct scap_event *event, size_t count)
{
    typedef uint16_t lanes __attribute__((vector_size(LANE_COUNT * sizeof(uint16_t))));
    typedef uint64_t halves __attribute__((vector_size(sizeof(lanes))));
    if (event->params_size >= sizeof(lanes) && count <= LANE_COUNT) {
        lanes lengths, needed;
        memcpy(&lengths, event->params, sizeof lengths);
        memcpy(&needed, layout->needed_lanes, sizeof needed);
        halves lacking = (halves)((lanes)(lengths == 0) & needed);
        if (SCAP_LIKELY(!(lacking[0] | lacking[1])))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!load16(event->params + i * sizeof(uint16_t)) && (layout->needs_value >> i & 1))
            return true;
    return false;
}

/* Copies a run of `piece` to twice as many bytes, as two pieces that may overlap. */
STEP void put_two_pieces(uint8_t *to, const uint8_t *from, size_t size, size_t piece)
{
    memcpy(to, from, piece);
    memcpy(to + size - piece, from + size - piece, piece);
}

/* Most runs are too short to be worth a call. */
STEP uint8_t *put_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size > 32) {
        if (size <= 64)
            put_two_pieces(to, from, size, 32);
        else if (size <= 128)
            put_two_pieces(to, from, size, 64);
        else
            memcpy(to, from, size);
    } else if (size >= 16) {
        put_two_pieces(to, from, size, 16);
    } else if (size >= 8) {
        put_two_pieces(to, from, size, 8);
    } else if (size >= 4) {
        put_two_pieces(to, from, size, 4);
    } else if (size >= 2) {
        put_two_pieces(to, from, size, 2);
    } else if (size) {
        *to = *from;
    }
    return to + size;
}

/*
 * The functions from here to write_usual() return where the next block goes, or NULL for an event that is not
 * theirs.
 */

STEP uint8_t *write_bare(uint8_t *block, const struct scap_event *event, unsigned type)
{
    const uint8_t *params = event->params;
    size_t size = event->params_size;
    size_t trailer_at = padded(EVENT_AT + EVENT_HEADER_SIZE + size);
    uint8_t *at = put_head(block, event, false, false, type, event->param_count, size);
    store32(at + size, 0);
    put_bytes(at, params, size);
    return put_totals(block, trailer_at);
}

/* A generic event with no arguments, or from another writer's file, needs no extension. */
STEP uint8_t *write_bare_generic(uint8_t *block, const struct write_layout *layout,
                                 const struct scap_event *event)
{
    size_t count = event->param_count;
    if (!count || event->flags || event->truncated || event->params_size != 2 * count * sizeof(uint16_t) ||
        load16(event->params) != sizeof(uint16_t))
        return NULL;
    unsigned id = load16(event->params + count * sizeof(uint16_t));
    if (id >= PLAIN_SYSCALL_ID_LIMIT || event->type != SCAP_GENERIC_TYPE(id, layout->file_type))
        return NULL;
    return write_bare(block, event, layout->file_type);
}

/* The extension repeats the two small parameters, so that the reader need not put the event together. */
STEP uint8_t *write_generic(struct file_buffer *carrier, uint8_t *block, const struct write_layout *layout,
                            const struct scap_event *event, bool hides)
{
    enum {
        COUNT = 2,
        SIZE = 2 * COUNT * sizeof(uint16_t),
        BOTH_LENGTHS = 0x00020002
    };
    const uint8_t *params = event->params;
    size_t size = event->params_size;
    if (event->param_count <= COUNT)
        return write_bare_generic(block, layout, event);
    if (size < SIZE || load32(params) != BOTH_LENGTHS)
        return NULL;
    const uint8_t *ids = params + event->param_count * sizeof(uint16_t);
    uint8_t *at = put_head(block, event, false, hides, layout->file_type, COUNT, SIZE);
    store32(at, BOTH_LENGTHS);
    store32(at + SIZE / 2, load32(ids));
    if (load16(ids) >= PLAIN_SYSCALL_ID_LIMIT)
        store16(at + SIZE / 2, 0);
    struct ending ending = end_with_extension(carrier, block, at + SIZE, event, 0, COUNT, size);
    put_bytes(ending.value, params, size);
    return ending.next_block;
}

STEP uint8_t *write_marked(uint8_t *block, const struct write_layout *layout, const struct scap_event *event,
                           bool hides)
{
    if (lacks_a_value(layout, event, event->param_count))
        return NULL;
    uint8_t *at = put_head(block, event, false, hides, event->type, event->param_count, event->params_size);
    at = put_bytes(at, event->params, event->params_size);
    if (event->flags == SCAP_EVENT_STATE_ONLY && !event->truncated)
        return end_plainly(block, at);
    return end_with_extension(NULL, block, at, event, event->param_count, layout->format_count, 0).next_block;
}

/* For an event with more parameters than other readers accept. */
STEP uint8_t *write_split(struct file_buffer *carrier, uint8_t *block, const struct write_layout *layout,
                          const struct scap_event *event, bool hides)
{
    const uint8_t *params = event->params;
    size_t count = event->param_count, shared = layout->file_count;
    if (lacks_a_value(layout, event, shared))
        return NULL;
    size_t shared_lengths = shared * sizeof(uint16_t), all_lengths = count * sizeof(uint16_t),
           other_values = 0;
    for (size_t i = shared; i < count; i++)
        other_values += param_length(params, i, sizeof(uint16_t));
    size_t shared_values = event->params_size - all_lengths - other_values;
    size_t plain_size = shared_lengths + shared_values;

    uint8_t *at = put_head(block, event, false, hides, event->type, shared, plain_size);
    at = put_bytes(at, params, shared_lengths);
    at = put_bytes(at, params + all_lengths, shared_values);
    struct ending ending = end_with_extension(carrier, block, at, event, shared, layout->format_count,
                                              event->params_size - plain_size);
    at = put_bytes(ending.value, params + shared_lengths, all_lengths - shared_lengths);
    put_bytes(at, params + all_lengths + shared_values, other_values);
    return ending.next_block;
}

STEP uint8_t *write_extended(struct file_buffer *carrier, uint8_t *block, const struct write_layout *layout,
                             const struct scap_event *event, bool hides)
{
    if (event->param_count >= layout->count_bound || carrier->size >= EVENT_WRITER_CAPACITY)
        return NULL;
    if (event->type >= SCAP_GENERIC_BASE)
        return write_generic(carrier, block, layout, event, hides);
    return event->param_count > layout->file_count ? write_split(carrier, block, layout, event, hides)
                                                   : write_marked(block, layout, event, hides);
}

static __attribute__((noinline)) uint8_t *write_flagged(struct file_buffer *carrier, uint8_t *restrict block,
                                                        const struct write_layout *layout,
                                                        const struct scap_event *event)
{
    return event->flags & SCAP_EVENT_WIDE ? NULL
                                          : write_extended(carrier, block, layout, event, is_hidden(event));
}

STEP uint8_t *write_usual(struct event_writer *writer, uint8_t *block, const struct scap_event *event)
{
    if (!SCAP_LIKELY(event->type < SCAP_TYPE_LIMIT && event->params_size <= USUAL_PARAMS_LIMIT))
        return NULL;
    const struct write_layout *layout = writer->layouts + (size_t)event->type;
    if (!SCAP_LIKELY(event->flags == 0))
        return write_flagged(&writer->carrier, block, layout, event);
    if (event->param_count >= layout->bare_bound || event->truncated)
        return write_extended(&writer->carrier, block, layout, event, false);
    return lacks_a_value(layout, event, event->param_count) ? NULL : write_bare(block, event, event->type);
}

__attribute__((noinline)) size_t event_write_usual(struct event_writer *writer,
                                                   const struct scap_event *restrict events, size_t count)
{
    uint8_t *block = writer->blocks.data + writer->blocks.size;
    const uint8_t *full = writer->blocks.data + EVENT_WRITER_CAPACITY;
    const struct scap_event *event = events, *end = events + count;
    for (uint8_t *next; event < end && block < full && (next = write_usual(writer, block, event)); event++)
        block = next;
    writer->blocks.size = (size_t)(block - writer->blocks.data);
    return (size_t)(event - events);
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

    uint8_t *block = writer->blocks.data + writer->blocks.size;
    uint8_t *at =
        put_head(block, event, plain.is_large, is_hidden(event), plain.type, plain.params.count, plain_size);
    param_list_pack(&plain.params, 0, plain_length_size, at);
    at += plain_size;
    struct ending ending;
    if (is_stand_in) {
        ending = end_with_option(block, at, OPTION_EXTENSION, EXTENSION_HEADER_SIZE);
        memset(ending.value, 0, EXTENSION_HEADER_SIZE);
        ending.value[EXTENSION_FLAGS] = EXTENSION_STAND_IN;
    } else if (needs_extension(event, &plain)) {
        size_t length_size = param_length_size(event->flags);
        unsigned shared = count_shared(&params, &plain, event->flags);
        ending = end_with_extension(&writer->carrier, block, at, event, shared,
                                    scap_type_info(event->type)->format_param_count,
                                    param_list_size(&params, shared, length_size));
        param_list_pack(&params, shared, length_size, ending.value);
    } else {
        ending.next_block = end_plainly(block, at);
    }
    writer->blocks.size = (size_t)(ending.next_block - writer->blocks.data);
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

/* The carrier gets the time of the first event that follows it. */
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
    return (size_t)(end_plainly(block, block + writer->carrier.size) - block);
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
