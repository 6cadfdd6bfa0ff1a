/* The names of users and groups, of the host or of one container. */
#ifndef SINSP_MODEL_STATE_USERS_H
#define SINSP_MODEL_STATE_USERS_H

#include "ground/map.h"

#include <scap/snapshot.h>

struct sinsp;
struct sinsp_thread;

enum account_kind {
    ACCOUNT_USERS,
    ACCOUNT_GROUPS,
    ACCOUNT_KINDS,
};

/* Tells the versions of a file apart. All zero if it is missing. */
struct account_stamp {
    uint64_t device, inode, size, changed;
};

/* What a live capture knows of the passwd and group files behind the names. */
struct account_source {
    struct account_stamp stamps[ACCOUNT_KINDS];
    uint64_t checked_at, tried_at; /* a try starts no check while `reading` is unfinished */
    struct account_reading *reading;
    int64_t witness; /* the thread whose root they are in */
};

struct accounts {
    struct account_source source;
    struct id_map users;  /* struct scap_user */
    struct id_map groups; /* struct scap_group */
};

/* As that thread's container, or else the host, names the id. NULL if it has no name there. */
const struct scap_user *thread_user(const struct sinsp *sinsp, const struct sinsp_thread *thread,
                                    uint32_t uid);
const struct scap_group *thread_group(const struct sinsp *sinsp, const struct sinsp_thread *thread,
                                      uint32_t gid);

/* These copy, and replace an earlier entry. */
void accounts_add_user(struct sinsp *sinsp, struct accounts *accounts, const struct scap_user *user);
void accounts_add_group(struct sinsp *sinsp, struct accounts *accounts, const struct scap_group *group);
void accounts_remove_user(struct sinsp *sinsp, struct accounts *accounts, uint32_t uid);
void accounts_remove_group(struct sinsp *sinsp, struct accounts *accounts, uint32_t gid);
void accounts_free(struct sinsp *sinsp, struct accounts *accounts);

/* The form that serves for both kinds of entry. */
static inline struct scap_user group_as_user(const struct scap_group *group)
{
    return (struct scap_user){.uid = group->gid, .gid = group->gid, .name = group->name};
}

/*
 * An event of `type` that adds or deletes a user or a group, for the caller to free. Each text must be
 * followed by a NUL or have no value, as `container_id` has none for the host.
 */
struct built_event *account_event_new(unsigned type, const struct scap_user *entry,
                                      struct scap_bytes container_id);

#endif
