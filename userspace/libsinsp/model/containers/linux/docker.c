/* Docker keeps a folder for each container below its data root. */
#include "runtimes.h"

#include <string.h>

static cJSON *read_file(const struct disk *disk, const char *data_root, const char *id, const char *name)
{
    return disk_json(disk, disk_path("%s/containers/%s/%s", data_root, id, name).text);
}

static struct disk_path configured_root(const struct disk *disk)
{
    struct disk_path path = disk->home ? disk_path("%s/.config/docker/daemon.json", disk->home)
                                       : disk_path("/etc/docker/daemon.json");
    cJSON *settings = disk_json(disk, path.text);
    const char *root = json_text(settings, "data-root");
    path = disk_path("%s", root ? root : "");
    cJSON_Delete(settings);
    return path;
}

/* A root given on the daemon's command line shows in the source of the container's /etc/hostname. */
static struct disk_path root_in_bundle(const struct disk *disk, const char *bundles, const char *id)
{
    struct disk_path root = {""}, suffix = disk_path("/containers/%s/", id);
    struct disk_path rest = disk_path("%s/config.json", id);
    struct disk_path folder =
        disk_folder_with(disk, disk_path("%s/io.containerd.runtime.v2.task", bundles).text, rest.text);
    cJSON *spec = folder.text[0] ? disk_json(disk, disk_path("%s/%s", folder.text, rest.text).text) : NULL;
    const cJSON *mounts = json_member(spec, "mounts");
    for (const cJSON *mount = mounts ? mounts->child : NULL; mount; mount = mount->next) {
        const char *source = json_text(mount, "source"), *end = source ? strstr(source, suffix.text) : NULL;
        if (end)
            root = disk_path("%.*s", (int)(end - source), source);
    }
    cJSON_Delete(spec);
    return root;
}

static void add_mounts(cJSON *description, const cJSON *points)
{
    for (const cJSON *point = points ? points->child : NULL; point; point = point->next) {
        struct description_mount mount = {
            .source = json_text(point, "Source"),
            .destination = json_text(point, "Destination"),
            .mode = json_text(point, "Relabel"),
            .propagation = json_text(point, "Propagation"),
            .writable = cJSON_IsTrue(json_member(point, "RW")),
        };
        description_add_mount(description, &mount);
    }
}

static void add_address(cJSON *description, const cJSON *config)
{
    const cJSON *networks = json_member(json_member(config, "NetworkSettings"), "Networks");
    for (const cJSON *network = networks ? networks->child : NULL; network; network = network->next) {
        if (json_text(network, "IPAddress")) {
            description_set_text(description, "ip", json_text(network, "IPAddress"));
            return;
        }
    }
}

/* containerd's image store gives the manifest. Docker's own lists a pulled image as REPOSITORY@DIGEST too. */
static void add_digest(const struct disk *disk, const char *data_root, const cJSON *config,
                       cJSON *description)
{
    const char *driver = json_text(config, "Driver"), *image_id = json_text(config, "Image");
    const char *repository = json_text(description, "imagerepo");
    if (!json_text(description, "imagedigest"))
        description_set_text(description, "imagedigest",
                             json_text(json_member(config, "ImageManifest"), "digest"));
    if (!driver || !image_id || !repository)
        return;
    cJSON *index = disk_json(disk, disk_path("%s/image/%s/repositories.json", data_root, driver).text);
    const cJSON *names = json_member(json_member(index, "Repositories"), repository);
    for (const cJSON *name = cJSON_IsObject(names) ? names->child : NULL; name; name = name->next)
        if (strchr(name->string, '@') && cJSON_IsString(name) && strcmp(name->valuestring, image_id) == 0)
            description_set_text(description, "imagedigest", strchr(name->string, '@') + 1);
    cJSON_Delete(index);
}

/* The mode container:ID joins another's namespace, as the containers of a pod do. */
static bool shares_with_host(const struct disk *disk, const char *data_root, const cJSON *host,
                             const char *key)
{
    static const char joins[] = "container:";
    const char *mode = json_text(host, key);
    if (!mode || strncmp(mode, joins, sizeof joins - 1) != 0)
        return json_text_is(host, key, "host");
    cJSON *other = read_file(disk, data_root, mode + sizeof joins - 1, "hostconfig.json");
    bool shares = json_text_is(other, key, "host");
    cJSON_Delete(other);
    return shares;
}

