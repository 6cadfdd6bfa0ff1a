#include "consumers/recorder/bystanders.h"

#include <cjson/cJSON.h>

char *description_without_environment(struct scap_bytes json)
{
    cJSON *root = cJSON_ParseWithLength(json.data, json.size);
    cJSON *environment = cJSON_DetachItemFromObject(cJSON_GetObjectItem(root, "container"), "env");
    char *text = environment ? cJSON_PrintUnformatted(root) : NULL;
    cJSON_Delete(environment);
    cJSON_Delete(root);
    return text;
}

static unsigned description_param(const struct scap_type_info *info, unsigned type)
{
    if (type == SCAP_ASYNCEVENT_ENTER)
        return scap_param_index(info, SCAP_P_data);
    return info->effect == SCAP_EFFECT_CONTAINER ? scap_param_index(info, SCAP_P_json) : SCAP_NO_PARAM;
}

static struct built_event *with_param(const struct scap_event *raw, unsigned index, struct scap_bytes value)
{
    struct scap_bytes values[SCAP_PARAM_LIMIT];
    for (unsigned i = 0; i < raw->param_count; i++)
        values[i] = i == index ? value : scap_event_param(raw, i);
    return built_event_with(raw, values);
}

bool event_without_secrets(const struct sinsp *sinsp, const struct scap_event *raw, bool hides_environments,
                           struct built_event **copy)
{
    const struct type_handling *handling = &sinsp->handling[raw->type];
    *copy = NULL;
    if (scap_event_param(raw, handling->data_param).size)
        return (*copy = with_param(raw, handling->data_param, NO_BYTES)) != NULL;
    if (!hides_environments)
        return true;

    unsigned index =
        type_sets_environment(handling->info) ? scap_param_index(handling->info, SCAP_P_env) : SCAP_NO_PARAM;
    if (scap_event_param(raw, index).size) {
        if ((*copy = with_param(raw, index, NO_BYTES)))
            (*copy)->event.truncated |= 1U << index;
        return *copy != NULL;
    }
    index = description_param(handling->info, raw->type);
    char *json =
        index < raw->param_count ? description_without_environment(scap_event_param(raw, index)) : NULL;
    if (!json)
        return true;
    *copy = with_param(raw, index, (struct scap_bytes){json, strlen(json) + 1});
    cJSON_free(json);
    return *copy != NULL;
}

void thread_item_hide_environment(struct scap_thread *item)
{
    if (item->env.size)
        item->facts |= SCAP_THREAD_ENV_IS_CUT;
    item->env.size = 0;
}

void thread_item_reduce_to_name(struct scap_thread *item)
{
    *item = (struct scap_thread){
        .tid = item->tid,
        .pid = item->pid,
        .ptid = item->ptid,
        .vtid = item->vtid,
        .vpid = item->vpid,
        .sid = item->sid,
        .vpgid = item->vpgid,
        .pgid = item->pgid,
        .fd_limit = -1,
        .comm = item->comm,
        .facts = COMMAND_CUTS | SCAP_THREAD_ENV_IS_CUT,
        .clone_flags = item->clone_flags,
        .uid = item->uid,
        .gid = item->gid,
        .login_uid = item->login_uid,
    };
}
