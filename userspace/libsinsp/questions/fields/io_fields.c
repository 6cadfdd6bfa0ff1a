#include "questions/fields/io.h"

#include "questions/fields/rows.h"

#define ANY_EXECUTE_BIT 0111

enum io_selector {
    IO_IN = 1 << 0,
    IO_OUT = 1 << 1,
    IO_FILE = 1 << 2,
    IO_NET = 1 << 3,
};

unsigned type_payload_param(const struct scap_type_info *info)
{
    return type_is_io(info) ? scap_param_index(info, SCAP_P_data) : SCAP_NO_PARAM;
}

struct scap_bytes event_payload(const struct sinsp_event *event)
{
    unsigned index = type_payload_param(event->info);
    if (index >= event->raw->param_count)
        return NO_BYTES;
    struct scap_bytes payload = scap_event_param(event->raw, index);
    return payload.data ? payload : bytes_of("");
}

/* IO_IN, IO_OUT or 0. A transfer is whichever it is for the descriptor that the event shows. */
static unsigned direction_of(struct sinsp_event *event)
{
    unsigned flags = event->info->flags;
    if (event->info->effect != SCAP_EFFECT_TRANSFER)
        return flags & SCAP_TYPE_WRITES_FD ? IO_OUT : flags & SCAP_TYPE_READS_FD ? IO_IN : 0;
    if (event->marks & (EVENT_READ_SIDE | EVENT_WRITE_SIDE))
        return event->marks & EVENT_READ_SIDE ? IO_IN : IO_OUT;
    int64_t number = event_fd_number(event), source;
    bool has_source =
        event_named_integer(event, SCAP_P_fd_in, &source) || event_named_integer(event, SCAP_P_fdin, &source);
    return has_source && number == source ? IO_IN : IO_OUT;
}

static bool is_no_transfer(const struct scap_type_info *info)
{
    return info->effect != SCAP_EFFECT_TRANSFER;
}

EXTRACTOR(is_io)
{
    return give_number(field, value, type_is_io(event->info));
}

EXTRACTOR(has_direction)
{
    return give_number(field, value, direction_of(event) == field->row->variant);
}

EXTRACTOR(direction_name)
{
    unsigned direction = direction_of(event);
    return direction && give_string(field, value, direction == IO_IN ? "read" : "write");
}

EXTRACTOR(payload)
{
    return give_bytes(field, value, event_payload(event));
}

EXTRACTOR(bytes_moved)
{
    uint64_t bytes;
    return event_io_bytes(event, &bytes) && give_number(field, value, (int64_t)bytes);
}

static bool is_selected(unsigned selectors, const struct sinsp_fd *fd, unsigned direction)
{
    if (!fd || (selectors & (IO_IN | IO_OUT) && !(selectors & direction)))
        return false;
    if (selectors & IO_FILE)
        return fd->kind == SCAP_FD_FILE;
    return !(selectors & IO_NET) || fd_is_ip(fd);
}

/* Unless a transfer is viewed from one side, either of its ends can count. */
static bool is_counted(struct sinsp_event *event, unsigned selectors)
{
    int64_t source, target;
    if (is_no_transfer(event->info) || event->marks & (EVENT_READ_SIDE | EVENT_WRITE_SIDE) ||
        !event->thread || !event_transfer_ends(event, &source, &target))
        return is_selected(selectors, event_open_fd(event), direction_of(event));
    return is_selected(selectors, fd_table_get(event->thread->fds, source), IO_IN) ||
           is_selected(selectors, fd_table_get(event->thread->fds, target), IO_OUT);
}

EXTRACTOR(selected_bytes)
{
    int64_t result;
    if (!type_is_counted(event->info) || !event_result(event, &result) || result < 0 ||
        !is_counted(event, field->row->variant))
        return false;
    return bytes_moved(field, event, value) || give_number(field, value, result);
}

static bool is_no_open(const struct scap_type_info *info)
{
    return info->effect != SCAP_EFFECT_OPEN || info->result_param == SCAP_NO_PARAM;
}

/* The file_flags of an open's exit, and 0 for any other event. */
static uint32_t open_flags(const struct sinsp_event *event)
{
    int64_t flags;
    if (is_no_open(event->info))
        return 0;
    if (event->raw->type == SCAP_CREAT_EXIT)
        return SCAP_FILE_FLAGS_O_CREAT | SCAP_FILE_FLAGS_O_WRONLY | SCAP_FILE_FLAGS_O_TRUNC;
    if (!event_named_integer(event, SCAP_P_flags, &flags))
        return 0;
    /* Older drivers set O_TMPFILE on every open of a directory. A real one is for writing. */
    return (uint32_t)flags & (flags & SCAP_FILE_FLAGS_O_WRONLY ? UINT32_MAX : ~SCAP_FILE_FLAGS_O_TMPFILE);
}

EXTRACTOR(opens_for)
{
    uint32_t access = field->row->variant == IO_IN ? SCAP_FILE_FLAGS_O_RDONLY : SCAP_FILE_FLAGS_O_WRONLY;
    return give_number(field, value, (open_flags(event) & access) != 0);
}

