/* Events that are about the capture and the machine, and not about a call. */
#include "model/parsers/parsers.h"
#include "model/state/snapshot.h"

#include <cjson/cJSON.h>
#include <stdio.h>

static bool add_text(cJSON *object, const char *key, const struct sinsp_event *event, unsigned name_id)
{
    struct scap_bytes text = event_named_param(event, name_id);
    return !text.size || text.data[text.size - 1] || cJSON_AddStringToObject(object, key, text.data);
}

/* The first kind of container event had four parameters in place of JSON. */
static struct sinsp_container *describe_from_params(const struct sinsp_event *event)
{
    struct sinsp_container *described = NULL;
    cJSON *root = cJSON_CreateObject(), *container = cJSON_AddObjectToObject(root, "container");
    if (add_text(container, "id", event, SCAP_P_id) && add_text(container, "name", event, SCAP_P_name) &&
        add_text(container, "image", event, SCAP_P_image) &&
        cJSON_AddNumberToObject(container, "type", (double)integer_or(event, SCAP_P_type, 0))) {
        char *json = cJSON_PrintUnformatted(root);
        described = container_describe(event->sinsp, bytes_of(json));
        cJSON_free(json);
    }
    cJSON_Delete(root);
    return described;
}

/* As in sysdig, a thread stands for the container while its event lasts, so that filters can find it. */
static void add_stand_in(struct sinsp_event *event, struct sinsp_container *container)
{
    struct tables *tables = event_tables(event);
    struct sinsp_thread *thread = tables_thread(tables, 0) ? NULL : thread_new(tables, 0, NULL, NULL, 0);
    if (!thread)
        return;
    char comm[COMM_LIMIT + 1];
    snprintf(comm, sizeof comm, "container:%s", container->id.data);
    thread_set_comm(thread, bytes_of(comm));
    thread_set_program(tables, thread, &(struct program){0});
    thread->container = container;
    thread->uid = thread->gid = 0;
    thread->process->pid = -1;
    thread->process->ppid = 0;
    event->thread = thread;
    stream_end_thread(event->sinsp, thread, 0);
}

static struct sinsp_container *describe(const struct sinsp_event *event)
{
    if (event->raw->type == SCAP_CONTAINER_228_ENTER)
        return describe_from_params(event);
    if (event->raw->type != SCAP_ASYNCEVENT_ENTER)
        return container_describe(event->sinsp, event_named_text(event, SCAP_P_json));
    /* Falco's container plugin. Its container_removed can come before the last events, so it is passed over.
     */
    if (!bytes_equal(event_named_text(event, SCAP_P_name), bytes_of("container")))
        return NULL;
    return container_describe(event->sinsp, bytes_before(event_named_param(event, SCAP_P_data), '\0'));
}

void parse_container(struct sinsp_event *event)
{
    struct sinsp_container *container = describe(event);
    if (container && !(event->raw->flags & SCAP_EVENT_STATE_ONLY))
        add_stand_in(event, container);
    note_change(event, true);
}

void parse_account(struct sinsp_event *event)
{
    struct sinsp *sinsp = event->sinsp;
    struct scap_bytes id = event_named_text(event, SCAP_P_container_id);
    struct sinsp_container *container = id.size ? container_get(sinsp, id, CONTAINER_UNKNOWN) : NULL;
    if (id.size && !container)
        return;
    struct accounts *accounts = container ? &container->accounts : &sinsp->tables->accounts;
    struct scap_user user = {(uint32_t)integer_or(event, SCAP_P_uid, SCAP_NO_ID),
                             (uint32_t)integer_or(event, SCAP_P_gid, SCAP_NO_ID),
                             event_named_text(event, SCAP_P_name), event_named_text(event, SCAP_P_home),
                             event_named_text(event, SCAP_P_shell)};
    if (event->info->effect == SCAP_EFFECT_USER_ADDED)
        accounts_add_user(sinsp, accounts, &user);
    else if (event->info->effect == SCAP_EFFECT_GROUP_ADDED)
        accounts_add_group(sinsp, accounts, &(struct scap_group){user.gid, user.name});
    else if (event->info->effect == SCAP_EFFECT_USER_DELETED)
        accounts_remove_user(sinsp, accounts, user.uid);
    else
        accounts_remove_group(sinsp, accounts, user.gid);
    container_changed(sinsp, container);
    note_change(event, true);
}

/* Other tools' drop events, which have no count, only mark the start and the end of sampling. */
void parse_drop(struct sinsp_event *event)
{
    int64_t count;
    if (!event_named_integer(event, SCAP_P_count, &count))
        return;
    event->sinsp->stream.gap_number = event->number;
    gaps_add(event->sinsp, event->raw->time, (uint64_t)count);
    note_change(event, true);
}

void parse_notification(struct sinsp_event *event)
{
    if (!bytes_equal(event_named_text(event, SCAP_P_id), bytes_of(SCAN_END_NOTIFICATION)))
        return;
    struct scap_bytes digits = event_named_text(event, SCAP_P_desc);
    uint64_t time = 0;
    for (size_t i = 0; i < digits.size; i++)
        time = time * 10 + (uint64_t)(digits.data[i] - '0');
    event_tables(event)->scan_end = time;
}
