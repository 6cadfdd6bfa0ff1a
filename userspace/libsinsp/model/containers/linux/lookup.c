/* The background thread that asks the runtimes, and its queues of questions and answers. */
#include "model/containers/lookup.h"

#include "runtimes.h"

#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ID_LIMIT 160 /* containerd allows 76 bytes for a namespace, and as many for a name */
#define NO_USER ((uid_t)-1)
#define NS_PER_MILLISECOND 1000000ULL
/* The wait doubles each time, so the last try comes after about 80 seconds. */
#define FIRST_RETRY_NS (20 * NS_PER_MILLISECOND)
#define TRY_LIMIT 13
#define STOP_WAIT_SECONDS 1

struct question {
    struct question *next;
    uint64_t due; /* 0 until it has been tried */
    unsigned tries;
    uid_t user;
    char *answered; /* what it has been told so far */
    char id[ID_LIMIT + 1];
};

struct answer {
    struct answer *next;
    char *json;
};

struct container_lookup {
    char *root;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* for all that follows; never held while a file is read */
    pthread_cond_t changed;
    struct question *questions; /* the soonest first */
    unsigned untried;
    struct answer *answers, **answers_end;
    atomic_bool has_answers;
    bool stopping;
    bool abandoned; /* the thread is stuck on a file system, and frees this if it ever returns */
};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SCAP_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static void wait_until(struct container_lookup *lookup, uint64_t time)
{
    struct timespec limit = {(time_t)(time / SCAP_NS_PER_SECOND), (long)(time % SCAP_NS_PER_SECOND)};
    pthread_cond_timedwait(&lookup->changed, &lookup->lock, &limit);
}

static enum finding describe_on(const struct disk *disk, const char *id, cJSON *description)
{
    if (strchr(id, '/'))
        return containerd_describe(disk, id, description);
    enum finding finding = docker_describe(disk, id, description);
    if (!finding)
        finding = podman_describe(disk, id, description);
    return finding ? finding : containerd_describe(disk, id, description);
}

/* `*json` is set if anything is found. */
static enum finding search(const char *root, const struct question *question, char **json)
{
    cJSON *event = cJSON_CreateObject(), *description = description_new(question->id);
    struct disk machine = {.root = root};
    enum finding finding = describe_on(&machine, question->id, description);
    if (!finding && question->user != NO_USER) {
        struct disk_path home = disk_home_of(&machine, question->user);
        if (home.text[0])
            finding = describe_on(&(struct disk){root, home.text, question->user}, question->id, description);
    }
    description_set(event, "container", description);
    *json = finding && description ? cJSON_PrintUnformatted(event) : NULL;
    cJSON_Delete(event);
    return *json ? finding : FINDING_NONE;
}

static void enqueue(struct container_lookup *lookup, struct question *question)
{
    struct question **place = &lookup->questions;
    while (*place && (*place)->due <= question->due)
        place = &(*place)->next;
    question->next = *place;
    *place = question;
}

static void free_question(struct question *question)
{
    free(question->answered);
    free(question);
}

/* Takes `json`, and passes it on if it is news. */
static void give_answer(struct container_lookup *lookup, struct question *question, char *json)
{
    bool is_news = json && (!question->answered || strcmp(json, question->answered) != 0);
    struct answer *answer = is_news ? calloc(1, sizeof *answer) : NULL;
    if (!answer) {
        free(json);
        return;
    }
    free(question->answered);
    question->answered = strdup(json);
    answer->json = json;
    *lookup->answers_end = answer;
    lookup->answers_end = &answer->next;
    atomic_store(&lookup->has_answers, true);
}

static void try_first_question(struct container_lookup *lookup)
{
    struct question *question = lookup->questions;
    lookup->questions = question->next;
    pthread_mutex_unlock(&lookup->lock);
    char *json;
    enum finding finding = search(lookup->root, question, &json);
    pthread_mutex_lock(&lookup->lock);

    give_answer(lookup, question, json);
    lookup->untried -= question->tries == 0;
    question->due = now() + (FIRST_RETRY_NS << question->tries);
    if (finding == FINDING_WHOLE || ++question->tries == TRY_LIMIT)
        free_question(question);
    else
        enqueue(lookup, question);
    pthread_cond_broadcast(&lookup->changed);
}

static void destroy(struct container_lookup *lookup)
{
    for (char *json; (json = container_lookup_take(lookup));)
        free(json);
    while (lookup->questions) {
        struct question *question = lookup->questions;
        lookup->questions = question->next;
        free_question(question);
    }
    pthread_cond_destroy(&lookup->changed);
    pthread_mutex_destroy(&lookup->lock);
    free(lookup->root);
    free(lookup);
}

static void *work(void *context)
{
    struct container_lookup *lookup = context;
    pthread_mutex_lock(&lookup->lock);
    while (!lookup->stopping) {
        if (!lookup->questions)
            pthread_cond_wait(&lookup->changed, &lookup->lock);
        else if (lookup->questions->due > now())
            wait_until(lookup, lookup->questions->due);
        else
            try_first_question(lookup);
    }
    bool abandoned = lookup->abandoned;
    lookup->has_thread = false;
    pthread_cond_broadcast(&lookup->changed);
    pthread_mutex_unlock(&lookup->lock);
    if (abandoned)
        destroy(lookup);
    return NULL;
}

