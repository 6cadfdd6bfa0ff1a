/* HTTP/2 and gRPC in clear text. A request is a stream, and its id the stream's. */
#include "model/requests/protocols/hpack.h"
#include "model/requests/protocols/protocol.h"

#define PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
#define FRAME_HEAD_SIZE 9
#define USUAL_FRAME_LIMIT 16384
#define PRIORITY_SIZE 5
#define STREAM_ID_SIZE 4
/* What the two tables of headers are counted as. They are at most 64 KiB each, and mostly empty. */
#define TABLE_BYTES (32 << 10)

enum frame_type {
    DATA,
    HEADERS,
    PRIORITY,
    RST_STREAM,
    SETTINGS,
    PUSH_PROMISE,
    PING,
    GOAWAY,
    WINDOW_UPDATE,
    CONTINUATION,
};

enum frame_flag {
    END_STREAM = 0x01,
    END_HEADERS = 0x04,
    PADDED = 0x08,
    HAS_PRIORITY = 0x20,
};

/* The bits of a request's `kind`. */
enum {
    IS_GRPC = 1 << 0,
    IS_PLAIN = 1 << 1, /* until one of those two is known, a 200 may say nothing of the outcome */
    LACKS_HEADERS = 1 << 2,
    HAS_200 = 1 << 3,
};

struct frame {
    uint32_t length, stream;
    uint8_t type, flags;
};

/* A flow's `count` is what is left of the current frame's part of it. */
struct header_block {
    struct hpack hpack;
    uint8_t padding;
    bool is_open, is_broken, is_last_frame, ends_stream;
};

struct session {
    struct header_block blocks[2]; /* by enum direction */
    uint32_t last_stream;
    bool is_counted;
};

static struct frame frame_at(const char *head)
{
    return (struct frame){big_endian(head, 3), big_endian(head + 5, 4) & INT32_MAX, (uint8_t)head[3],
                          (uint8_t)head[4]};
}

static enum guess starts_frame(const struct conversation *conversation, const struct piece *piece)
{
    const struct session *session = conversation->protocol_state;
    if (piece->bytes.size < FRAME_HEAD_SIZE)
        return piece->bytes.data[0] ? GUESS_NO : GUESS_MORE;
    struct frame frame = frame_at(piece->bytes.data);
    bool is_of_stream = frame.stream % 2 && frame.stream <= session->last_stream + 2 * OPEN_REQUEST_LIMIT;
    bool fits = frame.type <= HEADERS         ? is_of_stream && !(frame.flags & ~0x2d)
                : frame.type == RST_STREAM    ? is_of_stream && frame.length == 4
                : frame.type == PING          ? !frame.stream && frame.length == 8
                : frame.type == WINDOW_UPDATE ? !frame.flags && frame.length == 4
                                              : false;
    return fits && frame.length <= USUAL_FRAME_LIMIT ? GUESS_YES : GUESS_NO;
}

static enum guess starts_request(const struct conversation *conversation, const struct piece *piece)
{
    return conversation->protocol ? starts_frame(conversation, piece)
                                  : guess_by_prefix(piece->bytes, LITERAL(PREFACE));
}

static void take_kind_header(struct request *request, struct scap_bytes name, struct scap_bytes value)
{
    if (bytes_equal(name, LITERAL("content-type")) && bytes_start_with(value, LITERAL("application/grpc")))
        request->kind |= IS_GRPC;
    else if (bytes_equal(name, LITERAL(HPACK_UNKNOWN_NAME)))
        request->kind |= LACKS_HEADERS;
}

static void settle_200(struct request *request)
{
    if ((request->kind & (HAS_200 | IS_PLAIN | IS_GRPC)) == (HAS_200 | IS_PLAIN) && !request->status.size)
        word_set(&request->status, LITERAL("200"));
}

static void take_request_header(void *context, struct scap_bytes name, struct scap_bytes value)
{
    struct conversation *conversation = context;
    struct request *request = conversation->asking->owner;
    if (!request)
        return;
    take_kind_header(request, name, value);
    if (bytes_equal(name, LITERAL(":method"))) {
        word_set(&request->method, value);
        request->kind |= bytes_equal(value, LITERAL("POST")) ? 0 : IS_PLAIN;
    }
    if (bytes_equal(name, LITERAL(":path")))
        request_set_path(conversation, request, value, false);
    else if (bytes_equal(name, LITERAL(":authority")))
        request_set_text(conversation, request, &request->host, value);
}

