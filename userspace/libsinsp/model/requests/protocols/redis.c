/* Redis's RESP2 and RESP3. A flow's `count` is the number of values that its message still lacks. */
#include "model/requests/protocols/protocol.h"

/* A connection is recognised by one of these, since any array of strings has the form of a command. */
#define COMMON_COMMANDS                                                                                      \
    " GET SET PING AUTH HELLO SELECT CLIENT CONFIG COMMAND INFO DEL UNLINK EXISTS EXPIRE PEXPIRE TTL TYPE "  \
    "INCR INCRBY DECR MGET MSET SETEX PSETEX SETNX GETEX HGET HSET HMGET HMSET HGETALL HDEL HINCRBY LPUSH "  \
    "RPUSH LPOP RPOP BLPOP BRPOP BLMOVE BRPOPLPUSH LLEN LRANGE SADD SREM SPOP SMEMBERS SISMEMBER ZADD ZREM " \
    "ZRANGE ZSCORE ZRANGEBYSCORE ZPOPMIN XADD XREAD XREADGROUP XACK SCAN KEYS MULTI EXEC WATCH EVAL "        \
    "EVALSHA SCRIPT FCALL PUBLISH SUBSCRIBE PSUBSCRIBE CLUSTER DBSIZE FLUSHALL FLUSHDB DEBUG ECHO "
#define NUMBER_LINE_LIMIT 24
#define VALUE_LIMIT (1ULL << 40)

enum step {
    ARRAY,
    COMMAND,
    FIRST_ARGUMENT,
    SECOND_ARGUMENT,
    OTHER_VALUES,
};

/* Of a command. */
enum kind {
    PLAIN,
    HIDES_ARGUMENT, /* it is a password, a script or data, and no key */
    STARTS_FEED,    /* after its reply the server sends what nobody asks for */
    MAY_MUTE,
};

/* Reads a line such as "$12" or "*-1". Gives its size, NEED_MORE or NONSENSE. */
static uint64_t read_number_line(struct scap_bytes bytes, int64_t *number)
{
    bytes = bytes_up_to(bytes, NUMBER_LINE_LIMIT);
    bool is_negative = bytes.size > 1 && bytes.data[1] == '-';
    size_t first = 1 + is_negative, at = first;
    uint64_t value = 0;
    for (; at < bytes.size && is_digit(bytes.data[at]) && value < VALUE_LIMIT; at++)
        value = value * 10 + (uint64_t)(bytes.data[at] - '0');
    if (at + strlen("\r\n") > bytes.size)
        return bytes.size < NUMBER_LINE_LIMIT && (at == bytes.size || bytes.data[at] == '\r') ? NEED_MORE
                                                                                              : NONSENSE;
    *number = is_negative ? -1 : (int64_t)value;
    return at > first && bytes.data[at] == '\r' && bytes.data[at + 1] == '\n' ? at + strlen("\r\n")
                                                                              : NONSENSE;
}

static bool is_size(uint64_t result)
{
    return result != NEED_MORE && result != NONSENSE;
}

/* Reads "$N" and finds what there is of the string after it. Gives the size of both. */
static uint64_t read_string(struct scap_bytes bytes, struct scap_bytes *string, bool *is_whole)
{
    int64_t length;
    uint64_t size = bytes.data[0] == '$' ? read_number_line(bytes, &length) : NONSENSE;
    if (!is_size(size) || length < 0)
        return size == NEED_MORE ? size : NONSENSE;
    *string = bytes_up_to(bytes_after(bytes, (size_t)size), (uint64_t)length);
    *is_whole = string->size == (uint64_t)length;
    return size + (uint64_t)length + strlen("\r\n");
}

static enum guess starts_request(const struct conversation *conversation, const struct piece *piece)
{
    if (piece->bytes.data[0] != '*')
        return guess_by_prefix(piece->bytes, LITERAL("PING\r\n"));
    int64_t count;
    struct scap_bytes name;
    bool is_whole = false;
    uint64_t size = read_number_line(piece->bytes, &count);
    if (is_size(size) && size < piece->bytes.size)
        size = count > 0 ? read_string(bytes_after(piece->bytes, (size_t)size), &name, &is_whole) : NONSENSE;
    if (!is_whole)
        return size == NONSENSE ? GUESS_NO : GUESS_MORE;
    struct word command;
    word_set_upper_case(&command, name);
    bool is_command = conversation->protocol ? name.size && is_letter(name.data[0])
                                             : word_is_among(&command, COMMON_COMMANDS);
    return is_command ? GUESS_YES : GUESS_NO;
}

static enum guess starts_reply(const struct conversation *conversation, const struct piece *piece)
{
    (void)conversation;
    return piece->bytes.data[0] && strchr("+-:$*_#,(!=%~|>", piece->bytes.data[0]) ? GUESS_YES : GUESS_NO;
}

static void name_command(struct request *request, struct scap_bytes name)
{
    static const struct {
        struct word name;
        uint8_t kind;
    } special[] = {
#define ROW(name, kind) {{sizeof(name) - 1, name}, kind}
        ROW("AUTH", HIDES_ARGUMENT),    ROW("PING", HIDES_ARGUMENT),    ROW("ECHO", HIDES_ARGUMENT),
        ROW("EVAL", HIDES_ARGUMENT),    ROW("EVAL_RO", HIDES_ARGUMENT), ROW("SUBSCRIBE", STARTS_FEED),
        ROW("PSUBSCRIBE", STARTS_FEED), ROW("SSUBSCRIBE", STARTS_FEED), ROW("MONITOR", STARTS_FEED),
        ROW("SYNC", STARTS_FEED),       ROW("PSYNC", STARTS_FEED),      ROW("CLIENT", MAY_MUTE),
#undef ROW
    };
    word_set_upper_case(&request->method, name);
    for (size_t i = 0; name.size >= strlen("AUTH") && i < COUNT_OF(special); i++)
        if (bytes_equal(word_text(&request->method), word_text(&special[i].name)))
            request->kind = special[i].kind;
}

