#include "questions/fields/io.h"
#include "questions/fields/rows.h"

#define ERRNO_LIMIT 1024

EXTRACTOR(number)
{
    return give_number(field, value, (int64_t)event->number);
}

EXTRACTOR(cpu)
{
    return give_number(field, value, event->raw->cpu);
}

static const char *direction_word(unsigned number)
{
    return number ? "<" : ">";
}

EXTRACTOR(direction)
{
    return give_string(field, value, direction_word(scap_type_is_exit(event->raw->type)));
}

EXTRACTOR(type_name)
{
    return give_bytes(field, value, (struct scap_bytes){event->info->name, event->info->name_size});
}

EXTRACTOR(syscall_name)
{
    return event->info->flags & SCAP_TYPE_SYSCALL && type_name(field, event, value);
}

EXTRACTOR(is_of_type)
{
    const struct scap_type_info *info = event->info;
    if (!field->key.data)
        return give_number(field, value, event->raw->type == field->index);
    return give_number(field, value,
                       bytes_equal(field->key, bytes_of(info->name)) ||
                           bytes_equal(field->key, bytes_of(info->older_name)));
}

static const char *category_of_fd(const struct sinsp_fd *fd)
{
    if (fd_is_on_disk(fd) || fd->kind == SCAP_FD_MEMFD)
        return "file";
    if (fd_is_ip(fd))
        return "net";
    bool is_ipc = fd->kind == SCAP_FD_PIPE || fd->kind == SCAP_FD_UNIX || fd->kind == SCAP_FD_EVENT ||
                  fd->kind == SCAP_FD_SIGNAL || fd->kind == SCAP_FD_INOTIFY;
    return is_ipc ? "ipc" : "unknown";
}

static bool has_own_category(const struct scap_type_info *info)
{
    return !type_follows_fd(info);
}

EXTRACTOR(category)
{
    unsigned own = event->info->category;
    if (type_follows_fd(event->info))
        return give_string(field, value, event_open_fd(event) ? category_of_fd(event->fd) : "unknown");
    if (own == SCAP_CATEGORY_IPC)
        return give_string(field, value, "IPC");
    return give_string(field, value, own == SCAP_CATEGORY_INTERNAL ? "unknown" : scap_category_name(own));
}

/* getuid and its kin return an id, which is their one parameter and says nothing of success. */
static bool read_result(const struct sinsp_event *event, int64_t *result)
{
    if (!event_result(event, result))
        return false;
    unsigned type = event->info->params[event->info->result_param].type;
    return type != SCAP_UID && type != SCAP_GID;
}

EXTRACTOR(raw_result)
{
    int64_t result;
    return read_result(event, &result) && give_number(field, value, result);
}

BUILDER(result_name)
{
    int64_t result;
    if (!read_result(event, &result))
        return false;
    const char *name = result < 0 ? scap_errno_name(result) : RESULT_SUCCESS;
    if (name)
        text_string(text, name);
    else
        text_signed(text, result);
    return true;
}

static bool has_failed(const struct sinsp_event *event)
{
    int64_t result;
    return event_result(event, &result) && result < 0;
}

static bool has_no_result(const struct scap_type_info *info)
{
    return info->result_param == SCAP_NO_PARAM;
}

EXTRACTOR(failed)
{
    return give_number(field, value, has_failed(event));
}

EXTRACTOR(is_wait)
{
    return give_number(field, value, (event->info->flags & SCAP_TYPE_WAITS) != 0);
}

EXTRACTOR(one)
{
    return give_number(field, value, 1);
}

EXTRACTOR(one_on_exit)
{
    return scap_type_is_exit(event->raw->type) && give_number(field, value, 1);
}

enum error_area {
    AREA_ANY,
    AREA_FILE,
    AREA_NET,
    AREA_MEMORY,
    AREA_OTHER,
};

static enum error_area area_of(struct sinsp_event *event)
{
    const struct sinsp_fd *fd = event_open_fd(event);
    unsigned effect = event->info->effect;
    if (fd)
        return fd_is_on_disk(fd)                          ? AREA_FILE
               : fd_is_ip(fd) || fd->kind == SCAP_FD_UNIX ? AREA_NET
                                                          : AREA_OTHER;
    if (effect == SCAP_EFFECT_OPEN)
        return AREA_FILE;
    if (effect == SCAP_EFFECT_ACCEPT || effect == SCAP_EFFECT_CONNECT || effect == SCAP_EFFECT_BIND)
        return AREA_NET;
    return event->info->category == SCAP_CATEGORY_MEMORY ? AREA_MEMORY : AREA_OTHER;
}

