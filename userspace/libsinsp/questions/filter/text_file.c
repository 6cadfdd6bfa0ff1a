#include "questions/filter/text_file.h"

#include "ground/bytes.h"
#include "ground/text/append.h"

#include <errno.h>
#include <stdio.h>

#define ZLIB_CONST
#include <zlib.h>

#define CHUNK_SIZE 16384
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define GZIP_MAGIC "\x1f\x8b"
#define UTF8_MARK "\xef\xbb\xbf"
#define DOS_END_OF_FILE '\x1a'

static bool refuse_size(const char *name, size_t limit, struct scap_error *error)
{
    return scap_fail(error, "%s is larger than the limit of %zu MiB", name, limit >> 20);
}

static bool unpack(const char *name, struct scap_bytes packed, size_t limit, struct sinsp_text *plain,
                   struct scap_error *error)
{
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);
    while (status == Z_OK && plain->size <= limit && !plain->failed) {
        Bytef chunk[CHUNK_SIZE];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        sinsp_text_append(plain, chunk, sizeof chunk - stream.avail_out);
        if (status == Z_STREAM_END && stream.avail_in && *stream.next_in)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    if (plain->size > limit)
        return refuse_size(name, limit, error);
    return status == Z_STREAM_END || scap_fail(error, "%s is a gzip file that is damaged or cut short", name);
}

static void append_character(struct sinsp_text *text, uint32_t code)
{
    static const uint8_t lead_marks[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned continuations = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text_char(text, (char)(lead_marks[continuations] | code >> 6 * continuations));
    while (continuations--)
        text_char(text, (char)(0x80 | (code >> 6 * continuations & 0x3f)));
}

static uint32_t utf16_unit(struct scap_bytes bytes, size_t at, bool big_endian)
{
    return (uint32_t)(uint8_t)bytes.data[at + !big_endian] << 8 | (uint8_t)bytes.data[at + big_endian];
}

static bool append_utf16(struct sinsp_text *text, struct scap_bytes bytes, bool big_endian)
{
    for (size_t at = 0; at + 1 < bytes.size; at += 2) {
        uint32_t code = utf16_unit(bytes, at, big_endian);
        if ((code & 0xf800) == 0xd800) {
            at += 2;
            uint32_t low = at + 1 < bytes.size ? utf16_unit(bytes, at, big_endian) : 0;
            if (code >= 0xdc00 || (low & 0xfc00) != 0xdc00)
                return false;
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        }
        append_character(text, code);
    }
    return bytes.size % 2 == 0;
}

static uint32_t from_windows_1252(uint8_t byte)
{
    /* From 0x80; the other bytes are their own code points. */
    static const uint16_t codes[32] = {0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
                                       0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd,
                                       0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                       0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};
    return byte >= 0x80 && byte < 0xa0 ? codes[byte - 0x80] : byte;
}

/* How much of the start has the shape of UTF-8, which is enough to tell it from a code page. */
static size_t utf8_size(struct scap_bytes bytes)
{
    size_t whole = 0;
    unsigned owed = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        if (((byte & 0xc0) == 0x80) != (owed > 0))
            break;
        owed = owed ? owed - 1 : (unsigned)((byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0));
        whole = owed ? whole : i + 1;
    }
    return whole;
}

/* A file that two editors have saved may hold both encodings, so each stray byte is converted on its own. */
static void append_bytewise(struct sinsp_text *text, struct scap_bytes bytes)
{
    while (bytes.size) {
        size_t size = utf8_size(bytes);
        text_bytes(text, bytes.data, size);
        if (size < bytes.size)
            append_character(text, from_windows_1252((uint8_t)bytes.data[size++]));
        bytes = bytes_after(bytes, size);
    }
}

/* UTF-16 shows by its mark, or else by the zero half of its first character. */
static bool append_as_utf8(struct sinsp_text *text, struct scap_bytes bytes)
{
    if (bytes_start_with(bytes, bytes_of("\xfe\xff")) || (bytes.size > 1 && !bytes.data[0]))
        return append_utf16(text, bytes, true);
    if (bytes_start_with(bytes, bytes_of("\xff\xfe")) || (bytes.size > 1 && !bytes.data[1]))
        return append_utf16(text, bytes, false);
    append_bytewise(text, bytes);
    return true;
}

/* Files that were joined end to end have a mark at the start of each. False if the text holds a NUL. */
static bool tidy_lines(struct sinsp_text *text, size_t start)
{
    if (text->size > start && text->data[text->size - 1] == DOS_END_OF_FILE)
        text->size--;
    size_t kept = start;
    for (size_t i = start; i < text->size; i++) {
        char byte = text->data[i];
        if (!byte)
            return false;
        if (byte == UTF8_MARK[0] && (kept == start || text->data[kept - 1] == '\n') &&
            bytes_start_with(text_since(text, i), bytes_of(UTF8_MARK)))
            i += strlen(UTF8_MARK) - 1;
        else if (byte != '\r')
            text->data[kept++] = byte;
        else if (i + 1 == text->size || text->data[i + 1] != '\n')
            text->data[kept++] = '\n';
    }
    text->size = kept;
    return true;
}

static bool decode_plain(const char *name, struct scap_bytes contents, struct sinsp_text *text,
                         struct scap_error *error)
{
    size_t start = text->size;
    if (!append_as_utf8(text, contents) || !tidy_lines(text, start))
        return scap_fail(error, "%s is not a text file; save it as UTF-8", name);
    return !text->failed || scap_fail(error, "out of memory");
}

bool text_file_decode(const char *name, struct scap_bytes contents, size_t limit, struct sinsp_text *text,
                      struct scap_error *error)
{
    if (contents.size > limit)
        return refuse_size(name, limit, error);
    if (!bytes_start_with(contents, bytes_of(GZIP_MAGIC)))
        return decode_plain(name, contents, text, error);
    struct sinsp_text plain = {0};
    bool decoded = unpack(name, contents, limit, &plain, error) &&
                   decode_plain(name, text_since(&plain, 0), text, error);
    sinsp_text_free(&plain);
    return decoded;
}

bool text_file_read(const char *path, size_t limit, struct sinsp_text *text, struct scap_error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return scap_fail(error, "cannot open %s: %s", path, strerror(errno));
    struct sinsp_text contents = {0};
    while (contents.size <= limit && !contents.failed && !feof(file) && !ferror(file)) {
        char chunk[CHUNK_SIZE];
        sinsp_text_append(&contents, chunk, fread(chunk, 1, sizeof chunk, file));
    }
    bool read = !ferror(file) && !contents.failed;
    if (!read)
        scap_fail(error, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    read = read && text_file_decode(path, text_since(&contents, 0), limit, text, error);
    sinsp_text_free(&contents);
    return read;
}
