/* TLS and SSH are only recognised, so that the user can be told what the requests leave out. */
#include "model/requests/protocols/protocol.h"

#define RECORD_HEAD_SIZE 5
#define RECORD_LIMIT ((1 << 14) + 2048)
#define HANDSHAKE 22
#define APPLICATION_DATA 23
#define CLIENT_HELLO 1
#define SERVER_NAME 0

static enum guess starts(const struct conversation *conversation, const struct piece *piece)
{
    (void)conversation;
    const char *head = piece->bytes.data;
    if (head[0] != HANDSHAKE && head[0] != APPLICATION_DATA)
        return guess_by_prefix(piece->bytes, LITERAL("SSH-2.0-"));
    if (piece->bytes.size < RECORD_HEAD_SIZE)
        return GUESS_MORE;
    uint32_t version = big_endian(head + 1, 2), length = big_endian(head + 3, 2);
    bool is_known = version == 0x303 || (head[0] == HANDSHAKE && version == 0x301);
    return is_known && length && length <= RECORD_LIMIT ? GUESS_YES : GUESS_NO;
}

/* Takes what there is of a vector that follows its length. */
static struct scap_bytes take_vector(struct scap_bytes *bytes, unsigned length_size)
{
    if (bytes->size < length_size)
        return *bytes = NO_BYTES;
    struct scap_bytes vector =
        bytes_up_to(bytes_after(*bytes, length_size), big_endian(bytes->data, length_size));
    *bytes = bytes_after(*bytes, length_size + vector.size);
    return vector;
}

static struct scap_bytes server_name(struct scap_bytes hello)
{
    const size_t session_at = 38, name_at = 5;
    if (hello.size < session_at)
        return NO_BYTES;
    hello = bytes_after(hello, session_at);
    take_vector(&hello, 1); /* the session, the ciphers and the compressions */
    take_vector(&hello, 2);
    take_vector(&hello, 1);
    for (struct scap_bytes extensions = take_vector(&hello, 2); extensions.size >= sizeof(uint16_t);) {
        uint32_t type = big_endian(extensions.data, 2);
        extensions = bytes_after(extensions, sizeof(uint16_t));
        struct scap_bytes data = take_vector(&extensions, 2);
        if (type == SERVER_NAME && data.size > name_at && big_endian(data.data + 3, 2) == data.size - name_at)
            return bytes_after(data, name_at);
    }
    return NO_BYTES;
}

static uint64_t read_first(struct conversation *conversation, const struct piece *piece)
{
    const char *head = piece->bytes.data;
    enum scap_role side = conversation->fd->role;
    struct scap_bytes name = NO_BYTES;
    if (head[0] == HANDSHAKE && piece->bytes.size >= RECORD_HEAD_SIZE) {
        struct scap_bytes record = bytes_after(piece->bytes, RECORD_HEAD_SIZE);
        if (record.size < big_endian(head + 3, 2) && !piece_is_cut(piece))
            return NEED_MORE;
        if (record.size && record.data[0] == CLIENT_HELLO) {
            side =
                conversation->asking == &conversation->flows[INCOMING] ? SCAP_ROLE_SERVER : SCAP_ROLE_CLIENT;
            name = server_name(record);
        }
    }
    make_encrypted_event(conversation, head[0] == 'S' ? "ssh" : "tls", side, name);
    conversation_switch(conversation, &OPAQUE);
    return last_of_message(conversation->asking, 1);
}

static uint64_t read_nothing(struct conversation *conversation, const struct piece *piece)
{
    (void)conversation;
    return piece->bytes.size + piece->missing;
}

const struct protocol ENCRYPTED = {
    .name = "encrypted",
    .starts_request = starts,
    .starts_reply = starts,
    .read_request = read_first,
    .read_reply = read_nothing,
    .least_request = UINT8_MAX,
};
