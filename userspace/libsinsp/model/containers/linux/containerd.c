/* containerd keeps a bundle for each running task, and the containers themselves in a database. */
#include "bolt.h"
#include "runtimes.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define CRI "io.kubernetes.cri."
#define SETTINGS "/etc/containerd/config.toml"
#define DOCKER_NAMESPACE "moby"
#define INDEX_DEPTH_LIMIT 2

struct installation {
    const char *state, *root;
};

static const struct installation installations[] = {
    {"/run/containerd", "/var/lib/containerd"},
    {"/run/k3s/containerd", "/var/lib/rancher/k3s/agent/containerd"},
    {"/run/k3s/containerd", "/var/lib/rancher/rke2/agent/containerd"},
    {"/run/k0s/containerd", "/var/lib/k0s/containerd"},
    {"/var/snap/microk8s/common/run/containerd", "/var/snap/microk8s/common/var/lib/containerd"},
};

/* One of containerd's namespaces. */
struct catalogue {
    const struct disk *disk;
    const char *root, *name;
    const char *bundles; /* the folder of its tasks */
    int database;
};

static cJSON *read_record(const struct catalogue *catalogue, const char *kind, const char *name)
{
    if (!name || catalogue->database < 0)
        return NULL;
    return bolt_read_bucket(catalogue->database,
                            (const char *const[]){"v1", catalogue->name, kind, name, NULL}, 1);
}

/*
 * An image's id is the digest of its configuration. Of an index's manifests, only this machine's was fetched.
 */
static void add_image_id(const struct catalogue *catalogue, const char *digest, unsigned depth,
                         cJSON *description)
{
    const char *colon = digest ? strchr(digest, ':') : NULL;
    if (!colon || depth > INDEX_DEPTH_LIMIT)
        return;
    struct disk_path path = disk_path("%s/io.containerd.content.v1.content/blobs/%.*s/%s", catalogue->root,
                                      (int)(colon - digest), digest, colon + 1);
    cJSON *manifest = disk_json(catalogue->disk, path.text);
    description_set_image_id(description, json_text(json_member(manifest, "config"), "digest"));
    const cJSON *others = json_member(manifest, "manifests");
    for (const cJSON *other = others ? others->child : NULL; other && !json_text(description, "imageid");
         other = other->next)
        add_image_id(catalogue, json_text(other, "digest"), depth + 1, description);
    cJSON_Delete(manifest);
}

static void add_image(const struct catalogue *catalogue, const char *name, cJSON *description)
{
    cJSON *image = read_record(catalogue, "images", name);
    const char *digest = json_text(json_member(image, "target"), "digest");
    description_set_text(description, "imagedigest", digest);
    description_set_image(description, name);
    add_image_id(catalogue, digest, 0, description);
    cJSON_Delete(image);
}

/* The annotations repeat the main labels, and serve even if the database is somewhere unusual. */
static void add_pod(const struct catalogue *catalogue, const cJSON *spec, cJSON *description)
{
    const cJSON *annotations = json_member(spec, "annotations");
    const char *sandbox_id = json_text(annotations, CRI "sandbox-id");
    if (!sandbox_id)
        return;
    description_set_text(description, "name", json_text(annotations, CRI "container-name"));
    description_set_image(description, json_text(annotations, CRI "image-name"));
    description_set_label(description, LABEL_CONTAINER_NAME, json_text(annotations, CRI "container-name"));
    description_set_label(description, LABEL_POD_NAME, json_text(annotations, CRI "sandbox-name"));
    description_set_label(description, LABEL_POD_NAMESPACE, json_text(annotations, CRI "sandbox-namespace"));
    description_set_label(description, LABEL_POD_UID, json_text(annotations, CRI "sandbox-uid"));
    description_set_flag(description, "is_pod_sandbox",
                         json_text_is(annotations, CRI "container-type", "sandbox"));
    cJSON *sandbox = read_record(catalogue, "containers", sandbox_id);
    description_set_sandbox(description, sandbox_id, json_member(sandbox, "labels"));
    cJSON_Delete(sandbox);
    sandbox = disk_json(catalogue->disk, disk_path("%s/%s/config.json", catalogue->bundles, sandbox_id).text);
    description_join_namespaces(description, spec, sandbox);
    cJSON_Delete(sandbox);
}

