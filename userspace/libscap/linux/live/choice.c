#include "choice.h"
#include "host.h"
#include "linux/proc/own_cgroups.h"

#include <inttypes.h>
#include <unistd.h>

#define MIB (1U << 20)
#define DEFAULT_RING_SIZE (8 * MIB)

static bool choose_ring_size(uint64_t asked, uint32_t *size, struct scap_error *error)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t rings = host_cpu_limit();
    if (asked == 0) {
        /* A virtual machine may have far more possible CPUs than its memory suggests. */
        uint64_t limit = cgroup_memory_limit(NULL), share = (limit < memory ? limit : memory) / 16;
        for (*size = DEFAULT_RING_SIZE; *size > SD_RING_SIZE_MIN && *size * rings > share;)
            *size /= 2;
        return true;
    }
    if (asked > SD_RING_SIZE_MAX)
        return scap_fail(error, "a ring of %" PRIu64 " bytes is too large: use at most %u MiB", asked,
                         SD_RING_SIZE_MAX / MIB);
    for (*size = SD_RING_SIZE_MIN; *size < asked;)
        *size *= 2;
    if (SD_RING_STRIDE(*size) * rings > memory / 2)
        return scap_fail(error,
                         "%" PRIu64
                         " rings of %u KiB would take more than half of this machine's memory: use a "
                         "smaller --buffer-size",
                         rings, *size / 1024);
    return true;
}

/* Unlike the module's rings, eBPF's count against our cgroup's limit, and passing that would get us killed.
 */
static struct driver *open_bpf(const struct driver_request *request, struct scap_error *error)
{
    uint64_t limit = cgroup_memory_limit(NULL), rings = host_cpu_limit();
    if (SD_RING_STRIDE(request->ring_size) * rings <= limit / 2)
        return bpf_open(request, error);
    scap_fail(error,
              "%" PRIu64 " rings of %u KiB would take more than half of this cgroup's %" PRIu64
              " MiB of memory: raise that limit, or use a smaller --buffer-size",
              rings, request->ring_size / 1024, limit / MIB);
    return NULL;
}

static struct driver *open_either(const struct driver_request *request, struct scap_error *error)
{
    struct scap_error about_module, about_bpf;
    struct driver *driver = kmod_open(request, &about_module);
    if (!driver)
        driver = open_bpf(request, &about_bpf);
    if (!driver)
        scap_fail(error, "neither capture engine can start.\n  kmod: %s\n  bpf: %s", about_module.message,
                  about_bpf.message);
    return driver;
}

struct driver *choose_driver(const struct scap_live_options *options, struct scap_error *error)
{
    struct driver_request request = {
        .scoped = options->scope_pid != 0,
        .module_path = options->module_path,
    };
    if (!choose_ring_size(options->ring_size, &request.ring_size, error))
        return NULL;
    switch (options->engine) {
    case SCAP_ENGINE_AUTO:
        return open_either(&request, error);
    case SCAP_ENGINE_KMOD:
        return kmod_open(&request, error);
    case SCAP_ENGINE_BPF:
        return open_bpf(&request, error);
    default:
        scap_fail(error, "there is no engine number %" PRIu32, options->engine);
        return NULL;
    }
}
