/* The header compression of one direction of an HTTP/2 connection. */
#ifndef SINSP_MODEL_REQUESTS_PROTOCOLS_HPACK_H
#define SINSP_MODEL_REQUESTS_PROTOCOLS_HPACK_H

#include <scap/base.h>

/* The name of a header that refers to what was missed. */
#define HPACK_UNKNOWN_NAME "?"

/* False in a build without libnghttp2, which reads no header. */
extern const bool HPACK_IS_BUILT;

/* Start with all zero. */
struct hpack {
    void *inflater;
    bool has_missed; /* some headers, which the table may hold */
};

typedef void header_visitor(void *context, struct scap_bytes name, struct scap_bytes value);

/* Takes the next bytes of a block. After false, the rest of that block has to be left out. */
bool hpack_read(struct hpack *hpack, struct scap_bytes bytes, bool ends_block, header_visitor *visit,
                void *context);
/* Some bytes of headers have been missed. It also frees the memory. */
void hpack_forget(struct hpack *hpack);

#endif
