#include "file/gzip.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zlib.h>

#define LEVEL 1 /* the fastest that fits its codes to the data */
#define GZIP_WRAPPER (MAX_WBITS + 16)
#define AT_FIRST_BLOCK 128 /* in zlib's data_type */

struct gzip_packer {
    struct isal_zstream stream;
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
};

struct gzip_unpacker {
    z_stream header; /* ISA-L 2.30 forgets its place in a header that comes in pieces, so zlib reads that */
    struct inflate_state body;
};

struct gzip_packer *gzip_packer_new(void)
{
    struct gzip_packer *packer = calloc(1, sizeof *packer);
    if (!packer)
        return NULL;
    isal_deflate_init(&packer->stream);
    packer->stream.level = LEVEL;
    packer->stream.level_buf = packer->tables;
    packer->stream.level_buf_size = sizeof packer->tables;
    packer->stream.gzip_flag = IGZIP_GZIP;
    return packer;
}

void gzip_packer_free(struct gzip_packer *packer)
{
    free(packer);
}

enum gzip_status gzip_pack(struct gzip_packer *packer, struct gzip_flow *flow, bool is_last)
{
    struct isal_zstream *stream = &packer->stream;
    stream->flush = is_last ? NO_FLUSH : SYNC_FLUSH;
    stream->end_of_stream = is_last;
    GZIP_LEND(stream, flow);
    int result = isal_deflate(stream);
    *flow = GZIP_FLOW_OF(stream);
    if (result != COMP_OK)
        return GZIP_FAILED;
    bool is_flushed = stream->internal_state.state == (is_last ? ZSTATE_END : ZSTATE_NEW_HDR);
    return is_flushed && !flow->size && flow->room ? GZIP_ENDED : GZIP_GOING;
}

struct gzip_unpacker *gzip_unpacker_new(void)
{
    /* Zeroed, because a damaged stream can make ISA-L use parts of its state that it has not set. */
    struct gzip_unpacker *unpacker = calloc(1, sizeof *unpacker);
    if (!unpacker)
        return NULL;
    isal_inflate_init(&unpacker->body);
    unpacker->body.crc_flag = ISAL_GZIP_NO_HDR_VER;
    if (inflateInit2(&unpacker->header, GZIP_WRAPPER) == Z_OK)
        return unpacker;
    free(unpacker);
    return NULL;
}

void gzip_unpacker_free(struct gzip_unpacker *unpacker)
{
    if (unpacker)
        inflateEnd(&unpacker->header);
    free(unpacker);
}

static enum gzip_status read_header(z_stream *header, struct gzip_flow *flow, const char **reason)
{
    GZIP_LEND(header, flow);
    int result = inflate(header, Z_BLOCK);
    *flow = GZIP_FLOW_OF(header);
    if (result == Z_OK || result == Z_BUF_ERROR)
        return GZIP_GOING;
    *reason = header->msg ? header->msg : zError(result);
    return GZIP_FAILED;
}

enum gzip_status gzip_unpack(struct gzip_unpacker *unpacker, struct gzip_flow *flow, const char **reason)
{
    if (!(unpacker->header.data_type & AT_FIRST_BLOCK))
        return read_header(&unpacker->header, flow, reason);
    struct inflate_state *body = &unpacker->body;
    GZIP_LEND(body, flow);
    int result = isal_inflate(body);
    *flow = GZIP_FLOW_OF(body);
    if (result == ISAL_DECOMP_OK)
        return body->block_state == ISAL_BLOCK_FINISH ? GZIP_ENDED : GZIP_GOING;
    *reason = result == ISAL_INCORRECT_CHECKSUM ? "incorrect data check" : "invalid code";
    return GZIP_FAILED;
}
