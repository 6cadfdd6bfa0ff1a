/* What a futex that a thread sleeps on stands for. Thread ids are those of its own pid namespace. */
#ifndef SCAP_LIVE_FUTEXES_H
#define SCAP_LIVE_FUTEXES_H

#include "linux/proc/sleep.h"

/* The holder, if it is a mutex of glibc's or one that inherits priority; otherwise 0. */
int64_t futex_owner(const struct proc_sleep *sleep);
/* The thread whose end it awaits, if the call looks like pthread_join's; otherwise 0. */
int64_t futex_joined_thread(const struct proc_sleep *sleep);
bool futex_is_shared(const struct proc_sleep *sleep);

#endif
