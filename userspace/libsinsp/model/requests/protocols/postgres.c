/*
 * PostgreSQL's protocol 3. A message is a letter, then 4 bytes of length that count themselves. A simple
 * query is one request. So is each Execute, with the Parse, Bind and Describe before it and any Sync after
 * it.
 */
#include "model/requests/protocols/sql.h"

#define LENGTH_SIZE 4
#define HEAD_SIZE (1 + LENGTH_SIZE)
#define LENGTH_LIMIT (1U << 30)
#define NAME_LIMIT 64
#define STARTUP_LIMIT 10000

/* What a message with no letter has after its length. */
#define PROTOCOL_MAJOR 3
#define CANCEL_CODE 80877102
#define SSL_CODE 80877103
#define GSS_CODE 80877104

/* The bits of a request's `kind`. */
enum {
    HAS_PARSE = 1 << 0,
    HAS_BIND = 1 << 1,
    HAS_EXECUTE = 1 << 2,
    AWAITS_READY = 1 << 3, /* its reply runs to a ReadyForQuery */
    IS_LOGIN = 1 << 4,
};

struct session {
    struct id_map prepared; /* by the hash of the name */
    bool awaits_choice;     /* one byte, which says whether to encrypt */
    bool is_skipping;       /* after an error the server ignores all up to a Sync */
    bool repeats_sync;      /* the server has ignored one, since a COPY began */
};

struct message {
    char letter;
    uint64_t size;
    struct scap_bytes body; /* what there is of it */
    bool is_whole;
};

static bool read_message(const struct piece *piece, struct message *message)
{
    if (piece->bytes.size < HEAD_SIZE)
        return false;
    uint32_t length = big_endian(piece->bytes.data + 1, LENGTH_SIZE);
    bool is_sane = length >= LENGTH_SIZE && length <= LENGTH_LIMIT;
    *message = (struct message){is_sane ? piece->bytes.data[0] : '\0', 1 + (uint64_t)length, NO_BYTES, false};
    message->body = bytes_up_to(bytes_after(piece->bytes, HEAD_SIZE), length - LENGTH_SIZE);
    message->is_whole = HEAD_SIZE + message->body.size == message->size;
    return true;
}

static bool is_among(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

/* False if its NUL is not there. */
static bool take_string(struct scap_bytes *body, struct scap_bytes *string)
{
    *string = bytes_before(*body, '\0');
    bool is_whole = string->size < body->size;
    *body = bytes_after(*body, string->size + is_whole);
    return is_whole;
}

static enum guess guess_name(struct scap_bytes *body)
{
    struct scap_bytes name;
    bool is_whole = take_string(body, &name);
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] < ' ' || name.data[i] > '~' || i == NAME_LIMIT)
            return GUESS_NO;
    return is_whole ? GUESS_YES : GUESS_MORE;
}

static enum guess guess_startup(struct scap_bytes bytes)
{
    if (bytes.size < 2 * LENGTH_SIZE)
        return GUESS_MORE;
    uint32_t length = big_endian(bytes.data, LENGTH_SIZE), code = big_endian(bytes.data + LENGTH_SIZE, 4);
    bool is_known =
        code == SSL_CODE || code == GSS_CODE || code == CANCEL_CODE || code >> 8 == PROTOCOL_MAJOR << 8;
    return is_known && length >= 2 * LENGTH_SIZE && length <= STARTUP_LIMIT ? GUESS_YES : GUESS_NO;
}

static enum guess guess_body(const struct message *message)
{
    struct scap_bytes body = message->body;
    enum guess guess = message->letter == 'Q' ? GUESS_YES : guess_name(&body);
    if (guess != GUESS_YES)
        return guess;
    if (message->letter != 'B')
        return sql_guess(body);
    if ((guess = guess_name(&body)) != GUESS_YES)
        return guess;
    /* The number of format codes, and then the first of them or the number of parameters, are small. */
    return body.size < 3 ? GUESS_MORE : !body.data[0] && !body.data[2] ? GUESS_YES : GUESS_NO;
}

static enum guess starts_request(const struct conversation *conversation, const struct piece *piece)
{
    if (!piece->bytes.data[0])
        return guess_startup(piece->bytes);
    struct message message;
    if (!is_among(piece->bytes.data[0], conversation->protocol ? "QPBCX" : "QPB"))
        return GUESS_NO;
    if (!read_message(piece, &message))
        return GUESS_MORE;
    if (!message.letter || message.size >> 24)
        return GUESS_NO;
    if (conversation->protocol && message.size <= piece->bytes.size + piece->missing)
        return GUESS_YES;
    enum guess guess = is_among(message.letter, "QPB") ? guess_body(&message) : GUESS_NO;
    return guess == GUESS_MORE && message.is_whole ? GUESS_NO : guess;
}

