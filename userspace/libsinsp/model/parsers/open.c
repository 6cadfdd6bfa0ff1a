/* Calls that open a file by its path. */
#include "model/parsers/parsers.h"
#include "model/state/path.h"

#include <param_lists.h>

/* The parameters of any type of open. This is the commonest change of state, so they are read in one pass. */
struct open_call {
    struct scap_bytes name, kernel_path;
    int64_t dirfd;
    uint64_t inode;
    uint32_t flags, device, resolve;
    uint16_t file_mode, creat_flags;
};

static inline void take(void *target, size_t size, struct scap_bytes value)
{
    if (value.size == size)
        memcpy(target, value.data, size);
}

static inline __attribute__((always_inline)) void take_param(struct open_call *call, unsigned name_id,
                                                             struct scap_bytes value)
{
    switch (name_id) {
    case SCAP_P_name:
    case SCAP_P_path:
        if (value.size)
            call->name = bytes_before(value, '\0');
        break;
    case SCAP_P_kernel_path:
        if (value.size)
            call->kernel_path = bytes_before(value, '\0');
        break;
    case SCAP_P_dirfd:
        take(&call->dirfd, sizeof call->dirfd, value);
        break;
    case SCAP_P_flags:
        take(&call->flags, sizeof call->flags, value);
        break;
    case SCAP_P_resolve:
        take(&call->resolve, sizeof call->resolve, value);
        break;
    case SCAP_P_dev:
        take(&call->device, sizeof call->device, value);
        break;
    case SCAP_P_ino:
        take(&call->inode, sizeof call->inode, value);
        break;
    case SCAP_P_file_mode:
        take(&call->file_mode, sizeof call->file_mode, value);
        break;
    case SCAP_P_creat_flags:
        take(&call->creat_flags, sizeof call->creat_flags, value);
        break;
    default:
        break;
    }
}

/* Nearly every open is an openat. With its names as constants, the loop unrolls and take_param() has no
 * choice left. */
static const uint16_t openat_names[] = SCAP_OPENAT_EXIT_NAMES;

/* `names`, if it is not NULL, has the `name_id` of each of the type's `count` parameters. */
static inline __attribute__((always_inline)) void
take_params(struct open_call *call, const struct scap_event *raw, const uint16_t *names, size_t count)
{
    if (raw->flags & SCAP_EVENT_WIDE)
        return;
    const struct scap_param_info *params = names ? NULL : scap_type_info(raw->type)->params;
    const char *at = (const char *)raw->params + raw->param_count * sizeof(uint16_t);
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        if (i == raw->param_count)
            return;
        size_t size = param_length_at(raw, i);
        take_param(call, names ? names[i] : params[i].name_id, (struct scap_bytes){at, size});
        at += size;
    }
}

static __attribute__((noinline)) void take_any_params(struct open_call *call, const struct scap_event *raw)
{
    take_params(call, raw, NULL, raw->param_count);
}

static struct open_call read_call(const struct sinsp_event *event)
{
    struct open_call call = {.dirfd = LINUX_AT_FDCWD};
    if (event->raw->type == SCAP_OPENAT_EXIT && event->raw->param_count > 1) {
        take_params(&call, event->raw, openat_names, sizeof openat_names / sizeof *openat_names);
        return call;
    }
    /* The oldest openat has only the result in its exit. */
    const struct scap_event *enter = event->raw->param_count == 1 ? event_enter(event) : NULL;
    if (enter)
        take_any_params(&call, enter);
    take_any_params(&call, event->raw);
    if (event->raw->type != SCAP_CREAT_EXIT)
        return call;
    call.flags = SCAP_FILE_FLAGS_O_WRONLY | SCAP_FILE_FLAGS_O_CREAT | SCAP_FILE_FLAGS_O_TRUNC;
    if (call.creat_flags & SCAP_CREAT_FLAGS_FD_UPPER_LAYER_CREAT)
        call.flags |= SCAP_FILE_FLAGS_FD_UPPER_LAYER;
    if (call.creat_flags & SCAP_CREAT_FLAGS_FD_LOWER_LAYER_CREAT)
        call.flags |= SCAP_FILE_FLAGS_FD_LOWER_LAYER;
    return call;
}

