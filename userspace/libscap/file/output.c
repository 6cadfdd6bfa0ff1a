#include "output.h"

#include "descriptor.h"
#include "layout.h"

#include <errno.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define PACKED_CAPACITY ((size_t)128 << 10)
/* The fastest of both: the CPU that compresses is taken from the machine being traced. */
#define COMPRESSION_LEVEL 1
#define GZIP_WRAPPER (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

struct file_output {
    struct descriptor file;
    enum scap_compression compression;
    bool failed;
    uint64_t bytes_taken, bytes_written;
    z_stream gzip;
    ZSTD_CCtx *zstd;
    uint8_t packed[PACKED_CAPACITY];
};

static bool start_compressor(struct file_output *output)
{
    if (output->compression == SCAP_GZIP)
        return deflateInit2(&output->gzip, COMPRESSION_LEVEL, Z_DEFLATED, GZIP_WRAPPER, GZIP_MEMORY_LEVEL,
                            Z_DEFAULT_STRATEGY) == Z_OK;
    if (output->compression == SCAP_PLAIN)
        return true;
    output->zstd = ZSTD_createCCtx();
    return output->zstd &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL)) &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_checksumFlag, 1));
}

static void free_output(struct file_output *output)
{
    if (output->compression == SCAP_GZIP)
        deflateEnd(&output->gzip);
    ZSTD_freeCCtx(output->zstd);
    free(output);
}

struct file_output *file_output_open(const char *path, enum scap_compression compression,
                                     struct scap_error *error)
{
    if ((unsigned)compression > SCAP_ZSTD) {
        scap_fail(error, "compression %u is newer than this library: upgrade the library",
                  (unsigned)compression);
        return NULL;
    }
    struct file_output *output = calloc(1, sizeof *output);
    if (!output) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    output->compression = compression;
    if (!start_compressor(output))
        scap_fail(error, "out of memory");
    else if (descriptor_create(&output->file, path, error))
        return output;
    free_output(output);
    return NULL;
}

static bool fail(struct file_output *output, int cause, struct scap_error *error)
{
    const char *remedy =
        cause == ENOSPC ? ". What was written is readable; free some space or write elsewhere" : "";
    output->failed = true;
    scap_fail(error, "cannot write %s: %s%s", output->file.name, strerror(cause), remedy);
    errno = cause;
    return false;
}

static bool write_plain(struct file_output *output, const uint8_t *blocks, size_t size,
                        struct scap_error *error)
{
    size_t done = descriptor_write(&output->file, blocks, size);
    if (done == size) {
        output->bytes_written += size;
        return true;
    }
    int cause = errno;
    size_t whole = 0;
    while (block_total(blocks + whole) <= done - whole)
        whole += block_total(blocks + whole);
    output->bytes_written += descriptor_truncate(&output->file, output->bytes_written + whole) ? whole : done;
    return fail(output, cause, error);
}

static bool write_packed(struct file_output *output, size_t size, struct scap_error *error)
{
    size_t done = descriptor_write(&output->file, output->packed, size);
    output->bytes_written += done;
    return done == size || fail(output, errno, error);
}

static bool write_gzip(struct file_output *output, const uint8_t *blocks, size_t size, bool is_last,
                       struct scap_error *error)
{
    z_stream *stream = &output->gzip;
    stream->next_in = blocks;
    stream->avail_in = (uInt)size;
    do {
        stream->next_out = output->packed;
        stream->avail_out = PACKED_CAPACITY;
        if (deflate(stream, is_last ? Z_FINISH : Z_SYNC_FLUSH) == Z_STREAM_ERROR)
            return fail(output, EINVAL, error);
        if (!write_packed(output, PACKED_CAPACITY - stream->avail_out, error))
            return false;
    } while (!stream->avail_out);
    return true;
}

static bool write_zstd(struct file_output *output, const uint8_t *blocks, size_t size, bool is_last,
                       struct scap_error *error)
{
    ZSTD_inBuffer in = {blocks, size, 0};
    size_t left;
    do {
        ZSTD_outBuffer out = {output->packed, PACKED_CAPACITY, 0};
        left = ZSTD_compressStream2(output->zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush);
        if (ZSTD_isError(left))
            return fail(output, ENOMEM, error);
        if (!write_packed(output, out.pos, error))
            return false;
    } while (left);
    return true;
}

static bool write_blocks(struct file_output *output, const uint8_t *blocks, size_t size, bool is_last,
                         struct scap_error *error)
{
    output->bytes_taken += size;
    if (output->compression == SCAP_GZIP)
        return write_gzip(output, blocks, size, is_last, error);
    if (output->compression == SCAP_ZSTD)
        return write_zstd(output, blocks, size, is_last, error);
    return write_plain(output, blocks, size, error);
}

bool file_output_write(struct file_output *output, const uint8_t *blocks, size_t size,
                       struct scap_error *error)
{
    return !size || write_blocks(output, blocks, size, false, error);
}

uint64_t file_output_size(const struct file_output *output, size_t pending)
{
    if (output->compression == SCAP_PLAIN)
        return output->bytes_written + pending;
    double ratio = output->bytes_taken ? (double)output->bytes_written / (double)output->bytes_taken : 0;
    return output->bytes_written + (uint64_t)((double)pending * ratio);
}

bool file_output_close(struct file_output *output, struct scap_error *error)
{
    bool has_an_end = output->compression != SCAP_PLAIN && !output->failed;
    bool whole = !has_an_end || write_blocks(output, output->packed, 0, true, error);
    struct scap_error context;
    scap_fail(&context, "cannot finish %s", output->file.name);
    if (!descriptor_close(&output->file) && whole)
        whole = scap_fail(error, "%s: %s", context.message, strerror(errno));
    free_output(output);
    return whole;
}
