#include "model/parsers/effects.h"
#include "questions/fields/io.h"
#include "questions/fields/rows.h"
#include "questions/format/descriptor.h"

static int64_t number_of(struct sinsp_event *event)
{
    int64_t number = event_fd_number(event);
    bool was_not_made = number < 0 && event->info->flags & SCAP_TYPE_CREATES_FD;
    return number == NO_FD_NUMBER || was_not_made ? -1 : number;
}

/* With no number captured, only the types that have always had a descriptor claim one. */
static bool has_number(struct sinsp_event *event)
{
    unsigned type = event->raw->type;
    if (event_fd_number(event) != NO_FD_NUMBER)
        return true;
    if (event->marks & EVENT_OF_TABLES || type >= SCAP_GENERIC_BASE ||
        event->info->effect == SCAP_EFFECT_NEW_FD || type == SCAP_SENDMMSG_EXIT || type == SCAP_RECVMMSG_EXIT)
        return false;
    return event->info->flags & SCAP_TYPE_CREATES_FD ||
           event->info->fd_param < event->info->format_param_count;
}

/* On an exit, a descriptor that is not known has an empty name, so that a list of results does not skip it.
 */
static bool has_empty_name(struct sinsp_event *event)
{
    return scap_type_is_exit(event->raw->type) && has_number(event);
}

EXTRACTOR(number)
{
    return has_number(event) && give_number(field, value, number_of(event));
}

BUILDER(thread_and_number)
{
    if (!has_number(event) || !event->thread)
        return false;
    text_signed(text, event->thread->tid);
    text_signed(text, number_of(event));
    return true;
}

EXTRACTOR(kind_name)
{
    return event_open_fd(event) && give_string(field, value, fd_kind_name(event->fd->kind));
}

/* The kind that a call is about to make, or has failed to. */
static enum scap_fd_kind kind_made_by(const struct scap_type_info *info)
{
    const struct effect_row *effect = effect_of(info);
    return effect->foretells_kind ? effect->made_kind : SCAP_FD_UNKNOWN;
}

EXTRACTOR(kind_letter)
{
    if (!event_fd(event) && !has_number(event))
        return false;
    const char *letter = fd_kind_letter(event->fd ? event->fd->kind : kind_made_by(event->info));
    return give_bytes(field, value, (struct scap_bytes){letter, 1});
}

EXTRACTOR(name)
{
    struct sinsp_fd *fd = event_fd(event);
    if (!fd)
        return has_empty_name(event) && give_string(field, value, "");
    if (!event->sinsp->options.resolve_ports)
        return give_bytes(field, value, fd_name(fd));
    field->scratch.size = 0;
    fd_render_name(event->sinsp, &field->scratch, fd);
    return give_bytes(field, value, text_since(&field->scratch, 0));
}

EXTRACTOR(raw_name)
{
    struct sinsp_fd *fd = event_fd(event);
    return fd && give_bytes(field, value, fd->raw_name.data ? fd->raw_name : fd_name(fd));
}

/* Where the last component of a path starts. */
static size_t last_component_at(struct scap_bytes path)
{
    size_t at = path.size;
    while (at && path.data[at - 1] != '/')
        at--;
    return at;
}

static struct scap_bytes directory_of(struct sinsp_fd *fd)
{
    if (!fd || !fd_is_on_disk(fd))
        return NO_BYTES;
    struct scap_bytes path = fd_name(fd);
    if (fd->kind == SCAP_FD_DIRECTORY)
        return path;
    size_t at = last_component_at(path);
    return (struct scap_bytes){path.data, at > 1 ? at - 1 : at};
}

EXTRACTOR(directory)
{
    return give_bytes(field, value, directory_of(event_fd(event)));
}

EXTRACTOR(file_name)
{
    struct sinsp_fd *fd = event_open_fd(event);
    return fd && fd->kind == SCAP_FD_FILE &&
           give_bytes(field, value, bytes_after(fd_name(fd), last_component_at(fd_name(fd))));
}

static void append_container_prefix(const struct sinsp_event *event, struct sinsp_text *text)
{
    if (event->thread && event->thread->container)
        append_value(text, event->thread->container->id);
    text_char(text, ':');
}