static void set_grpc_status(struct request *request, uint64_t code)
{
    static const char *const names[] = {
        "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
        "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
        "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
        "DATA_LOSS", "UNAUTHENTICATED"};
    if (code < COUNT_OF(names))
        word_set(&request->status, bytes_of(names[code]));
    else
        word_set_number(&request->status, "GRPC_", (unsigned)code);
    request->has_failed = code != 0;
}

static void take_reply_header(void *context, struct scap_bytes name, struct scap_bytes value)
{
    const struct conversation *conversation = context;
    struct request *request = conversation->answering->owner;
    uint64_t number;
    if (!request)
        return;
    take_kind_header(request, name, value);
    if (!bytes_to_number(value, &number))
        return;
    if (bytes_equal(name, LITERAL("grpc-status"))) {
        set_grpc_status(request, number);
    } else if (bytes_equal(name, LITERAL("content-length"))) {
        request->has_content_length = true;
        request->content_length = number;
    } else if (bytes_equal(name, LITERAL(":status")) && number == 200) {
        request->kind |= HAS_200;
    } else if (bytes_equal(name, LITERAL(":status")) && number > 200) {
        word_set(&request->status, value);
        request->has_failed = number >= 400;
    }
}

static struct header_block *block_of(struct conversation *conversation, const struct flow *flow)
{
    return &((struct session *)conversation->protocol_state)->blocks[flow - conversation->flows];
}

static uint64_t end_stream(struct conversation *conversation, struct flow *flow, uint64_t size)
{
    if (flow == conversation->answering && flow->owner)
        flow->owner->is_blurred = false;
    return last_of_message(flow, size);
}

/* `bytes` come after `done` bytes of the piece. */
static uint64_t read_block(struct conversation *conversation, struct flow *flow, const struct piece *piece,
                           size_t done)
{
    struct header_block *block = block_of(conversation, flow);
    struct scap_bytes bytes = bytes_up_to(bytes_after(piece->bytes, done), flow->count);
    bool ends_frame = bytes.size == flow->count;
    header_visitor *visit = flow == conversation->asking ? take_request_header : take_reply_header;
    if (!block->is_broken)
        block->is_broken =
            !hpack_read(&block->hpack, bytes, ends_frame && block->is_last_frame, visit, conversation);
    if (!ends_frame && !piece->missing) {
        flow->count -= bytes.size;
        return done + bytes.size;
    }
    if (!ends_frame) {
        hpack_forget(&block->hpack);
        block->is_broken = true;
    }
    uint64_t size = done + flow->count + block->padding;
    flow->count = 0;
    block->is_open = !block->is_last_frame;
    if (flow->owner && flow == conversation->answering)
        settle_200(flow->owner);
    else if (flow->owner && !block->is_open && !block->is_broken && !(flow->owner->kind & LACKS_HEADERS))
        flow->owner->kind |= IS_PLAIN;
    return block->is_last_frame && block->ends_stream ? end_stream(conversation, flow, size) : size;
}

static void begin_stream(struct conversation *conversation, uint32_t stream)
{
    struct session *session = conversation->protocol_state;
    struct tracker *tracker = conversation->tracker;
    session->last_stream = stream;
    request_begin(conversation)->id = stream;
    tracker->bytes += session->is_counted ? 0 : TABLE_BYTES;
    session->is_counted = true;
    if (!HPACK_IS_BUILT && !tracker->told_of_hpack)
        sinsp_notice(tracker->sinsp,
                     "HTTP/2 requests have no method, target or status: this build lacks libnghttp2");
    tracker->told_of_hpack = true;
}

static void find_owner(struct conversation *conversation, struct flow *flow, const struct frame *frame)
{
    const struct session *session = conversation->protocol_state;
    bool is_of_message = frame->type == DATA || frame->type == HEADERS;
    struct request *request = is_of_message ? request_with_id(conversation, frame->stream) : NULL;
    if (flow == conversation->answering)
        request_answer(conversation, request);
    else if (frame->type == HEADERS && frame->stream > session->last_stream)
        begin_stream(conversation, frame->stream);
    else
        flow->owner = request;
}