static void add_host_settings(const struct disk *disk, const char *data_root, const char *id,
                              cJSON *description)
{
    cJSON *host = read_file(disk, data_root, id, "hostconfig.json");
    description_set_flag(description, "privileged", cJSON_IsTrue(json_member(host, "Privileged")));
    description_set_flag(description, "host_pid", shares_with_host(disk, data_root, host, "PidMode"));
    description_set_flag(description, "host_network", shares_with_host(disk, data_root, host, "NetworkMode"));
    description_set_flag(description, "host_ipc", shares_with_host(disk, data_root, host, "IpcMode"));
    cJSON_Delete(host);
}

static void add_pod(const struct disk *disk, const char *data_root, const char *id, const cJSON *labels,
                    cJSON *description)
{
    bool is_sandbox = json_text_is(labels, "io.kubernetes.docker.type", "podsandbox");
    const char *sandbox_id = is_sandbox ? id : json_text(labels, "io.kubernetes.sandbox.id");
    if (!sandbox_id)
        return;
    cJSON *sandbox = read_file(disk, data_root, sandbox_id, "config.v2.json");
    description_set_flag(description, "is_pod_sandbox", is_sandbox);
    description_set_sandbox(description, sandbox_id, json_member(json_member(sandbox, "Config"), "Labels"));
    cJSON_Delete(sandbox);
}

static enum finding describe_in(const struct disk *disk, const char *data_root, const char *id,
                                cJSON *description)
{
    cJSON *config = data_root[0] ? read_file(disk, data_root, id, "config.v2.json") : NULL;
    /* With userns-remap the root is a folder UID.GID within the usual one. */
    struct disk_path remapped;
    if (!config) {
        remapped = disk_folder_with(disk, data_root, disk_path("containers/%s/config.v2.json", id).text);
        data_root = remapped.text;
        config = data_root[0] ? read_file(disk, data_root, id, "config.v2.json") : NULL;
    }
    if (!config)
        return FINDING_NONE;
    const cJSON *settings = json_member(config, "Config");
    const char *name = json_text(config, "Name");
    description_set_type(description, CONTAINER_DOCKER);
    description_set_text(description, "name", name && *name == '/' ? name + 1 : name);
    description_set_text(description, "User", json_text(settings, "User"));
    description_set_image(description, json_text(settings, "Image"));
    description_set_image_id(description, json_text(config, "Image"));
    description_set_created(description, json_text(config, "Created"));
    description_set_labels(description, "labels", json_member(settings, "Labels"));
    description_set_healthcheck(description, json_member(settings, "Healthcheck"));
    add_mounts(description, json_member(config, "MountPoints"));
    add_address(description, config);
    add_digest(disk, data_root, config, description);
    add_host_settings(disk, data_root, id, description);
    add_pod(disk, data_root, id, json_member(settings, "Labels"), description);

    /* Docker saves the address only once the container is running. */
    bool is_running = cJSON_IsTrue(json_member(json_member(config, "State"), "Running"));
    cJSON_Delete(config);
    return is_running ? FINDING_WHOLE : FINDING_PART;
}

enum finding docker_describe(const struct disk *disk, const char *id, cJSON *description)
{
    static const char *const roots[] = {"/var/lib/docker", "/var/snap/docker/common/var-lib-docker"};
    static const char *const bundles[] = {"/run/containerd", "/run/docker/containerd/daemon"};
    enum finding finding = describe_in(disk, configured_root(disk).text, id, description);
    if (disk->home)
        return finding
                   ? finding
                   : describe_in(disk, disk_path("%s/.local/share/docker", disk->home).text, id, description);
    for (size_t i = 0; !finding && i < sizeof roots / sizeof roots[0]; i++)
        finding = describe_in(disk, roots[i], id, description);
    for (size_t i = 0; !finding && i < sizeof bundles / sizeof bundles[0]; i++)
        finding = describe_in(disk, root_in_bundle(disk, bundles[i], id).text, id, description);
    return finding;
}
