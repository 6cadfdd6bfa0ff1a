/* The names of functions by address. Start with all zero, add them, sort them, and then find them. */
#ifndef SINSP_MODEL_STACKS_SYMBOLS_H
#define SINSP_MODEL_STACKS_SYMBOLS_H

#include <sinsp/text.h>

struct symbols {
    struct sinsp_text entries; /* an array */
    struct sinsp_text names;
};

void symbols_add(struct symbols *symbols, uint64_t start, uint64_t size, struct scap_bytes name,
                 bool is_local);
void symbols_sort(struct symbols *symbols);
/* NULL unless a function spans the address. Of several names it gives the one that a program would call. */
const char *symbols_find(const struct symbols *symbols, uint64_t address);
void symbols_free(struct symbols *symbols);

/* Appends a symbol as its source spells it: demangled, with no parameters and no compiler's suffix. */
void append_symbol(struct sinsp_text *text, const char *symbol);
/* Appends a name as it is, but for its length and the semicolon, which joins frames. */
void append_frame_name(struct sinsp_text *text, struct scap_bytes name);

#endif
