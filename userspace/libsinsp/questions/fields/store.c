#include "questions/fields/store.h"

#include <stdlib.h>

struct owned_field {
    struct sinsp_field field;
    struct field_row row;
    struct owned_field *older;
    char text[];
};

static void store_free(void *data)
{
    struct field_store *store = data;
    while (store->newest) {
        struct owned_field *owned = store->newest;
        store->newest = owned->older;
        sinsp_text_free(&owned->field.scratch);
        free(owned);
    }
    text_map_free(&store->shared);
    service_table_free(store->services);
    free(store);
}

struct field_store *field_store_open(struct sinsp *sinsp)
{
    if (!sinsp->fields.data) {
        sinsp->fields.data = calloc(1, sizeof(struct field_store));
        sinsp->fields.free = sinsp->fields.data ? store_free : NULL;
    }
    return sinsp->fields.data;
}

struct sinsp_field *field_store_find(const struct sinsp *sinsp, struct scap_bytes text)
{
    const struct field_store *store = sinsp->fields.data;
    struct owned_field *owned = store ? text_map_get(&store->shared, text) : NULL;
    return owned ? &owned->field : NULL;
}

struct sinsp_field *field_store_keep(struct sinsp *sinsp, const struct sinsp_field *parsed,
                                     struct scap_bytes text, bool shared)
{
    struct sinsp_field *existing = shared ? field_store_find(sinsp, text) : NULL;
    if (existing)
        return existing;
    struct field_store *store = field_store_open(sinsp);
    struct owned_field *owned = store ? calloc(1, sizeof *owned + text.size + 1) : NULL;
    if (!owned)
        return NULL;
    memcpy(owned->text, text.data, text.size);
    owned->row = *parsed->row;
    owned->field = *parsed;
    owned->field.row = &owned->row;
    owned->field.text = owned->text;
    if (parsed->key.data)
        owned->field.key.data = owned->text + (parsed->key.data - text.data);
    owned->older = store->newest;
    store->newest = owned;
    if (shared && !text_map_put(&store->shared, (struct scap_bytes){owned->text, text.size}, owned))
        return NULL;
    return &owned->field;
}
