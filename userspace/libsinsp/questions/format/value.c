#include "questions/format/value.h"

#include "ground/text/address.h"
#include "questions/format/arguments.h"

#include <math.h>

static void render_list(struct sinsp_text *text, struct scap_bytes items)
{
    struct scap_bytes item;
    text_char(text, '(');
    for (bool first = true; bytes_next_item(&items, '\0', &item); first = false) {
        if (!first)
            text_char(text, ',');
        sinsp_text_append_printable(text, item.data, item.size);
    }
    text_char(text, ')');
}

void list_render_json(struct sinsp_text *text, struct scap_bytes items, char end)
{
    struct scap_bytes item;
    text_char(text, '[');
    for (bool first = true; bytes_next_item(&items, end, &item); first = false) {
        if (!first)
            text_char(text, ',');
        sinsp_text_append_json(text, item.data, item.size);
    }
    text_char(text, ']');
}

static void render_unsigned(struct sinsp_text *text, uint64_t number, enum field_style style)
{
    char *at = text_reserve(text, TEXT_NUMBER_ROOM);
    if (!at)
        return;
    if (style == STYLE_HEX)
        text_commit(text, put_upper_hex(at, number));
    else if (style == STYLE_NINE_DIGITS && number < SCAP_NS_PER_SECOND)
        text_commit(text, put_nine_digits(at, (uint32_t)number));
    else
        text_commit(text, put_unsigned(at, number));
}

/* With one decimal, and a point whatever the locale. */
static void render_real(struct sinsp_text *text, double real)
{
    uint64_t tenths = fabs(real) < 1e17 ? (uint64_t)rint(fabs(real) * 10) : 0;
    if (real < 0)
        text_char(text, '-');
    text_unsigned(text, tenths / 10);
    text_char(text, '.');
    text_unsigned(text, tenths % 10);
}

static void render_value(struct sinsp_event *event, struct sinsp_text *text, const struct sinsp_value *value,
                         enum field_style style)
{
    switch (value->kind) {
    case SINSP_BOOL:
        text_string(text, value->number ? "true" : "false");
        break;
    case SINSP_SIGNED:
        text_signed(text, value->number);
        break;
    case SINSP_REAL:
        render_real(text, value->real);
        break;
    case SINSP_STRING:
        sinsp_text_append_printable(text, value->bytes.data, value->bytes.size);
        break;
    case SINSP_BUFFER:
        payload_render(event, text, value->bytes);
        break;
    case SINSP_ADDRESS:
        text_address(text, (const uint8_t *)value->bytes.data, value->bytes.size);
        break;
    case SINSP_LIST:
        render_list(text, value->bytes);
        break;
    default:
        render_unsigned(text, (uint64_t)value->number, style);
    }
}

static bool print_any(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    struct sinsp_value value;
    if (!field->row->extract(field, event, &value))
        return false;
    render_value(event, text, &value, field->row->style);
    return true;
}

static bool print_signed(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    struct sinsp_value value;
    if (!field->row->extract(field, event, &value))
        return false;
    text_signed(text, value.number);
    return true;
}

static bool print_unsigned(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    struct sinsp_value value;
    if (!field->row->extract(field, event, &value))
        return false;
    text_unsigned(text, (uint64_t)value.number);
    return true;
}

/* Appends a field of kind SINSP_STRING as it is. */
static inline bool print_verbatim(struct sinsp_field *field, struct sinsp_event *event,
                                  struct sinsp_text *text)
{
    if (field->row->build)
        return field->row->build(field, event, text);
    struct sinsp_value value;
    if (!field->row->extract(field, event, &value))
        return false;
    text_bytes(text, value.bytes.data, value.bytes.size);
    return true;
}

static bool print_string(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    size_t start = text->size;
    if (!print_verbatim(field, event, text))
        return false;
    text_make_printable(text, start);
    return true;
}

static field_printer *number_printer(const struct sinsp_field *field)
{
    if (field->kind == SINSP_SIGNED)
        return print_signed;
    return field->kind >= SINSP_UNSIGNED && field->kind <= SINSP_TIME ? print_unsigned : NULL;
}

field_printer *field_text_printer(const struct sinsp_field *field)
{
    bool is_plain = field->row->style == STYLE_PLAIN;
    if (field->kind != SINSP_STRING)
        return is_plain && number_printer(field) ? number_printer(field) : print_any;
    if (is_plain)
        return print_string;
    return field->row->build ? field->row->build : print_verbatim;
}

static bool print_json_any(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    struct sinsp_value value;
    if (!field->row->extract(field, event, &value))
        return false;
    if (value.kind == SINSP_STRING) {
        sinsp_text_append_json(text, value.bytes.data, value.bytes.size);
    } else if (value.kind == SINSP_LIST) {
        list_render_json(text, value.bytes, '\0');
    } else if (value.kind == SINSP_BUFFER || value.kind == SINSP_ADDRESS || field->row->style == STYLE_HEX) {
        text_char(text, '"');
        size_t start = text->size;
        render_value(event, text, &value, field->row->style);
        text_escape_json(text, start);
        text_char(text, '"');
    } else {
        render_value(event, text, &value, STYLE_PLAIN);
    }
    return true;
}

static bool print_json_string(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    size_t before = text->size;
    text_char(text, '"');
    size_t start = text->size;
    if (!print_verbatim(field, event, text)) {
        text->size = before;
        return false;
    }
    if (field->row->style != STYLE_WORD)
        text_escape_json(text, start);
    text_char(text, '"');
    return true;
}

static bool print_event_time(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    (void)field;
    text_unsigned(text, event->raw->time);
    return true;
}

field_printer *field_json_printer(const struct sinsp_field *field)
{
    if (field->row->style == STYLE_CLOCK)
        return print_event_time;
    if (field->row->style == STYLE_JSON)
        return print_verbatim;
    if (field->kind == SINSP_STRING)
        return print_json_string;
    return field->row->style != STYLE_HEX && number_printer(field) ? number_printer(field) : print_json_any;
}

enum sinsp_kind sinsp_field_kind(const struct sinsp_field *field)
{
    return field->kind;
}

enum sinsp_form sinsp_field_form(const struct sinsp_field *field)
{
    if (field->row->style == STYLE_RENDERED)
        return SINSP_FORM_RENDERED;
    return field->row->flags & FIELD_RAW_BYTES ? SINSP_FORM_RAW : SINSP_FORM_BY_KIND;
}

bool sinsp_field_value(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_value *value)
{
    field->nth = FIELD_NTH_SHOWN;
    return field->row->extract(field, event, value);
}

bool sinsp_field_text(struct sinsp_field *field, struct sinsp_event *event, struct sinsp_text *text)
{
    field->nth = FIELD_NTH_SHOWN;
    return field_text_printer(field)(field, event, text);
}
