/* MySQL and MariaDB. A packet is 3 bytes of length, a sequence number that each command sets to 0, and a
 * body. */
#include "model/requests/protocols/sql.h"

#define HEAD_SIZE 4
#define FULL_PACKET 0xffffff /* the body goes on in the next */
#define REPLY_BYTES_READ 24
#define LAST_PREPARED 0xffffffff /* as a statement's id, in MariaDB */

enum command {
    COM_QUIT = 0x01,
    COM_INIT_DB = 0x02,
    COM_QUERY = 0x03,
    COM_FIELD_LIST = 0x04,
    COM_STATISTICS = 0x09,
    COM_PING = 0x0e,
    COM_CHANGE_USER = 0x11,
    COM_BINLOG_DUMP = 0x12,
    COM_STMT_PREPARE = 0x16,
    COM_STMT_EXECUTE = 0x17,
    COM_STMT_SEND_LONG_DATA = 0x18,
    COM_STMT_CLOSE = 0x19,
    COM_STMT_RESET = 0x1a,
    COM_SET_OPTION = 0x1b,
    COM_STMT_FETCH = 0x1c,
    COM_BINLOG_DUMP_GTID = 0x1e,
    COM_RESET_CONNECTION = 0x1f,
    COM_STMT_BULK_EXECUTE = 0xfa,
    LOGIN = 0xff, /* no command, but a request's `kind` */
};

enum marker {
    OK_PACKET = 0x00,
    LOCAL_FILE_PACKET = 0xfb,
    EOF_PACKET = 0xfe,
    ERROR_PACKET = 0xff,
};

#define OLD_EOF_SIZE 5
#define PROGRESS_REPORT 0xffff /* as an error's code */
#define MORE_RESULTS_EXIST 0x08
#define CURSOR_EXISTS 0x40
#define CLIENT_COMPRESS 0x20
#define CLIENT_SSL 0x800
#define CLIENT_ZSTD 0x4000000
#define LOGIN_USER_AT 32

enum reply_step {
    FIRST_PACKET,
    COLUMNS, /* or rows too, where no EOF packet comes between them */
    ROWS,
    DEFINITIONS, /* of a prepared statement; the flow's `count` of them are left */
    LAST_EOF,
};

#define CONTINUES 1 /* a flow's flag: the last packet was full */

struct session {
    struct id_map prepared;
    bool awaits_login, is_compressed, sends_file;
    bool ends_definitions; /* with an EOF packet */
};

struct packet {
    uint32_t length;
    uint8_t sequence;
    struct scap_bytes body; /* what there is of it */
};

static bool read_packet(const struct piece *piece, struct packet *packet)
{
    if (piece->bytes.size < HEAD_SIZE)
        return false;
    packet->length = little_endian(piece->bytes.data, 3);
    packet->sequence = (uint8_t)piece->bytes.data[3];
    packet->body = bytes_up_to(bytes_after(piece->bytes, HEAD_SIZE), packet->length);
    return true;
}

static bool may_grow(const struct packet *packet, const struct piece *piece, size_t wanted)
{
    return packet->body.size < packet->length && packet->body.size < wanted && !piece_is_cut(piece);
}

/* From MySQL 8.0.23 a count of attributes and a 1 may come first. With any, the text is not looked for. */
static struct scap_bytes text_of_query(struct scap_bytes body)
{
    struct scap_bytes text = bytes_after(body, 1);
    if (body.data[0] != COM_QUERY || text.size < 2 || text.data[1] != 1)
        return text;
    return bytes_after(text, text.data[0] ? text.size : 2);
}

/* Protocol 10, then a version such as "8.0.36". */
static enum guess guess_greeting(const struct packet *packet)
{
    const char *body = packet->body.data;
    if (packet->length < LOGIN_USER_AT || packet->length > UINT8_MAX)
        return GUESS_NO;
    if (packet->body.size < strlen("\n10."))
        return GUESS_MORE;
    return is_digit(body[1]) && (body[2] == '.' || body[3] == '.') ? GUESS_GREETING : GUESS_NO;
}

