/*
 * A stream arrives in reads and writes that split it anywhere, and of which only the first bytes are
 * captured. A protocol sees none of that while the missing bytes fall inside something whose size it has
 * given. If they do not, the flow is lost until a read or write starts with what looks like a message.
 */
#include "ground/text/append.h"
#include "model/requests/protocols/protocol.h"

static const struct protocol *const RECOGNISED[] = {&HTTP1,     &REDIS, &MYSQL, &POSTGRES,
                                                    &ENCRYPTED, &HTTP2, &DNS};

const struct protocol OPAQUE = {0};

static uint64_t size_of(const struct piece *piece)
{
    return piece->bytes.size + piece->missing;
}

static void advance(struct piece *piece, uint64_t size)
{
    size_t captured = size < piece->bytes.size ? (size_t)size : piece->bytes.size;
    piece->bytes = bytes_after(piece->bytes, captured);
    piece->missing -= size - captured;
}

static void credit_owner(struct conversation *conversation, const struct flow *flow, uint64_t size)
{
    struct request *owner = flow->owner;
    if (!owner)
        return;
    if (flow == conversation->asking) {
        owner->request_bytes += size;
        return;
    }
    owner->reply_bytes += size;
    owner->last_reply_at = conversation->tracker->now;
}

void flow_reset(struct conversation *conversation, struct flow *flow, bool is_lost)
{
    tracker_release(conversation->tracker, flow->carry.data);
    *flow = (struct flow){.owner = flow->owner, .is_lost = is_lost};
}

void flow_forget_protocol(struct conversation *conversation)
{
    if (conversation->protocol && conversation->protocol->forget)
        conversation->protocol->forget(conversation);
    tracker_release(conversation->tracker, conversation->protocol_state);
    conversation->protocol = NULL;
    conversation->protocol_state = NULL;
    conversation->is_switching = false;
    for (unsigned direction = INCOMING; direction <= OUTGOING; direction++) {
        conversation->flows[direction].owner = NULL;
        flow_reset(conversation, &conversation->flows[direction], false);
    }
}

static void adopt(struct conversation *conversation, const struct protocol *protocol)
{
    conversation->protocol = protocol;
    if (!protocol || !protocol->state_size)
        return;
    conversation->protocol_state = tracker_alloc(conversation->tracker, protocol->state_size);
    if (conversation->protocol_state)
        memset(conversation->protocol_state, 0, protocol->state_size);
    else
        conversation->protocol = &OPAQUE;
}

static void end_message(struct conversation *conversation, struct flow *flow)
{
    if (flow == conversation->answering)
        pairing_end_reply(conversation);
    *flow = (struct flow){0};
    if (!conversation->is_switching)
        return;
    pairing_end(conversation, ENDED_BY_LOSS);
    flow_forget_protocol(conversation);
    adopt(conversation, conversation->successor);
}

static void lose(struct conversation *conversation, struct flow *flow, uint64_t size)
{
    bool is_between = !flow->is_lost && !flow->owner;
    /* Even a few bytes can be the rest of a request that began in those that were missed before. */
    uint64_t room = flow->is_lost ? UINT64_MAX : size;
    if (conversation->protocol->lose)
        conversation->protocol->lose(conversation, flow);
    flow_reset(conversation, flow, true);
    if (flow == conversation->asking)
        pairing_miss_requests(conversation, room, is_between);
    else
        pairing_miss_replies(conversation);
    credit_owner(conversation, flow, size);
}

void flow_lose_both(struct conversation *conversation)
{
    const struct protocol *protocol = conversation->protocol;
    conversation->is_fresh = false;
    for (struct flow *flow = conversation->flows; flow <= &conversation->flows[OUTGOING]; flow++) {
        if (protocol && protocol->lose)
            protocol->lose(conversation, flow);
        flow_reset(conversation, flow, protocol != NULL);
    }
}

static bool is_from_client(const struct conversation *conversation, enum direction direction)
{
    unsigned role = conversation->fd->role;
    return role == SCAP_ROLE_UNKNOWN || (role == SCAP_ROLE_SERVER) == (direction == INCOMING);
}

static enum guess recognise(struct conversation *conversation, enum direction direction,
                            const struct piece *piece)
{
    enum guess best = GUESS_NO;
    for (size_t i = 0; i < COUNT_OF(RECOGNISED); i++) {
        const struct protocol *protocol = RECOGNISED[i];
        if (protocol->needs_role && !is_from_client(conversation, direction))
            continue;
        enum guess guess = protocol->starts_request(conversation, piece);
        if (guess == GUESS_MORE)
            best = guess;
        if (guess < GUESS_YES)
            continue;
        enum direction asks = guess == GUESS_GREETING ? !direction : direction;
        conversation->asking = &conversation->flows[asks];
        conversation->answering = &conversation->flows[!asks];
        conversation->is_in_doubt = !conversation->is_fresh;
        flow_reset(conversation, &conversation->flows[!direction],
                   !conversation->is_fresh && !protocol->speaks_first);
        adopt(conversation, protocol);
        return GUESS_YES;
    }
    return best;
}

