/* The engine that loads the embedded eBPF programs. */
#include "driver.h"

#ifndef SCAP_BPF_FOLDER

struct driver *bpf_open(const struct driver_request *request, struct scap_error *error)
{
    (void)request;
    scap_fail(error,
              "this program was built without the eBPF engine: install clang and libbpf-dev, and build "
              "it again");
    return NULL;
}

#else

#include "bpf_features.h"
#include "host.h"
#include "trace_event.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/bpf.h"

#define EMBED(name, file)                                                                                    \
    __asm__(".pushsection .rodata\n.balign 8\n"                                                              \
            ".globl " #name "\n.hidden " #name "\n" #name ":\n.incbin \"" SCAP_BPF_FOLDER "/" file "\"\n"    \
            ".globl " #name "_end\n.hidden " #name "_end\n" #name "_end:\n.popsection");                     \
    extern const char(name)[], name##_end[]

EMBED(scap_bpf_plain, "plain.o");
EMBED(scap_bpf_casting, "casting.o");
EMBED(scap_bpf_preemptible, "preemptible.o");

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"
#define PROGRAM_LIMIT 64
#define LOG_SIZE (16U << 20)
#define LOG_EXCERPT 600

/* One of the maps that we make and share with the programs. */
struct shared_map {
    const char *name;
    int fd;
    void *address;
    size_t size;
};

struct perf_event {
    const char *tracepoint;
    int fd;
};

struct bpf {
    struct driver driver;
    uint64_t kinds; /* those for which programs have been loaded */
    /* Each holds the programs that one start added. They share the first one's maps. */
    struct bpf_object *objects[PROGRAM_LIMIT];
    size_t object_count;
    struct bpf_link *links[PROGRAM_LIMIT];
    size_t link_count;
    struct perf_event events[PROGRAM_LIMIT]; /* for the programs that attach through perf, in their order */
    size_t event_count;
    struct ring_buffer *doorbell;
    struct shared_map maps[4];
    size_t map_count;
    struct bpf_features features;
};

/*
 * libbpf prints its warnings unless it is given a callback. That is shared by the whole process, so it is set
 * only around our own calls.
 */
static _Thread_local char first_warning[256];

SCAP_PRINTF(2, 0) static int keep_warning(enum libbpf_print_level level, const char *format, va_list values)
{
    if (level == LIBBPF_WARN && !first_warning[0]) {
        vsnprintf(first_warning, sizeof first_warning, format, values);
        first_warning[strcspn(first_warning, "\n")] = '\0';
    }
    return 0;
}

static libbpf_print_fn_t start_listening(void)
{
    first_warning[0] = '\0';
    return libbpf_set_print(keep_warning);
}

static void *close_event(void *event)
{
    close(((struct perf_event *)event)->fd);
    return NULL;
}

/* Each close waits for several RCU grace periods, some of which closes at the same time can share. */
static void close_events(struct bpf *bpf, size_t kept)
{
    pthread_t threads[PROGRAM_LIMIT];
    size_t thread_count = 0;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (bpf->event_count > kept) {
        struct perf_event *event = &bpf->events[--bpf->event_count];
        if (pthread_create(&threads[thread_count], NULL, close_event, event) == 0)
            thread_count++;
        else
            close_event(event);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    while (thread_count > 0)
        pthread_join(threads[--thread_count], NULL);
}

static void bpf_stop(struct driver *driver)
{
    struct bpf *bpf = (struct bpf *)driver;
    while (bpf->link_count > 0)
        bpf_link__destroy(bpf->links[--bpf->link_count]);
    close_events(bpf, 0);
}

static bool attaches_through_perf(const struct bpf_program *program)
{
    return bpf_program__type(program) == BPF_PROG_TYPE_TRACEPOINT;
}

static bool link_program(struct bpf *bpf, const struct bpf_program *program)
{
    struct bpf_link *link = bpf->link_count < PROGRAM_LIMIT ? bpf_program__attach(program) : NULL;
    if (libbpf_get_error(link))
        return false;
    bpf->links[bpf->link_count++] = link;
    return true;
}

static bool attach_programs(struct bpf *bpf, struct bpf_object *object, const struct perf_event *event,
                            struct scap_error *error)
{
    struct bpf_program *program;
    bpf_object__for_each_program(program, object)
    {
        if (!bpf_program__autoload(program))
            continue;
        if (attaches_through_perf(program) ? !trace_event_attach(event++->fd, bpf_program__fd(program))
                                           : !link_program(bpf, program))
            return scap_fail(error, "cannot attach to %s: %s", bpf_program__section_name(program),
                             strerror(errno));
    }
    return true;
}

static void bpf_close(struct driver *driver)
{
    struct bpf *bpf = (struct bpf *)driver;
    bpf_stop(driver);
    ring_buffer__free(bpf->doorbell);
    for (struct shared_map *map = bpf->maps; map < bpf->maps + bpf->map_count; map++) {
        if (map->address)
            munmap(map->address, map->size);
        close(map->fd);
    }
    for (size_t i = 0; i < bpf->object_count; i++)
        bpf_object__close(bpf->objects[i]);
    free(bpf);
}

static void bpf_woken(struct driver *driver)
{
    ring_buffer__consume(((struct bpf *)driver)->doorbell);
}

static uint64_t misses_of(struct bpf_object *object)
{
    uint64_t misses = 0;
    struct bpf_program *program;
    bpf_object__for_each_program(program, object)
    {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        if (bpf_program__autoload(program) &&
            bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) == 0)
            misses += info.recursion_misses;
    }
    return misses;
}

/* The kernel skips a program while a preempted run of it is unfinished on the same CPU. */
static uint64_t bpf_missed(struct driver *driver)
{
    struct bpf *bpf = (struct bpf *)driver;
    uint64_t misses = 0;
    for (size_t i = 0; bpf->features.is_preemptible && i < bpf->object_count; i++)
        misses += misses_of(bpf->objects[i]);
    return misses;
}

static bool check_kernel(struct scap_error *error)
{
    if (access(KERNEL_TYPES, F_OK) != 0)
        return scap_fail(error, KERNEL_TYPES " is missing: the eBPF engine needs /sys, and a kernel "
                                             "built with CONFIG_DEBUG_INFO_BTF; otherwise use the module");
    if (host_lockdown() == LOCKDOWN_CONFIDENTIALITY)
        return scap_fail(error,
                         "kernel lockdown (confidentiality) keeps eBPF from reading the kernel's memory: "
                         "boot with lockdown=integrity, or use a signed module");
    return true;
}

static const char *event_of(const struct bpf_program *program)
{
    return strchr(bpf_program__section_name(program), '/') + 1;
}

static const char *tracepoint_of(const struct bpf_program *program)
{
    return strrchr(bpf_program__section_name(program), '/') + 1;
}

/* Some releases leave out of task_rename's record which thread was renamed. */
static bool can_attach_through_perf(const struct bpf_program *program)
{
    return attaches_through_perf(program) && (strcmp(tracepoint_of(program), "task_rename") != 0 ||
                                              trace_event_has_field(event_of(program), "pid"));
}

static bool is_to_add(const struct bpf *bpf, const struct bpf_program *program, uint64_t kinds)
{
    const char *tracepoint = tracepoint_of(program);
    return sd_becomes_needed(tracepoint, bpf->kinds, kinds) &&
           (!strstr(tracepoint, "io_uring_submit") ||
            strcmp(tracepoint, bpf->features.uring_submission) == 0);
}

/* Opens the trace events of all the new programs that can attach through perf, or of none if one fails. */
static void open_events(struct bpf *bpf, struct bpf_object *object, uint64_t kinds)
{
    size_t earlier = bpf->event_count;
    struct bpf_program *program;
    bpf_object__for_each_program(program, object)
    {
        if (!is_to_add(bpf, program, kinds) || !can_attach_through_perf(program))
            continue;
        int fd = trace_event_open(event_of(program));
        if (fd < 0) {
            close_events(bpf, earlier);
            return;
        }
        bpf->events[bpf->event_count++] = (struct perf_event){tracepoint_of(program), fd};
    }
}

static bool has_event(const struct bpf *bpf, const char *tracepoint)
{
    for (size_t i = 0; i < bpf->event_count; i++) {
        if (strcmp(bpf->events[i].tracepoint, tracepoint) == 0)
            return true;
    }
    return false;
}

/* False if there are none to add. */
static bool choose_programs(struct bpf *bpf, struct bpf_object *object, uint64_t kinds)
{
    bool has_any = false;
    open_events(bpf, object, kinds);
    struct bpf_program *program;
    bpf_object__for_each_program(program, object)
    {
        bool is_chosen = is_to_add(bpf, program, kinds) &&
                         attaches_through_perf(program) == has_event(bpf, tracepoint_of(program));
        bpf_program__set_autoload(program, is_chosen);
        has_any |= is_chosen;
    }
    return has_any;
}

static bool share_maps(const struct bpf *bpf, struct bpf_object *object)
{
    bool is_shared = true;
    if (bpf->object_count == 0) {
        for (const struct shared_map *map = bpf->maps; map < bpf->maps + bpf->map_count; map++)
            is_shared &= bpf_map__reuse_fd(bpf_object__find_map_by_name(object, map->name), map->fd) == 0;
        return is_shared;
    }
    struct bpf_map *map, *first = NULL;
    bpf_object__for_each_map(map, object)
    {
        first = bpf_object__next_map(bpf->objects[0], first);
        is_shared &= bpf_map__reuse_fd(map, bpf_map__fd(first)) == 0;
    }
    return is_shared;
}

static bool configure(const struct bpf *bpf, struct bpf_object *object)
{
    struct sd_constants constants = {bpf->driver.rings.size, (uint32_t)sysconf(_SC_PAGESIZE) / 1024,
                                     bpf->driver.scope != NULL, bpf->features.completion_is_struct};
    return bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"), &constants,
                                      sizeof constants) == 0 &&
           share_maps(bpf, object);
}