static void take_argument(struct conversation *conversation, struct request *request, enum step step,
                          struct scap_bytes text, bool is_whole)
{
    if (step == COMMAND) {
        name_command(request, is_whole ? text : NO_BYTES);
    } else if (step == FIRST_ARGUMENT && request->kind != HIDES_ARGUMENT) {
        request_set_text(conversation, request, &request->target, text);
        request->target_is_cut |= !is_whole;
    } else if (step == SECOND_ARGUMENT && request->kind == MAY_MUTE &&
               bytes_start_with_any_case(request->target, LITERAL("reply")) &&
               !bytes_start_with_any_case(text, LITERAL("on"))) {
        conversation_switch(conversation, &OPAQUE);
    }
}

/* A command typed as one line. */
static uint64_t read_inline(struct conversation *conversation, const struct piece *piece)
{
    struct scap_bytes line, word;
    size_t size = first_line(piece->bytes, &line);
    if (line.size && !is_letter(line.data[0]))
        return NONSENSE;
    if (!size || !line.size)
        return size;
    struct request *request = request_begin(conversation);
    for (enum step step = COMMAND; step < OTHER_VALUES && bytes_next_item(&line, ' ', &word); step++)
        take_argument(conversation, request, step, word, true);
    return last_of_message(conversation->asking, size);
}

static uint64_t read_request(struct conversation *conversation, const struct piece *piece)
{
    struct flow *flow = conversation->asking;
    if (flow->step == ARRAY) {
        if (piece->bytes.data[0] != '*')
            return read_inline(conversation, piece);
        int64_t count;
        uint64_t size = read_number_line(piece->bytes, &count);
        if (!is_size(size) || count <= 0)
            return size;
        request_begin(conversation);
        flow->step = COMMAND;
        flow->count = (uint64_t)count;
        return size;
    }
    struct scap_bytes text;
    bool is_whole;
    uint64_t size = read_string(piece->bytes, &text, &is_whole);
    if (!is_size(size))
        return size;
    struct request *request = flow->owner;
    if (request && flow->step < (request->kind == MAY_MUTE ? OTHER_VALUES : SECOND_ARGUMENT)) {
        if (!is_whole && !piece_is_cut(piece))
            return NEED_MORE;
        take_argument(conversation, request, flow->step, text, is_whole);
    }
    flow->step += flow->step < OTHER_VALUES;
    return --flow->count ? size : last_of_message(flow, size);
}

/* Gives the size of a value less that of the `inner` values which follow it. */
static uint64_t read_value(const struct piece *piece, uint64_t *inner, bool *is_nil)
{
    char type = piece->bytes.data[0];
    struct scap_bytes line;
    int64_t number;
    uint64_t size;
    switch (type) {
    case '$':
    case '=':
    case '!':
        size = read_number_line(piece->bytes, &number);
        *is_nil = is_size(size) && number < 0;
        return !is_size(size) || *is_nil ? size : size + (uint64_t)number + strlen("\r\n");
    case '*':
    case '~':
    case '>':
    case '%':
    case '|':
        size = read_number_line(piece->bytes, &number);
        *is_nil = is_size(size) && number < 0;
        if (is_size(size) && !*is_nil) /* attributes are pairs, and come before the value itself */
            *inner = type == '%'   ? 2 * (uint64_t)number
                     : type == '|' ? 2 * (uint64_t)number + 1
                                   : (uint64_t)number;
        return size;
    default:
        *is_nil = type == '_';
        return starts_reply(NULL, piece) == GUESS_YES ? first_line(piece->bytes, &line) : NONSENSE;
    }
}

static void begin_reply(struct conversation *conversation, const struct piece *piece, bool is_nil)
{
    char type = piece->bytes.data[0];
    if (type == '>' && !(conversation->awaiting && conversation->awaiting->kind == STARTS_FEED))
        return;
    struct request *request = request_being_answered(conversation);
    request->has_failed = type == '-' || type == '!';
    struct scap_bytes line;
    if (type == '-') {
        first_line(bytes_after(piece->bytes, 1), &line);
        word_set(&request->status, line.size ? bytes_before(line, ' ') : LITERAL("ERR"));
    } else {
        word_set(&request->status, type == '!' ? LITERAL("ERR") : is_nil ? LITERAL("nil") : LITERAL("OK"));
    }
    if (request->kind == STARTS_FEED && !request->has_failed) {
        conversation_switch(conversation, NULL);
        conversation->is_fresh = false;
    }
}

static uint64_t read_reply(struct conversation *conversation, const struct piece *piece)
{
    struct flow *flow = conversation->answering;
    uint64_t inner = 0;
    bool is_nil;
    uint64_t size = read_value(piece, &inner, &is_nil);
    /* The first word of a line that is cut is enough for a status. */
    bool is_cut_error = size == NEED_MORE && piece->missing && piece->bytes.data[0] == '-' &&
                        memchr(piece->bytes.data, ' ', piece->bytes.size);
    if (!flow->count && (is_size(size) || is_cut_error)) {
        begin_reply(conversation, piece, is_nil);
        flow->count = 1;
    }
    if (!is_size(size))
        return size;
    flow->count += inner - 1;
    return flow->count ? size : last_of_message(flow, size);
}

const struct protocol REDIS = {
    .name = "redis",
    .starts_request = starts_request,
    .starts_reply = starts_reply,
    .read_request = read_request,
    .read_reply = read_reply,
    .least_request = 1,
    .is_in_order = true,
    .needs_role = true,
};
