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

#define PROGRAM_LIMIT 16
#define LOG_SIZE (16U << 20)
#define LOG_EXCERPT 600

struct mapping {
    void *address;
    size_t size;
};

struct perf_event {
    const char *tracepoint;
    int fd;
};

struct bpf {
    struct driver driver;
    struct bpf_object *object;
    struct bpf_link *links[PROGRAM_LIMIT];
    size_t link_count;
    struct perf_event events[PROGRAM_LIMIT]; /* for the programs that attach through perf, in their order */
    size_t event_count;
    struct ring_buffer *doorbell;
    struct mapping mappings[3];
    size_t mapping_count;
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
static void close_events(struct bpf *bpf)
{
    pthread_t threads[PROGRAM_LIMIT];
    size_t thread_count = 0;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (bpf->event_count > 0) {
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
    close_events(bpf);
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

static bool attach_programs(struct bpf *bpf, struct scap_error *error)
{
    const struct perf_event *event = bpf->events;
    struct bpf_program *program;
    bpf_object__for_each_program(program, bpf->object)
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

static bool bpf_start(struct driver *driver, struct scap_error *error)
{
    libbpf_print_fn_t printer = start_listening();
    bool attached = attach_programs((struct bpf *)driver, error);
    libbpf_set_print(printer);
    if (!attached)
        bpf_stop(driver);
    return attached;
}

static void bpf_close(struct driver *driver)
{
    struct bpf *bpf = (struct bpf *)driver;
    bpf_stop(driver);
    for (size_t i = 0; i < bpf->mapping_count; i++)
        munmap(bpf->mappings[i].address, bpf->mappings[i].size);
    ring_buffer__free(bpf->doorbell);
    bpf_object__close(bpf->object);
    free(bpf);
}

static void bpf_woken(struct driver *driver)
{
    ring_buffer__consume(((struct bpf *)driver)->doorbell);
}

/* The kernel skips a program while a preempted run of it is unfinished on the same CPU. */
static uint64_t bpf_missed(struct driver *driver)
{
    struct bpf *bpf = (struct bpf *)driver;
    uint64_t misses = 0;
    struct bpf_program *program;
    if (!bpf->features.is_preemptible)
        return 0;
    bpf_object__for_each_program(program, bpf->object)
    {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        if (bpf_program__autoload(program) &&
            bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) == 0)
            misses += info.recursion_misses;
    }
    return misses;
}

static const struct driver_operations operations = {
    .name = "bpf",
    .start = bpf_start,
    .stop = bpf_stop,
    .close = bpf_close,
    .woken = bpf_woken,
    .missed = bpf_missed,
};

static bool check_kernel(const struct driver_request *request, struct scap_error *error)
{
#ifdef __aarch64__
    if (request->page_faults)
        return scap_fail(error, "arm64 has no page-fault tracepoints: capture without --page-faults");
#else
    (void)request;
#endif
    if (access("/sys/kernel/btf/vmlinux", F_OK) != 0)
        return scap_fail(error,
                         "/sys/kernel/btf/vmlinux is missing: the eBPF engine needs /sys, and a kernel "
                         "built with CONFIG_DEBUG_INFO_BTF; otherwise use the module");
    if (host_lockdown() == LOCKDOWN_CONFIDENTIALITY)
        return scap_fail(error,
                         "kernel lockdown (confidentiality) keeps eBPF from reading the kernel's memory: "
                         "boot with lockdown=integrity, or use a signed module");
    return true;
}

static struct bpf_map *find_map(const struct bpf *bpf, const char *name)
{
    return bpf_object__find_map_by_name(bpf->object, name);
}

static bool size_map(const struct bpf *bpf, const char *name, uint32_t value_size, uint32_t count)
{
    struct bpf_map *map = find_map(bpf, name);
    return bpf_map__set_value_size(map, value_size) == 0 && bpf_map__set_max_entries(map, count) == 0;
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

/* Opens the trace events of all the programs that can attach through perf, or of none if one fails. */
static void open_events(struct bpf *bpf)
{
    struct bpf_program *program;
    bpf_object__for_each_program(program, bpf->object)
    {
        if (!can_attach_through_perf(program))
            continue;
        int fd = trace_event_open(event_of(program));
        if (fd < 0) {
            close_events(bpf);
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

static void choose_programs(struct bpf *bpf, bool page_faults)
{
    open_events(bpf);
    struct bpf_program *program;
    bpf_object__for_each_program(program, bpf->object)
    {
        const char *tracepoint = tracepoint_of(program);
        bool is_wanted = page_faults || !strstr(tracepoint, "page_fault");
        bpf_program__set_autoload(program,
                                  is_wanted && attaches_through_perf(program) == has_event(bpf, tracepoint));
    }
}

/*
 * We make the settings' map ourselves. libbpf would fill it with zeros in one long bpf() call, during which
 * perf may skip the programs of other captures.
 */
static bool make_settings(const struct bpf *bpf)
{
    struct bpf_map *map = find_map(bpf, ".bss");
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, bpf_map__name(map), sizeof(uint32_t),
                            bpf_map__value_size(map), 1, &options);
    if (fd < 0)
        return false;
    bool is_taken = bpf_map__reuse_fd(map, fd) == 0;
    close(fd);
    return is_taken;
}

static bool configure(struct bpf *bpf, const struct driver_request *request)
{
    const struct ring_memory *rings = &bpf->driver.rings;
    uint32_t page_size = (uint32_t)sysconf(_SC_PAGESIZE);
    struct sd_constants constants = {rings->size, page_size / 1024, request->scoped};
    choose_programs(bpf, request->page_faults);
    return bpf_map__set_initial_value(find_map(bpf, ".rodata"), &constants, sizeof constants) == 0 &&
           make_settings(bpf) && size_map(bpf, "rings", SD_RING_STRIDE(rings->size), rings->count) &&
           size_map(bpf, "scope", SD_SCOPE_PAGE_SIZE,
                    request->scoped ? SD_PID_LIMIT / SD_SCOPE_PAGE_SIZE : 1) &&
           bpf_map__set_max_entries(find_map(bpf, "doorbell"), page_size) == 0;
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

static bool fit_to_kernel(struct bpf *bpf, struct scap_error *error)
{
    if (!bpf_find_features(&bpf->features))
        return explain_refusal(errno, "", error);
    if (bpf->features.missing)
        return scap_fail(error, "this kernel's eBPF lacks %s: use the module", bpf->features.missing);
    uint32_t *size = &bpf->driver.rings.size;
    while (*size > SD_RING_SIZE_MIN && bpf_value_is_too_large(SD_RING_STRIDE(*size)))
        *size /= 2;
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

static bool load(struct bpf *bpf, const struct driver_request *request, struct scap_error *error)
{
    char *log = calloc(1, LOG_SIZE);
    if (!log)
        return scap_fail(error, "out of memory");
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "sysdrill", .kernel_log_buf = log,
                .kernel_log_size = LOG_SIZE);
    struct scap_bytes code = choose_object(bpf);
    struct bpf_object *object = bpf_object__open_mem(code.data, code.size, &options);
    bpf->object = libbpf_get_error(object) ? NULL : object;
    bool loaded = bpf->object && configure(bpf, request) && bpf_object__load(bpf->object) == 0;
    if (!loaded)
        explain_refusal(errno, log, error);
    free(log);
    return loaded;
}

static void *map_values(struct bpf *bpf, const char *name)
{
    struct bpf_map *map = find_map(bpf, name);
    size_t size = (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
    void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
    if (address == MAP_FAILED)
        return NULL;
    madvise(address, size, MADV_DONTFORK);
    bpf->mappings[bpf->mapping_count++] = (struct mapping){address, size};
    return address;
}

static int ignore_ring(void *context, void *data, size_t size)
{
    (void)context, (void)data, (void)size;
    return 0;
}

static bool share_memory(struct bpf *bpf, const struct driver_request *request, struct scap_error *error)
{
    struct driver *driver = &bpf->driver;
    driver->wake_fd = bpf_map__fd(find_map(bpf, "doorbell"));
    bpf->doorbell = ring_buffer__new(driver->wake_fd, ignore_ring, NULL, NULL);
    driver->settings = map_values(bpf, ".bss");
    driver->rings.first = map_values(bpf, "rings");
    driver->scope = request->scoped ? map_values(bpf, "scope") : NULL;
    if (bpf->doorbell && driver->settings && driver->rings.first && (driver->scope || !request->scoped))
        return true;
    return scap_fail(error, "cannot map the rings (%s): try a smaller --buffer-size", strerror(errno));
}

struct driver *bpf_open(const struct driver_request *request, struct scap_error *error)
{
    if (!check_kernel(request, error))
        return NULL;
    struct bpf *bpf = calloc(1, sizeof *bpf);
    if (!bpf) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    bpf->driver.operations = &operations;
    bpf->driver.rings = (struct ring_memory){.count = host_cpu_limit(), .size = request->ring_size};

    libbpf_print_fn_t printer = start_listening();
    bool opened = fit_to_kernel(bpf, error) && load(bpf, request, error) && share_memory(bpf, request, error);
    libbpf_set_print(printer);
    if (opened)
        return &bpf->driver;
    bpf_close(&bpf->driver);
    return NULL;
}

#endif