static bool explain_refusal(int number, const char *log, struct scap_error *error)
{
    size_t length = strlen(log);
    if (length > 0) {
        const char *end = length > LOG_EXCERPT ? strchr(log + length - LOG_EXCERPT, '\n') : NULL;
        return scap_fail(error,
                         "the kernel's verifier refused the eBPF programs: use the module, and please report "
                         "this with the kernel's version. It ended with:\n%s",
                         end ? end + 1 : log);
    }
    if (number == EPERM || number == EACCES)
        return scap_fail(error, "loading eBPF programs needs root (CAP_BPF and CAP_PERFMON): run with sudo");
    if (number == ENOSYS)
        return scap_fail(error, "this kernel was built without eBPF (CONFIG_BPF_SYSCALL): use the module");
    if (number == ENOMEM || number == E2BIG)
        return scap_fail(error, "there is no memory for the rings: try a smaller --buffer-size");
    return scap_fail(error, "cannot load the eBPF programs (%s; %s): use the module", strerror(number),
                     first_warning);
}

static struct scap_bytes between(const char *start, const char *end)
{
    return (struct scap_bytes){start, (uintptr_t)end - (uintptr_t)start};
}

static bool check_features(struct bpf *bpf, struct scap_error *error)
{
    if (!bpf_find_features(&bpf->features))
        return explain_refusal(errno, "", error);
    if (bpf->features.missing)
        return scap_fail(error, "this kernel's eBPF lacks %s: use the module", bpf->features.missing);
    bpf->driver.follows_uring = bpf->features.uring_submission;
    return true;
}

