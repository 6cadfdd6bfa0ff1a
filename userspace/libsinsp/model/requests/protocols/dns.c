/* DNS, in datagrams and over TCP. A reply has the id of its query, and repeats the question. */
#include "model/requests/protocols/protocol.h"
#include "model/state/sockets.h"

#define HEADER_SIZE 12
#define LENGTH_SIZE 2 /* before each message of a stream */
#define NAME_LIMIT 255
#define LABEL_LIMIT 63
#define IS_REPLY 0x8000
#define OPCODE_AND_RESERVED 0x7840
#define CODE 0xf
#define UNSEEN_ID (-1)

struct message {
    uint16_t id, flags, type; /* the last is 0 if it was not captured */
    bool has_question, name_is_cut;
    size_t name_size;
    char name[NAME_LIMIT + 1];
};

static enum guess read_question(struct scap_bytes bytes, struct message *message)
{
    const uint32_t internet = 1, chaos = 3, any = 255;
    message->name_is_cut = true;
    for (size_t size; bytes.size && (size = (uint8_t)bytes.data[0]); bytes = bytes_after(bytes, 1 + size)) {
        if (size > LABEL_LIMIT || message->name_size + 1 + size > NAME_LIMIT)
            return GUESS_NO;
        if (message->name_size)
            message->name[message->name_size++] = '.';
        for (size_t i = 1; i <= size && i < bytes.size; i++) /* resolvers vary the case at random */
            message->name[message->name_size++] =
                (char)(is_letter(bytes.data[i]) ? bytes.data[i] | ' ' : bytes.data[i]);
        if (size >= bytes.size)
            return GUESS_MORE;
    }
    if (!bytes.size)
        return GUESS_MORE;
    message->name_is_cut = false;
    if (!message->name_size)
        message->name[message->name_size++] = '.';
    if (bytes.size < 1 + 2 * sizeof(uint16_t))
        return GUESS_MORE;
    message->type = (uint16_t)big_endian(bytes.data + 1, 2);
    uint32_t class = big_endian(bytes.data + 3, 2);
    return message->type && (class == internet || class == chaos || class == any) ? GUESS_YES : GUESS_NO;
}

/* A question that the capture has cut is taken as far as it goes. */
static enum guess read_message(struct scap_bytes bytes, bool is_cut, struct message *message)
{
    if (bytes.size < HEADER_SIZE)
        return GUESS_MORE;
    *message = (struct message){.id = (uint16_t)big_endian(bytes.data, 2),
                                .flags = (uint16_t)big_endian(bytes.data + 2, 2)};
    uint32_t questions = big_endian(bytes.data + 4, 2), answers = big_endian(bytes.data + 6, 2),
             authorities = big_endian(bytes.data + 8, 2), others = big_endian(bytes.data + 10, 2);
    bool is_reply = message->flags & IS_REPLY;
    if ((message->flags & OPCODE_AND_RESERVED) || questions > 1 ||
        (!is_reply && (!questions || answers || authorities > 1 || others > 2)))
        return GUESS_NO;
    message->has_question = questions;
    enum guess guess = questions ? read_question(bytes_after(bytes, HEADER_SIZE), message) : GUESS_YES;
    return guess == GUESS_MORE && is_cut ? GUESS_YES : guess;
}

static void describe(struct conversation *conversation, struct request *request,
                     const struct message *message)
{
    static const char *const types[] = {
        [1] = "A",      [2] = "NS",     [5] = "CNAME",   [6] = "SOA",   [12] = "PTR",
        [15] = "MX",    [16] = "TXT",   [28] = "AAAA",   [33] = "SRV",  [35] = "NAPTR",
        [43] = "DS",    [46] = "RRSIG", [48] = "DNSKEY", [52] = "TLSA", [64] = "SVCB",
        [65] = "HTTPS", [251] = "IXFR", [252] = "AXFR",  [255] = "ANY", [257] = "CAA"};
    request->id = message->id;
    if (message->type < COUNT_OF(types) && types[message->type])
        word_set(&request->method, bytes_of(types[message->type]));
    else if (message->type)
        word_set_number(&request->method, "TYPE", message->type);
    request_set_text(conversation, request, &request->target,
                     (struct scap_bytes){message->name, message->name_size});
    request->target_is_cut = message->name_is_cut;
}

/* A read that asks for no address has no peer. */
static bool has_peer(const struct request *request, const struct conversation *conversation,
                     const struct scap_endpoint *peer)
{
    return request->is_served == (conversation->asking == &conversation->flows[INCOMING]) &&
           (!peer->port || !request->peer.port || endpoints_equal(&request->peer, peer));
}

static bool has_question(const struct request *request, const struct message *message)
{
    struct scap_bytes name = {message->name, message->name_size};
    return bytes_equal(request->target, name) || !message->has_question || message->name_is_cut ||
           request->target_is_cut;
}

static struct request *find(const struct conversation *conversation, int64_t id,
                            const struct message *message, const struct scap_endpoint *peer)
{
    struct request *request = conversation->first;
    while (request && !(request->id == id && has_peer(request, conversation, peer) &&
                        (id == UNSEEN_ID || has_question(request, message))))
        request = request->next;
    return request;
}

static struct request *take_query(struct conversation *conversation, const struct message *message,
                                  const struct scap_endpoint *peer)
{
    struct request *request = find(conversation, message->id, message, peer);
    if (request) /* the client has given up, and asks again */
        request_report(conversation, request, request->is_doubtful ? REQUEST_UNKNOWN : REQUEST_UNANSWERED);
    request = request_begin(conversation);
    request->peer = *peer;
    describe(conversation, request, message);
    return request;
}