EXTRACTOR(opens_executable)
{
    int64_t mode;
    return give_number(field, value,
                       open_flags(event) & (SCAP_FILE_FLAGS_O_CREAT | SCAP_FILE_FLAGS_O_TMPFILE) &&
                           event_named_integer(event, SCAP_P_mode, &mode) && mode & ANY_EXECUTE_BIT);
}

EXTRACTOR(open_created)
{
    const uint32_t exclusive = SCAP_FILE_FLAGS_O_CREAT | SCAP_FILE_FLAGS_O_EXCL;
    uint32_t flags = open_flags(event);
    int64_t result, inode;
    if (!flags || !event_result(event, &result) || result < 0)
        return give_number(field, value, false);
    if (flags & (SCAP_FILE_FLAGS_O_F_CREATED | SCAP_FILE_FLAGS_O_TMPFILE) || (flags & exclusive) == exclusive)
        return give_number(field, value, true);
    /* Captures too old to have the inode never mark a new file, and creat has no flags to mark. */
    bool would_be_marked =
        event->raw->type != SCAP_CREAT_EXIT && event_named_integer(event, SCAP_P_ino, &inode);
    return (!(flags & SCAP_FILE_FLAGS_O_CREAT) || would_be_marked) && give_number(field, value, false);
}

#define BYTE_COUNT(name, selectors, help)                                                                    \
    FIELD(name, UNSIGNED, EVENT, selected_bytes, help, .variant = (selectors), .needs = NEED_FDS,            \
          .presence = ON_IO_RESULT)
#define OPEN_FIELD(name, extract, ...)                                                                       \
    FIELD(name, BOOL, EVENT, extract, __VA_ARGS__, .is_settled = is_no_open)

static const char *direction_word(unsigned number)
{
    return number ? "write" : "read";
}

static const struct vocabulary DIRECTIONS = {.word = direction_word, .count = 2};

static const struct field_row ROWS[] = {
    FIELD("evt.is_io", BOOL, TYPE, is_io,
          "Whether the call moves data: the read, write, send and receive families, sendfile, splice and "
          "copy_file_range."),
    FIELD("evt.is_io_read", BOOL, EVENT, has_direction, "Whether it reads from the event's descriptor.",
          .variant = IO_IN, .is_settled = is_no_transfer),
    FIELD("evt.is_io_write", BOOL, EVENT, has_direction, "Whether it writes to the event's descriptor.",
          .variant = IO_OUT, .is_settled = is_no_transfer),
    FIELD("evt.io_dir", STRING, EVENT, direction_name, "read or write.", .is_settled = is_no_transfer,
          .presence = ON_IO, .style = STYLE_WORD, .vocabulary = &DIRECTIONS),
    FIELD("evt.buffer", BUFFER, EVENT, payload,
          "The data, as far as -s kept it. A filter sees the bytes themselves.", .needs = NEED_PAYLOAD,
          .presence = ON_DATA),
    FIELD("evt.io_bytes", UNSIGNED, EVENT, bytes_moved,
          "The bytes that a successful call moved, whatever -s kept, and over all the messages of sendmmsg "
          "and recvmmsg.",
          .presence = ON_IO_RESULT, .kernel_test = KERNEL_NETWORK_SUM),
    BYTE_COUNT("evt.buflen", 0,
               "The same, if the descriptor is known. As in sysdig, it is also the result of close, dup, "
               "fcntl and ioctl."),
    BYTE_COUNT("evt.buflen.in", IO_IN, "Bytes read."),
    BYTE_COUNT("evt.buflen.out", IO_OUT, "Bytes written."),
    BYTE_COUNT("evt.buflen.file", IO_FILE, "evt.buflen, for a file."),
    BYTE_COUNT("evt.buflen.file.in", IO_FILE | IO_IN, "Bytes read from a file."),
    BYTE_COUNT("evt.buflen.file.out", IO_FILE | IO_OUT, "Bytes written to a file."),
    BYTE_COUNT("evt.buflen.net", IO_NET, "evt.buflen, for an IP socket."),
    BYTE_COUNT("evt.buflen.net.in", IO_NET | IO_IN, "Bytes received from an IP socket."),
    BYTE_COUNT("evt.buflen.net.out", IO_NET | IO_OUT, "Bytes sent to an IP socket."),
    OPEN_FIELD("evt.is_open_read", opens_for,
               "Whether this is the exit of an open for reading, successful or not.", .variant = IO_IN),
    OPEN_FIELD("evt.is_open_write", opens_for, "The same for writing.", .variant = IO_OUT),
    OPEN_FIELD("evt.is_open_exec", opens_executable,
               "Whether this is the exit of an open that asks to create a file with an execute bit."),
    OPEN_FIELD(
        "evt.is_open_create", open_created,
        "Whether this is the exit of an open that made a new file. Absent where the capture cannot tell."),
};

const struct field_class IO_FIELDS = {
    .title = "Input and output",
    .about =
        "sendfile, splice and copy_file_range count as a read of one descriptor and a write to the other.",
    ROWS_OF(ROWS),
};
