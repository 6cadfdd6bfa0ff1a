/*
 * Does jobs one at a time and in order, on a thread of its own, while its owner does something else. The
 * owner does any job itself that the thread has not begun by the time that it is needed. So all still works
 * if no thread can be started, and in the child of a fork.
 */
#ifndef SCAP_FILE_WORKER_H
#define SCAP_FILE_WORKER_H

#include <scap/base.h>

/* The most jobs that are added and not yet collected. They take the owner's slots in turn, from 0. */
#define WORKER_SLOTS 8

/*
 * A job must not wait for another process, since fork() waits for it. It returns whether the next job may
 * start before the owner asks for that one. The first job never does.
 */
typedef bool worker_job(void *context, size_t slot);

struct worker;

/* NULL if there is no memory. */
struct worker *worker_new(worker_job *job, void *context);
/* Waits for the job that is under way, and drops the rest. */
void worker_free(struct worker *worker);

/* Adds jobs, whose slots are the worker's until they are collected. */
void worker_add(struct worker *worker, size_t count);
/* How many jobs are added and not yet collected. */
size_t worker_backlog(const struct worker *worker);
/* The slot that the next job to be added will have. */
size_t worker_next_slot(const struct worker *worker);
/* Returns the slot of the oldest job, once that is done. */
size_t worker_collect(struct worker *worker);

#endif
