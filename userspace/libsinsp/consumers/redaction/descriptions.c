/* What may be saved of a container's description. A member that is not listed here is left out. */
#include "consumers/redaction/redactor.h"
#include "ground/bytes.h"
#include "model/containers/details.h"

#include <cjson/cJSON.h>

struct member {
    const char *key;
    enum content content;        /* of a text, */
    const struct member *inside; /* or the list for an object, or for each object of an array, */
    unsigned kinds;              /* or what a value holds that stays or goes as a whole */
};

static const struct member LABELS[] = {
    {.key = "io.kubernetes.pod.name", .content = HOLDS_NAME},
    {.key = "io.kubernetes.pod.namespace", .content = HOLDS_NAME},
    {.key = "io.kubernetes.pod.uid", .content = HOLDS_NAME},
    {.key = "io.kubernetes.container.name", .content = HOLDS_NAME},
    {.key = "io.kubernetes.sandbox.id", .content = HOLDS_CONTAINER_ID},
    {0},
};

static const struct member MOUNT[] = {
    {.key = "Source", .content = HOLDS_PATH},
    {.key = "Destination", .content = HOLDS_PATH},
    {.key = "Mode", .content = HOLDS_NOTHING_SECRET},
    {.key = "Propagation", .content = HOLDS_NOTHING_SECRET},
    {0},
};

static const struct member CONTAINER[] = {
    {.key = "id", .content = HOLDS_CONTAINER_ID},
    {.key = "full_id", .content = HOLDS_CONTAINER_ID},
    {.key = "pod_sandbox_id", .content = HOLDS_CONTAINER_ID},
    {.key = "name", .content = HOLDS_NAME},
    {.key = "image", .content = HOLDS_NAME},
    {.key = "imageid", .content = HOLDS_NAME},
    {.key = "imagerepo", .content = HOLDS_NAME},
    {.key = "imagetag", .content = HOLDS_NAME},
    {.key = "imagedigest", .content = HOLDS_NAME},
    {.key = "User", .content = HOLDS_NAME},
    {.key = "labels", .inside = LABELS},
    {.key = "pod_sandbox_labels", .inside = LABELS},
    {.key = "Mounts", .inside = MOUNT},
    {.key = "env", .kinds = SINSP_ENVIRONMENTS},
    {.key = "Healthcheck", .kinds = SINSP_ARGUMENTS},
    {.key = "LivenessProbe", .kinds = SINSP_ARGUMENTS},
    {.key = "ReadinessProbe", .kinds = SINSP_ARGUMENTS},
    {.key = "ip", .kinds = SINSP_ADDRESSES},
    {.key = "port_mappings", .kinds = SINSP_ADDRESSES},
    {0},
};

static const struct member DESCRIPTION[] = {{.key = "container", .inside = CONTAINER}, {0}};

static bool replace_text(struct redactor *redactor, cJSON *item, enum content content)
{
    struct sinsp_text text = {0};
    redact_value(redactor, content, bytes_of(item->valuestring), &text);
    sinsp_text_append(&text, "", 1);
    bool replaced = !text.failed && cJSON_SetValuestring(item, text.data);
    sinsp_text_free(&text);
    return replaced;
}

static bool is_empty(const cJSON *item)
{
    return cJSON_IsString(item) ? !*item->valuestring : !item->child;
}

/* The lists bound the depth. NOLINTNEXTLINE(misc-no-recursion) */
static void redact_members(struct redactor *redactor, cJSON *parent, const struct member *known)
{
    for (cJSON *item = parent ? parent->child : NULL, *next; item; item = next) {
        next = item->next;
        const struct member *row = known;
        while (row->key && !(item->string && !strcmp(row->key, item->string)))
            row++;
        bool stays = true;
        if (cJSON_IsArray(parent) && cJSON_IsObject(item))
            redact_members(redactor, item, known);
        else if (row->inside && (cJSON_IsObject(item) || cJSON_IsArray(item)))
            redact_members(redactor, item, row->inside);
        else if (row->content && cJSON_IsString(item))
            stays = replace_text(redactor, item, row->content);
        else if (row->key ? !is_empty(item) : cJSON_IsString(item) || item->child || known == LABELS)
            stays = !redactor_meets(redactor, row->kinds ? row->kinds : SINSP_OTHER_TEXT);
        if (!stays)
            cJSON_Delete(cJSON_DetachItemViaPointer(parent, item));
    }
}

void redact_description(struct redactor *redactor, struct scap_bytes json, struct sinsp_text *out)
{
    cJSON *root = json.size <= CONTAINER_JSON_LIMIT ? cJSON_ParseWithLength(json.data, json.size) : NULL;
    if (cJSON_IsObject(root)) {
        redact_members(redactor, root, DESCRIPTION);
        char *text = cJSON_PrintUnformatted(root);
        out->failed |= !text;
        sinsp_text_append(out, text, text ? strlen(text) + 1 : 0);
        cJSON_free(text);
    } else {
        redact_value(redactor, HOLDS_UNKNOWN, json, out);
    }
    cJSON_Delete(root);
}