EXTRACTOR(one_on_error)
{
    unsigned area = field->row->variant;
    return has_failed(event) && (area == AREA_ANY || area == area_of(event)) && give_number(field, value, 1);
}

EXTRACTOR(one_on_thread_sample)
{
    return event->raw->type == SCAP_PROCINFO_ENTER && give_number(field, value, 1);
}

EXTRACTOR(one_on_process_sample)
{
    return event->thread && event->thread->tid == event->thread->process->pid &&
           one_on_thread_sample(field, event, value);
}

EXTRACTOR(reads_so_far)
{
    return give_number(field, value, (int64_t)++field->memory);
}

EXTRACTOR(source)
{
    return give_string(field, value, "syscall");
}

EXTRACTOR(is_uring)
{
    return give_number(field, value, (event->raw->flags & SCAP_EVENT_URING) != 0);
}

EXTRACTOR(is_async)
{
    return give_number(field, value, event->raw->type == SCAP_ASYNCEVENT_ENTER);
}

EXTRACTOR(async_name)
{
    return event->raw->type == SCAP_ASYNCEVENT_ENTER &&
           give_bytes(field, value, event_named_text(event, SCAP_P_name));
}

EXTRACTOR(hostname)
{
    const char *name = event->sinsp->tables->machine.hostname;
    return name[0] && give_string(field, value, name);
}

enum docker_detail {
    DOCKER_EVENT,
    DOCKER_ID,
    DOCKER_NAME,
    DOCKER_IMAGE,
};

/* The description reads "Event: start; Image: nginx; ID: 0123456789abcdef; name: web". */
EXTRACTOR(docker_detail)
{
    static const char *const labels[] = {"Event: ", "ID: ", "name: ", "Image: "};
    const size_t short_id_size = 12;
    if (event->raw->type != SCAP_INFRA_ENTER ||
        !bytes_equal(event_named_text(event, SCAP_P_source), bytes_of("docker")))
        return false;
    struct scap_bytes label = bytes_of(labels[field->row->variant]);
    struct scap_bytes details = event_named_text(event, SCAP_P_description), detail;
    while (bytes_next_item(&details, ';', &detail)) {
        detail = bytes_after(detail, bytes_start_with(detail, bytes_of(" ")));
        if (!bytes_start_with(detail, label))
            continue;
        detail = bytes_after(detail, label.size);
        if (field->row->variant == DOCKER_ID && detail.size > short_id_size)
            detail.size = short_id_size;
        return give_bytes(field, value, detail);
    }
    return false;
}

/* The names of all types, then their older names. */
static const char *type_word(unsigned number)
{
    const struct scap_type_info *info = scap_type_info(number % SCAP_TYPE_LIMIT);
    if (!info)
        return NULL;
    return number < SCAP_TYPE_LIMIT ? info->name : info->older_name;
}

static const char *category_word(unsigned number)
{
    return number ? scap_category_name(number - 1) : "IPC";
}

static const char *result_word(unsigned number)
{
    return number ? scap_errno_name(number) : RESULT_SUCCESS;
}

static const char *advise_on_result(struct scap_bytes value)
{
    if (value.size && value.data[0] && strchr("-0123456789", value.data[0]))
        return "evt.rawres";
    return bytes_equal(value, bytes_of("EWOULDBLOCK")) ? "EAGAIN" : NULL;
}

static const struct vocabulary DIRECTIONS = {.word = direction_word, .count = 2};
static const struct vocabulary TYPES = {.word = type_word, .count = 2 * SCAP_TYPE_LIMIT};
static const struct vocabulary CATEGORIES = {.word = category_word, .count = SHORT_VOCABULARY};
static const struct vocabulary RESULTS = {
    .word = result_word, .count = ERRNO_LIMIT, .advise = advise_on_result};

#define ERROR_COUNT(name, area, help)                                                                        \
    FIELD(name, UNSIGNED, EVENT, one_on_error, help, .variant = (area), .needs = NEED_FDS,                   \
          .presence = ON_RESULT)
#define DOCKER_FIELD(name, detail, help)                                                                     \
    FIELD(name, STRING, EVENT, docker_detail, help, .variant = (detail), .flags = FIELD_UNLISTED)