static uint64_t read_headers_frame(struct conversation *conversation, struct flow *flow,
                                   const struct frame *frame, const struct piece *piece)
{
    struct header_block *block = block_of(conversation, flow);
    bool is_first = frame->type != CONTINUATION, is_padded = is_first && (frame->flags & PADDED);
    size_t before = is_padded + (frame->type == PUSH_PROMISE               ? STREAM_ID_SIZE
                                 : is_first && frame->flags & HAS_PRIORITY ? PRIORITY_SIZE
                                                                           : 0);
    if (piece->bytes.size < FRAME_HEAD_SIZE + before)
        return NEED_MORE;
    block->padding = is_padded ? (uint8_t)piece->bytes.data[FRAME_HEAD_SIZE] : 0;
    if (before + block->padding > frame->length || is_first == block->is_open)
        return NONSENSE;
    if (is_first) {
        find_owner(conversation, flow, frame);
        block->is_broken = false;
        block->ends_stream = frame->type == HEADERS && (frame->flags & END_STREAM);
    }
    block->is_open = true;
    block->is_last_frame = frame->flags & END_HEADERS;
    flow->count = frame->length - before - block->padding;
    return read_block(conversation, flow, piece, FRAME_HEAD_SIZE + before);
}

static void reset_stream(struct conversation *conversation, uint32_t stream)
{
    struct request *request = request_with_id(conversation, stream);
    if (!request || request->is_doubtful)
        return;
    word_set(&request->status, LITERAL("reset"));
    request->last_reply_at = conversation->tracker->now;
    request_report(conversation, request, REQUEST_FAILED);
}

static uint64_t read_frame(struct conversation *conversation, struct flow *flow, const struct piece *piece)
{
    if (flow->count)
        return read_block(conversation, flow, piece, 0);
    if (piece->bytes.size < FRAME_HEAD_SIZE)
        return NEED_MORE;
    struct frame frame = frame_at(piece->bytes.data);
    if (frame.type == HEADERS || frame.type == PUSH_PROMISE || frame.type == CONTINUATION)
        return read_headers_frame(conversation, flow, &frame, piece);
    if (block_of(conversation, flow)->is_open)
        return NONSENSE;
    find_owner(conversation, flow, &frame);
    if (frame.type == RST_STREAM)
        reset_stream(conversation, frame.stream);
    uint64_t size = FRAME_HEAD_SIZE + frame.length;
    if (frame.type != DATA || !(frame.flags & END_STREAM))
        return size;
    if (flow->owner && flow == conversation->answering) { /* gRPC would end in trailers */
        flow->owner->kind |= IS_PLAIN;
        settle_200(flow->owner);
    }
    return end_stream(conversation, flow, size);
}

static uint64_t read_request(struct conversation *conversation, const struct piece *piece)
{
    const struct session *session = conversation->protocol_state;
    enum guess preface = session->last_stream ? GUESS_NO : guess_by_prefix(piece->bytes, LITERAL(PREFACE));
    if (preface == GUESS_NO)
        return read_frame(conversation, conversation->asking, piece);
    return preface == GUESS_YES ? strlen(PREFACE) : NEED_MORE;
}

static uint64_t read_reply(struct conversation *conversation, const struct piece *piece)
{
    return read_frame(conversation, conversation->answering, piece);
}

static void lose(struct conversation *conversation, struct flow *flow)
{
    struct header_block *block = block_of(conversation, flow);
    hpack_forget(&block->hpack);
    block->is_open = false;
    if (flow == conversation->asking)
        flow->owner = NULL;
}

static void forget(struct conversation *conversation)
{
    struct session *session = conversation->protocol_state;
    hpack_forget(&session->blocks[INCOMING].hpack);
    hpack_forget(&session->blocks[OUTGOING].hpack);
    conversation->tracker->bytes -= session->is_counted ? TABLE_BYTES : 0;
}

const struct protocol HTTP2 = {
    .name = "http2",
    .starts_request = starts_request,
    .starts_reply = starts_frame,
    .read_request = read_request,
    .read_reply = read_reply,
    .lose = lose,
    .forget = forget,
    .state_size = sizeof(struct session),
    .least_request = FRAME_HEAD_SIZE + 1,
    .marks_replies = true,
    .speaks_first = true,
};
