/* The engine that uses the kernel module. */
#include "driver.h"
#include "module_loader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/device.h"

#define DEVICE_PATH "/dev/" SD_DEVICE_NAME

struct kmod {
    struct driver driver; /* `wake_fd` is the device */
    size_t mapping_size;
};

static bool kmod_start(struct driver *driver, uint64_t kinds, struct scap_error *error)
{
    if (ioctl(driver->wake_fd, SD_IOCTL_START, kinds) == 0)
        return true;
    if (errno == ENOENT)
        return scap_fail(error,
                         "this kernel lacks a tracepoint for the events that were asked for: leave them out");
    return scap_fail(error, "the module cannot attach to the kernel's tracepoints: %s", strerror(errno));
}

static void kmod_stop(struct driver *driver)
{
    ioctl(driver->wake_fd, SD_IOCTL_STOP);
}

static void kmod_close(struct driver *driver)
{
    struct kmod *kmod = (struct kmod *)driver;
    if (driver->settings)
        munmap(driver->settings, kmod->mapping_size);
    if (driver->wake_fd >= 0)
        close(driver->wake_fd);
    free(kmod);
}

static const struct driver_operations operations = {
    .name = "kmod",
    .start = kmod_start,
    .stop = kmod_stop,
    .close = kmod_close,
};

static bool is_absent(int number)
{
    return number == ENOENT || number == ENODEV || number == ENXIO;
}

static bool open_device(struct driver *driver, const char *module_path, struct scap_error *error)
{
    driver->wake_fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
    if (driver->wake_fd < 0 && is_absent(errno)) {
        if (!module_load(module_path, error))
            return false;
        driver->wake_fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
    }
    if (driver->wake_fd >= 0)
        return true;
    if (is_absent(errno))
        return scap_fail(error,
                         "the module is loaded, but " DEVICE_PATH " is missing: mount devtmpfs on /dev, "
                         "or pass the device into this container");
    if (errno == EACCES || errno == EPERM)
        return scap_fail(error, DEVICE_PATH " opens only for root (CAP_SYS_ADMIN): run with sudo");
    return scap_fail(error, "cannot open " DEVICE_PATH ": %s", strerror(errno));
}

static bool check_version(int device, struct scap_error *error)
{
    int version = ioctl(device, SD_IOCTL_VERSION);
    if (version == SD_ABI_VERSION)
        return true;
    return scap_fail(error,
                     "the loaded module speaks version %d of its interface, and this program version %d: "
                     "install both from the same release, then run `rmmod " SD_DEVICE_NAME "`",
                     version, SD_ABI_VERSION);
}

static bool map_capture(struct kmod *kmod, const struct driver_request *request, struct scap_error *error)
{
    struct driver *driver = &kmod->driver;
    struct sd_setup setup = {
        .ring_size = request->ring_size,
        .flags = request->scoped ? SD_SETUP_SCOPED : 0,
    };
    if (ioctl(driver->wake_fd, SD_IOCTL_PREPARE, &setup) != 0)
        return scap_fail(error, "the module cannot make the rings (%s): try a smaller --buffer-size",
                         strerror(errno));
    uint8_t *memory = mmap(NULL, setup.mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED, driver->wake_fd, 0);
    if (memory == MAP_FAILED)
        return scap_fail(error, "cannot map the rings (%s): try a smaller --buffer-size", strerror(errno));
    /* A child that inherited the mapping would keep the probes attached after our death. */
    madvise(memory, setup.mapping_size, MADV_DONTFORK);
    kmod->mapping_size = setup.mapping_size;
    driver->follows_uring = setup.follows_uring;
    driver->settings = (struct sd_settings *)memory;
    driver->scope = request->scoped ? memory + setup.scope_offset : NULL;
    driver->rings = (struct ring_memory){memory + setup.rings_offset, setup.ring_count, setup.ring_size};
    return true;
}

struct driver *kmod_open(const struct driver_request *request, struct scap_error *error)
{
    struct kmod *kmod = calloc(1, sizeof *kmod);
    if (!kmod) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    struct driver *driver = &kmod->driver;
    driver->operations = &operations;
    if (open_device(driver, request->module_path, error) && check_version(driver->wake_fd, error) &&
        map_capture(kmod, request, error))
        return driver;
    kmod_close(driver);
    return NULL;
}
