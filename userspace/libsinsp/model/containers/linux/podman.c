/* Podman and CRI-O keep containers in a store that has a folder for each storage driver. */
#include "bolt.h"
#include "runtimes.h"

#include <string.h>
#include <unistd.h>

#define CRI_O "io.kubernetes.cri-o."

/* The lasting part of a store, and the part that goes at a reboot. */
struct store {
    struct disk_path graph_root, run_root;
};

static struct store find_store(const struct disk *disk)
{
    struct disk_path settings = disk->home ? disk_path("%s/.config/containers/storage.conf", disk->home)
                                           : disk_path("/etc/containers/storage.conf");
    struct store store = {
        disk_toml_value(disk, settings.text, "graphroot"),
        disk_toml_value(disk, settings.text, "runroot"),
    };
    if (store.graph_root.text[0] != '/')
        store.graph_root = disk->home ? disk_path("%s/.local/share/containers/storage", disk->home)
                                      : disk_path("/var/lib/containers/storage");
    if (store.run_root.text[0] != '/')
        store.run_root = disk->home ? disk_path("/run/user/%u/containers", (unsigned)disk->owner)
                                    : disk_path("/run/containers/storage");
    return store;
}

/* `folder` becomes the driver's, such as overlay-containers. */
static cJSON *read_spec(const struct disk *disk, const struct store *store, const char *id,
                        struct disk_path *folder)
{
    struct disk_path rest = disk_path("%s/userdata/config.json", id);
    *folder = disk_folder_with(disk, store->graph_root.text, rest.text);
    if (!folder->text[0])
        *folder = disk_folder_with(disk, store->run_root.text, rest.text);
    return folder->text[0] ? disk_json(disk, disk_path("%s/%s", folder->text, rest.text).text) : NULL;
}

static bool add_from_list(const struct disk *disk, const char *path, const char *id, cJSON *description)
{
    cJSON *list = disk_json(disk, path);
    const cJSON *entry = list ? list->child : NULL;
    while (entry && !json_text_is(entry, "id", id))
        entry = entry->next;
    bool is_listed = entry != NULL;
    cJSON *metadata = cJSON_Parse(json_text(entry, "metadata"));
    description_set_text(description, "name",
                         cJSON_GetStringValue(cJSON_GetArrayItem(json_member(entry, "names"), 0)));
    description_set_image(description, json_text(metadata, "image-name"));
    description_set_image_id(description, json_text(entry, "image"));
    description_set_created(description, json_text(entry, "created"));
    cJSON_Delete(metadata);
    cJSON_Delete(list);
    return is_listed;
}

static void add_digest(const struct disk *disk, const char *driver_folder, cJSON *description)
{
    const char *image_id = json_text(description, "imageid"), *dash = strrchr(driver_folder, '-');
    if (!image_id || !dash || json_text(description, "imagedigest"))
        return;
    cJSON *list = disk_json(
        disk, disk_path("%.*s-images/images.json", (int)(dash - driver_folder), driver_folder).text);
    for (const cJSON *entry = list ? list->child : NULL; entry; entry = entry->next)
        if (json_text_is(entry, "id", image_id))
            description_set_text(description, "imagedigest", json_text(entry, "digest"));
    cJSON_Delete(list);
}

/* Podman's own database has the labels, and the name of a container that is in no list of the store. */
static bool add_from_database(const struct disk *disk, const struct store *store, const char *id,
                              cJSON *description)
{
    int fd = disk_open(disk, disk_path("%s/libpod/bolt_state.db", store->graph_root.text).text);
    if (fd < 0)
        return false;
    cJSON *bucket = bolt_read_bucket(fd, (const char *const[]){"ctr", id, NULL}, 0);
    close(fd);
    cJSON *config = cJSON_Parse(json_text(bucket, "config"));
    bool is_known = config != NULL;
    description_set_text(description, "name", json_text(config, "name"));
    description_set_labels(description, "labels", json_member(config, "labels"));
    description_set_healthcheck(description, json_member(config, "healthcheck"));
    cJSON_Delete(config);
    cJSON_Delete(bucket);
    return is_known;
}

static enum finding add_podman(const struct disk *disk, const struct store *store, const char *folder,
                               const char *id, const cJSON *annotations, cJSON *description)
{
    description_set_type(description, CONTAINER_PODMAN);
    if (json_text_is(annotations, "io.podman.annotations.privileged", "TRUE"))
        description_set_flag(description, "privileged", true);
    bool is_listed =
        add_from_list(disk, disk_path("%s/containers.json", folder).text, id, description) ||
        add_from_list(disk, disk_path("%s/volatile-containers.json", folder).text, id, description);
    return add_from_database(disk, store, id, description) || is_listed ? FINDING_WHOLE : FINDING_PART;
}

static cJSON *cri_o_labels(const cJSON *spec)
{
    return cJSON_Parse(json_text(json_member(spec, "annotations"), CRI_O "Labels"));
}

static void add_cri_o(const struct disk *disk, const struct store *store, const cJSON *spec,
                      cJSON *description)
{
    const cJSON *annotations = json_member(spec, "annotations");
    cJSON *labels = cri_o_labels(spec);
    description_set_type(description, CONTAINER_CRIO);
    description_set_labels(description, "labels", labels);
    description_set_text(description, "name", json_text(annotations, CRI_O "Name"));
    description_set_text(description, "name", json_text(labels, LABEL_CONTAINER_NAME));
    description_set_text(description, "ip", json_text(annotations, CRI_O "IP.0"));
    description_set_image(description, json_text(annotations, CRI_O "ImageName"));
    description_set_image_id(description, json_text(annotations, CRI_O "ImageRef"));
    description_set_created(description, json_text(annotations, CRI_O "Created"));
    description_set_flag(description, "is_pod_sandbox",
                         json_text_is(annotations, CRI_O "ContainerType", "sandbox"));
    cJSON_Delete(labels);

    const char *sandbox_id = json_text(annotations, CRI_O "SandboxID");
    if (!sandbox_id)
        return;
    struct disk_path folder;
    cJSON *sandbox = read_spec(disk, store, sandbox_id, &folder);
    description_join_namespaces(description, spec, sandbox);
    labels = cri_o_labels(sandbox);
    description_set_sandbox(description, sandbox_id, labels);
    cJSON_Delete(labels);
    cJSON_Delete(sandbox);
}

enum finding podman_describe(const struct disk *disk, const char *id, cJSON *description)
{
    struct store store = find_store(disk);
    struct disk_path folder;
    cJSON *spec = read_spec(disk, &store, id, &folder);
    if (!spec)
        return FINDING_NONE;
    const cJSON *annotations = json_member(spec, "annotations");
    enum finding finding = FINDING_WHOLE;
    description_add_oci_spec(description, spec);
    if (json_text(annotations, CRI_O "Labels"))
        add_cri_o(disk, &store, spec, description);
    else
        finding = add_podman(disk, &store, folder.text, id, annotations, description);
    add_digest(disk, folder.text, description);
    cJSON_Delete(spec);
    return finding;
}
