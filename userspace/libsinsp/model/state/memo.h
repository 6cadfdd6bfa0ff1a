/* What the filters last worked out about a thread or a descriptor. It lies in that object, which is in the
 * cache. */
#ifndef SINSP_MODEL_STATE_MEMO_H
#define SINSP_MODEL_STATE_MEMO_H

#include <stdint.h>

struct memo {
    uint64_t serial; /* the handle's when it was made, so any later generation of the object is greater */
    const struct residue *from;
    struct residue *to;
};

#endif
