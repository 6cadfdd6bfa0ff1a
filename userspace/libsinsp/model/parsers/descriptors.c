/* Calls that make, copy and close descriptors other than sockets. */
#include "model/parsers/linux_values.h"
#include "model/parsers/parsers.h"
#include "model/state/memory.h"

#include <stdio.h>

/* With no enter to go by, a close is not believed to take longer than this. */
#define LATE_CLOSE_LIMIT SCAP_NS_PER_SECOND

/* What a later scan found at this number, or NULL. */
static inline struct sinsp_fd *scanned_later(const struct sinsp_event *event, int64_t number)
{
    struct sinsp_fd *fd = precedes_scan_of_fds(event) ? fd_table_get(event->thread->fds, number) : NULL;
    return fd && fd->scanned ? fd : NULL;
}

/* The scan reads the tables of sockets once, and has no address for a younger socket. */
static bool lacks_address(const struct sinsp_fd *fd)
{
    return fd_is_ip(fd) ? !fd->has_ends : fd->kind == SCAP_FD_UNIX && !fd->name.size;
}

static bool is_addressed_socket(const struct sinsp_fd *fd)
{
    return (fd_is_ip(fd) || fd->kind == SCAP_FD_UNIX) && !lacks_address(fd);
}

/* The kernel frees a number before close returns, so another thread can be given it in between. */
static __attribute__((noinline)) void add_displaced(struct sinsp_event *event, int64_t number,
                                                    struct sinsp_fd *fd)
{
    struct fd_table *table = event->thread->fds;
    if (!table->displaced) {
        if (!(table->displaced = state_alloc(event->sinsp, DISPLACED_LIMIT * sizeof *table->displaced)))
            return;
        memset(table->displaced, 0, DISPLACED_LIMIT * sizeof *table->displaced);
    }
    struct displaced_fd *oldest = table->displaced;
    for (size_t i = 1; i < DISPLACED_LIMIT; i++) {
        if (table->displaced[i].time < oldest->time)
            oldest = &table->displaced[i];
    }
    fd->references++;
    fd_release(event_tables(event), oldest->fd);
    *oldest = (struct displaced_fd){fd, number, event->thread->tid, event->raw->time};
}

static inline void remember_displaced(struct sinsp_event *event, int64_t number)
{
    struct fd_table *table = event->thread->fds;
    struct sinsp_fd *fd = table->references > 1 ? fd_table_get(table, number) : NULL;
    if (fd && !raced_scan(event) && fd->serial <= event->stamp)
        add_displaced(event, number, fd);
}

/* What this close really closed, with a reference, if its number has been reused since; otherwise NULL. */
static __attribute__((noinline)) struct sinsp_fd *take_displaced(struct sinsp_event *event, int64_t number)
{
    const struct scap_event *enter = event_enter(event);
    struct displaced_fd *found = NULL;
    for (size_t i = 0; i < DISPLACED_LIMIT; i++) {
        struct displaced_fd *entry = &event->thread->fds->displaced[i];
        bool overlapped =
            enter ? entry->time >= enter->time : entry->time + LATE_CLOSE_LIMIT >= event->raw->time;
        if (entry->fd && entry->number == number && entry->opener_tid != event->thread->tid && overlapped &&
            (!found || entry->time < found->time))
            found = entry;
    }
    if (!found)
        return NULL;
    struct sinsp_fd *fd = found->fd;
    *found = (struct displaced_fd){0};
    return fd;
}

void install_fd(struct sinsp_event *event, int64_t number, struct sinsp_fd *fd, bool close_on_exec)
{
    if (!fd)
        return;
    if (number < 0) {
        fd_release(event_tables(event), fd);
        return;
    }
    const struct sinsp_fd *found = scanned_later(event, number);
    if (found && !(lacks_address(found) && is_addressed_socket(fd))) {
        event_set_fd(event, fd, number);
        stream_hold_fd(event->sinsp, fd);
        return;
    }
    if (!found && precedes_scan_of_fds(event))
        fd->is_fleeting = event->thread->fds->has_fleeting = event_tables(event)->has_fleeting_fds = true;
    remember_displaced(event, number);
    fd_table_put(event_tables(event), event->thread->fds, number, fd, close_on_exec);
    event_set_fd(event, fd->references > 1 ? fd : NULL, number);
    event->marks |= EVENT_CHANGED_STATE;
    fd_release(event_tables(event), fd);
}

/* Newer types have `cloexec` or the format's file_flags; older ones have the kernel's flags, if anything. */
static bool asks_close_on_exec(const struct sinsp_event *event)
{
    int64_t value;
    if (event_named_integer(event, SCAP_P_cloexec, &value))
        return value;
    unsigned index = scap_param_index(event->info, SCAP_P_flags);
    if (!event_integer(event, index, &value))
        return false;
    switch (event->info->effect) {
    case SCAP_EFFECT_EPOLL:
        return value & SCAP_EPOLL_CREATE1_FLAGS_EPOLL_CLOEXEC;
    case SCAP_EFFECT_MEMFD:
        return value & SCAP_MEMFD_CREATE_FLAGS_MFD_CLOEXEC;
    default:
        return value & (event->info->params[index].flag_set ? SCAP_FILE_FLAGS_O_CLOEXEC : LINUX_O_CLOEXEC);
    }
}

