#include "model/param.h"
#include "model/requests/tracker.h"
#include "questions/fields/rows.h"

static struct scap_bytes text_at(const struct sinsp_event *event, unsigned index)
{
    struct scap_bytes text =
        event->raw->type == SCAP_REQUEST_ENTER ? scap_event_param(event->raw, index) : NO_BYTES;
    text.size -= text.size > 0; /* a key may hold NULs of its own */
    return text;
}

EXTRACTOR(text_param)
{
    return give_bytes(field, value, text_at(event, field->row->variant));
}

EXTRACTOR(number_param)
{
    int64_t number;
    return event->raw->type == SCAP_REQUEST_ENTER &&
           scap_event_integer(event->raw, field->row->variant, &number) && give_number(field, value, number);
}

EXTRACTOR(target)
{
    struct scap_bytes text = text_at(event, SCAP_REQUEST_ENTER_target);
    if (!text.data || !param_is_truncated(event->raw, SCAP_REQUEST_ENTER_target))
        return give_bytes(field, value, text);
    field->scratch.size = 0;
    append_value(&field->scratch, text);
    text_string(&field->scratch, "...");
    return give_bytes(field, value, text_since(&field->scratch, 0));
}

EXTRACTOR(failed)
{
    if (!number_param(field, event, value))
        return false;
    int64_t outcome = value->number;
    return outcome <= REQUEST_UNANSWERED && give_number(field, value, outcome != REQUEST_SUCCEEDED);
}

BUILDER(url)
{
    struct scap_bytes path = text_at(event, SCAP_REQUEST_ENTER_target);
    if (!path.data || !bytes_start_with(text_at(event, SCAP_REQUEST_ENTER_proto), bytes_of("http")))
        return false;
    if (bytes_start_with(path, bytes_of("/")))
        append_value(text, text_at(event, SCAP_REQUEST_ENTER_host));
    append_value(text, path);
    append_value(text, text_at(event, SCAP_REQUEST_ENTER_query));
    return true;
}

static const struct word_classes PROTOCOL_CLASSES[] = {
    {"http", REQUEST_STREAM_CLASSES},
    {"http2", REQUEST_STREAM_CLASSES},
    {"dns", REQUEST_CLASSES},
    {"redis", REQUEST_STREAM_CLASSES},
    {"postgres", REQUEST_STREAM_CLASSES},
    {"mysql", REQUEST_STREAM_CLASSES},
    {NULL, 0},
};

static const char *protocol_word(unsigned number)
{
    return PROTOCOL_CLASSES[number].word;
}

static const char *advise_on_protocol(struct scap_bytes value)
{
    return bytes_equal(value, bytes_of("grpc"))      ? "http2"
           : bytes_equal(value, bytes_of("mariadb")) ? "mysql"
                                                     : NULL;
}

static const char *side_word(unsigned number)
{
    return number ? "server" : "client";
}

static const struct vocabulary PROTOCOLS = {.word = protocol_word,
                                            .count = sizeof PROTOCOL_CLASSES / sizeof *PROTOCOL_CLASSES - 1,
                                            .advise = advise_on_protocol,
                                            .classes = PROTOCOL_CLASSES};
static const struct vocabulary SIDES = {.word = side_word, .count = 2};

#define TEXT_FIELD(name, ...)                                                                                \
    FIELD("req." #name, STRING, EVENT, text_param, __VA_ARGS__, .variant = SCAP_REQUEST_ENTER_##name)
#define NUMBER_FIELD(name, kind, help)                                                                       \
    FIELD("req." #name, kind, EVENT, number_param, help, .variant = SCAP_REQUEST_ENTER_##name)

static const struct field_row ROWS[] = {
    TEXT_FIELD(proto, "http, http2, dns, redis, postgres or mysql.", .vocabulary = &PROTOCOLS,
               .kernel_test = KERNEL_FD_CLASS),
    TEXT_FIELD(side, "server if the process was asked, client if it asked.", .vocabulary = &SIDES),
    TEXT_FIELD(method, "HTTP's method, DNS's type, Redis's command, or the first word of a statement."),
    FIELD("req.target", STRING, EVENT, target,
          "The path, the name, the key, or the statement with ? for each literal. It ends in ... if it was "
          "cut."),
    TEXT_FIELD(status,
               "The reply's status, such as 404, NXDOMAIN or OK. Or else none if no reply came, pending "
               "if the capture ended first, and unknown if the capture cannot tell."),
    FIELD("req.failed", BOOL, EVENT, failed,
          "Whether the reply was an error, broke off or never came. Absent if it is pending or unknown.",
          .variant = SCAP_REQUEST_ENTER_outcome),
    NUMBER_FIELD(
        duration, DURATION,
        "From the request's first bytes to the reply's last, or with no reply to the end of the wait."),
    NUMBER_FIELD(wait, DURATION, "From the request's first bytes to the reply's first."),
    NUMBER_FIELD(start, TIME, "When the request's first bytes were read or written."),
    NUMBER_FIELD(request_bytes, UNSIGNED, "The size of the request on the wire."),
    NUMBER_FIELD(reply_bytes, UNSIGNED, "The size of the reply on the wire."),
    BUILT_FIELD("req.url", EVENT, url, "HTTP's host, path and query, as far as they were captured."),
    NUMBER_FIELD(content_length, UNSIGNED,
                 "The Content-Length of an HTTP reply, or else the bytes that followed its head."),
};

const struct field_class REQUEST_FIELDS = {
    .title = "Requests",
    .about =
        "Naming one of these asks for the events of the type request, which also have the fields of their "
        "process and socket.",
    ROWS_OF(ROWS),
    .presence = ON_REQUEST,
};
