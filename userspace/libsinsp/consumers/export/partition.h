/* The file that a table's rows go to: FOLDER/TABLE/host=HOST/day=DAY/NAME.jsonl.zst, once it is whole. */
#ifndef SINSP_CONSUMERS_EXPORT_PARTITION_H
#define SINSP_CONSUMERS_EXPORT_PARTITION_H

#include <scap/packed_file.h>
#include <sinsp/text.h>

/* Start with all zero but the first two. */
struct partition {
    const char *folder, *table;
    struct sinsp_text rows; /* not yet written; append whole lines, after partition_enter() */

    struct scap_packed_file *file; /* NULL between files */
    struct sinsp_text place,
        draft; /* the file's folder, and its path until it is whole; each ends in a NUL */
    uint64_t first_time, size;
    unsigned long checksum;
};

/* Before each row. It starts another file for another day, or if this one is large. */
bool partition_enter(struct partition *partition, const char *host, uint64_t time, struct scap_error *error);
/* Gives the file, if there is one, its name. */
bool partition_finish(struct partition *partition, struct scap_error *error);
void partition_free(struct partition *partition);

#endif