__attribute__((noinline)) enum scap_fd_kind kind_of_file(int64_t mode, struct scap_bytes path,
                                                         enum scap_fd_kind otherwise)
{
    static const struct {
        const char *name;
        enum scap_fd_kind kind;
    } named[] = {
        {"[eventfd]", SCAP_FD_EVENT}, {"[signalfd]", SCAP_FD_SIGNAL},       {"[eventpoll]", SCAP_FD_EPOLL},
        {"[timerfd]", SCAP_FD_TIMER}, {"[userfaultfd]", SCAP_FD_USERFAULT}, {"[io_uring]", SCAP_FD_IO_URING},
        {"[pidfd]", SCAP_FD_PIDFD},   {"inotify", SCAP_FD_INOTIFY},         {"bpf-map", SCAP_FD_BPF},
        {"bpf-prog", SCAP_FD_BPF},
    };
    if ((mode & LINUX_S_IFMT) == LINUX_S_IFDIR)
        return SCAP_FD_DIRECTORY;
    if ((mode & LINUX_S_IFMT) == LINUX_S_IFIFO)
        return SCAP_FD_PIPE;
    if (bytes_start_with(path, bytes_of("/memfd:")) || bytes_start_with(path, bytes_of("memfd:")))
        return SCAP_FD_MEMFD;
    if (bytes_start_with(path, bytes_of("/")))
        return SCAP_FD_FILE;
    for (size_t i = 0; path.size && i < sizeof named / sizeof *named; i++) {
        if (bytes_end_with(path, bytes_of(named[i].name)))
            return named[i].kind;
    }
    return otherwise;
}

__attribute__((flatten)) void parse_close(struct sinsp_event *event)
{
    int64_t result, number;
    if (!event_result(event, &result) || result == -LINUX_EBADF || !event_subject(event, &number) ||
        scanned_later(event, number))
        return;
    struct fd_table *table = event->thread->fds;
    struct sinsp_fd *closed = table->displaced ? take_displaced(event, number) : NULL;
    if (!closed && !(closed = fd_table_take(event_tables(event), table, number)))
        return;
    event_set_fd(event, closed, number);
    event->marks |= EVENT_CHANGED_STATE;
    stream_hold_fd(event->sinsp, closed);
}

void parse_close_range(struct sinsp_event *event)
{
    int64_t result, first = integer_or(event, SCAP_P_first, -1), last = integer_or(event, SCAP_P_last, -1);
    if (!succeeded(event, &result))
        return;
    struct tables *tables = event_tables(event);
    int64_t flags = integer_or(event, SCAP_P_flags, 0);
    if (flags & SCAP_CLOSE_RANGE_FLAGS_CLOSE_RANGE_UNSHARE) {
        thread_unshare(tables, event->thread, SCAP_CLONE_FLAGS_CLONE_FILES);
        note_change(event, true);
    }
    event->thread->fds->spares_scanned = precedes_scan_of_fds(event);
    if (flags & SCAP_CLOSE_RANGE_FLAGS_CLOSE_RANGE_CLOEXEC)
        note_change(event, fd_table_mark(tables, event->thread->fds, first, last, true));
    else
        note_change(event, fd_table_close(tables, event->thread->fds, first, last));
    event->thread->fds->spares_scanned = false;
}

/* Gives the event's descriptor a second number. Unless the caller chose that number, it was free. */
static void duplicate(struct sinsp_event *event, int64_t number, bool close_on_exec, bool was_free)
{
    struct tables *tables = event_tables(event);
    struct fd_table *table = event->thread->fds;
    struct sinsp_fd *source = event_fd(event), *target = scanned_later(event, number);
    if (event->fd_number == number)
        return;
    event->marks |= EVENT_CHANGED_STATE;
    if (target) {
        event_set_fd(event, target, number);
        return;
    }
    if (was_free)
        remember_displaced(event, number);
    /*
     * If the scan of /proc ran after this dup, a copy of a scanned descriptor would count as scanned too, and
     * the close of the new number would be ignored. So the number is left unknown.
     */
    if (source && !(source->scanned && precedes_scan_of_fds(event)))
        fd_table_put(tables, table, number, source, close_on_exec);
    else
        fd_table_close(tables, table, number, number);
    event_set_fd(event, source, number);
}

void parse_dup(struct sinsp_event *event)
{
    int64_t number;
    if (succeeded(event, &number))
        duplicate(event, number, asks_close_on_exec(event), event->raw->type == SCAP_DUP_EXIT);
}

