#include "model/state/memory.h"

static void *make_slot(struct sinsp_fd *fd, bool close_on_exec)
{
    return (char *)fd + close_on_exec;
}

static struct fd_slots *slots_new(struct tables *tables)
{
    struct fd_slots *slots = state_alloc(tables->sinsp, sizeof *slots);
    if (slots)
        *slots = (struct fd_slots){.references = 1};
    return slots;
}

static void slots_release(struct tables *tables, struct fd_slots *slots)
{
    if (--slots->references)
        return;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&slots->map, &cursor));)
        fd_release(tables, slot_fd(entry->value));
    state_map_free(tables->sinsp, &slots->map);
    state_free(tables->sinsp, slots);
}

static __attribute__((noinline)) struct id_map *copy_slots(struct tables *tables, struct fd_table *table)
{
    struct fd_slots *copy = slots_new(tables);
    if (!copy || !state_map_copy(tables->sinsp, &copy->map, &table->slots->map)) {
        state_free(tables->sinsp, copy);
        return NULL;
    }
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&copy->map, &cursor));)
        slot_fd(entry->value)->references++;
    table->slots->references--;
    table->slots = copy;
    return &copy->map;
}

/* The table's slots, once no other table shares them. NULL if memory ran out. */
static inline struct id_map *writable_slots(struct tables *tables, struct fd_table *table)
{
    return table->slots->references == 1 ? &table->slots->map : copy_slots(tables, table);
}

struct fd_table *fd_table_new(struct tables *tables, const struct fd_table *original)
{
    struct fd_table *table = state_alloc(tables->sinsp, sizeof *table);
    if (!table)
        return NULL;
    *table =
        (struct fd_table){.references = 1, .scan_lead = UINT64_MAX, .serial = next_serial(tables->sinsp)};
    if (original) {
        table->slots = original->slots;
        table->slots->references++;
    } else if (!(table->slots = slots_new(tables))) {
        state_free(tables->sinsp, table);
        return NULL;
    }
    return table;
}

void fd_table_release(struct tables *tables, struct fd_table *table)
{
    if (!table || --table->references)
        return;
    for (size_t i = 0; table->displaced && i < DISPLACED_LIMIT; i++)
        fd_release(tables, table->displaced[i].fd);
    state_free(tables->sinsp, table->displaced);
    slots_release(tables, table->slots);
    state_free(tables->sinsp, table);
}

struct sinsp_fd *fd_table_next(const struct fd_table *table, size_t *cursor, int64_t *number)
{
    const struct id_entry *entry = id_map_next(&table->slots->map, cursor);
    if (!entry)
        return NULL;
    *number = entry->key;
    return slot_fd(entry->value);
}

void fd_table_put(struct tables *tables, struct fd_table *table, int64_t number, struct sinsp_fd *fd,
                  bool close_on_exec)
{
    struct id_map *map = writable_slots(tables, table);
    if (!map || (!id_map_has_room(map) && !state_map_grow(tables->sinsp, map)))
        return;
    fd->references++;
    fd_release(tables, slot_fd(id_map_swap(map, number, make_slot(fd, close_on_exec))));
}

struct sinsp_fd *fd_table_take(struct tables *tables, struct fd_table *table, int64_t number)
{
    if (table->slots->references > 1 && !fd_table_get(table, number))
        return NULL;
    struct id_map *map = writable_slots(tables, table);
    return map ? slot_fd(id_map_remove(map, number)) : NULL;
}

enum edit {
    EDIT_CLOSE,
    EDIT_CLOSE_IF_MARKED,
    EDIT_MARK,
    EDIT_UNMARK,
};

static bool edit_one(struct tables *tables, struct fd_table *table, int64_t number, enum edit edit)
{
    void *slot = id_map_get(&table->slots->map, number);
    if (!slot || (edit != EDIT_CLOSE && slot_closes_on_exec(slot) == (edit == EDIT_MARK)))
        return false;
    if (table->spares_scanned && slot_fd(slot)->scanned)
        return false;
    struct id_map *map = writable_slots(tables, table);
    if (!map)
        return false;
    if (edit == EDIT_MARK || edit == EDIT_UNMARK)
        id_map_seek(map, number)->value = make_slot(slot_fd(slot), edit == EDIT_MARK);
    else
        fd_release(tables, slot_fd(id_map_remove(map, number)));
    return true;
}

/* Visits the numbers of the range or those of the table, whichever are fewer. */
static bool edit_range(struct tables *tables, struct fd_table *table, int64_t first, int64_t last,
                       enum edit edit)
{
    bool changed = false;
    if (first < 0 || last < first)
        return false;
    if (last - first <= fd_table_count(table)) {
        for (int64_t offset = last - first; offset >= 0; offset--)
            changed |= edit_one(tables, table, first + offset, edit);
        return changed;
    }
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&table->slots->map, &cursor));) {
        if (entry->key >= first && entry->key <= last && edit_one(tables, table, entry->key, edit)) {
            changed = true;
            cursor--; /* a removal may move a later entry into this place */
        }
    }
    return changed;
}

bool fd_table_close(struct tables *tables, struct fd_table *table, int64_t first, int64_t last)
{
    return edit_range(tables, table, first, last, EDIT_CLOSE);
}

bool fd_table_mark(struct tables *tables, struct fd_table *table, int64_t first, int64_t last,
                   bool close_on_exec)
{
    return edit_range(tables, table, first, last, close_on_exec ? EDIT_MARK : EDIT_UNMARK);
}

void fd_table_exec(struct tables *tables, struct fd_table *table)
{
    edit_range(tables, table, 0, INT64_MAX, EDIT_CLOSE_IF_MARKED);
}