static struct scap_bytes choose_object(const struct bpf *bpf)
{
    if (bpf->features.is_preemptible)
        return between(scap_bpf_preemptible, scap_bpf_preemptible_end);
    if (bpf->features.has_casts)
        return between(scap_bpf_casting, scap_bpf_casting_end);
    return between(scap_bpf_plain, scap_bpf_plain_end);
}

/* An object can be loaded only once, so each start opens its own copy. */
static bool add_programs(struct bpf *bpf, uint64_t kinds, char *log, struct scap_error *error)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "sysdrill", .kernel_log_buf = log,
                .kernel_log_size = LOG_SIZE);
    /* Given no file, libbpf searches the modules for another release's types, and fails if it may not. */
    if (!bpf->features.lists_modules)
        options.btf_custom_path = KERNEL_TYPES;
    struct scap_bytes code = choose_object(bpf);
    struct bpf_object *object = bpf_object__open_mem(code.data, code.size, &options);
    if (libbpf_get_error(object))
        return explain_refusal(errno, log, error);
    size_t first_event = bpf->event_count;
    if (!choose_programs(bpf, object, kinds)) {
        bpf_object__close(object);
        return true;
    }
    if (!configure(bpf, object) || bpf_object__load(object) != 0) {
        explain_refusal(errno, log, error);
        close_events(bpf, first_event);
        bpf_object__close(object);
        return false;
    }
    bpf->objects[bpf->object_count++] = object;
    return attach_programs(bpf, object, &bpf->events[first_event], error);
}