static enum guess starts_request(const struct conversation *conversation, const struct piece *piece)
{
    struct packet packet;
    if (!read_packet(piece, &packet))
        return GUESS_MORE;
    if (packet.sequence || !packet.length)
        return GUESS_NO;
    if (!packet.body.size)
        return GUESS_MORE;
    const size_t iterations_at = 6, execute_size = 10;
    enum guess guess;
    switch ((uint8_t)packet.body.data[0]) {
    case '\n':
        return guess_greeting(&packet);
    case COM_QUERY:
    case COM_STMT_PREPARE:
        guess = sql_guess(text_of_query(packet.body));
        break;
    case COM_STMT_EXECUTE:
        guess = packet.body.size < execute_size                           ? GUESS_MORE
                : little_endian(packet.body.data + iterations_at, 4) == 1 ? GUESS_YES
                                                                          : GUESS_NO;
        break;
    case COM_QUIT:
    case COM_INIT_DB:
    case COM_PING:
    case COM_STMT_CLOSE:
    case COM_STMT_RESET:
    case COM_RESET_CONNECTION:
        guess = GUESS_NO; /* too short to tell the protocol by */
        break;
    default:
        return GUESS_NO;
    }
    if (guess == GUESS_MORE && packet.body.size == packet.length)
        guess = GUESS_NO;
    bool fills_piece = HEAD_SIZE + packet.length == piece->bytes.size + piece->missing;
    return conversation->protocol && fills_piece ? GUESS_YES : guess;
}

static enum guess starts_reply(const struct conversation *conversation, const struct piece *piece)
{
    (void)conversation;
    struct packet packet;
    if (!read_packet(piece, &packet))
        return GUESS_MORE;
    return packet.sequence == 1 && packet.length ? GUESS_YES : GUESS_NO;
}

static void read_login(struct conversation *conversation, struct session *session, struct scap_bytes body)
{
    session->awaits_login = false;
    uint32_t abilities = body.size >= sizeof abilities ? little_endian(body.data, sizeof abilities) : 0;
    if (abilities & CLIENT_SSL) {
        conversation_switch(conversation, NULL);
        return;
    }
    session->is_compressed = abilities & (CLIENT_COMPRESS | CLIENT_ZSTD);
    struct request *request = request_begin(conversation);
    request->kind = LOGIN;
    word_set(&request->method, LITERAL("LOGIN"));
    if (body.size > LOGIN_USER_AT)
        request_set_text(conversation, request, &request->target,
                         bytes_before(bytes_after(body, LOGIN_USER_AT), '\0'));
}

static void name_other_command(struct request *request)
{
    static const char *const names[] = {
        [COM_INIT_DB] = "USE",           [COM_FIELD_LIST] = "FIELD_LIST",
        [COM_STATISTICS] = "STATISTICS", [COM_PING] = "PING",
        [COM_CHANGE_USER] = "LOGIN",     [COM_STMT_RESET] = "STMT_RESET",
        [COM_SET_OPTION] = "SET_OPTION", [COM_RESET_CONNECTION] = "RESET",
    };
    if (request->kind < COUNT_OF(names) && names[request->kind])
        word_set(&request->method, bytes_of(names[request->kind]));
    else
        word_set_number(&request->method, "COMMAND_", request->kind);
}

static void read_command(struct conversation *conversation, struct session *session,
                         const struct packet *packet)
{
    struct scap_bytes body = packet->body;
    uint8_t command = (uint8_t)body.data[0];
    uint32_t id = body.size > sizeof id ? little_endian(body.data + 1, sizeof id) : 0;
    if (command == COM_STMT_CLOSE)
        sql_forget(conversation, &session->prepared, id);
    if (command == COM_BINLOG_DUMP || command == COM_BINLOG_DUMP_GTID)
        conversation_switch(conversation, &OPAQUE);
    if (command == COM_STMT_CLOSE || command == COM_STMT_SEND_LONG_DATA || command == COM_QUIT ||
        conversation->is_switching)
        return; /* these have no reply */

    struct request *request = request_begin(conversation);
    request->kind = command;
    if (command == COM_QUERY || command == COM_STMT_PREPARE) {
        sql_describe(conversation, request, SQL_MYSQL, text_of_query(body), body.size < packet->length);
    } else if (command == COM_STMT_EXECUTE || command == COM_STMT_BULK_EXECUTE || command == COM_STMT_FETCH) {
        sql_execute(conversation, &session->prepared, id, request);
    } else {
        name_other_command(request);
        if (command == COM_INIT_DB || command == COM_CHANGE_USER)
            request_set_text(conversation, request, &request->target,
                             bytes_before(bytes_after(body, 1), '\0'));
    }
    if (command == COM_STMT_PREPARE)
        sql_prepare(conversation, &session->prepared, LAST_PREPARED, request);
    if (command == COM_STMT_PREPARE || command == COM_STMT_FETCH)
        word_set(&request->method, command == COM_STMT_FETCH ? LITERAL("FETCH") : LITERAL("PREPARE"));
}