/*
 * Started for the first container, so that a machine with none never has it. Signals are left to the
 * caller's.
 */
static bool start_thread(struct container_lookup *lookup)
{
    if (lookup->has_thread)
        return true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    lookup->has_thread = pthread_create(&lookup->thread, NULL, work, lookup) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return lookup->has_thread;
}

struct container_lookup *container_lookup_new(const char *root)
{
    struct container_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup || !(lookup->root = strdup(root))) {
        free(lookup);
        return NULL;
    }
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&lookup->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&lookup->lock, NULL);
    lookup->answers_end = &lookup->answers;
    return lookup;
}

void container_lookup_free(struct container_lookup *lookup)
{
    if (!lookup)
        return;
    pthread_mutex_lock(&lookup->lock);
    bool had_thread = lookup->has_thread;
    pthread_t thread = lookup->thread;
    lookup->stopping = true;
    pthread_cond_broadcast(&lookup->changed);
    for (uint64_t limit = now() + STOP_WAIT_SECONDS * SCAP_NS_PER_SECOND;
         lookup->has_thread && now() < limit;)
        wait_until(lookup, limit);
    bool abandoned = lookup->abandoned = lookup->has_thread;
    pthread_mutex_unlock(&lookup->lock);
    if (abandoned) {
        pthread_detach(thread);
        return;
    }
    if (had_thread)
        pthread_join(thread, NULL);
    destroy(lookup);
}

/* It comes from a cgroup's name, which a user may have chosen, and it goes into paths. */
static bool is_id(struct scap_bytes id)
{
    for (size_t i = 0; i < id.size; i++)
        if (!isalnum((unsigned char)id.data[i]) &&
            (i == 0 || id.data[i - 1] == '/' || !id.data[i] || !strchr("._-/", id.data[i])))
            return false;
    return id.size > 0 && id.size <= ID_LIMIT;
}

/* systemd puts all that a user runs below user-UID.slice. */
static uid_t user_of(struct scap_bytes cgroup)
{
    static const char prefix[] = "/user-";
    const char *slice = cgroup.size ? memmem(cgroup.data, cgroup.size, prefix, sizeof prefix - 1) : NULL;
    if (!slice)
        return NO_USER;
    const char *digits = slice + sizeof prefix - 1, *end = cgroup.data + cgroup.size, *at = digits;
    uid_t user = 0;
    for (; at < end && isdigit((unsigned char)*at); at++)
        user = 10 * user + (uid_t)(*at - '0');
    return at > digits ? user : NO_USER;
}

void container_lookup_ask(struct container_lookup *lookup, struct scap_bytes full_id,
                          struct scap_bytes cgroup)
{
    struct question *question = lookup && is_id(full_id) ? calloc(1, sizeof *question) : NULL;
    if (!question)
        return;
    memcpy(question->id, full_id.data, full_id.size);
    question->user = user_of(cgroup);
    pthread_mutex_lock(&lookup->lock);
    if (start_thread(lookup)) {
        enqueue(lookup, question);
        lookup->untried++;
        pthread_cond_broadcast(&lookup->changed);
    } else {
        free(question);
    }
    pthread_mutex_unlock(&lookup->lock);
}

char *container_lookup_prove(struct container_lookup *lookup, struct scap_bytes id)
{
    if (!lookup || !is_id(id))
        return NULL;
    struct disk_path name = disk_path("%.*s", (int)id.size, id.data);
    if (!containerd_has_task(&(struct disk){.root = lookup->root}, name.text))
        return NULL;
    cJSON *event = cJSON_CreateObject(), *description = cJSON_CreateObject();
    description_set_text(description, "id", name.text);
    description_set_text(description, "name", strchr(name.text, '/') + 1);
    description_set_type(description, CONTAINER_CONTAINERD);
    description_set(event, "container", description);
    char *json = cJSON_PrintUnformatted(event);
    cJSON_Delete(event);
    return json;
}

void container_lookup_settle(struct container_lookup *lookup, unsigned milliseconds)
{
    if (!lookup)
        return;
    pthread_mutex_lock(&lookup->lock);
    for (uint64_t limit = now() + milliseconds * NS_PER_MILLISECOND; lookup->untried && now() < limit;)
        wait_until(lookup, limit);
    pthread_mutex_unlock(&lookup->lock);
}

char *container_lookup_take(struct container_lookup *lookup)
{
    if (!lookup || !atomic_load_explicit(&lookup->has_answers, memory_order_relaxed))
        return NULL;
    pthread_mutex_lock(&lookup->lock);
    struct answer *answer = lookup->answers;
    lookup->answers = answer->next;
    if (!lookup->answers) {
        lookup->answers_end = &lookup->answers;
        atomic_store(&lookup->has_answers, false);
    }
    pthread_mutex_unlock(&lookup->lock);
    char *json = answer->json;
    free(answer);
    return json;
}