static bool bpf_start(struct driver *driver, uint64_t kinds, struct scap_error *error)
{
    struct bpf *bpf = (struct bpf *)driver;
    if (!(kinds & ~bpf->kinds))
        return true;
    char *log = calloc(1, LOG_SIZE);
    if (!log)
        return scap_fail(error, "out of memory");
    libbpf_print_fn_t printer = start_listening();
    size_t object_count = bpf->object_count;
    bool added = add_programs(bpf, kinds, log, error);
    /* io_uring changes with each release, and a kernel that refuses its programs can still trace calls. */
    if (!added && bpf->object_count == object_count && kinds & ~bpf->kinds & SD_KIND(URING_EXIT)) {
        driver->follows_uring = false;
        kinds &= ~SD_KIND(URING_EXIT);
        added = add_programs(bpf, kinds, log, error);
    }
    libbpf_set_print(printer);
    free(log);
    if (added)
        bpf->kinds |= kinds;
    else
        bpf_stop(driver);
    return added;
}

static const struct driver_operations operations = {
    .name = "bpf",
    .start = bpf_start,
    .stop = bpf_stop,
    .close = bpf_close,
    .woken = bpf_woken,
    .missed = bpf_missed,
};

/* NULL, with errno set, on failure. `name` is the object's for it. */
static void *make_array(struct bpf *bpf, const char *name, uint32_t value_size, uint32_t count)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(uint32_t), value_size, count, &options);
    if (fd < 0)
        return NULL;
    struct shared_map *map = &bpf->maps[bpf->map_count++];
    *map = (struct shared_map){name, fd, NULL, (size_t)value_size * count};
    void *address = mmap(NULL, map->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (address == MAP_FAILED)
        return NULL;
    madvise(address, map->size, MADV_DONTFORK);
    return map->address = address;
}

/* Before Linux 6.0, the value of an array holds at most 4 MiB. */
static bool make_rings(struct bpf *bpf)
{
    struct ring_memory *rings = &bpf->driver.rings;
    while (!(rings->first = make_array(bpf, "rings", SD_RING_STRIDE(rings->size), rings->count)) &&
           errno == E2BIG && rings->size > SD_RING_SIZE_MIN)
        rings->size /= 2;
    return rings->first;
}

static int ignore_ring(void *context, void *data, size_t size)
{
    (void)context, (void)data, (void)size;
    return 0;
}

static bool make_doorbell(struct bpf *bpf)
{
    int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "doorbell", 0, 0, (uint32_t)sysconf(_SC_PAGESIZE), NULL);
    if (fd < 0)
        return false;
    bpf->maps[bpf->map_count++] = (struct shared_map){.name = "doorbell", .fd = fd};
    bpf->driver.wake_fd = fd;
    bpf->doorbell = ring_buffer__new(fd, ignore_ring, NULL, NULL);
    return bpf->doorbell;
}

/* The maps come before any program, since the selection that is written to them says which are needed. */
static bool make_maps(struct bpf *bpf, bool scoped, struct scap_error *error)
{
    struct driver *driver = &bpf->driver;
    uint8_t *scope =
        make_array(bpf, "scope", SD_SCOPE_PAGE_SIZE, scoped ? SD_PID_LIMIT / SD_SCOPE_PAGE_SIZE : 1);
    driver->scope = scoped ? scope : NULL;
    if (scope && (driver->settings = make_array(bpf, ".bss", sizeof *driver->settings, 1)) &&
        make_rings(bpf) && make_doorbell(bpf))
        return true;
    return explain_refusal(errno, "", error);
}

struct driver *bpf_open(const struct driver_request *request, struct scap_error *error)
{
    if (!check_kernel(error))
        return NULL;
    struct bpf *bpf = calloc(1, sizeof *bpf);
    if (!bpf) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    bpf->driver.operations = &operations;
    bpf->driver.rings = (struct ring_memory){.count = host_cpu_limit(), .size = request->ring_size};

    libbpf_print_fn_t printer = start_listening();
    bool opened = check_features(bpf, error) && make_maps(bpf, request->scoped, error);
    libbpf_set_print(printer);
    if (opened)
        return &bpf->driver;
    bpf_close(&bpf->driver);
    return NULL;
}

#endif
