#include "questions/fields/syslog.h"

#include "questions/fields/io.h"
#include "questions/fields/rows.h"

#define SEVERITY_BITS 3
#define PRIORITY_DIGIT_LIMIT 5

struct log_message {
    unsigned facility, severity;
    struct scap_bytes text;
};

static const char *const SEVERITIES[] = {"emerg", "alert", "crit", "err", "warn", "notice", "info", "debug"};
static const char *const FACILITIES[] = {
    "kern",   "user",   "mail",     "daemon", "auth",   "syslog",   "lpr",      "news",
    "uucp",   "clock",  "authpriv", "ftp",    "ntp",    "logaudit", "logalert", "cron",
    "local0", "local1", "local2",   "local3", "local4", "local5",   "local6",   "local7",
};

static bool never_writes(const struct scap_type_info *info)
{
    return !(info->flags & SCAP_TYPE_WRITES_FD);
}

static inline bool writes_to_log(struct sinsp_event *event)
{
    struct sinsp_fd *fd = never_writes(event->info) ? NULL : event_fd(event);
    /* With systemd /dev/log is a link, and the kernel knows the socket only by its true path. */
    return fd && !fd_is_ip(fd) &&
           (bytes_end_with(fd_name(fd), bytes_of("/dev/log")) ||
            bytes_end_with(fd_name(fd), bytes_of("/systemd/journal/dev-log")));
}

/* <PRIORITY>TEXT */
static bool read_message(struct sinsp_event *event, struct log_message *message)
{
    if (!writes_to_log(event))
        return false;
    struct scap_bytes payload = event_payload(event), head = bytes_before(payload, '>');
    if (head.size < 2 || head.size > 1 + PRIORITY_DIGIT_LIMIT || head.size == payload.size ||
        head.data[0] != '<')
        return false;
    unsigned priority = 0;
    for (size_t i = 1; i < head.size; i++) {
        if (head.data[i] < '0' || head.data[i] > '9')
            return false;
        priority = priority * 10 + (unsigned)(head.data[i] - '0');
    }
    message->facility = priority >> SEVERITY_BITS;
    message->severity = priority & ((1U << SEVERITY_BITS) - 1);
    message->text = bytes_before(bytes_after(payload, head.size + 1), '\0');
    return true;
}

bool syslog_render(struct sinsp_event *event, struct sinsp_text *text)
{
    struct log_message message;
    if (!read_message(event, &message))
        return false;
    text_string(text, "syslog sev=");
    text_string(text, SEVERITIES[message.severity]);
    text_string(text, " msg=");
    sinsp_text_append_printable(text, message.text.data, message.text.size);
    return true;
}

EXTRACTOR(is_syslog)
{
    return give_number(field, value, writes_to_log(event));
}

EXTRACTOR(facility)
{
    struct log_message message;
    if (!read_message(event, &message))
        return false;
    if (field->kind != SINSP_STRING)
        return give_number(field, value, message.facility);
    return message.facility < sizeof FACILITIES / sizeof *FACILITIES &&
           give_string(field, value, FACILITIES[message.facility]);
}

EXTRACTOR(severity)
{
    struct log_message message;
    if (!read_message(event, &message))
        return false;
    return field->kind == SINSP_STRING ? give_string(field, value, SEVERITIES[message.severity])
                                       : give_number(field, value, message.severity);
}

EXTRACTOR(message_text)
{
    struct log_message message;
    return read_message(event, &message) && give_bytes(field, value, message.text);
}

#define MESSAGE_FIELD(name, kind, extract, help)                                                             \
    FIELD(name, kind, EVENT, extract, help, .needs = NEED_PAYLOAD, .presence = ON_DATA)

static const struct field_row ROWS[] = {
    FIELD("evt.is_syslog", BOOL, EVENT, is_syslog, "Whether the call writes to /dev/log.",
          .is_settled = never_writes),
    MESSAGE_FIELD("syslog.facility", UNSIGNED, facility, "The message's facility, as a number."),
    MESSAGE_FIELD("syslog.facility.str", STRING, facility, "Its name, such as daemon or authpriv."),
    MESSAGE_FIELD("syslog.severity", UNSIGNED, severity,
                  "The message's severity, from 0 for the worst to 7."),
    MESSAGE_FIELD("syslog.severity.str", STRING, severity,
                  "Its name: emerg, alert, crit, err, warn, notice, info or debug."),
    MESSAGE_FIELD("syslog.message", STRING, message_text, "The message, as far as -s kept it."),
};

const struct field_class SYSLOG_FIELDS = {
    .title = "Syslog",
    .about = "Messages are decoded from the exits of writes to /dev/log.",
    ROWS_OF(ROWS),
    .needs = NEED_FDS,
};