static uint64_t read_request(struct conversation *conversation, const struct piece *piece)
{
    struct session *session = conversation->protocol_state;
    struct flow *flow = conversation->asking;
    struct packet packet;
    if (!read_packet(piece, &packet))
        return NEED_MORE;
    if (session->sends_file || (packet.sequence && !session->awaits_login)) {
        flow->owner = conversation->last;
        session->sends_file &= packet.length > 0;
        return last_of_message(flow, HEAD_SIZE + packet.length);
    }
    if (may_grow(&packet, piece, SIZE_MAX))
        return NEED_MORE;
    if (!packet.body.size)
        return NONSENSE;
    if (packet.sequence)
        read_login(conversation, session, packet.body);
    else
        read_command(conversation, session, &packet);
    return last_of_message(flow, HEAD_SIZE + packet.length);
}

static size_t size_of_number(uint8_t first)
{
    return first < 0xfc ? 1 : first == 0xfc ? 3 : first == 0xfd ? 4 : 9;
}

/* Of an OK or EOF packet. False if they were not captured. */
static bool read_server_flags(const struct packet *packet, uint32_t *flags)
{
    struct scap_bytes body = packet->body;
    size_t at = 1;
    if (packet->length == OLD_EOF_SIZE) {
        at += sizeof(uint16_t);
    } else {
        for (unsigned numbers = 0; numbers < 2; numbers++)
            at += at < body.size ? size_of_number((uint8_t)body.data[at]) : 1;
    }
    if (at + sizeof(uint16_t) > body.size)
        return false;
    *flags = little_endian(body.data + at, sizeof(uint16_t));
    return true;
}

enum progress {
    GOES_ON,
    IS_OVER,
    IS_UNREADABLE,
};

static enum progress succeed(struct request *request)
{
    word_set(&request->status, LITERAL("OK"));
    return IS_OVER;
}

static enum progress end_result(struct flow *flow, struct request *request, const struct packet *packet)
{
    uint32_t flags;
    if (!read_server_flags(packet, &flags))
        return IS_UNREADABLE;
    if (flow->step == COLUMNS && packet->length == OLD_EOF_SIZE && !(flags & CURSOR_EXISTS)) {
        flow->step = ROWS;
        return GOES_ON;
    }
    flow->step = FIRST_PACKET;
    return flags & MORE_RESULTS_EXIST ? GOES_ON : succeed(request);
}

static enum progress read_prepared(struct conversation *conversation, struct request *request,
                                   struct scap_bytes body)
{
    struct session *session = conversation->protocol_state;
    struct flow *flow = conversation->answering;
    const size_t id_at = 1, columns_at = 5, parameters_at = 7;
    if (body.size < parameters_at + sizeof(uint16_t))
        return IS_UNREADABLE;
    sql_prepare(conversation, &session->prepared, little_endian(body.data + id_at, 4), request);
    flow->count = little_endian(body.data + columns_at, 2) + little_endian(body.data + parameters_at, 2);
    flow->step = DEFINITIONS;
    succeed(request);
    return flow->count ? GOES_ON : IS_OVER;
}

