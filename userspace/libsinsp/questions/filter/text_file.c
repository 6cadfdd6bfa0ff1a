#include "questions/filter/text_file.h"

#include "ground/bytes.h"
#include "ground/text/append.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define CHUNK_SIZE 16384
#define GZIP_MAGIC "\x1f\x8b"

static bool check_size(const char *name, size_t size, size_t limit, const struct sinsp_text *text,
                       struct scap_error *error)
{
    if (size > limit)
        return scap_fail(error, "%s is larger than the limit of %zu MiB", name, limit >> 20);
    return !text->failed || scap_fail(error, "out of memory");
}

/* zlib passes on unchanged what is not gzip. This closes the file, which is NULL if it did not open. */
static bool read_whole(gzFile file, const char *name, size_t limit, struct sinsp_text *text,
                       struct scap_error *error)
{
    if (!file)
        return scap_fail(error, "cannot open %s: %s", name, strerror(errno));
    char chunk[CHUNK_SIZE];
    size_t size = 0;
    for (int count; size <= limit && (count = gzread(file, chunk, sizeof chunk)) > 0; size += (size_t)count)
        sinsp_text_append(text, chunk, (size_t)count);
    int cause = errno, status;
    gzerror(file, &status);
    gzclose(file);
    if (status == Z_ERRNO)
        return scap_fail(error, "cannot read %s: %s", name, strerror(cause));
    if (status != Z_OK)
        return scap_fail(error, "%s is a gzip file that is damaged or cut short", name);
    return check_size(name, size, limit, text, error);
}

bool text_file_read_bytes(const char *path, size_t limit, struct sinsp_text *text, struct scap_error *error)
{
    return read_whole(gzopen(path, "rb"), path, limit, text, error);
}

/* gzread() takes only a file. Plain contents do without one, so that they need no writable folder. */
bool text_file_unpack(const char *name, struct scap_bytes contents, size_t limit, struct sinsp_text *text,
                      struct scap_error *error)
{
    if (!bytes_start_with(contents, bytes_of(GZIP_MAGIC))) {
        sinsp_text_append(text, contents.data, contents.size > limit ? 0 : contents.size);
        return check_size(name, contents.size, limit, text, error);
    }
    FILE *copy = tmpfile();
    bool read = copy && fwrite(contents.data, contents.size, 1, copy) == 1 && fseek(copy, 0, SEEK_SET) == 0
                    ? read_whole(gzdopen(dup(fileno(copy)), "rb"), name, limit, text, error)
                    : scap_fail(error, "cannot unpack %s in a temporary file: %s", name, strerror(errno));
    if (copy)
        fclose(copy);
    return read;
}

/* How much of the start is UTF-8, which PCRE2 checks of any subject before it matches. */
static size_t utf8_size(struct scap_bytes bytes)
{
    int status;
    PCRE2_SIZE size;
    pcre2_code *anything = pcre2_compile((PCRE2_SPTR) "", 0, PCRE2_UTF, &status, &size, NULL);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    status = pcre2_match(anything, (PCRE2_SPTR)bytes.data, bytes.size, 0, 0, match, NULL);
    bool is_invalid = status <= PCRE2_ERROR_UTF8_ERR1 && status >= PCRE2_ERROR_UTF8_ERR21;
    size = is_invalid ? pcre2_get_startchar(match) : bytes.size;
    pcre2_match_data_free(match);
    pcre2_code_free(anything);
    return size;
}

static bool append_lines(const char *path, struct scap_bytes bytes, struct sinsp_text *text,
                         struct scap_error *error)
{
    if (bytes_start_with(bytes, bytes_of(UTF8_MARK)))
        bytes = bytes_after(bytes, strlen(UTF8_MARK));
    size_t valid = utf8_size(bytes), line = 1;
    for (size_t i = 0; i < bytes.size; i++) {
        char byte = bytes.data[i];
        if (i == valid || !byte)
            return scap_fail(error, "%s:%zu: the byte 0x%02x is not UTF-8 text; save the file as UTF-8", path,
                             line, (uint8_t)byte);
        if (bytes_start_with(bytes_after(bytes, i), bytes_of("\r\n")))
            continue;
        line += byte == '\r' || byte == '\n';
        text_char(text, (char)(byte == '\r' ? '\n' : byte));
    }
    return !text->failed || scap_fail(error, "out of memory");
}

bool text_file_read(const char *path, size_t limit, struct sinsp_text *text, struct scap_error *error)
{
    struct sinsp_text contents = {0};
    bool read = text_file_read_bytes(path, limit, &contents, error) &&
                append_lines(path, text_since(&contents, 0), text, error);
    sinsp_text_free(&contents);
    return read;
}
