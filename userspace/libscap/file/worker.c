#include "worker.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct worker {
    worker_job *job;
    void *context;
    uint64_t collected;
    bool has_thread;
    unsigned generation; /* of the process that the lock and the thread belong to */
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    uint64_t added, done;
    bool is_busy, may_go_ahead, is_ending;
};

/* Threads hold this for reading during a job, and fork() for writing, so no child inherits half a job. */
static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;
static unsigned generation; /* how many forks have led to this process */

static void *work(void *context);

#ifdef _WIN32
static bool start_thread(struct worker *worker)
{
    return pthread_create(&worker->thread, NULL, work, worker) == 0;
}
#else
static bool is_ready_for_forks;

static void before_fork(void)
{
    pthread_rwlock_wrlock(&fork_lock);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&fork_lock);
}

static void after_fork_in_child(void)
{
    pthread_rwlock_init(&fork_lock, NULL);
    generation++;
}

static void prepare_for_forks(void)
{
    is_ready_for_forks = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

/* Signals are left to the program's own threads. */
static bool start_thread(struct worker *worker)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = is_ready_for_forks && pthread_create(&worker->thread, NULL, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
#endif

static void start_without_thread(struct worker *worker)
{
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    worker->has_thread = false;
    worker->generation = generation;
}

/* A fork leaves the thread behind, which may have held the lock. */
static void lock_as_owner(struct worker *worker)
{
    if (worker->generation != generation)
        start_without_thread(worker);
    pthread_mutex_lock(&worker->lock);
}

/* Called with the lock, which it gives up for the length of the job. */
static void do_job(struct worker *worker)
{
    size_t slot = worker->done % WORKER_SLOTS;
    worker->is_busy = true;
    pthread_mutex_unlock(&worker->lock);
    bool may_go_ahead = worker->job(worker->context, slot);
    pthread_mutex_lock(&worker->lock);
    worker->is_busy = false;
    worker->may_go_ahead = may_go_ahead;
    worker->done++;
}

static bool has_job_for_thread(const struct worker *worker)
{
    return worker->may_go_ahead && !worker->is_busy && worker->done < worker->added;
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (bool is_ending = false; !is_ending;) {
        pthread_mutex_lock(&worker->lock);
        while (!worker->is_ending && !has_job_for_thread(worker))
            pthread_cond_wait(&worker->changed, &worker->lock);
        pthread_mutex_unlock(&worker->lock);

        pthread_rwlock_rdlock(&fork_lock);
        pthread_mutex_lock(&worker->lock);
        is_ending = worker->is_ending;
        if (!is_ending && has_job_for_thread(worker))
            do_job(worker);
        pthread_mutex_unlock(&worker->lock);
        pthread_rwlock_unlock(&fork_lock);
        pthread_cond_signal(&worker->changed);
    }
    return NULL;
}

static void unlock_and_wake(struct worker *worker)
{
    bool has_job = has_job_for_thread(worker);
    pthread_mutex_unlock(&worker->lock);
    if (has_job && worker->has_thread)
        pthread_cond_signal(&worker->changed);
    else if (has_job)
        worker->has_thread = start_thread(worker);
}

struct worker *worker_new(worker_job *job, void *context)
{
    struct worker *worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    *worker = (struct worker){.job = job, .context = context};
    start_without_thread(worker);
    return worker;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    lock_as_owner(worker);
    worker->is_ending = true;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
    if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

void worker_add(struct worker *worker, size_t count)
{
    lock_as_owner(worker);
    worker->added += count;
    unlock_and_wake(worker);
}

size_t worker_backlog(const struct worker *worker)
{
    return (size_t)(worker->added - worker->collected);
}

size_t worker_next_slot(const struct worker *worker)
{
    return worker->added % WORKER_SLOTS;
}

size_t worker_collect(struct worker *worker)
{
    lock_as_owner(worker);
    while (worker->done == worker->collected && worker->is_busy)
        pthread_cond_wait(&worker->changed, &worker->lock);
    if (worker->done == worker->collected)
        do_job(worker);
    unlock_and_wake(worker);
    return worker->collected++ % WORKER_SLOTS;
}