static enum guess starts_reply(const struct conversation *conversation, const struct piece *piece)
{
    (void)conversation;
    struct message message;
    if (!read_message(piece, &message))
        return GUESS_MORE;
    return is_among(message.letter, "123ACDEGHINRSTVZnst") && !(message.size >> 24) ? GUESS_YES : GUESS_NO;
}

static uint64_t read_startup(struct conversation *conversation, const struct piece *piece)
{
    struct session *session = conversation->protocol_state;
    enum guess guess = guess_startup(piece->bytes);
    if (guess != GUESS_YES)
        return guess == GUESS_MORE ? NEED_MORE : NONSENSE;
    uint32_t length = big_endian(piece->bytes.data, LENGTH_SIZE),
             code = big_endian(piece->bytes.data + LENGTH_SIZE, 4);
    if (code >> 16 != PROTOCOL_MAJOR) {
        session->awaits_choice = code != CANCEL_CODE;
        return length;
    }
    if (piece->bytes.size < length && !piece_is_cut(piece))
        return NEED_MORE;
    struct request *request = request_begin(conversation);
    request->kind = IS_LOGIN | AWAITS_READY;
    word_set(&request->method, LITERAL("LOGIN"));
    struct scap_bytes settings = bytes_after(bytes_up_to(piece->bytes, length), 2 * LENGTH_SIZE), name, value;
    while (take_string(&settings, &name) && take_string(&settings, &value))
        if (bytes_equal(name, LITERAL("user")))
            request_set_text(conversation, request, &request->target, value);
    return last_of_message(conversation->asking, length);
}

/* The request that a message of the extended protocol belongs to. It is a new one if that has any of `ends`.
 */
static struct request *extended_request(struct conversation *conversation, unsigned ends)
{
    struct request *request = conversation->asking->owner;
    if (request && !(request->kind & ends))
        return request;
    request = request_begin(conversation);
    request->is_silent = true;
    return request;
}

static int64_t id_of(struct scap_bytes name)
{
    return (int64_t)text_hash(name);
}

static void read_parse(struct conversation *conversation, struct session *session, struct scap_bytes body)
{
    struct request *request = extended_request(conversation, HAS_EXECUTE);
    struct scap_bytes name, text;
    bool is_named = take_string(&body, &name), is_whole = take_string(&body, &text);
    sql_describe(conversation, request, SQL_POSTGRES, text, !is_whole);
    if (is_named)
        sql_prepare(conversation, &session->prepared, id_of(name), request);
    request->kind |= HAS_PARSE;
    request->is_silent = false;
}

static void read_bind(struct conversation *conversation, const struct session *session,
                      struct scap_bytes body)
{
    struct request *request = extended_request(conversation, HAS_EXECUTE);
    struct scap_bytes portal, name;
    if (take_string(&body, &portal) && take_string(&body, &name))
        sql_execute(conversation, &session->prepared, id_of(name), request);
    else if (!(request->kind & HAS_PARSE))
        word_set(&request->method, LITERAL("EXECUTE"));
    request->kind |= HAS_BIND;
    request->is_silent = false;
}

static void read_execute(struct conversation *conversation)
{
    struct request *request = extended_request(conversation, HAS_EXECUTE);
    if (!(request->kind & HAS_BIND)) /* more rows of an earlier one */
        word_set(&request->method, LITERAL("FETCH"));
    request->kind |= HAS_EXECUTE;
    request->is_silent = false;
}

static void read_sync(struct conversation *conversation, struct session *session)
{
    if (session->repeats_sync) {
        session->repeats_sync = false;
        conversation->asking->owner = conversation->last;
        return;
    }
    struct request *request = extended_request(conversation, 0);
    if ((request->kind & (HAS_PARSE | HAS_BIND)) && !(request->kind & HAS_EXECUTE))
        word_set(&request->method, LITERAL("PREPARE"));
    request->kind |= AWAITS_READY;
}

static void read_query(struct conversation *conversation, const struct message *message)
{
    struct request *request = extended_request(conversation, HAS_EXECUTE);
    struct scap_bytes body = message->body, text;
    bool is_whole = take_string(&body, &text) || body.size + text.size + HEAD_SIZE + 1 == message->size;
    if (message->letter == 'Q')
        sql_describe(conversation, request, SQL_POSTGRES, text, !is_whole);
    else
        word_set(&request->method, LITERAL("FUNCTION"));
    request->kind = AWAITS_READY;
    request->is_silent = false;
}

