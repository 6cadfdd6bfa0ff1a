#include "module_loader.h"
#include "host.h"
#include "linux/proc/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/device.h"

/* The keys with which DKMS signs: Ubuntu's packages choose the first, and the second is its own default. */
#define UBUNTU_KEY "/var/lib/shim-signed/mok/MOK.der"
#define DKMS_KEY "/var/lib/dkms/mok.pub"

static bool explain_signing(const char *module, struct scap_error *error)
{
    return scap_fail(error,
                     "cannot load %s: this kernel loads only signed modules (Secure Boot or lockdown): enrol "
                     "DKMS's key with `mokutil --import %s` and reboot, or use --engine bpf",
                     module, access(UBUNTU_KEY, F_OK) == 0 ? UBUNTU_KEY : DKMS_KEY);
}

/* Not while another process is loading it. A second attempt then waits in the kernel for the first. */
static bool is_loaded(void)
{
    char state[16];
    proc_read_text(AT_FDCWD, "/sys/module/" SD_DEVICE_NAME "/initstate", state, sizeof state);
    return strcmp(state, "live\n") == 0;
}

static bool may_load_modules(struct scap_error *error)
{
    char setting[8];
    if (access("/proc/modules", F_OK) != 0)
        return scap_fail(error, "this kernel was built without module support: use --engine bpf");
    if (geteuid() != 0)
        return scap_fail(error, "only root can load the module: run with sudo");
    if (proc_read_text(AT_FDCWD, "/proc/sys/kernel/modules_disabled", setting, sizeof setting).data[0] == '1')
        return scap_fail(error,
                         "loading modules is turned off until the next boot (kernel.modules_disabled): "
                         "use --engine bpf");
    return true;
}

static bool explain_refusal(const char *path, int number, struct scap_error *error)
{
    if (number == EKEYREJECTED || number == ENOKEY || (number == EPERM && host_lockdown() != LOCKDOWN_NONE))
        return explain_signing(path, error);
    if (number == EPERM)
        return scap_fail(error, "cannot load %s without CAP_SYS_MODULE: load it on the host", path);
    if (number == ENOEXEC || number == EINVAL || number == ENOENT)
        return scap_fail(error, "%s was not built for the running kernel: build it again with `make driver`",
                         path);
    return scap_fail(error, "cannot load %s (%s): dmesg may say why", path, strerror(number));
}

static bool load_file(const char *path, struct scap_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return scap_fail(error, "cannot read %s: %s", path, strerror(errno));
    int number = syscall(SYS_finit_module, file, "", 0) == 0 ? 0 : errno;
    close(file);
    return number == 0 || number == EEXIST || explain_refusal(path, number, error);
}

static bool is_installed(const char *release)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/lib/modules/%s/modules.dep", release);
    FILE *list = proc_open_lines(AT_FDCWD, path);
    if (!list)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, list) > 0)
        found = strstr(line, "/" SD_DEVICE_NAME ".ko") != NULL;
    free(line);
    fclose(list);
    return found;
}

static bool explain_absence(const char *release, struct scap_error *error)
{
    char headers[PATH_MAX];
    snprintf(headers, sizeof headers, "/lib/modules/%s/build", release);
    if (access(headers, F_OK) != 0)
        return scap_fail(error,
                         "the module is not installed for Linux %s, and neither are the headers to build it "
                         "with: install linux-headers-%s and sysdrill-dkms",
                         release, release);
    return scap_fail(
        error,
        "the module is not installed for Linux %s: install sysdrill-dkms, run `dkms autoinstall`, "
        "or run `make driver` in the source folder",
        release);
}

/* Returns 0, or why it could not be started. Its messages go to `output`. */
static int spawn_modprobe(pid_t *child, int output)
{
    static char program[] = "modprobe", module[] = SD_DEVICE_NAME, locale[] = "LC_ALL=C";
    char *arguments[] = {program, module, NULL}, *environment[] = {locale, NULL};
    posix_spawn_file_actions_t actions;
    int number = posix_spawn_file_actions_init(&actions);
    if (number != 0)
        return number;
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    number = posix_spawn(child, "/sbin/modprobe", &actions, NULL, arguments, environment);
    if (number == ENOENT)
        number = posix_spawnp(child, program, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

static void read_to_end(int input, char *text, size_t capacity)
{
    size_t size = 0;
    ssize_t got;
    while ((got = read(input, text + size, capacity - 1 - size)) > 0 || (got < 0 && errno == EINTR))
        size += got > 0 ? (size_t)got : 0;
    text[size - (size && text[size - 1] == '\n')] = '\0';
}

/* modprobe knows about compression, and about the administrator's settings in modprobe.d. */
static bool load_installed(struct scap_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return scap_fail(error, "cannot run modprobe: %s", strerror(errno));
    pid_t child = 0;
    int number = spawn_modprobe(&child, ends[1]);
    close(ends[1]);
    char said[512];
    read_to_end(ends[0], said, sizeof said);
    close(ends[0]);
    if (number != 0)
        return scap_fail(error, "cannot run modprobe (%s): install the kmod package", strerror(number));
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;

    if (is_loaded() || access("/dev/" SD_DEVICE_NAME, F_OK) == 0)
        return true;
    if (strstr(said, "Key was rejected") || strstr(said, "Required key") || host_lockdown() != LOCKDOWN_NONE)
        return explain_signing("the module", error);
    return scap_fail(error, "the installed module does not load (%s): dmesg may say why", said);
}

bool module_load(const char *path, struct scap_error *error)
{
    if (is_loaded())
        return true;
    if (!may_load_modules(error))
        return false;
    bool has_file = path && access(path, F_OK) == 0;
    if (has_file && load_file(path, error))
        return true;
    struct utsname kernel;
    uname(&kernel);
    if (is_installed(kernel.release))
        return load_installed(error);
    return !has_file && explain_absence(kernel.release, error);
}
