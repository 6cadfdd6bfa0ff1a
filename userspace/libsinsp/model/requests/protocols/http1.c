/* HTTP/1.0 and 1.1, a line at a time, so that a head of any size takes no memory. */
#include "model/requests/protocols/protocol.h"

#define METHODS                                                                                              \
    " GET POST HEAD PUT DELETE OPTIONS PATCH CONNECT TRACE QUERY PURGE PROPFIND PROPPATCH MKCOL COPY MOVE "  \
    "LOCK UNLOCK REPORT SEARCH "
#define METHOD_LIMIT 16
#define STATUS_AT (sizeof "HTTP/1.1 " - 1)
#define STATUS_DIGITS 3
#define CHUNK_DIGIT_LIMIT 15

enum step {
    FIRST_LINE,
    HEADER,
    CHUNK_SIZE,
    TRAILER,
};

/* A flow's `count` is the Content-Length. */
enum flag {
    HAS_LENGTH = 1 << 0,
    IS_CHUNKED = 1 << 1,
    IN_LONG_LINE = 1 << 2, /* whose start has been read */
    UPGRADES_TO_HTTP2 = 1 << 3,
};

static size_t method_size(struct scap_bytes bytes)
{
    size_t size = 0;
    while (size < bytes.size && size < METHOD_LIMIT && bytes.data[size] >= 'A' && bytes.data[size] <= 'Z')
        size++;
    return size;
}

static bool has_known_method(struct scap_bytes line)
{
    struct word method;
    word_set(&method, bytes_before(line, ' '));
    return word_is_among(&method, METHODS);
}

static enum guess guess_request_line(const struct piece *piece)
{
    size_t size = method_size(piece->bytes);
    if (size == piece->bytes.size)
        return GUESS_MORE;
    if (!size || piece->bytes.data[size] != ' ')
        return GUESS_NO;
    struct scap_bytes line;
    if (first_line(piece->bytes, &line)) {
        line.size -= line.size > 0; /* the minor version */
        return bytes_end_with(line, LITERAL(" HTTP/1.")) ? GUESS_YES : GUESS_NO;
    }
    if (!piece_is_cut(piece))
        return GUESS_MORE;
    struct scap_bytes target = bytes_after(line, size + 1);
    bool has_target = bytes_start_with(target, LITERAL("/")) || bytes_start_with(target, LITERAL("http"));
    return has_target && has_known_method(line) ? GUESS_YES : GUESS_NO;
}

/* Anywhere but at the start of a connection, an unusual method is more likely the end of a usual one. */
static enum guess starts_request(const struct conversation *conversation, const struct piece *piece)
{
    enum guess guess = guess_request_line(piece);
    bool is_first = conversation->is_fresh && !conversation->protocol;
    return guess == GUESS_YES && !is_first && !has_known_method(piece->bytes) ? GUESS_NO : guess;
}

static enum guess starts_reply(const struct conversation *conversation, const struct piece *piece)
{
    (void)conversation;
    return guess_by_prefix(piece->bytes, LITERAL("HTTP/1."));
}

/* A line with no end is either cut by the capture or very long. */
static uint64_t past_line(struct flow *flow, const struct piece *piece, size_t size)
{
    flow->flags = (uint8_t)(size ? flow->flags & ~IN_LONG_LINE : flow->flags | IN_LONG_LINE);
    return size ? size : piece->bytes.size;
}

static uint64_t read_request_line(struct conversation *conversation, const struct piece *piece)
{
    struct flow *flow = conversation->asking;
    if (piece->bytes.data[0] == '\r' || piece->bytes.data[0] == '\n') /* some clients end a body so */
        return 1;
    enum guess guess = guess_request_line(piece);
    if (guess != GUESS_YES)
        return guess == GUESS_MORE ? NEED_MORE : NONSENSE;
    struct scap_bytes line, method = bytes_before(piece->bytes, ' ');
    size_t size = first_line(piece->bytes, &line);
    struct scap_bytes rest = bytes_after(line, method.size + 1), path = bytes_before(rest, ' ');
    struct request *request = request_begin(conversation);
    word_set(&request->method, method);
    request_set_path(conversation, request, path, !size && path.size == rest.size);
    flow->step = HEADER;
    return past_line(flow, piece, size);
}

