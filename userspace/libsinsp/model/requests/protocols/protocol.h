/* What a protocol does, and what it has to work with. */
#ifndef SINSP_MODEL_REQUESTS_PROTOCOLS_PROTOCOL_H
#define SINSP_MODEL_REQUESTS_PROTOCOLS_PROTOCOL_H

#include "model/requests/conversation.h"

/* The bytes of one direction, from where the protocol left off. */
struct piece {
    struct scap_bytes bytes; /* never empty */
    uint64_t missing;        /* how many came after them, and were not captured */
};

/* Whether asking for more would be in vain. */
static inline bool piece_is_cut(const struct piece *piece)
{
    return piece->missing || piece->bytes.size >= CARRY_LIMIT;
}

enum guess {
    GUESS_NO,
    GUESS_MORE, /* ask again with more bytes */
    GUESS_YES,
    GUESS_GREETING, /* it is the protocol, but it is the server that speaks */
};

#define NEED_MORE 0
#define NONSENSE UINT64_MAX
#define ALL_THE_REST (UINT64_MAX - 1)

/*
 * Reads a line, a packet or the like, and gives its size, which may reach far past the piece. Or NEED_MORE,
 * having changed nothing, or NONSENSE.
 */
typedef uint64_t piece_reader(struct conversation *conversation, const struct piece *piece);
/* Whether a message starts here. The conversation has no protocol yet, or has lost its place in this one. */
typedef enum guess piece_guesser(const struct conversation *conversation, const struct piece *piece);

struct protocol {
    const char *name;
    piece_guesser *starts_request, *starts_reply;
    piece_reader *read_request, *read_reply;
    /* Optional. Bytes of the flow are about to go by unread. */
    void (*lose)(struct conversation *conversation, struct flow *flow);
    /* Optional. Frees what `protocol_state` points to. */
    void (*forget)(struct conversation *conversation);
    size_t state_size;     /* of `protocol_state`, which starts as zeros */
    uint64_t patience;     /* ns after which a request counts as unanswered; 0 for never */
    uint8_t least_request; /* in bytes */
    bool is_in_order;      /* replies come in the order of their requests */
    bool marks_replies;    /* `starts_reply` can be believed in the middle of another reply */
    bool needs_role;   /* a reply can look like a request, so that only a client's bytes are taken for one */
    bool speaks_first; /* the server may send whole messages before the client has been recognised */
};

/* OPAQUE is for what holds no requests that can be read. */
extern const struct protocol HTTP1, HTTP2, DNS, REDIS, POSTGRES, MYSQL, ENCRYPTED, OPAQUE;

/* One whole datagram, of `size` bytes. It starts a conversation only if dns_is_datagram(). */
bool dns_is_datagram(const struct piece *piece);
void dns_take_datagram(struct conversation *conversation, enum direction direction, const struct piece *piece,
                       const struct scap_endpoint *peer);
/* A later message of a sendmmsg or recvmmsg, which has no data, and is taken to be like the `first`. */
void dns_take_unseen_datagram(struct conversation *conversation, enum direction direction,
                              const struct piece *first, uint64_t size, const struct scap_endpoint *peer);

/* Starts a request, which owns the asking flow's bytes until its message ends. Never NULL. */
struct request *request_begin(struct conversation *conversation);
/* In order: the request that the current bytes of the answering flow are for. Never NULL. */
struct request *request_being_answered(struct conversation *conversation);
/* In order: the reply under way has turned out to be that of several requests. */
void request_doubt_reply(struct conversation *conversation, struct request *request);
/* In any order: NULL if none has the id. */
struct request *request_with_id(const struct conversation *conversation, int64_t id);
/* In any order: makes it the owner of the answering flow's bytes. */
void request_answer(struct conversation *conversation, struct request *request);
/* Reports it now, and frees it. */
void request_report(struct conversation *conversation, struct request *request, enum request_outcome outcome);
/* Sets `target`, `host` or `query`, to at most REQUEST_TEXT_LIMIT bytes. */
void request_set_text(struct conversation *conversation, struct request *request, struct scap_bytes *member,
                      struct scap_bytes text);
/* Sets `target` and `query`. */
void request_set_path(struct conversation *conversation, struct request *request, struct scap_bytes path,
                      bool is_cut);

/* When a message next ends, the rest is in another protocol; with NULL, in one that is yet to be recognised.
 */
static inline void conversation_switch(struct conversation *conversation, const struct protocol *successor)
{
    conversation->successor = successor;
    conversation->is_switching = true;
}

/* For a reader to return: the message ends with these bytes. */
static inline uint64_t last_of_message(struct flow *flow, uint64_t size)
{
    flow->ends_message = true;
    return size;
}

#define LITERAL(text) ((struct scap_bytes){text, sizeof(text) - 1})
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline void word_set(struct word *word, struct scap_bytes text)
{
    word->size = (uint8_t)(text.size < sizeof word->letters ? text.size : sizeof word->letters);
    if (word->size)
        memcpy(word->letters, text.data, word->size);
}

static inline struct scap_bytes word_text(const struct word *word)
{
    return (struct scap_bytes){word->letters, word->size};
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_letter(char byte)
{
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
}

static inline struct scap_bytes bytes_up_to(struct scap_bytes bytes, uint64_t limit)
{
    return (struct scap_bytes){bytes.data, bytes.size < limit ? bytes.size : (size_t)limit};
}

/* Unsigned numbers of `size` bytes, which must be there. */
static inline uint32_t big_endian(const char *at, unsigned size)
{
    uint32_t number = 0;
    for (unsigned i = 0; i < size; i++)
        number = number << 8 | (uint8_t)at[i];
    return number;
}

static inline uint32_t little_endian(const char *at, unsigned size)
{
    uint32_t number = 0;
    for (unsigned i = 0; i < size; i++)
        number |= (uint32_t)(uint8_t)at[i] << 8 * i;
    return number;
}

/* words.c */

void word_set_upper_case(struct word *word, struct scap_bytes text);
void word_set_number(struct word *word, const char *prefix, unsigned number);
/* Whether the word is in a list that has a space before and after each. */
bool word_is_among(const struct word *word, const char *list);
/* `lower_case` has only letters, digits and punctuation. */
bool bytes_start_with_any_case(struct scap_bytes text, struct scap_bytes lower_case);
/* The whole text, of at most 18 digits. */
bool bytes_to_number(struct scap_bytes digits, uint64_t *number);
enum guess guess_by_prefix(struct scap_bytes bytes, struct scap_bytes prefix);
/* The size of the first line with its LF, or 0 if that has not come. `line` is what there is, less CR LF. */
size_t first_line(struct scap_bytes bytes, struct scap_bytes *line);

#endif
