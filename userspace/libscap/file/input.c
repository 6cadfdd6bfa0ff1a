#include "input.h"

#include "descriptor.h"
#include "gzip.h"
#include "layout.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

#define RAW_CAPACITY ((size_t)64 << 10)
#define MAGIC_SIZE 4
#define WAIT_MILLISECONDS 30
#define ZSTD_WINDOW_LOG_LIMIT 27

enum part {
    PART_UNKNOWN, /* at the start, and after a compressed part */
    PART_PLAIN,
    PART_GZIP,
    PART_ZSTD,
};

struct file_input {
    struct descriptor file;
    enum part part;
    bool was_compressed;
    bool waiting;
    bool broken; /* the decompressor has refused its input; what it gave before that is delivered first */
    const char *reason;
    uint8_t *raw; /* read, and not yet decompressed */
    size_t raw_at, raw_end, raw_capacity;
    uint64_t bytes_read, bytes_given;
    struct gzip_unpacker *gzip;
    ZSTD_DStream *zstd;
};

struct file_input *file_input_open(const char *path, struct scap_error *error)
{
    struct descriptor file;
    if (!descriptor_open(&file, path, error))
        return NULL;
    struct file_input *input = calloc(1, sizeof *input);
    uint8_t *raw = malloc(RAW_CAPACITY);
    if (!input || !raw) {
        free(input);
        free(raw);
        descriptor_close(&file);
        scap_fail(error, "out of memory");
        return NULL;
    }
    input->file = file;
    input->raw = raw;
    input->raw_capacity = RAW_CAPACITY;
    return input;
}

void file_input_close(struct file_input *input)
{
    if (!input)
        return;
    gzip_unpacker_free(input->gzip);
    ZSTD_freeDStream(input->zstd);
    descriptor_close(&input->file);
    free(input->raw);
    free(input);
}

static enum file_input_status failed(struct scap_error *error, const char *what, const char *reason)
{
    scap_fail(error, "%s (%s)", what, reason);
    return FILE_INPUT_FAILED;
}

static enum file_input_status read_file(struct file_input *input, uint8_t *to, size_t capacity, size_t *size,
                                        struct scap_error *error)
{
    bool ready = descriptor_wait(&input->file, input->waiting ? WAIT_MILLISECONDS : 0);
    ptrdiff_t got = ready ? descriptor_read(&input->file, to, capacity) : -1;
    input->waiting = !ready || (got < 0 && (errno == EINTR || errno == EAGAIN));
    if (input->waiting)
        return FILE_INPUT_WAITING;
    if (got < 0)
        return failed(error, "reading failed", strerror(errno));
    *size = (size_t)got;
    input->bytes_read += *size;
    return got ? FILE_INPUT_DATA : FILE_INPUT_END;
}

static size_t raw_size(const struct file_input *input)
{
    return input->raw_end - input->raw_at;
}

static enum file_input_status read_raw(struct file_input *input, struct scap_error *error)
{
    size_t kept = raw_size(input), got = 0;
    memmove(input->raw, input->raw + input->raw_at, kept);
    enum file_input_status status =
        read_file(input, input->raw + kept, input->raw_capacity - kept, &got, error);
    input->raw_at = 0;
    input->raw_end = kept + got;
    return status;
}