static void mark_close_on_exec(struct sinsp_event *event, bool close_on_exec)
{
    int64_t number = event_fd_number(event);
    if (!scanned_later(event, number))
        note_change(event,
                    fd_table_mark(event_tables(event), event->thread->fds, number, number, close_on_exec));
}

void parse_fcntl(struct sinsp_event *event)
{
    int64_t result, command;
    if (!event_integer(event, SCAP_FCNTL_EXIT_cmd, &command) || !succeeded(event, &result))
        return;
    switch (command) {
    case SCAP_FCNTL_COMMANDS_F_DUPFD:
    case SCAP_FCNTL_COMMANDS_F_DUPFD_CLOEXEC:
        duplicate(event, result, command == SCAP_FCNTL_COMMANDS_F_DUPFD_CLOEXEC, true);
        break;
    case SCAP_FCNTL_COMMANDS_F_SETFD:
        /*
         * Other tools do not record the argument. Assuming no close-on-exec is the safer mistake: at worst
         * the descriptor stays in the table after an exec.
         */
        mark_close_on_exec(event, integer_or(event, SCAP_P_arg, 0) & LINUX_FD_CLOEXEC);
        break;
    default:
        break;
    }
}

void parse_ioctl(struct sinsp_event *event)
{
    int64_t result, request = (uint32_t)integer_or(event, SCAP_P_request, 0);
    if ((request == LINUX_FIOCLEX || request == LINUX_FIONCLEX) && succeeded(event, &result))
        mark_close_on_exec(event, request == LINUX_FIOCLEX);
}

void parse_pipe(struct sinsp_event *event)
{
    int64_t result;
    if (!succeeded(event, &result))
        return;
    for (int is_writer = 0; is_writer <= 1; is_writer++) {
        struct sinsp_fd *fd = fd_new(event_tables(event), SCAP_FD_PIPE, NO_BYTES, NO_BYTES);
        if (!fd)
            return;
        fd->inode = (uint64_t)integer_or(event, SCAP_P_ino, 0);
        fd->open_flags = is_writer ? SCAP_FILE_FLAGS_O_WRONLY : SCAP_FILE_FLAGS_O_RDONLY;
        install_fd(event, integer_or(event, is_writer ? SCAP_P_fd2 : SCAP_P_fd1, -1), fd,
                   asks_close_on_exec(event));
    }
}

static bool bpf_made_fd(const struct sinsp_event *event)
{
    switch (integer_or(event, SCAP_P_cmd, -1)) {
    case SCAP_BPF_COMMANDS_BPF_MAP_CREATE:
    case SCAP_BPF_COMMANDS_BPF_PROG_LOAD:
    case SCAP_BPF_COMMANDS_BPF_OBJ_GET:
    case SCAP_BPF_COMMANDS_BPF_BTF_LOAD:
        return true;
    default:
        return event_named_param(event, SCAP_P_cloexec).data != NULL;
    }
}

static struct sinsp_fd *memory_file(const struct sinsp_event *event)
{
    struct scap_bytes given = event_named_text(event, SCAP_P_name);
    char name[300];
    snprintf(name, sizeof name, "memfd:%.*s", (int)given.size, given.data ? given.data : "");
    return fd_new(event_tables(event), SCAP_FD_MEMFD, bytes_of(name), given);
}

static struct sinsp_fd *special_fd(const struct sinsp_event *event, int64_t number)
{
    enum scap_fd_kind kind = effect_of(event->info)->made_kind;
    struct scap_bytes name = NO_BYTES;
    switch (event->info->effect) {
    case SCAP_EFFECT_MEMFD:
        return memory_file(event);
    case SCAP_EFFECT_BPF:
        if (!bpf_made_fd(event))
            return NULL;
        break;
    case SCAP_EFFECT_SIGNALFD:
        if (integer_or(event, SCAP_P_fd, -1) == number) /* only a new mask */
            return NULL;
        break;
    case SCAP_EFFECT_NEW_FD:
        if (!event_named_param(event, SCAP_P_cloexec).data)
            return NULL;
        name = event_named_text(event, SCAP_P_kernel_path);
        kind = kind_of_file(integer_or(event, SCAP_P_file_mode, 0), name, kind);
        break;
    default:
        break;
    }
    return fd_new(event_tables(event), kind, name, NO_BYTES);
}

void parse_special_fd(struct sinsp_event *event)
{
    int64_t number;
    struct sinsp_fd *fd;
    if (!succeeded(event, &number) || !(fd = special_fd(event, number)))
        return;
    bool always_closes = fd->kind == SCAP_FD_IO_URING || fd->kind == SCAP_FD_PIDFD || fd->kind == SCAP_FD_BPF;
    install_fd(event, number, fd, always_closes || asks_close_on_exec(event));
}

void parse_getfd(struct sinsp_event *event)
{
    int64_t number;
    if (succeeded(event, &number) && !install_passed_fds(event))
        install_fd(event, number, fd_new(event_tables(event), SCAP_FD_UNKNOWN, NO_BYTES, NO_BYTES), true);
}
