#include "model/built_event.h"
#include "model/containers/cgroup.h"
#include "model/containers/details.h"
#include "model/containers/lookup.h"
#include "model/state/memory.h"

#include <stdlib.h>

const char *container_type_name(unsigned type)
{
    static const char *const names[CONTAINER_UNKNOWN] = {
        "docker", "lxc",        "libvirt_lxc", "mesos", "rkt",    "custom",
        "cri",    "containerd", "cri-o",       "bpm",   "static", "podman",
    };
    return type < CONTAINER_UNKNOWN ? names[type] : "unknown";
}

static void become_idle(struct sinsp *sinsp, struct sinsp_container *container)
{
    container->idle_since = next_serial(sinsp);
    sinsp->idle_containers++;
}

struct sinsp_container *container_get(struct sinsp *sinsp, struct scap_bytes id, enum container_type type)
{
    struct sinsp_container *container = text_map_get(&sinsp->containers, id);
    if (container)
        return container;
    if (!(container = state_alloc(sinsp, sizeof *container + id.size + 1)))
        return NULL;
    char *room = (char *)(container + 1);
    *container = (struct sinsp_container){.id = store_text(&room, id), .type = type};
    if (!text_map_put(&sinsp->containers, container->id, container)) {
        state_free(sinsp, container);
        state_ran_out(sinsp);
        return NULL;
    }
    become_idle(sinsp, container);
    return container;
}

static struct sinsp_container *enter_container(struct sinsp *sinsp, const struct cgroup_match *match,
                                               struct scap_bytes path)
{
    struct sinsp_container *container = container_get(sinsp, match->id, match->type);
    if (!container || container->references++)
        return container;
    sinsp->idle_containers--;
    /* A name can come back as another container, which a hex id cannot. */
    if (sinsp->lookup && (!container->described || match->full_id.size != FULL_ID_SIZE))
        container_lookup_ask(sinsp->lookup, match->full_id, path);
    return container;
}

/* Live, the proof enters the stream as a description with nothing but the id, so that a replay has it too. */
static bool is_proven(struct sinsp *sinsp, struct scap_bytes id)
{
    char *json = text_map_get(&sinsp->containers, id) ? NULL : container_lookup_prove(sinsp->lookup, id);
    if (json)
        stream_insert(sinsp,
                      built_event_new(SCAP_CONTAINER_ENTER, &(struct scap_bytes){json, strlen(json) + 1}, 1),
                      sinsp->has_tables);
    free(json);
    return text_map_get(&sinsp->containers, id);
}

struct sinsp_container *container_of_cgroups(struct sinsp *sinsp, struct scap_bytes list)
{
    for (struct scap_bytes item, controller; bytes_next_item(&list, '\0', &item);) {
        struct cgroup_match match;
        if (bytes_next_item(&item, '=', &controller) && cgroup_find_container(item, &match) &&
            (!match.needs_proof || is_proven(sinsp, match.id)))
            return enter_container(sinsp, &match, item);
    }
    return NULL;
}

void container_release(struct sinsp *sinsp, struct sinsp_container *container)
{
    if (container && !--container->references)
        become_idle(sinsp, container);
}

void container_changed(struct sinsp *sinsp, const struct sinsp_container *container)
{
    if (container && !container->references)
        return;
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&sinsp->tables->threads, &cursor));) {
        struct sinsp_thread *thread = entry->value;
        if (thread->container == container)
            thread_changed(sinsp->tables, thread);
    }
}

/* A recording lists its threads before the descriptions that prove their containers. */
static void adopt_threads(struct sinsp *sinsp)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&sinsp->tables->threads, &cursor));) {
        struct sinsp_thread *thread = entry->value;
        if (!thread->cgroups->container)
            thread->cgroups->container = container_of_cgroups(sinsp, thread->cgroups->list);
        if (!thread->container)
            thread->container = thread->cgroups->container;
    }
}

struct sinsp_container *container_describe(struct sinsp *sinsp, struct scap_bytes json)
{
    struct container_details details;
    struct scap_bytes id;
    unsigned type = CONTAINER_UNKNOWN;
    if (!container_details_read(sinsp, json, &details, &id, &type))
        return NULL;
    struct sinsp_container *container = container_get(sinsp, id, CONTAINER_UNKNOWN);
    if (!container) {
        container_details_free(sinsp, &details);
        return NULL;
    }
    container_details_free(sinsp, &container->details);
    container->details = details;
    container->described = true;
    if (type < CONTAINER_UNKNOWN)
        container->type = (uint8_t)type;
    if (!sinsp->lookup && !container->references && memchr(id.data, '/', id.size))
        adopt_threads(sinsp);
    sinsp->descriptions++;
    container_changed(sinsp, container);
    return container;
}

static size_t count_idle_since(const struct sinsp *sinsp, uint64_t since)
{
    size_t count = 0;
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&sinsp->containers, &cursor));) {
        const struct sinsp_container *container = entry->value;
        count += !container->references && container->idle_since >= since;
    }
    return count;
}

void containers_trim(struct sinsp *sinsp, size_t keep)
{
    uint64_t low = 0, cutoff = sinsp->serial + 1;
    while (keep && low < cutoff) {
        uint64_t middle = low + (cutoff - low) / 2;
        if (count_idle_since(sinsp, middle) > keep)
            low = middle + 1;
        else
            cutoff = middle;
    }
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(&sinsp->containers, &cursor));) {
        struct sinsp_container *container = entry->value;
        if (container->references || container->idle_since >= cutoff)
            continue;
        text_map_remove(&sinsp->containers, container->id);
        container_details_free(sinsp, &container->details);
        accounts_free(sinsp, &container->accounts);
        state_free(sinsp, container);
        sinsp->idle_containers--;
        cursor--; /* a removal may move a later entry into this place */
    }
}
