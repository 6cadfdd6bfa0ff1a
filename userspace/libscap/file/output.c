#include "output.h"

#include "buffer.h"
#include "descriptor.h"
#include "gzip.h"
#include "layout.h"
#include "worker.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

#define PIECE_LIMIT ((size_t)512 << 10)
#define PACKING_ROOM ((size_t)128 << 10)
/* The fastest: the CPU that compresses is taken from the machine being traced. */
#define ZSTD_LEVEL 1
/* The backlog's packed size is a guess, so it is kept under this share of the file. */
#define BACKLOG_SHARE 4

/* The worker packs it. The caller's thread writes it, and so gets the errors and signals of writing. */
struct piece {
    struct file_buffer plain, packed;
    bool is_last;
};

struct file_output {
    struct descriptor file;
    enum scap_compression compression;
    bool failed;
    uint64_t bytes_written;
    uint64_t bytes_packed, backlog; /* of blocks: behind what is written, and with the worker */
    struct worker *worker;
    struct piece pieces[WORKER_SLOTS];
    struct gzip_packer *gzip;
    ZSTD_CCtx *zstd;
};

static bool pack_gzip(struct gzip_packer *gzip, struct piece *piece)
{
    struct file_buffer *packed = &piece->packed;
    struct gzip_flow flow = {.from = piece->plain.data, .size = piece->plain.size};
    enum gzip_status status = GZIP_GOING;
    while (status == GZIP_GOING && file_buffer_reserve(packed, PACKING_ROOM)) {
        flow.to = packed->data + packed->size;
        flow.room = PACKING_ROOM;
        status = gzip_pack(gzip, &flow, piece->is_last);
        packed->size += PACKING_ROOM - flow.room;
    }
    return status == GZIP_ENDED;
}

static bool pack_zstd(ZSTD_CCtx *zstd, struct piece *piece)
{
    struct file_buffer *packed = &piece->packed;
    ZSTD_inBuffer in = {piece->plain.data, piece->plain.size, 0};
    size_t left = 1;
    while (left && !ZSTD_isError(left) && file_buffer_reserve(packed, PACKING_ROOM)) {
        ZSTD_outBuffer out = {packed->data + packed->size, PACKING_ROOM, 0};
        left = ZSTD_compressStream2(zstd, &out, &in, piece->is_last ? ZSTD_e_end : ZSTD_e_flush);
        packed->size += out.pos;
    }
    return !left;
}

static bool pack(void *context, size_t slot)
{
    struct file_output *output = context;
    struct piece *piece = &output->pieces[slot];
    piece->packed.size = 0;
    piece->packed.failed = !(output->gzip ? pack_gzip(output->gzip, piece) : pack_zstd(output->zstd, piece));
    return !piece->packed.failed;
}

static bool start_compressor(struct file_output *output)
{
    if (output->compression == SCAP_PLAIN)
        return true;
    output->worker = worker_new(pack, output);
    if (!output->worker)
        return false;
    if (output->compression == SCAP_GZIP) {
        output->gzip = gzip_packer_new();
        return output->gzip;
    }
    output->zstd = ZSTD_createCCtx();
    return output->zstd &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL)) &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_checksumFlag, 1));
}

static void free_output(struct file_output *output)
{
    worker_free(output->worker);
    for (size_t slot = 0; slot < WORKER_SLOTS; slot++) {
        file_buffer_free(&output->pieces[slot].plain);
        file_buffer_free(&output->pieces[slot].packed);
    }
    gzip_packer_free(output->gzip);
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

static bool write_oldest_piece(struct file_output *output, struct scap_error *error)
{
    const struct piece *piece = &output->pieces[worker_collect(output->worker)];
    if (piece->packed.failed)
        return fail(output, ENOMEM, error);
    size_t done = descriptor_write(&output->file, piece->packed.data, piece->packed.size);
    output->bytes_written += done;
    output->bytes_packed += piece->plain.size;
    output->backlog -= piece->plain.size;
    return done == piece->packed.size || fail(output, errno, error);
}

/* Leaves a slot free for the next. */
static bool add_piece(struct file_output *output, const uint8_t *bytes, size_t size, bool is_last,
                      struct scap_error *error)
{
    struct piece *piece = &output->pieces[worker_next_slot(output->worker)];
    piece->is_last = is_last;
    piece->plain.size = 0;
    if (!file_buffer_reserve(&piece->plain, size))
        return fail(output, ENOMEM, error);
    file_buffer_put(&piece->plain, bytes, size);
    output->backlog += size;
    worker_add(output->worker, 1);
    while (worker_backlog(output->worker) == WORKER_SLOTS ||
           output->backlog > output->bytes_written / BACKLOG_SHARE)
        if (!write_oldest_piece(output, error))
            return false;
    return true;
}

bool file_output_write(struct file_output *output, const uint8_t *blocks, size_t size,
                       struct scap_error *error)
{
    if (output->compression == SCAP_PLAIN)
        return !size || write_plain(output, blocks, size, error);
    for (size_t at = 0; at < size; at += PIECE_LIMIT)
        if (!add_piece(output, blocks + at, size - at < PIECE_LIMIT ? size - at : PIECE_LIMIT, false, error))
            return false;
    return true;
}

bool file_output_flush(struct file_output *output, struct scap_error *error)
{
    while (output->worker && worker_backlog(output->worker))
        if (!write_oldest_piece(output, error))
            return false;
    return true;
}

uint64_t file_output_size(const struct file_output *output, size_t pending)
{
    if (output->compression == SCAP_PLAIN)
        return output->bytes_written + pending;
    double ratio = output->bytes_packed ? (double)output->bytes_written / (double)output->bytes_packed : 0;
    return output->bytes_written + (uint64_t)((double)(output->backlog + pending) * ratio);
}

bool file_output_close(struct file_output *output, struct scap_error *error)
{
    bool has_an_end = output->compression != SCAP_PLAIN && !output->failed;
    bool whole = !has_an_end || (add_piece(output, NULL, 0, true, error) && file_output_flush(output, error));
    struct scap_error context;
    scap_fail(&context, "cannot finish %s", output->file.name);
    if (!descriptor_close(&output->file) && whole)
        whole = scap_fail(error, "%s: %s", context.message, strerror(errno));
    free_output(output);
    return whole;
}
