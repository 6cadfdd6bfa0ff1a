#include "model/containers/details.h"

#include "model/containers/cgroup.h"
#include "model/state/memory.h"

#include <cjson/cJSON.h>

/* About what cJSON takes for each byte of typical text. */
#define TREE_BYTES_PER_BYTE 8

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static struct scap_bytes text_member(const cJSON *object, const char *key)
{
    return bytes_of(cJSON_GetStringValue(member(object, key)));
}

static uint32_t read_ipv4(struct scap_bytes text)
{
    uint32_t address = 0;
    for (struct scap_bytes part; bytes_next_item(&text, '.', &part);) {
        uint32_t value = 0;
        for (size_t i = 0; i < part.size; i++) {
            if (part.data[i] < '0' || part.data[i] > '9')
                return 0;
            value = value * 10 + (uint32_t)(part.data[i] - '0');
        }
        address = address << 8 | (value & 0xff);
    }
    return address;
}

static void read_mounts(struct sinsp *sinsp, const cJSON *list, struct container_details *details)
{
    details->mounts = state_alloc(sinsp, (size_t)cJSON_GetArraySize(list) * sizeof *details->mounts);
    for (const cJSON *item = list && details->mounts ? list->child : NULL; item; item = item->next)
        details->mounts[details->mount_count++] = (struct container_mount){
            text_member(item, "Source"), text_member(item, "Destination"), text_member(item, "Mode"),
            text_member(item, "Propagation"), cJSON_IsTrue(member(item, "RW"))};
}

static struct container_label *read_labels(struct sinsp *sinsp, const cJSON *object, size_t *count)
{
    struct container_label *labels = state_alloc(sinsp, (size_t)cJSON_GetArraySize(object) * sizeof *labels);
    for (const cJSON *item = object && labels ? object->child : NULL; item; item = item->next) {
        if (item->string && cJSON_IsString(item))
            labels[(*count)++] =
                (struct container_label){bytes_of(item->string), bytes_of(item->valuestring)};
    }
    return labels;
}

/* A probe has `exe` and `args`, or Docker's `Test`. The joined words are shorter than their JSON. */
static struct scap_bytes read_probe(const cJSON *probe, char **room)
{
    struct scap_bytes command = text_member(probe, "exe");
    const cJSON *word = cJSON_GetArrayItem(member(probe, command.data ? "args" : "Test"), 0);
    if (!command.data && word && word->next) {
        bool uses_shell = bytes_equal(bytes_of(cJSON_GetStringValue(word)), bytes_of("CMD-SHELL"));
        word = word->next;
        command = bytes_of(uses_shell ? "/bin/sh -c" : cJSON_GetStringValue(word));
        word = uses_shell ? word : word->next;
    }
    if (!command.data)
        return NO_BYTES;
    const char *start = store_text(room, command).data;
    for (; word; word = word->next) {
        (*room)[-1] = ' ';
        store_text(room, bytes_of(cJSON_GetStringValue(word)));
    }
    return bytes_of(start);
}

static void read_members(const cJSON *container, struct container_details *details)
{
    details->full_id = text_member(container, "full_id");
    details->name = text_member(container, "name");
    details->image = text_member(container, "image");
    details->image_id = text_member(container, "imageid");
    details->image_repository = text_member(container, "imagerepo");
    details->image_tag = text_member(container, "imagetag");
    details->image_digest = text_member(container, "imagedigest");
    details->sandbox_id = text_member(container, "pod_sandbox_id");
    details->cni_json = text_member(container, "cni_json");
    details->privileged = cJSON_IsTrue(member(container, "privileged"));
    details->host_pid = cJSON_IsTrue(member(container, "host_pid"));
    details->host_network = cJSON_IsTrue(member(container, "host_network"));
    details->host_ipc = cJSON_IsTrue(member(container, "host_ipc"));
    details->ip = read_ipv4(text_member(container, "ip"));
    double seconds = cJSON_GetNumberValue(member(container, "created_time"));
    if (seconds > 0 && seconds < (double)(UINT64_MAX / SCAP_NS_PER_SECOND))
        details->start_time = (uint64_t)seconds * SCAP_NS_PER_SECOND;
}

bool container_details_read(struct sinsp *sinsp, struct scap_bytes json, struct container_details *details,
                            struct scap_bytes *id, unsigned *type)
{
    static const char *const probe_keys[PROBE_COUNT] = {"Healthcheck", "LivenessProbe", "ReadinessProbe"};
    *details = (struct container_details){0};
    if (!json.size || json.size > CONTAINER_JSON_LIMIT)
        return false;
    details->tree = cJSON_ParseWithLength(json.data, json.size);
    const cJSON *container = member(details->tree, "container");
    *id = text_member(container, "id");
    char *room = id->size ? state_alloc(sinsp, 2 * (json.size + 1)) : NULL;
    if (!room) {
        container_details_free(sinsp, details);
        return false;
    }
    details->json = store_text(&room, json);
    details->tree_bytes = json.size * TREE_BYTES_PER_BYTE;
    sinsp->state_bytes += details->tree_bytes;
    for (size_t i = 0; i < PROBE_COUNT; i++)
        details->probes[i] = read_probe(member(container, probe_keys[i]), &room);
    read_members(container, details);
    /* Other writers cut a containerd name to the length of a short id. */
    if (details->full_id.size != FULL_ID_SIZE && bytes_start_with(details->full_id, *id) &&
        cJSON_GetNumberValue(member(container, "type")) == CONTAINER_CONTAINERD)
        *id = details->full_id;
    read_mounts(sinsp, member(container, "Mounts"), details);
    details->labels = read_labels(sinsp, member(container, "labels"), &details->label_count);
    details->pod_labels =
        read_labels(sinsp, member(container, "pod_sandbox_labels"), &details->pod_label_count);
    const cJSON *number = member(container, "type");
    if (cJSON_IsNumber(number))
        *type = (unsigned)number->valueint;
    return true;
}

void container_details_free(struct sinsp *sinsp, struct container_details *details)
{
    cJSON_Delete(details->tree);
    sinsp->state_bytes -= details->tree_bytes;
    state_free(sinsp, (char *)details->json.data);
    state_free(sinsp, details->mounts);
    state_free(sinsp, details->labels);
    state_free(sinsp, details->pod_labels);
    *details = (struct container_details){0};
}
