#include "model/state/memory.h"

#include <stdlib.h>

struct tables *tables_new(struct sinsp *sinsp)
{
    struct tables *tables = calloc(1, sizeof *tables);
    if (tables)
        tables->sinsp = sinsp;
    return tables;
}

static void forget_threads(struct tables *tables, uint64_t until_batch, size_t count)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; count && (entry = id_map_next(&tables->threads, &cursor));) {
        struct sinsp_thread *thread = entry->value;
        if (thread->last_batch > until_batch)
            continue;
        thread_forget(tables, thread);
        count--;
        cursor--; /* a removal may move a later entry into this place */
    }
}

void tables_free(struct tables *tables)
{
    if (!tables)
        return;
    /*
     * Unlink the parents first. Otherwise each freed process would hand its children up the tree, again and
     * again.
     */
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&tables->threads, &cursor));)
        process_set_parent(tables, ((struct sinsp_thread *)entry->value)->process, -1);
    while (tables->threads.count)
        forget_threads(tables, UINT64_MAX, SIZE_MAX);
    for (size_t i = 0; i < tables->interface_count; i++)
        state_free(tables->sinsp, (char *)tables->interfaces[i].name.data);
    state_map_free(tables->sinsp, &tables->threads);
    accounts_free(tables->sinsp, &tables->accounts);
    free(tables->interfaces);
    free(tables);
}

static int compare_batches(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

void tables_evict(struct tables *tables)
{
    size_t count = 0;
    uint64_t *batches = calloc((size_t)tables->threads.count + 1, sizeof *batches);
    if (!batches) {
        state_ran_out(tables->sinsp);
        return;
    }
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&tables->threads, &cursor));)
        batches[count++] = ((const struct sinsp_thread *)entry->value)->last_batch;
    qsort(batches, count, sizeof *batches, compare_batches);
    forget_threads(tables, batches[count ? (count - 1) / 2 : 0], (count + 1) / 2);
    free(batches);
}

bool tables_address_is_local(const struct tables *tables, const uint8_t *address, bool is_ipv6)
{
    static const uint8_t ipv6_loopback[16] = {[15] = 1};
    if (is_ipv6 ? !memcmp(address, ipv6_loopback, sizeof ipv6_loopback) : address[0] == 127)
        return true;
    for (size_t i = 0; i < tables->interface_count; i++) {
        const struct scap_interface *interface = &tables->interfaces[i];
        if (interface->is_ipv6 == is_ipv6 && !memcmp(interface->address, address, is_ipv6 ? 16 : 4))
            return true;
    }
    return false;
}

static bool is_on_network(const struct scap_interface *interface, const uint8_t *address, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if ((interface->address[i] ^ address[i]) & interface->netmask[i])
            return false;
    }
    return interface->netmask[0];
}

void tables_complete_address(const struct tables *tables, uint8_t *own, const uint8_t *peer, bool is_ipv6,
                             bool is_server)
{
    static const uint8_t wildcard[16];
    size_t size = is_ipv6 ? 16 : 4;
    if (memcmp(own, wildcard, size) != 0)
        return;
    const uint8_t *found = NULL;
    for (size_t i = 0; i < tables->interface_count; i++) {
        const struct scap_interface *interface = &tables->interfaces[i];
        if (interface->is_ipv6 != is_ipv6 || !is_on_network(interface, peer, size))
            continue;
        if (!found)
            found = interface->address;
        else if (is_server && memcmp(found, interface->address, size) != 0)
            return;
    }
    if (found)
        memcpy(own, found, size);
}
