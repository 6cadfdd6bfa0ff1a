#include "file/gzip.h"

#include <stdlib.h>
#include <zlib.h>

#define GZIP_WRAPPER (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

struct gzip_packer {
    z_stream stream;
};

struct gzip_unpacker {
    z_stream stream;
};

struct gzip_packer *gzip_packer_new(void)
{
    struct gzip_packer *packer = calloc(1, sizeof *packer);
    if (packer && deflateInit2(&packer->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WRAPPER, MEMORY_LEVEL,
                               Z_DEFAULT_STRATEGY) == Z_OK)
        return packer;
    free(packer);
    return NULL;
}

void gzip_packer_free(struct gzip_packer *packer)
{
    if (packer)
        deflateEnd(&packer->stream);
    free(packer);
}

enum gzip_status gzip_pack(struct gzip_packer *packer, struct gzip_flow *flow, bool is_last)
{
    GZIP_LEND(&packer->stream, flow);
    int result = deflate(&packer->stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    *flow = GZIP_FLOW_OF(&packer->stream);
    if (result == Z_STREAM_ERROR)
        return GZIP_FAILED;
    return flow->room ? GZIP_ENDED : GZIP_GOING;
}

struct gzip_unpacker *gzip_unpacker_new(void)
{
    struct gzip_unpacker *unpacker = calloc(1, sizeof *unpacker);
    if (unpacker && inflateInit2(&unpacker->stream, GZIP_WRAPPER) == Z_OK)
        return unpacker;
    free(unpacker);
    return NULL;
}

void gzip_unpacker_free(struct gzip_unpacker *unpacker)
{
    if (unpacker)
        inflateEnd(&unpacker->stream);
    free(unpacker);
}

enum gzip_status gzip_unpack(struct gzip_unpacker *unpacker, struct gzip_flow *flow, const char **reason)
{
    z_stream *stream = &unpacker->stream;
    GZIP_LEND(stream, flow);
    int result = inflate(stream, Z_NO_FLUSH);
    *flow = GZIP_FLOW_OF(stream);
    if (result == Z_OK || result == Z_BUF_ERROR)
        return GZIP_GOING;
    if (result == Z_STREAM_END)
        return GZIP_ENDED;
    *reason = stream->msg ? stream->msg : zError(result);
    return GZIP_FAILED;
}
