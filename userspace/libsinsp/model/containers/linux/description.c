#include "description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGEST_PREFIX "sha256:"

const cJSON *json_member(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_member(object, key));
    return text && *text ? text : NULL;
}

bool json_text_is(const cJSON *object, const char *key, const char *expected)
{
    const char *text = json_text(object, key);
    return text && strcmp(text, expected) == 0;
}

void description_set(cJSON *description, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(description, key);
    if (!cJSON_AddItemToObject(description, key, value))
        cJSON_Delete(value);
}

static void append(cJSON *array, cJSON *value)
{
    if (!cJSON_AddItemToArray(array, value))
        cJSON_Delete(value);
}

void description_set_text(cJSON *description, const char *key, const char *text)
{
    if (text)
        description_set(description, key, cJSON_CreateString(text));
}

static void set_text_part(cJSON *description, const char *key, const char *text, size_t size)
{
    char *part = strndup(text, size);
    description_set_text(description, key, part);
    free(part);
}

void description_set_flag(cJSON *description, const char *key, bool flag)
{
    description_set(description, key, cJSON_CreateBool(flag));
}

void description_set_type(cJSON *description, enum container_type type)
{
    description_set(description, "type", cJSON_CreateNumber(type));
}

cJSON *description_new(const char *full_id)
{
    cJSON *description =
        cJSON_Parse("{\"lookup_state\":1,\"name\":\"\",\"image\":\"\",\"imageid\":\"\","
                    "\"imagerepo\":\"\",\"imagetag\":\"\",\"imagedigest\":\"\",\"ip\":\"0.0.0.0\","
                    "\"privileged\":false,\"is_pod_sandbox\":false,\"Mounts\":[],\"labels\":{}}");
    bool is_hex = strlen(full_id) == FULL_ID_SIZE && strspn(full_id, "0123456789abcdef") == FULL_ID_SIZE;
    set_text_part(description, "id", full_id, is_hex ? SHORT_ID_SIZE : strlen(full_id));
    description_set_text(description, "full_id", full_id);
    return description;
}

static bool is_digest(const char *text)
{
    return strncmp(text, DIGEST_PREFIX, strlen(DIGEST_PREFIX)) == 0;
}

void description_set_image(cJSON *description, const char *reference)
{
    description_set_text(description, "image", reference);
    if (!reference || is_digest(reference))
        return;
    size_t end = strcspn(reference, "@");
    if (reference[end])
        description_set_text(description, "imagedigest", reference + end + 1);
    /* A colon before the last slash belongs to a registry's port. */
    const char *colon = memrchr(reference, ':', end);
    if (colon && memchr(colon, '/', (size_t)(reference + end - colon)))
        colon = NULL;
    set_text_part(description, "imagerepo", reference, colon ? (size_t)(colon - reference) : end);
    if (colon)
        set_text_part(description, "imagetag", colon + 1, (size_t)(reference + end - colon - 1));
    else
        description_set_text(description, "imagetag", reference[end] ? "" : "latest");
}

void description_set_image_id(cJSON *description, const char *id)
{
    description_set_text(description, "imageid", id && is_digest(id) ? id + strlen(DIGEST_PREFIX) : id);
}