static void describe(const struct catalogue *catalogue, const char *id, const cJSON *spec,
                     const cJSON *record, cJSON *description)
{
    const cJSON *labels = json_member(record, "labels");
    description_set_type(description, CONTAINER_CONTAINERD);
    description_add_oci_spec(description, spec);
    description_set_text(description, "name", id);
    description_set_text(description, "name", json_text(labels, "nerdctl/name"));
    description_set_labels(description, "labels", labels);
    add_image(catalogue, json_text(record, "image"), description);
    add_pod(catalogue, spec, description);
}

/* With userns-remap, Docker's namespace is moby-UID.GID. */
static bool is_dockers(const char *namespace)
{
    size_t size = strlen(DOCKER_NAMESPACE);
    return strncmp(namespace, DOCKER_NAMESPACE, size) == 0 &&
           (!namespace[size] || (namespace[size] == '-' && isdigit((unsigned char)namespace[size + 1])));
}

/* The folder of the namespace that runs the task; empty if none does. */
static struct disk_path find_bundles(const struct disk *disk, const char *state, const char *id)
{
    const char *slash = strchr(id, '/');
    struct disk_path tasks = disk_path("%s/io.containerd.runtime.v2.task", state);
    struct disk_path rest = disk_path("%s/config.json", slash ? slash + 1 : id);
    struct disk_path bundles =
        slash ? disk_path("%s/%.*s", tasks.text, (int)(slash - id), id) : disk_path("%s/default", tasks.text);
    int fd = disk_open(disk, disk_path("%s/%s", bundles.text, rest.text).text);
    if (fd >= 0) {
        close(fd);
        return bundles;
    }
    return slash ? (struct disk_path){""} : disk_folder_with(disk, tasks.text, rest.text);
}

bool containerd_has_task(const struct disk *disk, const char *id)
{
    bool has_task = find_bundles(disk, disk_toml_value(disk, SETTINGS, "state").text, id).text[0];
    for (size_t i = 0; !has_task && i < sizeof installations / sizeof installations[0]; i++)
        has_task = find_bundles(disk, installations[i].state, id).text[0];
    return has_task;
}

/* Without the database's word it describes nothing, unless this is the `last_resort`. */
static enum finding describe_in(const struct disk *disk, const struct installation *installation,
                                const char *id, bool last_resort, cJSON *description)
{
    struct disk_path bundles = find_bundles(disk, installation->state, id);
    const char *slash = strrchr(bundles.text, '/');
    if (!slash || is_dockers(slash + 1))
        return FINDING_NONE;
    id = strchr(id, '/') ? strchr(id, '/') + 1 : id;
    struct catalogue catalogue = {
        .disk = disk,
        .root = installation->root,
        .name = slash + 1,
        .bundles = bundles.text,
        .database =
            disk_open(disk, disk_path("%s/io.containerd.metadata.v1.bolt/meta.db", installation->root).text),
    };
    cJSON *spec = disk_json(disk, disk_path("%s/%s/config.json", bundles.text, id).text);
    cJSON *record = read_record(&catalogue, "containers", id);
    enum finding finding = FINDING_NONE;
    if (spec && (record || last_resort)) {
        describe(&catalogue, id, spec, record, description);
        finding = record ? FINDING_WHOLE : FINDING_PART;
    }
    cJSON_Delete(record);
    cJSON_Delete(spec);
    if (catalogue.database >= 0)
        close(catalogue.database);
    return finding;
}

enum finding containerd_describe(const struct disk *disk, const char *id, cJSON *description)
{
    if (disk->home)
        return FINDING_NONE;
    struct disk_path state = disk_toml_value(disk, SETTINGS, "state"),
                     root = disk_toml_value(disk, SETTINGS, "root");
    struct installation configured = {
        state.text[0] ? state.text : installations[0].state,
        root.text[0] ? root.text : installations[0].root,
    };
    enum finding finding = FINDING_NONE;
    for (int last_resort = 0; !finding && last_resort <= 1; last_resort++) {
        finding = describe_in(disk, &configured, id, last_resort, description);
        for (size_t i = 0; !finding && i < sizeof installations / sizeof installations[0]; i++)
            finding = describe_in(disk, &installations[i], id, last_resort, description);
    }
    return finding;
}