static enum guess find_place(struct conversation *conversation, struct flow *flow, const struct piece *piece)
{
    const struct protocol *protocol = conversation->protocol;
    bool is_reply = flow == conversation->answering;
    if (is_reply && conversation->turn.hid_replies && !protocol->marks_replies)
        return GUESS_NO;
    enum guess guess = (is_reply ? protocol->starts_reply : protocol->starts_request)(conversation, piece);
    if (guess != GUESS_YES)
        return guess == GUESS_MORE ? guess : GUESS_NO;
    /* One with no status has had only an interim reply, unless the real one was missed. */
    struct request *owner = is_reply && protocol->is_in_order ? flow->owner : NULL;
    if (owner && !owner->status.size)
        owner->is_doubtful = true;
    else if (owner)
        pairing_end_reply(conversation);
    *flow = (struct flow){.owner = owner ? flow->owner : NULL};
    return GUESS_YES;
}

static enum guess guess_start(struct conversation *conversation, enum direction direction,
                              const struct piece *piece)
{
    if (!piece->bytes.size)
        return GUESS_NO;
    enum guess guess = conversation->protocol
                           ? find_place(conversation, &conversation->flows[direction], piece)
                           : recognise(conversation, direction, piece);
    return guess == GUESS_MORE && piece_is_cut(piece) ? GUESS_NO : guess;
}

static void pass_unread(struct conversation *conversation, struct flow *flow, struct piece *piece,
                        uint64_t size)
{
    if (conversation->protocol)
        lose(conversation, flow, size);
    else
        conversation->is_fresh = false;
    advance(piece, size);
}

static void carry(struct conversation *conversation, struct flow *flow, const struct piece *piece)
{
    tracker_keep_text(conversation->tracker, &flow->carry, piece->bytes);
    flow->carry_time = conversation->tracker->piece_time;
}

/* Puts what was carried in front of the piece, and gives its size. */
static size_t join_carry(struct tracker *tracker, struct flow *flow, struct piece *piece)
{
    size_t size = flow->carry.size;
    tracker->joined.size = 0;
    text_bytes(&tracker->joined, flow->carry.data, size);
    text_bytes(&tracker->joined, piece->bytes.data, piece->bytes.size);
    piece->bytes = text_since(&tracker->joined, 0);
    tracker->piece_time = flow->carry_time;
    tracker_keep_text(tracker, &flow->carry, NO_BYTES);
    return size;
}

/* A load balancer may put a line of its own before the client's bytes. */
static void skip_proxy_line(struct piece *piece)
{
    struct scap_bytes line;
    if (bytes_start_with(piece->bytes, LITERAL("PROXY ")))
        advance(piece, first_line(piece->bytes, &line));
}

/* False once the piece has been dealt with. */
static bool find_start(struct conversation *conversation, enum direction direction, struct piece *piece,
                       size_t carried)
{
    struct flow *flow = &conversation->flows[direction];
    enum guess guess = guess_start(conversation, direction, piece);
    if (guess == GUESS_NO && carried && carried < piece->bytes.size) {
        pass_unread(conversation, flow, piece, carried);
        conversation->tracker->piece_time = conversation->tracker->now;
        guess = guess_start(conversation, direction, piece);
    }
    if (guess == GUESS_MORE)
        carry(conversation, flow, piece);
    else if (guess == GUESS_NO)
        pass_unread(conversation, flow, piece, size_of(piece));
    return guess == GUESS_YES;
}

/* Sets the flow's `skip`. False once the piece has been dealt with. */
static bool read_piece(struct conversation *conversation, struct flow *flow, struct piece *piece)
{
    const struct protocol *protocol = conversation->protocol;
    piece_reader *read = flow == conversation->asking ? protocol->read_request : protocol->read_reply;
    uint64_t size = piece->bytes.size ? read(conversation, piece) : NEED_MORE;
    if (SCAP_LIKELY(size != NEED_MORE && size != NONSENSE)) {
        flow->skip = size;
        return true;
    }
    if (size == NEED_MORE && !piece_is_cut(piece))
        carry(conversation, flow, piece);
    else
        pass_unread(conversation, flow, piece, size_of(piece));
    return false;
}

void flow_take(struct conversation *conversation, enum direction direction, struct scap_bytes captured,
               uint64_t missing)
{
    struct tracker *tracker = conversation->tracker;
    struct flow *flow = &conversation->flows[direction];
    struct piece piece = {captured, missing};
    tracker->piece_time = tracker->now;
    size_t carried = flow->carry.data ? join_carry(tracker, flow, &piece) : 0;
    if (!conversation->protocol && conversation->is_fresh)
        skip_proxy_line(&piece);

    for (; size_of(&piece) && conversation->protocol != &OPAQUE; carried = 0) {
        if (!conversation->protocol || flow->is_lost) {
            if (!find_start(conversation, direction, &piece, carried) || conversation->protocol == &OPAQUE)
                break;
        }
        if (!flow->skip && !read_piece(conversation, flow, &piece))
            break;
        uint64_t size = flow->skip < size_of(&piece) ? flow->skip : size_of(&piece);
        advance(&piece, size);
        credit_owner(conversation, flow, size);
        flow->skip -= size;
        tracker->piece_time = tracker->now;
        if (!flow->skip && flow->ends_message)
            end_message(conversation, flow);
    }
    conversation->last_was_reply = flow == conversation->answering;
}
