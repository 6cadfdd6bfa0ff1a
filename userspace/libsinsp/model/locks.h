/* The calls in which a thread can wait for another to let go of something. */
#ifndef SINSP_MODEL_LOCKS_H
#define SINSP_MODEL_LOCKS_H

#include <scap/schema.h>

enum lock_call {
    LOCK_CALL_NONE,
    LOCK_CALL_FUTEX,
    LOCK_CALL_FLOCK,
    LOCK_CALL_FCNTL,
    LOCK_CALL_SEMAPHORE,
};

/* By name, since older captures give some of these other types. */
static inline enum lock_call lock_call_of(const struct scap_type_info *info)
{
    if (info->effect == SCAP_EFFECT_FCNTL)
        return LOCK_CALL_FCNTL;
    if (!strcmp(info->name, "futex"))
        return LOCK_CALL_FUTEX;
    if (!strcmp(info->name, "flock"))
        return LOCK_CALL_FLOCK;
    bool is_semaphore = !strcmp(info->name, "semop") || !strcmp(info->name, "semtimedop");
    return is_semaphore ? LOCK_CALL_SEMAPHORE : LOCK_CALL_NONE;
}

#endif
