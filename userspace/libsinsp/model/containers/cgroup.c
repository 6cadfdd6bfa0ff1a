#include "model/containers/cgroup.h"

#include "ground/bytes.h"

struct label {
    const char *text;
    enum container_type type;
};

/* With the systemd driver the id has a prefix, which may itself follow a colon. */
static const struct label id_prefixes[] = {
    {"docker", CONTAINER_DOCKER},      {"libpod", CONTAINER_PODMAN},         {"crio", CONTAINER_CRIO},
    {"nerdctl", CONTAINER_CONTAINERD}, {"containerd", CONTAINER_CONTAINERD},
};

/* With the cgroupfs driver the folder above tells the runtime. */
static const struct label id_folders[] = {
    {"docker", CONTAINER_DOCKER},
    {"moby", CONTAINER_DOCKER},
    {"default", CONTAINER_CONTAINERD},
    {"k8s.io", CONTAINER_CONTAINERD},
};

/* Top folders whose children are containers under any name. */
static const struct label name_folders[] = {
    {"lxc", CONTAINER_LXC},
    {"lxc.payload", CONTAINER_LXC},
    {"default", CONTAINER_CONTAINERD},
    {"k8s.io", CONTAINER_CONTAINERD},
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static bool find_label(const struct label *labels, size_t count, struct scap_bytes text,
                       bool (*matches)(struct scap_bytes, struct scap_bytes), enum container_type *type)
{
    for (size_t i = 0; i < count; i++) {
        if (matches(text, bytes_of(labels[i].text))) {
            *type = labels[i].type;
            return true;
        }
    }
    return false;
}

static bool is_hex(struct scap_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!(text.data[i] >= '0' && text.data[i] <= '9') && !(text.data[i] >= 'a' && text.data[i] <= 'f'))
            return false;
    }
    return true;
}

static bool match_hex_id(struct scap_bytes folder, struct scap_bytes name, struct cgroup_match *match)
{
    struct scap_bytes scope = bytes_of(".scope");
    if (bytes_end_with(name, scope))
        name.size -= scope.size;
    if (name.size < FULL_ID_SIZE || !is_hex(bytes_after(name, name.size - FULL_ID_SIZE)))
        return false;
    enum container_type type = CONTAINER_CRI;
    if (name.size == FULL_ID_SIZE) {
        find_label(id_folders, COUNT(id_folders), folder, bytes_equal, &type);
    } else {
        /* The runtime's name must come last, which leaves out monitors such as libpod-conmon-ID. */
        struct scap_bytes prefix = {name.data, name.size - FULL_ID_SIZE - 1};
        char separator = name.data[prefix.size];
        if ((separator != '-' && separator != ':') ||
            !find_label(id_prefixes, COUNT(id_prefixes), prefix, bytes_end_with, &type))
            return false;
    }
    struct scap_bytes full_id = bytes_after(name, name.size - FULL_ID_SIZE);
    *match = (struct cgroup_match){{full_id.data, SHORT_ID_SIZE}, full_id, type};
    return true;
}

static bool match_name(struct scap_bytes path, struct cgroup_match *match)
{
    struct scap_bytes root, top, name = NO_BYTES, payload = bytes_of("lxc.payload.");
    if (!bytes_next_item(&path, '/', &root) || root.size || !bytes_next_item(&path, '/', &top))
        return false;
    enum container_type type = CONTAINER_LXC;
    if (bytes_start_with(top, payload))
        name = bytes_after(top, payload.size);
    else if (find_label(name_folders, COUNT(name_folders), top, bytes_equal, &type))
        bytes_next_item(&path, '/', &name);
    *match = (struct cgroup_match){name, name, type};
    if (type == CONTAINER_CONTAINERD && name.size > SHORT_ID_SIZE)
        match->id.size = SHORT_ID_SIZE;
    return name.size > 0;
}

bool cgroup_find_container(struct scap_bytes path, struct cgroup_match *match)
{
    bool found = false;
    struct scap_bytes rest = path, folder = NO_BYTES;
    for (struct scap_bytes name; bytes_next_item(&rest, '/', &name); folder = name)
        found |= match_hex_id(folder, name, match);
    return found || match_name(path, match);
}
