/* A compiled format: pieces, each a field and the literal text after it. */
#ifndef SINSP_QUESTIONS_FORMAT_PIECES_H
#define SINSP_QUESTIONS_FORMAT_PIECES_H

#include "questions/format/format.h"
#include "questions/format/value.h"

#define RUN_CACHE_BITS 8

/* What a run of pieces printed for one thread and type of event. */
struct printed_run {
    uint64_t generation;
    uint16_t type;
    uint16_t size;
    char text[116];
};

struct piece {
    field_printer *print;
    struct sinsp_field *field;
    struct scap_bytes literal; /* lies in the format's `literals` */
    size_t width;              /* 0 for none */
    /*
     * Neighbours that depend only on the thread and the type form a run, which is printed once and then
     * copied. These two are set on the first of them.
     */
    struct printed_run *run_cache;
    const struct piece *run_end;
    /* A plain field is copied, so that what it remembers, such as the previous line's time, is this format's.
     */
    bool is_copy;
};

struct sinsp_format {
    struct scap_bytes opening; /* the literal text before the first field */
    struct piece *pieces;
    size_t count;
    struct sinsp_text literals; /* with slack after them */
    const char *absent;         /* what stands for an absent field; NULL to skip the line */
    bool has_escape;
};

#endif