static const struct field_row ROWS[] = {
    FIELD("evt.num", UNSIGNED, EVENT, number,
          "Position in the stream, from 1. Hidden and filtered events use up numbers too."),
    FIELD("evt.cpu", SIGNED, EVENT, cpu, "The CPU that the event happened on."),
    FIELD("evt.dir", STRING, TYPE, direction,
          "> for the enter of a call and for an event that is no call, < for an exit.", .style = STYLE_WORD,
          .flags = FIELD_DIRECTION, .vocabulary = &DIRECTIONS),
    FIELD("evt.type", STRING, TYPE, type_name, "The name of the call or event, such as openat.",
          .style = STYLE_WORD, .flags = FIELD_TYPE_NAME, .vocabulary = &TYPES),
    FIELD("evt.type.is", UNSIGNED, TYPE, is_of_type,
          "1 if the event is of the type with this name or number, otherwise 0.", .argument = ARGUMENT_TYPE),
    FIELD("syscall.type", STRING, TYPE, syscall_name,
          "evt.type, but absent on events that are not system calls.", .style = STYLE_WORD,
          .flags = FIELD_TYPE_NAME, .vocabulary = &TYPES),
    FIELD("evt.category", STRING, EVENT, category,
          "The area of the call: file, net, IPC, memory, process, sleep, wait, time, signal, user, system, "
          "scheduler, other or unknown. I/O takes it from its descriptor: file, net, ipc or unknown.",
          .needs = NEED_FDS, .is_settled = has_own_category, .style = STYLE_WORD, .vocabulary = &CATEGORIES),
    BUILT_FIELD("evt.res", EVENT, result_name, "SUCCESS, or the name of the error, such as ENOENT.",
                .presence = ON_RESULT, .style = STYLE_WORD, .vocabulary = &RESULTS,
                .kernel_test = KERNEL_RESULT_NAME),
    FIELD("evt.rawres", SIGNED, EVENT, raw_result, "The return value. An error is minus its errno.",
          .presence = ON_RESULT, .flags = FIELD_RESULT, .kernel_test = KERNEL_RESULT),
    FIELD("evt.failed", BOOL, EVENT, failed,
          "Whether the return value is an error. False where there is none.", .is_settled = has_no_result,
          .kernel_test = KERNEL_FAILED),
    FIELD("evt.is_wait", BOOL, TYPE, is_wait,
          "Whether the call exists to wait, as nanosleep, poll and select do."),
    FIELD("evt.count", UNSIGNED, TYPE, one, "Always 1, for summing."),
    FIELD("evt.count.exit", UNSIGNED, TYPE, one_on_exit, "1 on an exit, for counting calls.",
          .presence = ON_EXIT),
    FIELD("evt.count.error", UNSIGNED, EVENT, one_on_error, "1 on a failed call.", .presence = ON_RESULT),
    ERROR_COUNT("evt.count.error.file", AREA_FILE,
                "1 on a failed open, or a failed call on a file or directory."),
    ERROR_COUNT("evt.count.error.net", AREA_NET, "1 on a failed call on a socket."),
    ERROR_COUNT("evt.count.error.memory", AREA_MEMORY, "1 on a failed call that manages memory."),
    ERROR_COUNT("evt.count.error.other", AREA_OTHER, "1 on any other failed call."),
    FIELD("evt.count.procinfo", UNSIGNED, EVENT, one_on_process_sample,
          "1 on the CPU sample of a main thread.", .flags = FIELD_UNLISTED, .presence = ON_PROCINFO),
    FIELD("evt.count.threadinfo", UNSIGNED, TYPE, one_on_thread_sample, "1 on the CPU sample of any thread.",
          .flags = FIELD_UNLISTED, .presence = ON_PROCINFO),
    FIELD("util.cnt", UNSIGNED, EVENT, reads_so_far,
          "How many times this use of the field has been read, from 1.", .flags = FIELD_STATEFUL),
    FIELD("evt.source", STRING, TYPE, source, "Always syscall: the source that rules name."),
    FIELD("evt.is_uring", BOOL, EVENT, is_uring,
          "Whether this is an io_uring operation, shown as the exit of the call that does the same."),
    FIELD("evt.is_async", BOOL, TYPE, is_async,
          "Whether a plugin of the tool that made the capture injected the event."),
    FIELD("evt.asynctype", STRING, EVENT, async_name, "The kind of such an injected event."),
    FIELD("evt.hostname", STRING, EVENT, hostname, "The name of the traced machine."),
    DOCKER_FIELD("evt.infra.docker.name", DOCKER_EVENT, "What a Docker infra event reports."),
    DOCKER_FIELD("evt.infra.docker.container.id", DOCKER_ID, "The id of that event's container."),
    DOCKER_FIELD("evt.infra.docker.container.name", DOCKER_NAME, "The name of that event's container."),
    DOCKER_FIELD("evt.infra.docker.container.image", DOCKER_IMAGE, "The image of that event's container."),
};

const struct field_class EVENT_FIELDS = {
    .title = "Events",
    .about = "A system call is two events: its enter and its exit. Only the exit has a result.",
    ROWS_OF(ROWS),
};