static enum part part_of(const uint8_t *magic)
{
    uint32_t number = load32(magic);
    if (magic[0] == 0x1f && magic[1] == 0x8b)
        return PART_GZIP;
    if (number == ZSTD_MAGICNUMBER || (number & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return PART_ZSTD;
    return PART_PLAIN;
}

static bool prepare_decompressor(struct file_input *input)
{
    if (input->part == PART_GZIP) {
        gzip_unpacker_free(input->gzip);
        input->gzip = gzip_unpacker_new();
        return input->gzip;
    }
    if (!input->zstd)
        input->zstd = ZSTD_createDStream();
    return input->zstd &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(input->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG_LIMIT));
}

static enum file_input_status start_part(struct file_input *input, struct scap_error *error)
{
    for (;;) {
        /* Tapes and some copying tools pad a compressed file with zeros. */
        while (input->was_compressed && raw_size(input) && !input->raw[input->raw_at])
            input->raw_at++;
        if (raw_size(input) >= MAGIC_SIZE)
            break;
        enum file_input_status status = read_raw(input, error);
        if (status == FILE_INPUT_END && raw_size(input))
            break;
        if (status != FILE_INPUT_DATA)
            return status;
    }
    input->part = raw_size(input) < MAGIC_SIZE ? PART_PLAIN : part_of(input->raw + input->raw_at);
    if (input->part == PART_PLAIN)
        return FILE_INPUT_DATA;
    input->was_compressed = true;
    return prepare_decompressor(input) ? FILE_INPUT_DATA : failed(error, "reading failed", strerror(ENOMEM));
}

static enum file_input_status read_plain(struct file_input *input, uint8_t *to, size_t capacity, size_t *size,
                                         struct scap_error *error)
{
    if (!raw_size(input))
        return read_file(input, to, capacity, size, error);
    *size = raw_size(input) < capacity ? raw_size(input) : capacity;
    memcpy(to, input->raw + input->raw_at, *size);
    input->raw_at += *size;
    return FILE_INPUT_DATA;
}

static size_t expand_gzip(struct file_input *input, uint8_t *to, size_t capacity)
{
    struct gzip_flow flow = {input->raw + input->raw_at, raw_size(input), to, capacity};
    enum gzip_status status = gzip_unpack(input->gzip, &flow, &input->reason);
    input->raw_at = input->raw_end - flow.size;
    input->broken = status == GZIP_FAILED;
    if (status == GZIP_ENDED)
        input->part = PART_UNKNOWN;
    return capacity - flow.room;
}

/*
 * A failing call of the decompressor does not say how much output it gave. So each call either hands over
 * output or takes in one block, and never both.
 */
static size_t expand_zstd(struct file_input *input, uint8_t *to, size_t capacity)
{
    ZSTD_inBuffer nothing = {input->raw, 0, 0};
    ZSTD_outBuffer out = {to, capacity, 0};
    size_t wanted = ZSTD_decompressStream(input->zstd, &out, &nothing);
    if (!ZSTD_isError(wanted) && wanted && !out.pos) {
        ZSTD_inBuffer in = {input->raw + input->raw_at, wanted < raw_size(input) ? wanted : raw_size(input),
                            0};
        wanted = ZSTD_decompressStream(input->zstd, &out, &in);
        input->raw_at += in.pos;
    }
    if (ZSTD_isError(wanted)) {
        input->broken = true;
        input->reason = ZSTD_getErrorName(wanted);
    } else if (!wanted) {
        input->part = PART_UNKNOWN;
    }
    return out.pos;
}

static enum file_input_status read_compressed(struct file_input *input, uint8_t *to, size_t capacity,
                                              size_t *size, struct scap_error *error)
{
    bool is_gzip = input->part == PART_GZIP;
    if (input->broken)
        return failed(error,
                      is_gzip ? "its gzip data cannot be unpacked" : "its zstd data cannot be unpacked",
                      input->reason);
    /* zstd takes many calls in a row that get nowhere for an error, so it is left alone while a pipe is
     * empty. */
    if (!input->waiting)
        *size = is_gzip ? expand_gzip(input, to, capacity) : expand_zstd(input, to, capacity);
    if (*size || raw_size(input) || input->broken || input->part == PART_UNKNOWN)
        return FILE_INPUT_DATA;
    enum file_input_status status = read_raw(input, error);
    if (status == FILE_INPUT_END)
        return failed(error, "it is cut short",
                      is_gzip ? "its gzip data has no end" : "its zstd data has no end");
    return status;
}

enum file_input_status file_input_read(struct file_input *input, uint8_t *to, size_t capacity, size_t *size,
                                       struct scap_error *error)
{
    enum file_input_status status = FILE_INPUT_DATA;
    *size = 0;
    while (status == FILE_INPUT_DATA && !*size) {
        if (input->part == PART_UNKNOWN)
            status = start_part(input, error);
        else if (input->part == PART_PLAIN)
            status = read_plain(input, to, capacity, size, error);
        else
            status = read_compressed(input, to, capacity, size, error);
    }
    input->bytes_given += *size;
    return status;
}

bool file_input_take_back(struct file_input *input, const uint8_t *data, size_t size)
{
    if (input->part != PART_PLAIN || part_of(data) == PART_PLAIN)
        return false;
    size_t total = size + raw_size(input);
    uint8_t *raw = malloc(total + RAW_CAPACITY);
    if (!raw)
        return false;
    memcpy(raw, data, size);
    memcpy(raw + size, input->raw + input->raw_at, raw_size(input));
    free(input->raw);
    input->raw = raw;
    input->raw_at = 0;
    input->raw_end = total;
    input->raw_capacity = total + RAW_CAPACITY;
    input->bytes_given -= size;
    input->part = PART_UNKNOWN;
    return true;
}

const char *file_input_name(const struct file_input *input)
{
    return input->file.name;
}

bool file_input_is_regular(const struct file_input *input)
{
    return input->file.is_regular;
}

bool file_input_was_compressed(const struct file_input *input)
{
    return input->was_compressed;
}

double file_input_progress(const struct file_input *input, uint64_t used)
{
    if (!input->file.size || !input->bytes_given)
        return 0;
    double consumed =
        (double)(input->bytes_read - raw_size(input)) * (double)used / (double)input->bytes_given;
    double percent = 100 * consumed / (double)input->file.size;
    return percent < 100 ? percent : 100;
}