static enum progress read_first_packet(struct conversation *conversation, struct request *request,
                                       const struct packet *packet)
{
    struct session *session = conversation->protocol_state;
    struct flow *flow = conversation->answering;
    uint8_t marker = (uint8_t)packet->body.data[0];
    if (request->kind == LOGIN || request->kind == COM_CHANGE_USER) {
        if (marker == OK_PACKET && session->is_compressed)
            conversation_switch(conversation, &OPAQUE);
        return marker == OK_PACKET ? succeed(request) : GOES_ON;
    }
    if (request->kind == COM_STATISTICS)
        return succeed(request);
    if (request->kind == COM_STMT_PREPARE)
        return marker == OK_PACKET ? read_prepared(conversation, request, packet->body) : IS_UNREADABLE;
    bool has_only_rows = request->kind == COM_STMT_FETCH || request->kind == COM_FIELD_LIST;
    if (marker == EOF_PACKET || (marker == OK_PACKET && !has_only_rows))
        return end_result(flow, request, packet);
    if (marker == LOCAL_FILE_PACKET && !has_only_rows)
        session->sends_file = true;
    else
        flow->step = has_only_rows ? ROWS : COLUMNS;
    return GOES_ON;
}

static enum progress read_answer(struct conversation *conversation, const struct packet *packet)
{
    struct session *session = conversation->protocol_state;
    struct flow *flow = conversation->answering;
    struct request *request = request_being_answered(conversation);
    uint8_t marker = (uint8_t)packet->body.data[0];
    if (marker == ERROR_PACKET) {
        if (packet->body.size < 1 + sizeof(uint16_t))
            return IS_UNREADABLE;
        uint32_t code = little_endian(packet->body.data + 1, sizeof(uint16_t));
        if (code == PROGRESS_REPORT)
            return GOES_ON;
        word_set_number(&request->status, "", code);
        request->has_failed = true;
        return IS_OVER;
    }
    bool is_eof = marker == EOF_PACKET && packet->length < FULL_PACKET;
    session->ends_definitions |= is_eof && packet->length == OLD_EOF_SIZE;
    switch (flow->step) {
    case FIRST_PACKET:
        return read_first_packet(conversation, request, packet);
    case DEFINITIONS:
        if (is_eof || --flow->count)
            return GOES_ON;
        flow->step = LAST_EOF;
        return session->ends_definitions ? GOES_ON : IS_OVER;
    case LAST_EOF:
        return is_eof ? IS_OVER : IS_UNREADABLE;
    default:
        return is_eof ? end_result(flow, request, packet) : GOES_ON;
    }
}

static uint64_t read_reply(struct conversation *conversation, const struct piece *piece)
{
    struct session *session = conversation->protocol_state;
    struct flow *flow = conversation->answering;
    struct packet packet;
    if (!read_packet(piece, &packet) || may_grow(&packet, piece, REPLY_BYTES_READ))
        return NEED_MORE;
    uint64_t size = HEAD_SIZE + packet.length;
    bool is_continuation = flow->flags & CONTINUES;
    flow->flags = packet.length == FULL_PACKET ? CONTINUES : 0;
    if (is_continuation)
        return size;
    if (!packet.body.size)
        return NONSENSE;
    if (flow->step == FIRST_PACKET && !flow->owner && packet.sequence != 1) {
        /* Neither the greeting, nor an EOF that a prepared statement was not known to end in, is a reply. */
        bool is_greeting = packet.sequence == 0 && packet.body.data[0] == '\n';
        bool is_late_eof = (uint8_t)packet.body.data[0] == EOF_PACKET && packet.length == OLD_EOF_SIZE;
        session->awaits_login |= is_greeting;
        session->ends_definitions |= is_late_eof;
        if (is_greeting || is_late_eof)
            return size;
    }
    enum progress progress = read_answer(conversation, &packet);
    return progress == GOES_ON ? size : progress == IS_OVER ? last_of_message(flow, size) : NONSENSE;
}

static void lose(struct conversation *conversation, struct flow *flow)
{
    struct session *session = conversation->protocol_state;
    if (flow != conversation->asking)
        return;
    session->sends_file = session->awaits_login = false;
    sql_forget(conversation, &session->prepared, LAST_PREPARED);
}

static void forget(struct conversation *conversation)
{
    sql_forget_all(conversation, &((struct session *)conversation->protocol_state)->prepared);
}

const struct protocol MYSQL = {
    .name = "mysql",
    .starts_request = starts_request,
    .starts_reply = starts_reply,
    .read_request = read_request,
    .read_reply = read_reply,
    .lose = lose,
    .forget = forget,
    .state_size = sizeof(struct session),
    .least_request = 1,
    .is_in_order = true,
};