BUILDER(name_in_container)
{
    if (!event_fd(event) && !has_empty_name(event))
        return false;
    append_container_prefix(event, text);
    if (event->fd)
        fd_render_name(event->sinsp, text, event->fd);
    return true;
}

BUILDER(directory_in_container)
{
    struct scap_bytes path = directory_of(event_fd(event));
    if (path.data)
        append_container_prefix(event, text);
    return append_value(text, path);
}

static bool is_named_anew(const struct sinsp_event *event)
{
    /* The enter of a connect shows a copy of a unix socket, named after its target. */
    if (event->raw->type == SCAP_CONNECT_ENTER)
        return event->fd != fd_table_get(event->thread->fds, event->fd_number);
    return event->info->effect == SCAP_EFFECT_OPEN || event->info->effect == SCAP_EFFECT_ACCEPT;
}

EXTRACTOR(name_changed)
{
    return event_open_fd(event) &&
           give_number(field, value, event->marks & EVENT_NAME_CHANGED || is_named_anew(event));
}

EXTRACTOR(device)
{
    return event_open_fd(event) && give_number(field, value, event->fd->device);
}

EXTRACTOR(device_major)
{
    return event_open_fd(event) && give_number(field, value, event->fd->device >> 8 & 0xfff);
}

EXTRACTOR(device_minor)
{
    const struct sinsp_fd *fd = event_open_fd(event);
    return fd && give_number(field, value, (fd->device & 0xff) | (fd->device >> 12 & 0xfff00));
}

EXTRACTOR(inode)
{
    return event_open_fd(event) && event->fd->inode && give_number(field, value, (int64_t)event->fd->inode);
}

EXTRACTOR(is_in_layer)
{
    uint32_t layer = field->row->variant ? SCAP_FILE_FLAGS_FD_UPPER_LAYER : SCAP_FILE_FLAGS_FD_LOWER_LAYER;
    const struct sinsp_fd *fd = event_open_fd(event);
    /* Captures too old to have a file's inode never mark its layer. */
    return fd && (fd->inode || !fd_is_on_disk(fd)) &&
           give_number(field, value, (fd->open_flags & layer) != 0);
}

/* Kinds that share a name share a bit. */
static uint32_t kind_bit(const struct sinsp_fd *fd)
{
    if (!fd || !fd_kind_name(fd->kind))
        return 0;
    return 1U << (fd_is_ipv4(fd) ? SCAP_FD_IPV4 : fd_is_ipv6(fd) ? SCAP_FD_IPV6 : fd->kind);
}

EXTRACTOR(kinds_held)
{
    if (!event->thread)
        return false;
    uint32_t kinds = 0;
    if (field->index != FIELD_NO_INDEX) {
        kinds = kind_bit(fd_table_get(event->thread->fds, field->index));
    } else {
        size_t cursor = 0;
        int64_t unused;
        for (const struct sinsp_fd *fd; (fd = fd_table_next(event->thread->fds, &cursor, &unused));)
            kinds |= kind_bit(fd);
    }
    field->scratch.size = 0;
    for (unsigned kind = 0; kind < 8 * sizeof kinds; kind++)
        if (kinds >> kind & 1)
            text_bytes(&field->scratch, fd_kind_name(kind), strlen(fd_kind_name(kind)) + 1);
    return kinds && give_bytes(field, value, text_since(&field->scratch, 0));
}

static const struct word_classes CLASSES_OF_NAMES[] = {
    {"ipv4", SCAP_CLASS_IP_SOCKET},  {"ipv6", SCAP_CLASS_IP_SOCKET},
    {"unix", LOCAL_CLASSES},         {"netlink", SCAP_CLASS_OTHER_SOCKET},
    {"file", SCAP_CLASS_NOT_SOCKET}, {"directory", SCAP_CLASS_NOT_SOCKET},
    {"pipe", SCAP_CLASS_NOT_SOCKET}, {0},
};
static const struct word_classes CLASSES_OF_LETTERS[] = {
    {"4", SCAP_CLASS_IP_SOCKET},
    {"6", SCAP_CLASS_IP_SOCKET},
    {"u", LOCAL_CLASSES},
    {"f", SCAP_CLASS_NOT_SOCKET},
    {"d", SCAP_CLASS_NOT_SOCKET},
    {"p", SCAP_CLASS_NOT_SOCKET},
    {0},
};
static const struct vocabulary KIND_NAMES = {
    .word = fd_kind_name, .count = SHORT_VOCABULARY, .classes = CLASSES_OF_NAMES};