static bool reply_has_no_body(const struct request *request)
{
    struct scap_bytes status = word_text(&request->status);
    return bytes_equal(word_text(&request->method), LITERAL("HEAD")) || bytes_equal(status, LITERAL("101")) ||
           bytes_equal(status, LITERAL("204")) || bytes_equal(status, LITERAL("304"));
}

static uint64_t read_status_line(struct conversation *conversation, const struct piece *piece)
{
    struct flow *flow = conversation->answering;
    struct scap_bytes line;
    size_t size = first_line(piece->bytes, &line);
    if (starts_reply(conversation, piece) == GUESS_NO)
        return NONSENSE;
    if (!size && !piece_is_cut(piece))
        return NEED_MORE;
    uint64_t code;
    if (line.size < STATUS_AT + STATUS_DIGITS)
        return NONSENSE;
    struct scap_bytes digits = {line.data + STATUS_AT, STATUS_DIGITS};
    if (!bytes_to_number(digits, &code))
        return NONSENSE;
    struct request *request = request_being_answered(conversation);
    bool is_final = code >= 200 || code == 101; /* the others only come before the real one */
    word_set(&request->status, is_final ? digits : NO_BYTES);
    request->has_failed = code >= 400;
    request->has_content_length = reply_has_no_body(request); /* even if the rest of the head is cut off */
    request->content_length = 0;
    request->answered_at = is_final ? conversation->tracker->piece_time : 0;
    flow->step = HEADER;
    return past_line(flow, piece, size);
}

/* `name` has its colon. */
static bool is_header(struct scap_bytes line, struct scap_bytes name, struct scap_bytes *value)
{
    if (!bytes_start_with_any_case(line, name))
        return false;
    *value = bytes_after(line, name.size);
    while (value->size && (value->data[0] == ' ' || value->data[0] == '\t'))
        *value = bytes_after(*value, 1);
    while (value->size && value->data[value->size - 1] == ' ')
        value->size--;
    return true;
}

static void read_header(struct conversation *conversation, struct flow *flow, struct scap_bytes line,
                        bool is_whole)
{
    struct request *request = flow->owner;
    bool is_reply = flow == conversation->answering;
    struct scap_bytes value;
    switch (line.data[0] | ' ') {
    case 'h':
        if (request && !is_reply && is_header(line, LITERAL("host:"), &value))
            request_set_text(conversation, request, &request->host, value);
        break;
    case 'c':
        if (!is_whole || !is_header(line, LITERAL("content-length:"), &value) ||
            !bytes_to_number(value, &flow->count))
            break;
        flow->flags |= HAS_LENGTH;
        if (request && is_reply) {
            request->has_content_length = true;
            request->content_length = flow->count;
        }
        break;
    case 't':
        if (is_header(line, LITERAL("transfer-encoding:"), &value) && value.size >= strlen("chunked") &&
            bytes_start_with_any_case(bytes_after(value, value.size - strlen("chunked")), LITERAL("chunked")))
            flow->flags |= IS_CHUNKED;
        break;
    case 'u':
        if (is_header(line, LITERAL("upgrade:"), &value) && bytes_equal(value, LITERAL("h2c")))
            flow->flags |= UPGRADES_TO_HTTP2;
        break;
    default:
        break;
    }
}

static uint64_t with_body(struct flow *flow, uint64_t size, uint64_t unless_framed)
{
    if (flow->flags & IS_CHUNKED) {
        flow->step = CHUNK_SIZE;
        return size;
    }
    return last_of_message(flow, flow->flags & HAS_LENGTH ? size + flow->count : unless_framed);
}

