#include "futexes.h"

#include <linux/futex.h>

#include "abi/control.h"

enum {
    ADDRESS,
    OPERATION,
    VALUE
};

#define LOCK_PI2 13 /* FUTEX_LOCK_PI2, of Linux 5.14 */
#define CONTENDED 2
#define KIND_BITS 0x3f3 /* the type, robust, the protocols, shared and elision */
#define USER_LIMIT 65536

/* The start of glibc's pthread_mutex_t, which is part of its ABI. The last two trade places in 32 bits. */
struct mutex {
    uint32_t lock, count, owner, users_or_kind[2];
};

static unsigned command_of(const struct proc_sleep *sleep)
{
    return (uint32_t)sleep->arguments[OPERATION] & (uint32_t)FUTEX_CMD_MASK;
}

static bool is_plain_wait(const struct proc_sleep *sleep)
{
    return command_of(sleep) == FUTEX_WAIT || command_of(sleep) == FUTEX_WAIT_BITSET;
}

bool futex_is_shared(const struct proc_sleep *sleep)
{
    return !(sleep->arguments[OPERATION] & FUTEX_PRIVATE_FLAG);
}

/* Condition variables and other libraries' locks wait with the same values, so all of it has to fit. */
static bool is_mutex(const struct proc_sleep *sleep, const struct mutex *mutex)
{
    bool is_narrow = sleep->abi == SD_ABI_COMPAT, is_robust = mutex->lock == (mutex->owner | FUTEX_WAITERS);
    uint32_t users = mutex->users_or_kind[is_narrow], kind = mutex->users_or_kind[!is_narrow];
    bool is_recursive = (kind & 3) == 1;
    return (mutex->lock == CONTENDED || mutex->lock == 1 || is_robust) && mutex->owner < SD_PID_LIMIT &&
           users && users < USER_LIMIT && !(kind & ~KIND_BITS) &&
           (is_recursive ? mutex->count > 0 : mutex->count == is_robust);
}

int64_t futex_owner(const struct proc_sleep *sleep)
{
    uint32_t value = (uint32_t)sleep->arguments[VALUE];
    struct mutex mutex;
    if (command_of(sleep) == FUTEX_LOCK_PI || command_of(sleep) == LOCK_PI2)
        return proc_read_memory(sleep, sleep->arguments[ADDRESS], &value, sizeof value)
                   ? value & FUTEX_TID_MASK
                   : 0;
    bool may_be_mutex = is_plain_wait(sleep) && (value == CONTENDED || value & FUTEX_WAITERS);
    return may_be_mutex && proc_read_memory(sleep, sleep->arguments[ADDRESS], &mutex, sizeof mutex) &&
                   is_mutex(sleep, &mutex)
               ? mutex.owner
               : 0;
}

/* The word holds the thread's id, and the kernel clears it at the end with a wake-up that is not private. */
int64_t futex_joined_thread(const struct proc_sleep *sleep)
{
    uint32_t value = (uint32_t)sleep->arguments[VALUE];
    return is_plain_wait(sleep) && futex_is_shared(sleep) && value < SD_PID_LIMIT ? value : 0;
}
