#include "model/requests/protocols/hpack.h"

#include <nghttp2/nghttp2.h>

#define TABLE_LIMIT 65536
#define LEAST_ENTRY_SIZE 33

const bool HPACK_IS_BUILT = true;

static bool inflate(nghttp2_hd_inflater *inflater, struct scap_bytes bytes, bool ends_block,
                    header_visitor *visit, void *context)
{
    for (;;) {
        nghttp2_nv header;
        int flags = 0;
        ssize_t used = nghttp2_hd_inflate_hd2(inflater, &header, &flags, (const uint8_t *)bytes.data,
                                              bytes.size, ends_block);
        if (used < 0)
            return false;
        bytes = (struct scap_bytes){bytes.data + used, bytes.size - (size_t)used};
        if ((flags & NGHTTP2_HD_INFLATE_EMIT) && visit)
            visit(context, (struct scap_bytes){(const char *)header.name, header.namelen},
                  (struct scap_bytes){(const char *)header.value, header.valuelen});
        if (flags & NGHTTP2_HD_INFLATE_FINAL)
            return nghttp2_hd_inflate_end_headers(inflater) == 0;
        if (!(flags & NGHTTP2_HD_INFLATE_EMIT) && !bytes.size)
            return true;
    }
}

/*
 * Entries are numbered from the newest, so those that are added after a loss still have their right numbers.
 * Placeholders stand for all the older ones.
 */
static bool fill_with_unknowns(nghttp2_hd_inflater *inflater)
{
    static const char entry[] = "\x40\x01" HPACK_UNKNOWN_NAME; /* its NUL is the length of an empty value */
    for (unsigned left = NGHTTP2_DEFAULT_HEADER_TABLE_SIZE / LEAST_ENTRY_SIZE; left--;)
        if (!inflate(inflater, (struct scap_bytes){entry, sizeof entry}, left == 0, NULL, NULL))
            return false;
    return true;
}

static bool start(struct hpack *hpack)
{
    nghttp2_hd_inflater *inflater;
    if (nghttp2_hd_inflate_new(&inflater) != 0)
        return false;
    hpack->inflater = inflater;
    return nghttp2_hd_inflate_change_table_size(inflater, TABLE_LIMIT) == 0 &&
           (!hpack->has_missed || fill_with_unknowns(inflater));
}

bool hpack_read(struct hpack *hpack, struct scap_bytes bytes, bool ends_block, header_visitor *visit,
                void *context)
{
    if ((hpack->inflater || start(hpack)) && inflate(hpack->inflater, bytes, ends_block, visit, context))
        return true;
    hpack_forget(hpack);
    return false;
}

void hpack_forget(struct hpack *hpack)
{
    if (hpack->inflater)
        nghttp2_hd_inflate_del(hpack->inflater);
    *hpack = (struct hpack){.has_missed = true};
}
