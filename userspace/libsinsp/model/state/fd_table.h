/* Descriptor numbers. Threads share a table; a fork gets its own, whose slots are copied on the first write.
 */
#ifndef SINSP_MODEL_STATE_FD_TABLE_H
#define SINSP_MODEL_STATE_FD_TABLE_H

#include "ground/map.h"
#include "model/state/fd.h"

/* Each value is the address of a struct sinsp_fd, plus one if the number closes on exec. */
struct fd_slots {
    struct id_map map;
    uint32_t references;
};

#define DISPLACED_LIMIT 8

/* A number that came back from the kernel while still in the table: some thread's close has yet to return. */
struct displaced_fd {
    struct sinsp_fd *fd; /* what it used to be; NULL if this entry is free */
    int64_t number;
    int64_t opener_tid;
    uint64_t time;
};

struct fd_table {
    struct fd_slots *slots;
    uint32_t references;
    uint64_t serial;
    bool spares_scanned; /* set during an event older than the scan: what the scan found is not closed or
                            marked */
    bool has_fleeting;   /* it may hold a descriptor that is marked so */
    uint64_t scan_lead;  /* ns from its own scan to the end of the whole scan; UINT64_MAX if not scanned */
    struct displaced_fd *displaced; /* NULL, or DISPLACED_LIMIT of them */
};

static inline bool slot_closes_on_exec(const void *slot)
{
    return (uintptr_t)slot & 1;
}

static inline struct sinsp_fd *slot_fd(void *slot)
{
    return slot_closes_on_exec(slot) ? (struct sinsp_fd *)((char *)slot - 1) : slot;
}

static inline struct sinsp_fd *fd_table_get(const struct fd_table *table, int64_t number)
{
    return slot_fd(id_map_get(&table->slots->map, number));
}

static inline uint32_t fd_table_count(const struct fd_table *table)
{
    return table->slots->map.count;
}

/* A walk in no set order: start `cursor` at 0, and stop at NULL. */
struct sinsp_fd *fd_table_next(const struct fd_table *table, size_t *cursor, int64_t *number);

/* A copy of `original`, or an empty table if that is NULL. NULL if memory ran out. */
struct fd_table *fd_table_new(struct tables *tables, const struct fd_table *original);
void fd_table_release(struct tables *tables, struct fd_table *table);

/* Takes a reference of its own. */
void fd_table_put(struct tables *tables, struct fd_table *table, int64_t number, struct sinsp_fd *fd,
                  bool close_on_exec);
/* Frees the number, and passes its reference to the caller. NULL if it was free. */
struct sinsp_fd *fd_table_take(struct tables *tables, struct fd_table *table, int64_t number);
/* These say whether anything changed. Ranges include both ends. */
bool fd_table_close(struct tables *tables, struct fd_table *table, int64_t first, int64_t last);
bool fd_table_mark(struct tables *tables, struct fd_table *table, int64_t first, int64_t last,
                   bool close_on_exec);
void fd_table_exec(struct tables *tables, struct fd_table *table);

#endif
