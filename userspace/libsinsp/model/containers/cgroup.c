#include "model/containers/cgroup.h"

#include "ground/bytes.h"

struct label {
    const char *text;
    enum container_type type;
};

/* With the systemd driver the id has a prefix, which may itself follow a colon. */
static const struct label id_prefixes[] = {
    {"docker", CONTAINER_DOCKER},
    {"libpod", CONTAINER_PODMAN},
    {"crio", CONTAINER_CRIO},
    {"nerdctl", CONTAINER_CONTAINERD},
    {"containerd", CONTAINER_CONTAINERD},
    {"libpod-payload", CONTAINER_PODMAN},
};

/* With the cgroupfs driver the folder above tells the runtime. */
static const struct label id_folders[] = {
    {"docker", CONTAINER_DOCKER},
    {"moby", CONTAINER_DOCKER},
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
    *match = (struct cgroup_match){{full_id.data, SHORT_ID_SIZE}, full_id, type, false};
    return true;
}

static bool take_prefix(struct scap_bytes *text, const char *prefix)
{
    bool has_prefix = bytes_start_with(*text, bytes_of(prefix));
    *text = bytes_after(*text, has_prefix ? strlen(prefix) : 0);
    return has_prefix;
}

static bool take_suffix(struct scap_bytes *text, const char *suffix)
{
    bool has_suffix = bytes_end_with(*text, bytes_of(suffix));
    text->size -= has_suffix ? strlen(suffix) : 0;
    return has_suffix;
}

static bool is(struct scap_bytes text, const char *word)
{
    return bytes_equal(text, bytes_of(word));
}

static bool match_named(struct scap_bytes name, enum container_type type, struct cgroup_match *match)
{
    if (name.size)
        *match = (struct cgroup_match){name, name, type, false};
    return name.size;
}

/* libvirt puts the domain's number and a dash before its name, which systemd writes as \x2d. */
static bool match_libvirt(struct scap_bytes name, const char *dash, struct cgroup_match *match)
{
    struct scap_bytes rest = name;
    while (rest.size && rest.data[0] >= '0' && rest.data[0] <= '9')
        rest = bytes_after(rest, 1);
    return match_named(rest.size < name.size && take_prefix(&rest, dash) ? rest : name, CONTAINER_LIBVIRT_LXC,
                       match);
}

/* An unprivileged LXC container lies anywhere below its user's own cgroup. */
static bool match_lxc(struct scap_bytes top, struct scap_bytes folder, struct scap_bytes name,
                      struct cgroup_match *match)
{
    if (take_prefix(&name, "lxc.payload.") || is(folder, "lxc.payload") || is(folder, "lxc"))
        return match_named(name, is(top, "libvirt") ? CONTAINER_LIBVIRT_LXC : CONTAINER_LXC, match);
    if (take_prefix(&name, "machine-lxc\\x2d"))
        return take_suffix(&name, ".scope") && match_libvirt(name, "\\x2d", match);
    if (!is(top, "machine") || !take_suffix(&name, ".libvirt-lxc"))
        return false;
    take_prefix(&name, "lxc-");
    return match_libvirt(name, "-", match);
}

/* containerd's own layout is /NAMESPACE/NAME. */
static bool match_task(struct scap_bytes top, struct scap_bytes name, struct cgroup_match *match)
{
    if (is(top, "default") || is(top, "k8s.io"))
        return match_named(name, CONTAINER_CONTAINERD, match);
    if (!name.size || name.size == FULL_ID_SIZE || bytes_end_with(top, bytes_of(".slice")) ||
        bytes_start_with(top, bytes_of("kubepod")))
        return false;
    match_named((struct scap_bytes){top.data, top.size + 1 + name.size}, CONTAINER_CONTAINERD, match);
    return match->needs_proof = true;
}

bool cgroup_find_container(struct scap_bytes path, struct cgroup_match *match)
{
    struct scap_bytes rest = path, top = NO_BYTES, second = NO_BYTES, folder = NO_BYTES;
    if (take_prefix(&rest, "/") && bytes_next_item(&rest, '/', &top))
        bytes_next_item(&rest, '/', &second);
    bool found = match_task(top, second, match);
    for (struct scap_bytes name; bytes_next_item(&path, '/', &name); folder = name)
        found |= match_hex_id(folder, name, match) || match_lxc(top, folder, name, match);
    return found;
}

struct scap_bytes cgroup_find_unit(struct scap_bytes path)
{
    static const char *const kinds[] = {".service", ".scope", ".socket", ".mount", ".swap"};
    struct scap_bytes name = NO_BYTES;
    while (bytes_next_item(&path, '/', &name) && (!name.size || bytes_end_with(name, bytes_of(".slice"))))
        continue;
    take_prefix(&name, "_"); /* systemd's escape for a name that the kernel might use */
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (bytes_end_with(name, bytes_of(kinds[i])))
            return name;
    return NO_BYTES;
}