static uint64_t end_reply_head(struct conversation *conversation, uint64_t size)
{
    struct flow *flow = conversation->answering;
    struct request *request = flow->owner;
    if (!request) /* it is not known whether there is a body */
        return flow->flags & (HAS_LENGTH | IS_CHUNKED) ? NONSENSE : last_of_message(flow, size);
    struct scap_bytes status = word_text(&request->status), method = word_text(&request->method);
    if (!status.size) {
        *flow = (struct flow){.owner = request};
        return size;
    }
    request->head_bytes = request->reply_bytes + size;
    if (status.data[0] == '1' || (status.data[0] == '2' && bytes_equal(method, LITERAL("CONNECT"))))
        conversation_switch(conversation, flow->flags & UPGRADES_TO_HTTP2 ? &HTTP2 : NULL);
    if (conversation->is_switching || reply_has_no_body(request))
        return last_of_message(flow, size);
    return with_body(flow, size, ALL_THE_REST);
}

/* All the whole lines that there are, up to the empty one. */
static uint64_t read_headers(struct conversation *conversation, struct flow *flow, const struct piece *piece)
{
    size_t done = 0;
    struct scap_bytes line;
    for (size_t size; (size = first_line(bytes_after(piece->bytes, done), &line));) {
        done += size;
        if (line.size && flow->step == HEADER)
            read_header(conversation, flow, line, true);
        if (line.size)
            continue;
        if (flow->step == TRAILER)
            return last_of_message(flow, done);
        return flow == conversation->asking ? with_body(flow, done, done)
                                            : end_reply_head(conversation, done);
    }
    if (done || !piece_is_cut(piece))
        return done;
    if (line.size && flow->step == HEADER)
        read_header(conversation, flow, line, false);
    return past_line(flow, piece, 0);
}

static uint64_t read_chunk(struct flow *flow, const struct piece *piece)
{
    struct scap_bytes line;
    size_t size = first_line(piece->bytes, &line), digits = 0;
    if (!size)
        return NEED_MORE;
    uint64_t length = 0;
    for (; digits < line.size && digits <= CHUNK_DIGIT_LIMIT; digits++) {
        char digit = (char)(line.data[digits] | ' ');
        if (!is_digit(line.data[digits]) && (digit < 'a' || digit > 'f'))
            break;
        length = length << 4 | (uint64_t)(is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    if (!digits || digits > CHUNK_DIGIT_LIMIT)
        return NONSENSE;
    if (length)
        return size + length + strlen("\r\n");
    flow->step = TRAILER;
    return size;
}

static uint64_t read_rest(struct conversation *conversation, struct flow *flow, const struct piece *piece)
{
    struct scap_bytes line;
    if (flow->flags & IN_LONG_LINE)
        return past_line(flow, piece, first_line(piece->bytes, &line));
    return flow->step == CHUNK_SIZE ? read_chunk(flow, piece) : read_headers(conversation, flow, piece);
}

static uint64_t read_request(struct conversation *conversation, const struct piece *piece)
{
    struct flow *flow = conversation->asking;
    return flow->step == FIRST_LINE ? read_request_line(conversation, piece)
                                    : read_rest(conversation, flow, piece);
}

static uint64_t read_reply(struct conversation *conversation, const struct piece *piece)
{
    struct flow *flow = conversation->answering;
    return flow->step == FIRST_LINE ? read_status_line(conversation, piece)
                                    : read_rest(conversation, flow, piece);
}

const struct protocol HTTP1 = {
    .name = "http",
    .starts_request = starts_request,
    .starts_reply = starts_reply,
    .read_request = read_request,
    .read_reply = read_reply,
    .least_request = sizeof "GET / HTTP/1.0\n\n" - 1,
    .is_in_order = true,
    .marks_replies = true,
};
