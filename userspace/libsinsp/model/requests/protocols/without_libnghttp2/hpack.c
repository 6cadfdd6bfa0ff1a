#include "model/requests/protocols/hpack.h"

const bool HPACK_IS_BUILT = false;

bool hpack_read(struct hpack *hpack, struct scap_bytes bytes, bool ends_block, header_visitor *visit,
                void *context)
{
    (void)hpack, (void)bytes, (void)ends_block, (void)visit, (void)context;
    return false;
}

void hpack_forget(struct hpack *hpack)
{
    (void)hpack;
}
