#include "model/accounts/files.h"
#include "model/built_event.h"
#include "model/state/memory.h"

static const struct accounts *accounts_of(const struct sinsp *sinsp, const struct sinsp_thread *thread)
{
    return thread && thread->container ? &thread->container->accounts : &sinsp->tables->accounts;
}

const struct scap_user *thread_user(const struct sinsp *sinsp, const struct sinsp_thread *thread,
                                    uint32_t uid)
{
    return id_map_get(&accounts_of(sinsp, thread)->users, uid);
}

const struct scap_group *thread_group(const struct sinsp *sinsp, const struct sinsp_thread *thread,
                                      uint32_t gid)
{
    return id_map_get(&accounts_of(sinsp, thread)->groups, gid);
}

static void replace(struct sinsp *sinsp, struct id_map *map, uint32_t id, void *entry)
{
    state_free(sinsp, id_map_remove(map, id));
    if (!state_map_put(sinsp, map, id, entry))
        state_free(sinsp, entry);
}

void accounts_add_user(struct sinsp *sinsp, struct accounts *accounts, const struct scap_user *user)
{
    if (sinsp->options.exclude_users)
        return;
    struct scap_user *copy =
        state_alloc(sinsp, sizeof *copy + user->name.size + user->home.size + user->shell.size + 3);
    if (!copy)
        return;
    char *room = (char *)(copy + 1);
    *copy = *user;
    copy->name = store_text(&room, user->name);
    copy->home = store_text(&room, user->home);
    copy->shell = store_text(&room, user->shell);
    replace(sinsp, &accounts->users, user->uid, copy);
}

void accounts_add_group(struct sinsp *sinsp, struct accounts *accounts, const struct scap_group *group)
{
    if (sinsp->options.exclude_users)
        return;
    struct scap_group *copy = state_alloc(sinsp, sizeof *copy + group->name.size + 1);
    if (!copy)
        return;
    char *room = (char *)(copy + 1);
    *copy = (struct scap_group){group->gid, store_text(&room, group->name)};
    replace(sinsp, &accounts->groups, group->gid, copy);
}

void accounts_remove_user(struct sinsp *sinsp, struct accounts *accounts, uint32_t uid)
{
    state_free(sinsp, id_map_remove(&accounts->users, uid));
}

void accounts_remove_group(struct sinsp *sinsp, struct accounts *accounts, uint32_t gid)
{
    state_free(sinsp, id_map_remove(&accounts->groups, gid));
}

static void free_entries(struct sinsp *sinsp, struct id_map *map)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(map, &cursor));)
        state_free(sinsp, entry->value);
    state_map_free(sinsp, map);
}

void accounts_free(struct sinsp *sinsp, struct accounts *accounts)
{
    free_entries(sinsp, &accounts->users);
    free_entries(sinsp, &accounts->groups);
    account_reading_free(accounts->source.reading);
    accounts->source = (struct account_source){0};
}

struct built_event *account_event_new(unsigned type, const struct scap_user *entry,
                                      struct scap_bytes container_id)
{
    struct scap_bytes uid = {(const char *)&entry->uid, sizeof entry->uid},
                      gid = {(const char *)&entry->gid, sizeof entry->gid};
    const struct scap_bytes user[] = {uid,
                                      gid,
                                      with_nul(entry->name),
                                      with_nul(entry->home),
                                      with_nul(entry->shell),
                                      with_nul(container_id)},
                            group[] = {gid, with_nul(entry->name), with_nul(container_id)};
    return type == SCAP_USERADDED_ENTER || type == SCAP_USERDELETED_ENTER
               ? built_event_new(type, user, sizeof user / sizeof *user)
               : built_event_new(type, group, sizeof group / sizeof *group);
}
