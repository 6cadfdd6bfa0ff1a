/* What each transformer does. */
#include "ground/text/append.h"
#include "model/event.h"
#include "questions/filter/ascii.h"
#include "questions/filter/call.h"

static bool read_input(const struct input *input, struct sinsp_event *event, struct scap_bytes *bytes)
{
    struct sinsp_value value = {.bytes = input->text};
    if (input->field && !input->field->row->extract(input->field, event, &value))
        return false;
    *bytes = value.bytes;
    return true;
}

/* The list that starts at this input. */
static bool read_list(struct call *call, size_t first, struct sinsp_event *event, struct scap_bytes *list)
{
    const struct input *input = &call->inputs[first];
    if (!input->is_member && input->field->kind == SINSP_LIST)
        return read_input(input, event, list);
    if (!input->is_member) {
        /* proc.args, whose text no longer shows where each argument ends. */
        if (event->thread)
            *list = event->thread->program->args;
        return event->thread != NULL;
    }
    call->list.size = 0;
    for (; input < call->inputs + call->input_count && input->is_member; input++) {
        struct scap_bytes member;
        if (!read_input(input, event, &member))
            return false;
        text_bytes(&call->list, member.data, member.size);
        text_char(&call->list, '\0');
    }
    *list = text_since(&call->list, 0);
    return true;
}

static bool give_built(struct call *call, struct sinsp_value *value)
{
    value->bytes = text_since(&call->field.scratch, 0);
    return true;
}

static bool change_case(struct call *call, struct sinsp_event *event, struct sinsp_value *value,
                        char (*change)(char))
{
    struct scap_bytes text;
    if (!read_input(call->inputs, event, &text))
        return false;
    struct sinsp_text *changed = &call->field.scratch;
    text_bytes(changed, text.data, text.size);
    for (size_t i = 0; i < changed->size; i++)
        changed->data[i] = change(changed->data[i]);
    return give_built(call, value);
}

static bool apply_tolower(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    return change_case(call, event, value, lower_case);
}

static bool apply_toupper(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    return change_case(call, event, value, upper_case);
}

/* -1 for a byte that is no digit of base64. */
static int base64_value(char byte)
{
    if (is_letter(byte))
        return byte >= 'a' ? byte - 'a' + 26 : byte - 'A';
    if (is_digit(byte))
        return byte - '0' + 52;
    if (byte == '+')
        return 62;
    return byte == '/' ? 63 : -1;
}

static bool apply_b64(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    struct scap_bytes text;
    if (!read_input(call->inputs, event, &text))
        return false;
    text = bytes_trimmed(text);
    for (int padding = 0; padding < 2 && bytes_end_with(text, bytes_of("=")); padding++)
        text.size--;
    unsigned bits = 0, bit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = base64_value(text.data[i]);
        if (digit < 0)
            return false;
        bits = bits << 6 | (unsigned)digit;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            text_char(&call->field.scratch, (char)(bits >> bit_count));
        }
    }
    return text.size % 4 != 1 && give_built(call, value);
}

static bool apply_basename(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    struct scap_bytes path;
    if (!read_input(call->inputs, event, &path))
        return false;
    size_t start = path.size;
    while (start && path.data[start - 1] != '/')
        start--;
    value->bytes = bytes_after(path, start);
    return true;
}

static bool apply_len(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    struct scap_bytes bytes, member;
    if (!read_input(call->inputs, event, &bytes))
        return false;
    bool is_list = call->inputs->field->kind == SINSP_LIST;
    value->number = is_list ? 0 : (int64_t)bytes.size;
    while (is_list && bytes_next_item(&bytes, '\0', &member))
        value->number++;
    return true;
}

static bool apply_join(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    struct scap_bytes separator = call->inputs->text, list, member;
    if (!read_list(call, 1, event, &list))
        return false;
    for (bool first = true; bytes_next_item(&list, '\0', &member); first = false) {
        text_bytes(&call->field.scratch, separator.data, first ? 0 : separator.size);
        text_bytes(&call->field.scratch, member.data, member.size);
    }
    return give_built(call, value);
}

static bool apply_concat(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    for (size_t i = 0; i < call->input_count; i++) {
        struct scap_bytes part;
        if (!read_input(&call->inputs[i], event, &part))
            return false;
        text_bytes(&call->field.scratch, part.data, part.size);
    }
    return give_built(call, value);
}

/* Lists an option with its value, if it has one; or keeps the value, if the call asks for this option. */
static bool report_option(struct call *call, char letter, struct scap_bytes option_value)
{
    struct sinsp_text *result = &call->field.scratch;
    if (call->option.size) {
        if (call->option.data[0] != letter)
            return false;
        result->size = 0;
        text_bytes(result, option_value.data, option_value.size);
        return true;
    }
    text_char(result, letter);
    text_char(result, '\0');
    if (option_value.data) {
        text_bytes(result, option_value.data, option_value.size);
        text_char(result, '\0');
    }
    return false;
}

/* Reads a word such as -nt, and the next word too if that is a value. True if the wanted option was there. */
static bool read_options(struct call *call, struct scap_bytes word, struct scap_bytes *words)
{
    struct scap_bytes known = call->inputs[call->input_count - 1].text;
    bool found = false;
    for (size_t i = 1; i < word.size; i++) {
        char letter = word.data[i];
        size_t place = bytes_before(known, letter).size;
        if (letter == ':' || place == known.size) {
            found |= report_option(call, '?', NO_BYTES);
        } else if (!bytes_start_with(bytes_after(known, place + 1), bytes_of(":"))) {
            found |= report_option(call, letter, NO_BYTES);
        } else {
            struct scap_bytes option_value = bytes_after(word, i + 1);
            if (option_value.size || bytes_next_item(words, '\0', &option_value))
                return report_option(call, letter, option_value) || found;
            return report_option(call, '?', NO_BYTES) || found;
        }
    }
    return found;
}

static bool apply_getopt(struct call *call, struct sinsp_event *event, struct sinsp_value *value)
{
    struct scap_bytes words, word;
    if (!read_list(call, 0, event, &words))
        return false;
    bool found = false;
    while (bytes_next_item(&words, '\0', &word) && word.size > 1 && word.data[0] == '-' &&
           !bytes_are(word, "--"))
        if (word.data[1] != '-')
            found |= read_options(call, word, &words);
    return (found || !call->option.size) && give_built(call, value);
}

const struct transformer transformers[] = {
    {"tolower", "s", "tolower(proc.name)", SINSP_STRING, false, apply_tolower},
    {"toupper", "s", "toupper(proc.name)", SINSP_STRING, false, apply_toupper},
    {"b64", "b", "b64(evt.buffer)", SINSP_VARYING, false, apply_b64},
    {"basename", "s", "basename(fd.name)", SINSP_STRING, false, apply_basename},
    {"len", "a", "len(fd.name)", SINSP_UNSIGNED, false, apply_len},
    {"join", "ql", "join(\",\", (proc.name, proc.pname))", SINSP_STRING, false, apply_join},
    {"concat", "tt+", "concat(proc.name, \":\", fd.name)", SINSP_STRING, false, apply_concat},
    {"getopt", "lq", "getopt(proc.args, \"nt:\")", SINSP_LIST, true, apply_getopt},
    {0},
};
