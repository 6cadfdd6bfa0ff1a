/* The names of users and groups, of the host or of one container. */
#ifndef SINSP_MODEL_STATE_USERS_H
#define SINSP_MODEL_STATE_USERS_H

#include "ground/map.h"

#include <scap/snapshot.h>

struct sinsp;
struct sinsp_thread;

struct accounts {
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

#endif