/* Makes its query the owner of the flow, if there is one. */
static void take_reply(struct conversation *conversation, const struct message *message,
                       const struct scap_endpoint *peer)
{
    static const char *const codes[] = {"NOERROR", "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED"};
    struct request *request = find(conversation, message->id, message, peer);
    if (!request && message->has_question) {
        request = find(conversation, UNSEEN_ID, message, peer);
        /* All but the duration can be told from the reply alone. Over TCP, it may be more of a zone. */
        if (!request && conversation->is_datagram) {
            request = request_begin(conversation);
            request->peer = *peer;
            request->start = 0;
        }
        if (request)
            describe(conversation, request, message);
    }
    conversation->answering->owner = request;
    if (!request)
        return;
    unsigned code = message->flags & CODE;
    request->has_failed = code != 0;
    request->is_blurred = request->is_doubtful = false;
    request_answer(conversation, request);
    if (code < COUNT_OF(codes))
        word_set(&request->status, bytes_of(codes[code]));
    else
        word_set_number(&request->status, "RCODE", code);
}

bool dns_is_datagram(const struct piece *piece)
{
    struct message message;
    /* Without the class that ends it, only a question of some length can be told from other bytes. */
    return read_message(piece->bytes, piece->missing, &message) == GUESS_YES &&
           (message.type || message.name_size > LABEL_LIMIT / 2);
}

/* One socket can both ask and answer. */
static void face(struct conversation *conversation, enum direction direction, const struct message *message)
{
    enum direction asks = message->flags & IS_REPLY ? !direction : direction;
    conversation->asking = &conversation->flows[asks];
    conversation->answering = &conversation->flows[!asks];
}

void dns_take_datagram(struct conversation *conversation, enum direction direction, const struct piece *piece,
                       const struct scap_endpoint *peer)
{
    struct message message;
    if (read_message(piece->bytes, piece->missing, &message) != GUESS_YES)
        return;
    face(conversation, direction, &message);
    uint64_t size = piece->bytes.size + piece->missing;
    if (!(message.flags & IS_REPLY)) {
        take_query(conversation, &message, peer)->request_bytes = size;
        return;
    }
    take_reply(conversation, &message, peer);
    struct request *request = conversation->answering->owner;
    if (!request || request == &conversation->tracker->nobody)
        return;
    request->reply_bytes = size;
    request->last_reply_at = conversation->tracker->now;
    pairing_end_reply(conversation);
}

void dns_take_unseen_datagram(struct conversation *conversation, enum direction direction,
                              const struct piece *first, uint64_t size, const struct scap_endpoint *peer)
{
    struct message message;
    if (read_message(first->bytes, first->missing, &message) != GUESS_YES)
        return;
    face(conversation, direction, &message);
    if (message.flags & IS_REPLY) {
        for (struct request *request = conversation->first; request; request = request->next)
            request->is_doubtful |= has_peer(request, conversation, peer);
        return;
    }
    struct request *request = request_begin(conversation);
    request->id = UNSEEN_ID;
    request->peer = *peer;
    request->request_bytes = size;
}

/* Sets `size` to that of the message with its length. */
static enum guess read_from_stream(const struct piece *piece, bool is_reply, struct message *message,
                                   uint64_t *size)
{
    if (piece->bytes.size < LENGTH_SIZE)
        return GUESS_MORE;
    *size = LENGTH_SIZE + big_endian(piece->bytes.data, LENGTH_SIZE);
    bool is_whole = *size <= piece->bytes.size;
    enum guess guess = read_message(bytes_after(bytes_up_to(piece->bytes, *size), LENGTH_SIZE),
                                    piece->missing && !is_whole, message);
    if (guess == GUESS_YES ? is_reply != (bool)(message->flags & IS_REPLY) : is_whole)
        return GUESS_NO;
    return guess;
}

static enum guess starts_request(const struct conversation *conversation, const struct piece *piece)
{
    struct message message;
    uint64_t size;
    enum guess guess = read_from_stream(piece, false, &message, &size);
    return guess == GUESS_YES && !message.type && !conversation->protocol ? GUESS_NO : guess;
}

static enum guess starts_reply(const struct conversation *conversation, const struct piece *piece)
{
    struct message message;
    uint64_t size;
    enum guess guess = read_from_stream(piece, true, &message, &size);
    return guess == GUESS_YES && !request_with_id(conversation, message.id) ? GUESS_NO : guess;
}

static uint64_t read_either(struct conversation *conversation, struct flow *flow, const struct piece *piece)
{
    const struct scap_endpoint no_peer = {0};
    struct message message;
    uint64_t size;
    enum guess guess = read_from_stream(piece, flow == conversation->answering, &message, &size);
    if (guess != GUESS_YES)
        return guess == GUESS_MORE ? NEED_MORE : NONSENSE;
    if (flow == conversation->asking)
        take_query(conversation, &message, &no_peer);
    else
        take_reply(conversation, &message, &no_peer);
    return last_of_message(flow, size);
}

static uint64_t read_request(struct conversation *conversation, const struct piece *piece)
{
    return read_either(conversation, conversation->asking, piece);
}

static uint64_t read_reply(struct conversation *conversation, const struct piece *piece)
{
    return read_either(conversation, conversation->answering, piece);
}

const struct protocol DNS = {
    .name = "dns",
    .starts_request = starts_request,
    .starts_reply = starts_reply,
    .read_request = read_request,
    .read_reply = read_reply,
    .patience = 10 * SCAP_NS_PER_SECOND,
    .least_request = 1,
    .marks_replies = true,
};
