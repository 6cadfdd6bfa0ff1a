#include "questions/filter/leniency.h"

#include "model/handle.h"
#include "questions/filter/ascii.h"

#include <stdarg.h>
#include <stdio.h>

/* Falco takes any name for an argument, and still accepts the fields that its Kubernetes client once filled.
 */
static const struct {
    const char *prefix;
    bool is_dotted; /* more words may follow */
} absent_fields[] = {
    {"evt.arg.", false},       {"evt.rawarg.", false}, {"evt.plugin", false},
    {"k8s.rc.", true},         {"k8s.svc.", true},     {"k8s.rs.", true},
    {"k8s.deployment.", true}, {"k8s.ns.id", false},   {"k8s.ns.label", true},
};

void parser_notice(struct parser *parser, const char *kind, const char *format, ...)
{
    struct scap_error notice;
    va_list values;
    va_start(values, format);
    vsnprintf(notice.message, sizeof notice.message, format, values);
    va_end(values);
    if (parser->names)
        parser->names->notice(parser, kind, notice.message);
    else
        sinsp_notice(parser->scanner.sinsp, "%s", notice.message);
}

bool parser_forgive(struct parser *parser, size_t resume_at)
{
    if (!parser->names)
        return false;
    parser_notice(parser, NULL, "%s", parser->scanner.error->message);
    parser->scanner.at = resume_at;
    return true;
}

static bool is_word_part(struct scap_bytes text, size_t at)
{
    return at < text.size && (is_letter(text.data[at]) || is_digit(text.data[at]) || text.data[at] == '_');
}

size_t absent_field_size(struct sinsp *sinsp, struct scap_bytes text)
{
    for (size_t i = 0; i < sizeof absent_fields / sizeof *absent_fields; i++) {
        if (!bytes_start_with(text, bytes_of(absent_fields[i].prefix)))
            continue;
        size_t size = strlen(absent_fields[i].prefix), used;
        while (is_word_part(text, size) ||
               (absent_fields[i].is_dotted && is_word_part(text, size + 1) && strchr("./-", text.data[size])))
            size++;
        size_t bracket_size = bytes_before(bytes_after(text, size), ']').size + 1;
        if (absent_fields[i].is_dotted && size + bracket_size <= text.size && text.data[size] == '[')
            size += bracket_size;
        struct scap_error ignored;
        return text.data[size - 1] == '.' || field_parse(sinsp, text, &used, &ignored) ? 0 : size;
    }
    return 0;
}