static uint64_t read_request(struct conversation *conversation, const struct piece *piece)
{
    struct session *session = conversation->protocol_state;
    struct flow *flow = conversation->asking;
    struct message message;
    if (!piece->bytes.data[0])
        return read_startup(conversation, piece);
    if (!read_message(piece, &message) ||
        (!message.is_whole && !piece_is_cut(piece) && is_among(message.letter, "QPBC")))
        return NEED_MORE;
    switch (message.letter) {
    case 'Q':
    case 'F':
        read_query(conversation, &message);
        return last_of_message(flow, message.size);
    case 'P':
        read_parse(conversation, session, message.body);
        return message.size;
    case 'B':
        read_bind(conversation, session, message.body);
        return message.size;
    case 'E':
        read_execute(conversation);
        return message.size;
    case 'C': /* Close */
        if (bytes_start_with(message.body, LITERAL("S")))
            sql_forget(conversation, &session->prepared,
                       id_of(bytes_before(bytes_after(message.body, 1), '\0')));
        /* fall through */
    case 'D': /* Describe */
        extended_request(conversation, HAS_EXECUTE);
        return message.size;
    case 'S':
        read_sync(conversation, session);
        return last_of_message(flow, message.size);
    case 'H': /* Flush */
    case 'X': /* Terminate */
        return message.size;
    default: /* a password, or the data of a COPY */
        flow->owner = conversation->last;
        return is_among(message.letter, "pdcf") ? last_of_message(flow, message.size) : NONSENSE;
    }
}

/* Its fields each start with a letter. C has the SQLSTATE. */
static void read_error(struct request *request, struct scap_bytes body)
{
    request->has_failed = true;
    word_set(&request->status, LITERAL("ERROR"));
    for (struct scap_bytes field; take_string(&body, &field) && field.size;)
        if (field.data[0] == 'C')
            word_set(&request->status, bytes_after(field, 1));
}

/* Ends the requests that the server passes over, up to the one with the Sync. */
static struct request *skip_to_sync(struct conversation *conversation)
{
    for (;;) {
        struct request *request = request_being_answered(conversation);
        word_set(&request->status, LITERAL("skipped"));
        request->has_failed = true;
        request->last_reply_at = conversation->tracker->now;
        if ((request->kind & AWAITS_READY) || !conversation->awaiting)
            return request;
        pairing_end_reply(conversation);
    }
}

static uint64_t read_reply(struct conversation *conversation, const struct piece *piece)
{
    struct session *session = conversation->protocol_state;
    struct flow *flow = conversation->answering;
    if (session->awaits_choice) {
        session->awaits_choice = false;
        if (piece->bytes.data[0] != 'N')
            conversation_switch(conversation, NULL);
        return last_of_message(flow, 1);
    }
    struct message message;
    if (!read_message(piece, &message) ||
        (message.letter == 'E' && !message.is_whole && !piece_is_cut(piece)))
        return NEED_MORE;
    if (!is_letter(message.letter) && !is_digit(message.letter))
        return NONSENSE;
    if (is_among(message.letter, "ANS")) /* notifications, notices and settings come at any time */
        return message.size;

    struct request *request =
        session->is_skipping ? skip_to_sync(conversation) : request_being_answered(conversation);
    session->is_skipping = false;
    /* The flow's `count` is of outcomes. A second one is that of an Execute which was missed. */
    if (is_among(message.letter, "CEIs") && flow->count++ && conversation->is_in_doubt &&
        (request->kind & (HAS_PARSE | HAS_BIND)))
        request_doubt_reply(conversation, request);
    bool ends_execute = false;
    switch (message.letter) {
    case 'E':
        read_error(request, message.body);
        if (request->kind & IS_LOGIN)
            return last_of_message(flow, message.size);
        session->is_skipping = ends_execute = flow->owner && !(request->kind & AWAITS_READY);
        break;
    case 'C': /* complete */
    case 'I': /* empty */
    case 's': /* suspended */
        ends_execute = !(request->kind & AWAITS_READY);
        break;
    case 'G': /* COPY from the client */
        session->repeats_sync = (request->kind & HAS_EXECUTE) && (request->kind & AWAITS_READY);
        break;
    case 'W': /* replication */
        conversation_switch(conversation, &OPAQUE);
        ends_execute = true;
        break;
    default:
        break;
    }
    if (message.letter != 'Z' && !ends_execute)
        return message.size;
    if (!request->status.size)
        word_set(&request->status, LITERAL("OK"));
    return last_of_message(flow, message.size);
}

static void lose(struct conversation *conversation, struct flow *flow)
{
    struct session *session = conversation->protocol_state;
    session->is_skipping = session->repeats_sync = session->awaits_choice = false;
    if (flow != conversation->asking)
        return;
    sql_forget(conversation, &session->prepared, id_of(LITERAL("")));
    if (flow->owner) /* the Sync has most likely been missed */
        flow->owner->kind |= AWAITS_READY;
}

static void forget(struct conversation *conversation)
{
    sql_forget_all(conversation, &((struct session *)conversation->protocol_state)->prepared);
}

const struct protocol POSTGRES = {
    .name = "postgres",
    .starts_request = starts_request,
    .starts_reply = starts_reply,
    .read_request = read_request,
    .read_reply = read_reply,
    .lose = lose,
    .forget = forget,
    .state_size = sizeof(struct session),
    .least_request = HEAD_SIZE + 1,
    .is_in_order = true,
};