/* A temporary file is asked for by its directory, and openat2 can give a path another root. */
static bool has_indirect_name(const struct open_call *call)
{
    return (call->flags & SCAP_FILE_FLAGS_O_TMPFILE) || (call->resolve & SCAP_OPENAT2_FLAGS_RESOLVE_IN_ROOT);
}

/* Where the kernel gave no base, the one in the tables may have been renamed, or be younger than the call. */
static bool doubts_own_base(const struct sinsp_event *event, const struct open_call *call)
{
    if (bytes_start_with(call->name, bytes_of("/")))
        return false;
    return (raced_scan(event) && event->thread->directories->scanned) ||
           (call->kernel_path.size > call->name.size && bytes_end_with(call->kernel_path, call->name) &&
            call->kernel_path.data[call->kernel_path.size - call->name.size - 1] == '/');
}

/* A directory can be renamed or moved under a process, which makes no call to say so. */
static void follow_working_directory(struct sinsp_event *event, struct scap_bytes cwd)
{
    struct directories *directories = event->thread->directories;
    note_change(event, directories_set(event_tables(event), directories, cwd, directories->root));
}

/* The path as it was asked for if that surely leads to the file, and otherwise the kernel's own. */
static __attribute__((noinline)) struct scap_bytes
resolved_name(struct sinsp_event *event, const struct open_call *call, struct path_buffer *buffer)
{
    struct scap_bytes name = bytes_of(UNKNOWN_BASE), base = event_named_text(event, SCAP_P_base);
    int64_t result;
    if (bytes_start_with(base, bytes_of("/")) && is_working_directory(call->dirfd) &&
        succeeded(event, &result) && !raced_scan(event))
        follow_working_directory(event, base);
    if (base.size)
        name = path_join(base, call->name, buffer);
    else if (call->name.data && !bytes_equal(call->name, bytes_of("(NULL)")))
        name = path_resolve(event->thread, call->dirfd, call->name, buffer);
    if (!call->kernel_path.size)
        return name;
    bool is_sound = !event->raw->truncated && name.data[0] == '/' && !has_indirect_name(call) &&
                    !path_climbs_back(call->name) && (base.size || !doubts_own_base(event, call));
    return is_sound ? name : call->kernel_path;
}

static struct sinsp_fd *opened_file(struct sinsp_event *event)
{
    struct open_call call = read_call(event);
    /* O_TMPFILE includes O_DIRECTORY. Some drivers report either as both, but only a file can be written. */
    bool is_directory =
        (call.flags & SCAP_FILE_FLAGS_O_DIRECTORY) && !(call.flags & SCAP_FILE_FLAGS_O_WRONLY);
    enum scap_fd_kind kind = is_directory ? SCAP_FD_DIRECTORY : SCAP_FD_FILE;
    if (call.file_mode)
        kind = kind_of_file(call.file_mode, NO_BYTES, kind);
    struct path_buffer buffer;
    bool is_plain = !event->raw->truncated && !has_indirect_name(&call) && path_is_tidy(call.name);
    struct scap_bytes name = is_plain ? call.name : resolved_name(event, &call, &buffer);
    struct sinsp_fd *fd = fd_new(event_tables(event), kind, name, call.name);
    if (!fd)
        return NULL;
    if (call.kernel_path.size && !event->raw->truncated && !bytes_equal(call.kernel_path, name))
        fd_set_kernel_path(event_tables(event), fd, call.kernel_path);
    fd->open_flags = call.flags;
    fd->device = call.device;
    fd->inode = call.inode;
    return fd;
}

__attribute__((flatten)) void parse_open(struct sinsp_event *event)
{
    int64_t number;
    struct sinsp_fd *fd;
    if (succeeded(event, &number) && (fd = opened_file(event)))
        install_fd(event, number, fd, fd->open_flags & SCAP_FILE_FLAGS_O_CLOEXEC);
}

void show_failed_open(struct sinsp_event *event)
{
    int64_t result;
    if (!event_result(event, &result))
        return;
    event_set_fd(event, opened_file(event), result);
    stream_hold_fd(event->sinsp, event->fd);
}
