/*
 * Every protocol's parser. The first byte chooses one, by a real opening that gets it recognised. The rest
 * are reads and writes, some of them cut, with pauses and lost events. Each request is printed, and at the
 * end all counted memory must have come back.
 */
#include "support/script.h"
#include "support/talk.h"

#include <sinsp/field.h>

#include <stdlib.h>

enum step_bit {
    IS_READ = 1 << 0,
    IS_CUT = 1 << 1,
    IS_LONG = 1 << 2,
    RARITIES = 0xf8,
    PAUSES = 0xf8,
    LOSES_EVENTS = 0xf0,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint8_t take_byte(struct scap_bytes *input)
{
    uint8_t byte = input->size ? (uint8_t)input->data[0] : 0;
    *input = bytes_after(*input, input->size > 0);
    return byte;
}

static void print(void *text, struct sinsp_event *event)
{
    static const char *const names[] = {"evt.args", "req.target", "req.url", "req.failed", "fd.name"};
    ((struct sinsp_text *)text)->size = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        sinsp_field_text(sinsp_field(event->sinsp, names[i], NULL), event, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct opening {
        enum talk_socket socket;
        bool is_read;
        struct scap_bytes bytes;
    } openings[] = {
        {TALK_AS_SERVER, true, TEXT("")},
        {TALK_AS_SERVER, true, TEXT("GET / HTTP/1.1\r\n")},
        {TALK_AS_CLIENT, false, TEXT("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\2\1\5\0\0\0\1\x82\x84")},
        {TALK_AS_SERVER, true, TEXT("PING\r\n")},
        {TALK_AS_CLIENT, false, TEXT("\0\0\0\x08\0\3\0\0")},
        {TALK_AS_SERVER, true, TEXT("P\0\0\0\x0d\0BEGIN\0\0\0")},
        {TALK_AS_CLIENT, true, TEXT("\x20\0\0\0\n8.0.36\0abcdefghijklmnopqrstuvwx")},
        {TALK_AS_SERVER, true, TEXT("\6\0\0\0\3BEGIN")},
        {TALK_AS_SERVER, true, TEXT("\6\0\0\0\026BEGIN")},
        {TALK_AS_SERVER, true, TEXT("\0\x11\0\1\1\0\0\1\0\0\0\0\0\0\0\0\1\0\1")},
        {TALK_IN_DATAGRAMS, false, TEXT("\0\1\1\0\0\1\0\0\0\0\0\0\0\0\1\0\1")},
        {TALK_AS_SERVER, true, TEXT("\x16\3\1\0\x80\1")},
    };
    struct scap_bytes input = {(const char *)data, size};
    uint8_t choice = take_byte(&input);
    const struct opening *opening = &openings[choice / 2 % (sizeof openings / sizeof *openings)];
    struct sinsp_text text = {0};
    struct talk *talk = talk_new(opening->socket, choice % 2, print, &text);
    talk_move(talk, opening->is_read, opening->bytes, opening->bytes.size, 1);

    for (uint64_t time = 2; input.size; time++) {
        uint8_t step = take_byte(&input);
        size_t length = (size_t)take_byte(&input) << (step & IS_LONG ? 6 : 0);
        uint64_t missing = step & IS_CUT ? take_byte(&input) : 0;
        time += (step & RARITIES) == PAUSES ? 6 * SCAP_NS_PER_SECOND : 0;
        if ((step & RARITIES) == LOSES_EVENTS)
            talk_lose_events(talk);
        struct scap_bytes captured = {input.data, length < input.size ? length : input.size};
        input = bytes_after(input, captured.size);
        talk_move(talk, step & IS_READ, captured, captured.size + missing * missing, time);
    }
    if (!talk_end(talk))
        abort();
    sinsp_text_free(&text);
    return 0;
}