void description_set_created(cJSON *description, const char *time)
{
    struct tm parts = {0};
    const char *zone = time ? strptime(time, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (!zone || !strptime(zone + strspn(zone, ".0123456789"), "%z", &parts))
        return;
    long offset = parts.tm_gmtoff;
    description_set(description, "created_time", cJSON_CreateNumber((double)(timegm(&parts) - offset)));
}

/* The test is CMD with a program and its arguments, CMD-SHELL with a command line, or NONE. */
void description_set_healthcheck(cJSON *description, const cJSON *healthcheck)
{
    const cJSON *test = json_member(healthcheck, "Test");
    const char *form = cJSON_GetStringValue(cJSON_GetArrayItem(test, 0));
    const cJSON *word = cJSON_GetArrayItem(test, 1);
    if (!form || !cJSON_IsString(word))
        return;
    bool is_shell = strcmp(form, "CMD-SHELL") == 0;
    cJSON *probe = cJSON_CreateObject(), *arguments = cJSON_CreateArray();
    description_set_text(probe, "exe", is_shell ? "/bin/sh" : word->valuestring);
    if (is_shell)
        append(arguments, cJSON_CreateString("-c"));
    for (word = is_shell ? word : word->next; cJSON_IsString(word); word = word->next)
        append(arguments, cJSON_CreateString(word->valuestring));
    description_set(probe, "args", arguments);
    description_set(description, "Healthcheck", probe);
}

void description_set_label(cJSON *description, const char *key, const char *value)
{
    description_set_text(cJSON_GetObjectItemCaseSensitive(description, "labels"), key, value);
}

void description_set_labels(cJSON *description, const char *key, const cJSON *labels)
{
    if (!cJSON_IsObject(labels))
        return;
    cJSON *copy = cJSON_CreateObject();
    for (const cJSON *label = labels->child; label; label = label->next)
        if (cJSON_IsString(label))
            cJSON_AddStringToObject(copy, label->string, label->valuestring);
    description_set(description, key, copy);
}

void description_set_sandbox(cJSON *description, const char *sandbox_id, const cJSON *sandbox_labels)
{
    description_set_text(description, "pod_sandbox_id", sandbox_id);
    description_set_labels(description, "pod_sandbox_labels", sandbox_labels);
}

void description_add_mount(cJSON *description, const struct description_mount *mount)
{
    cJSON *entry = cJSON_CreateObject();
    description_set_text(entry, "Source", mount->source ? mount->source : "");
    description_set_text(entry, "Destination", mount->destination ? mount->destination : "");
    description_set_text(entry, "Mode", mount->mode ? mount->mode : "");
    description_set_flag(entry, "RW", mount->writable);
    description_set_text(entry, "Propagation", mount->propagation ? mount->propagation : "");
    append(cJSON_GetObjectItemCaseSensitive(description, "Mounts"), entry);
}

/* The first text of an array that is one of the words, which end in NULL; or NULL. */
static const char *first_of(const cJSON *array, const char *const *words)
{
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next)
        for (const char *const *word = words; *word && cJSON_IsString(item); word++)
            if (strcmp(item->valuestring, *word) == 0)
                return *word;
    return NULL;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Files that a runtime makes for every container, and that nobody asked to mount. */
static bool is_plumbing(const cJSON *mount)
{
    static const char *const destinations[] = {"/etc/hosts", "/etc/hostname",      "/etc/resolv.conf",
                                               "/dev/shm",   "/run/.containerenv", "/dev/termination-log"};
    for (size_t i = 0; i < sizeof destinations / sizeof destinations[0]; i++)
        if (json_text_is(mount, "destination", destinations[i]))
            return !json_text_is(mount, "source", destinations[i]);
    return false;
}

static void add_oci_mount(cJSON *description, const cJSON *mount)
{
    const cJSON *options = json_member(mount, "options");
    if (!(json_text_is(mount, "type", "bind") || first_of(options, WORDS("bind", "rbind"))) ||
        is_plumbing(mount))
        return;
    const char *read_only = first_of(options, WORDS("ro"));
    struct description_mount entry = {
        .source = json_text(mount, "source"),
        .destination = json_text(mount, "destination"),
        .mode = read_only,
        .propagation =
            first_of(options, WORDS("private", "rprivate", "shared", "rshared", "slave", "rslave")),
        .writable = !read_only,
    };
    description_add_mount(description, &entry);
}

static const struct shareable {
    const char *type, *key;
} shareables[] = {{"pid", "host_pid"}, {"network", "host_network"}, {"ipc", "host_ipc"}};

/* NULL if the container stays in the runtime's own. */
static const cJSON *find_namespace(const cJSON *spec, const char *type)
{
    const cJSON *namespaces = json_member(json_member(spec, "linux"), "namespaces");
    const cJSON *item = namespaces ? namespaces->child : NULL;
    while (item && !json_text_is(item, "type", type))
        item = item->next;
    const char *path = json_text(item, "path");
    return path && strncmp(path, "/proc/1/ns/", strlen("/proc/1/ns/")) == 0 ? NULL : item;
}

void description_join_namespaces(cJSON *description, const cJSON *spec, const cJSON *sandbox_spec)
{
    for (size_t i = 0; json_member(sandbox_spec, "linux") && i < sizeof shareables / sizeof *shareables; i++)
        if (json_text(find_namespace(spec, shareables[i].type), "path"))
            description_set_flag(description, shareables[i].key,
                                 !find_namespace(sandbox_spec, shareables[i].type));
}

void description_add_oci_spec(cJSON *description, const cJSON *spec)
{
    const cJSON *platform = json_member(spec, "linux"), *process = json_member(spec, "process");
    if (!platform)
        return;
    const cJSON *mounts = json_member(spec, "mounts");
    for (const cJSON *mount = mounts ? mounts->child : NULL; mount; mount = mount->next)
        add_oci_mount(description, mount);

    /* The spec has no such flag. These are what every runtime's --privileged does to it. */
    const cJSON *capabilities = json_member(json_member(process, "capabilities"), "bounding");
    description_set_flag(description, "privileged",
                         first_of(capabilities, WORDS("CAP_SYS_ADMIN")) &&
                             !cJSON_GetArraySize(json_member(platform, "maskedPaths")) &&
                             !cJSON_GetArraySize(json_member(platform, "readonlyPaths")));
    for (size_t i = 0; i < sizeof shareables / sizeof *shareables; i++)
        description_set_flag(description, shareables[i].key, !find_namespace(spec, shareables[i].type));

    const cJSON *uid = json_member(json_member(process, "user"), "uid");
    if (cJSON_IsNumber(uid)) {
        char text[32];
        snprintf(text, sizeof text, "%.0f", uid->valuedouble);
        description_set_text(description, "User", text);
    }
}
