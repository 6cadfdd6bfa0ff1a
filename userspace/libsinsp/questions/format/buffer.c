#include "questions/format/buffer.h"

#include "ground/text/append.h"

#define SHORT_SIZE 80
#define ROW_BYTES 16
#define ROW_HEX_WIDTH 40
#define ROW_ROOM 80

static bool render_dots(struct sinsp_text *text, struct scap_bytes bytes, bool whole)
{
    bool is_cut = !whole && bytes.size > SHORT_SIZE;
    size_t size = is_cut ? SHORT_SIZE - strlen(BUFFER_CUT_MARK) : bytes.size;
    char *at = text_reserve(text, size);
    if (!at)
        return false;
    at = put_dotted(at, bytes.data, size);
    text_commit(text, is_cut ? put_string(at, BUFFER_CUT_MARK) : at);
    return is_cut;
}

static void render_ascii(struct sinsp_text *text, struct scap_bytes bytes)
{
    char *at = text_reserve(text, bytes.size + 1);
    if (!at)
        return;
    *at++ = '\n';
    for (size_t i = 0; i < bytes.size; i++) {
        char byte = bytes.data[i];
        /* A carriage return that stands alone still ends a line; the one before a line feed adds nothing. */
        if (byte == '\r' && (i + 1 == bytes.size || bytes.data[i + 1] != '\n'))
            *at++ = '\n';
        else if ((byte >= ' ' && byte < 0x7f) || byte == '\t' || (byte == '\n' && i))
            *at++ = byte;
    }
    text_commit(text, at);
}

static char *put_hex_byte(char *at, uint8_t byte)
{
    static const char digits[] = "0123456789abcdef";
    at[0] = digits[byte >> 4];
    at[1] = digits[byte & 0xf];
    return at + 2;
}

static char *put_hex_row(char *at, size_t offset, struct scap_bytes row, bool with_text)
{
    at = put_string(at, "\n\t0x");
    if (offset >> 16)
        at = put_lower_hex(at, offset >> 16);
    at = put_hex_byte(put_hex_byte(at, (uint8_t)(offset >> 8)), (uint8_t)offset);
    *at++ = ':';
    /* sysdig pads a lone last byte as if it were a pair, and scripts cut these lines by column. */
    char *column = at + ROW_HEX_WIDTH + (row.size % 2 ? 0 : 2);
    for (size_t i = 0; i < row.size; i++) {
        if (i % 2 == 0)
            *at++ = ' ';
        at = put_hex_byte(at, (uint8_t)row.data[i]);
    }
    if (!with_text)
        return at;
    memset(at, ' ', (size_t)(column - at));
    return put_dotted(column, row.data, row.size);
}

static void render_hex(struct sinsp_text *text, struct scap_bytes bytes, bool with_text)
{
    char *at = text_reserve(text, (bytes.size / ROW_BYTES + 1) * ROW_ROOM);
    if (!at)
        return;
    for (size_t offset = 0; offset < bytes.size; offset += ROW_BYTES) {
        size_t left = bytes.size - offset;
        struct scap_bytes row = {bytes.data + offset, left < ROW_BYTES ? left : ROW_BYTES};
        at = put_hex_row(at, offset, row, with_text);
    }
    *at++ = '\n';
    text_commit(text, at);
}

static void render_base64(struct sinsp_text *text, struct scap_bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *at = text_reserve(text, (bytes.size / 3 + 1) * 4);
    if (!at)
        return;
    for (size_t offset = 0; offset < bytes.size; offset += 3) {
        size_t left = bytes.size - offset;
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < left ? (uint8_t)bytes.data[offset + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            *at++ = i <= left ? digits[group >> (18 - 6 * i) & 0x3f] : '=';
    }
    text_commit(text, at);
}

bool buffer_render(struct sinsp_text *text, struct scap_bytes bytes, enum sinsp_buffer_mode mode, bool whole)
{
    if (mode == SINSP_BUFFER_DOTS)
        return render_dots(text, bytes, whole);
    if (!bytes.size)
        return false;
    if (mode == SINSP_BUFFER_ASCII)
        render_ascii(text, bytes);
    else if (mode == SINSP_BUFFER_BASE64)
        render_base64(text, bytes);
    else
        render_hex(text, bytes, mode == SINSP_BUFFER_HEX_ASCII);
    return false;
}