static const struct vocabulary KIND_LETTERS = {
    .word = fd_kind_letter, .count = SHORT_VOCABULARY, .classes = CLASSES_OF_LETTERS};

#define FD_FIELD(name, kind, scope, extract, ...)                                                            \
    FIELD(name, kind, scope, extract, __VA_ARGS__, .presence = ON_FD)
#define BUILT_FD_FIELD(name, build, help) BUILT_FIELD(name, EVENT, build, help, .presence = ON_FD)

static const struct field_row ROWS[] = {
    FD_FIELD("fd.num", SIGNED, EVENT, number,
             "The descriptor's number. -1 if the call has yet to make it, or failed to.",
             .flags = FIELD_FD_OR_ERRNO),
    FD_FIELD("fd.type", STRING, FD, kind_name,
             "file, directory, ipv4, ipv6, unix, netlink, pipe, event, signalfd, eventpoll, inotify, "
             "timerfd, memfd, pidfd, bpf, userfaultfd or io_uring.",
             .style = STYLE_WORD, .vocabulary = &KIND_NAMES, .kernel_test = KERNEL_FD_CLASS),
    FD_FIELD("fd.typechar", STRING, FD, kind_letter,
             "The same as one letter, in that order: f d 4 6 u n p e s l i t m P b U r. X is any other kind, "
             "and o an unknown descriptor.",
             .style = STYLE_WORD, .vocabulary = &KIND_LETTERS, .kernel_test = KERNEL_FD_CLASS),
    FD_FIELD("fd.name", STRING, FD, name,
             "The absolute path of a file, or client:port->server:port of a connection. A failed open has "
             "the path that it tried."),
    FD_FIELD("fd.nameraw", STRING, FD, raw_name,
             "The path as the caller wrote it, if the open was captured; otherwise fd.name."),
    FD_FIELD("fd.directory", STRING, FD, directory,
             "The directory that holds a file, or a directory itself."),
    FD_FIELD("fd.filename", STRING, FD, file_name, "A file's name without its directory."),
    FD_FIELD("fd.name_changed", BOOL, EVENT, name_changed,
             "Whether this event set or changed fd.name, as open and connect do."),
    BUILT_FD_FIELD("fd.containername", name_in_container,
                   "The container's id, a colon and fd.name. The id is empty on the host."),
    BUILT_FD_FIELD("fd.containerdirectory", directory_in_container, "The same with fd.directory."),
    BUILT_FD_FIELD(
        "fd.uid", thread_and_number,
        "Not a user: the thread's id and the descriptor's number run together, as a key for tables."),
    FD_FIELD("fd.dev", UNSIGNED, FD, device,
             "The device that holds the file, shown in hex; 0 if it is not known.", .style = STYLE_HEX),
    FD_FIELD("fd.dev.major", SIGNED, FD, device_major, "Its major number."),
    FD_FIELD("fd.dev.minor", SIGNED, FD, device_minor, "Its minor number."),
    FD_FIELD("fd.ino", UNSIGNED, FD, inode, "The inode number."),
    FD_FIELD("fd.is_upper_layer", BOOL, FD, is_in_layer,
             "Whether the file lies in the writable layer of an overlay file system.", .variant = true),
    FD_FIELD("fd.is_lower_layer", BOOL, FD, is_in_layer,
             "Whether it lies in a read-only layer, such as a container's image."),
    FIELD("fd.types", LIST, EVENT, kinds_held,
          "Each fd.type among the process's descriptors, or that of descriptor N. Any event has it.",
          .argument = ARGUMENT_INDEX, .needs = NEED_FD_TABLE),
};

const struct field_class FD_FIELDS = {
    .title = "Descriptors",
    .about = "These are about the descriptor that a call acts on, or the one that it makes.",
    ROWS_OF(ROWS),
    .needs = NEED_FDS,
    .flags = FIELD_OF_TABLES,
};
