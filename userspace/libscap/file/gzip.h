/* gzip streams, by ISA-L, or in a build without that by zlib, which is slower. */
#ifndef SCAP_FILE_GZIP_H
#define SCAP_FILE_GZIP_H

#include <scap/base.h>

/* What is left of a call's input and of its room for output, each under 4 GiB. The call advances both. */
struct gzip_flow {
    const uint8_t *from;
    size_t size;
    uint8_t *to;
    size_t room;
};

enum gzip_status {
    GZIP_GOING,
    GZIP_ENDED,
    GZIP_FAILED,
};

struct gzip_packer;
struct gzip_unpacker;

/* Both give NULL if there is no memory. An unpacker is for one member of a file. */
struct gzip_packer *gzip_packer_new(void);
struct gzip_unpacker *gzip_unpacker_new(void);
void gzip_packer_free(struct gzip_packer *packer);
void gzip_unpacker_free(struct gzip_unpacker *unpacker);

/* GZIP_ENDED once the output holds all of the input so far, and with `is_last` the end of the stream. */
enum gzip_status gzip_pack(struct gzip_packer *packer, struct gzip_flow *flow, bool is_last);
/* GZIP_ENDED at the end of the member. A failure sets `*reason`, and may still give output. */
enum gzip_status gzip_unpack(struct gzip_unpacker *unpacker, struct gzip_flow *flow, const char **reason);

/* The libraries' streams all have members of these names. */
#define GZIP_LEND(stream, flow)                                                                              \
    ((stream)->next_in = (uint8_t *)(flow)->from, (stream)->avail_in = (uint32_t)(flow)->size,               \
     (stream)->next_out = (flow)->to, (stream)->avail_out = (uint32_t)(flow)->room)
#define GZIP_FLOW_OF(stream)                                                                                 \
    ((struct gzip_flow){(stream)->next_in, (stream)->avail_in, (stream)->next_out, (stream)->avail_out})

#endif
