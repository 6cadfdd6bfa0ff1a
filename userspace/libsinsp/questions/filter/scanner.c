#include "questions/filter/scanner.h"

#include "questions/filter/ascii.h"

#include <stdarg.h>
#include <stdio.h>

#define SHOWN_BEFORE 60
#define SHOWN_AFTER 40
#define FIELD_TEXT_LIMIT 512

bool fail_printably(struct scap_error *error, struct scap_bytes message)
{
    struct sinsp_text printable = {0};
    sinsp_text_append_printable(&printable, message.data, message.size);
    scap_fail(error, "%.*s", (int)printable.size, printable.data ? printable.data : "");
    sinsp_text_free(&printable);
    return false;
}

bool scanner_fail(struct scanner *scanner, size_t at, const char *format, ...)
{
    char message[sizeof scanner->error->message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);

    scanner->at = at;
    return fail_printably(scanner->error, bytes_of(message));
}

bool scanner_out_of_memory(struct scanner *scanner)
{
    return scap_fail(scanner->error, "out of memory");
}

bool scanner_suggest(struct scanner *scanner, const struct sinsp_suggestion *suggestion)
{
    if (!suggestion->best)
        return false;
    return scanner_fail(scanner, scanner->at, "%s; did you mean %s?", scanner->error->message,
                        suggestion->best);
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static void append_shown(struct sinsp_text *shown, const char *bytes, size_t size)
{
    char spaced[SHOWN_BEFORE + SHOWN_AFTER];
    for (size_t i = 0; i < size; i++)
        spaced[i] = (char)(is_space(bytes[i]) ? ' ' : bytes[i]);
    sinsp_text_append_printable(shown, spaced, size);
}

void scanner_show_place(const struct scanner *scanner)
{
    const char *text = scanner->text.data;
    size_t size = scanner->text.size;
    while (size && is_space(text[size - 1]))
        size--;
    size_t at = scanner->at < size ? scanner->at : size, start = at, end = at;
    while (start && text[start - 1] != '\n' && at - start < SHOWN_BEFORE)
        start--;
    while (end < size && text[end] != '\n' && end - at < SHOWN_AFTER)
        end++;

    struct sinsp_text shown = {0};
    sinsp_text_printf(&shown, "%s\n", scanner->error->message);
    size_t line_start = shown.size;
    sinsp_text_printf(&shown, "  %s", start && text[start - 1] != '\n' ? "..." : "");
    append_shown(&shown, text + start, at - start);
    int column = 0;
    for (size_t i = line_start; i < shown.size; i++)
        column += !continues_character(shown.data[i]);
    append_shown(&shown, text + at, end - at);
    sinsp_text_printf(&shown, "%s\n%*s^", end < size && text[end] != '\n' ? "..." : "", column, "");
    if (!shown.failed)
        scap_fail(scanner->error, "%.*s", (int)shown.size, shown.data);
    sinsp_text_free(&shown);
}

bool scanner_descend(struct scanner *scanner)
{
    if (++scanner->nesting <= FILTER_NESTING_LIMIT)
        return true;
    return scanner_fail(scanner, scanner->at, "nested more than %d levels deep; make it flatter",
                        FILTER_NESTING_LIMIT);
}

static size_t space_size(struct scap_bytes text)
{
    if (text.size && is_space(text.data[0]))
        return 1;
    return bytes_start_with(text, bytes_of(NO_BREAK_SPACE)) ? strlen(NO_BREAK_SPACE) : 0;
}

struct scap_bytes scanner_rest(struct scanner *scanner)
{
    for (;;) {
        struct scap_bytes rest = bytes_after(scanner->text, scanner->at);
        size_t space = space_size(rest);
        if (!space)
            return rest;
        scanner->at += space;
    }
}

static bool is_name_part(char byte)
{
    return is_letter(byte) || is_digit(byte) || byte == '_' || byte == '.' || byte == '-' || byte == '/';
}

struct scap_bytes scanner_peek_word(struct scanner *scanner)
{
    struct scap_bytes rest = scanner_rest(scanner), word = {rest.data, 0};
    while (word.size < rest.size && is_name_part(rest.data[word.size]))
        word.size++;
    return word;
}

bool scanner_take_word(struct scanner *scanner, const char *word)
{
    struct scap_bytes rest = scanner_rest(scanner), wanted = bytes_of(word);
    if (!bytes_start_with(rest, wanted) || (rest.size > wanted.size && is_name_part(rest.data[wanted.size])))
        return false;
    scanner->at += wanted.size;
    return true;
}

bool scanner_take(struct scanner *scanner, const char *symbol)
{
    if (!bytes_start_with(scanner_rest(scanner), bytes_of(symbol)))
        return false;
    scanner->at += strlen(symbol);
    return true;
}

bool scanner_at_quote(struct scanner *scanner)
{
    struct scap_bytes rest = scanner_rest(scanner);
    return rest.size && (rest.data[0] == '"' || rest.data[0] == '\'');
}

static bool scan_quoted(struct scanner *scanner, struct scap_bytes rest, struct literal *literal)
{
    literal->quote = rest.data[0];
    for (size_t i = 1; i < rest.size; i++) {
        if (rest.data[i] == '\\') {
            i++;
        } else if (rest.data[i] == literal->quote) {
            literal->text = (struct scap_bytes){rest.data + 1, i - 1};
            scanner->at += i + 1;
            return true;
        }
    }
    return scanner_fail(scanner, literal->at, "this quote is never closed");
}

static bool starts_with_curly_quote(struct scap_bytes text)
{
    return text.size >= 3 && bytes_start_with(text, bytes_of("\xe2\x80")) && (uint8_t)text.data[2] >= 0x98 &&
           (uint8_t)text.data[2] <= 0x9f;
}

static bool scan_bare(struct scanner *scanner, struct scap_bytes rest, bool in_list, struct literal *literal)
{
    if (starts_with_curly_quote(rest))
        return scanner_fail(scanner, literal->at, "this is a curly quote; did you mean \" or '?");
    size_t size = 0;
    for (; size < rest.size; size++) {
        struct scap_bytes tail = bytes_after(rest, size);
        char byte = tail.data[0];
        if (space_size(tail) || byte == ')' || (in_list && byte == ','))
            break;
        if (byte == '(')
            return scanner_fail(scanner, literal->at + size, "a value that holds a parenthesis needs quotes");
        if (byte == '\\' && space_size(bytes_after(tail, 1)))
            return scanner_fail(scanner, literal->at + size, "a value that holds a space needs quotes");
        if ((byte == '&' || byte == '|') && tail.size > 1 && tail.data[1] == byte)
            return scanner_fail(scanner, literal->at + size,
                                "a value that holds %c%c needs quotes; did you mean %s?", byte, byte,
                                byte == '&' ? "and" : "or");
    }
    literal->text = (struct scap_bytes){rest.data, size};
    scanner->at += size;
    return true;
}

bool scanner_literal(struct scanner *scanner, bool in_list, struct literal *literal)
{
    struct scap_bytes rest = scanner_rest(scanner);
    *literal = (struct literal){.at = scanner->at};
    if (scanner_at_quote(scanner))
        return scan_quoted(scanner, rest, literal);
    return scan_bare(scanner, rest, in_list, literal);
}

/* The size of the argument in brackets at the start of the text, or 0 if it is never closed. */
static size_t bracket_size(struct scap_bytes text)
{
    unsigned open = 0;
    char quote = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (quote)
            quote = (char)(byte == quote ? 0 : quote);
        else if (i == 1 && (byte == '"' || byte == '\''))
            quote = byte;
        else if (byte == '[')
            open++;
        else if (byte == ']' && !--open)
            return i + 1;
    }
    return 0;
}

static bool scan_field_text(struct scanner *scanner, struct scap_bytes *text)
{
    *text = scanner_peek_word(scanner);
    if (!text->size)
        return scanner_fail(scanner, scanner->at, "expected a field, such as proc.name");
    struct scap_bytes after = bytes_after(scanner->text, scanner->at + text->size);
    if (bytes_start_with(after, bytes_of("["))) {
        size_t argument_size = bracket_size(after);
        if (!argument_size)
            return scanner_fail(scanner, scanner->at + text->size, "this bracket is never closed");
        text->size += argument_size;
    }
    if (text->size > FIELD_TEXT_LIMIT)
        return scanner_fail(scanner, scanner->at, "a field with its argument is limited to %d bytes",
                            FIELD_TEXT_LIMIT);
    return true;
}

struct sinsp_field *scanner_field(struct scanner *scanner)
{
    struct scap_bytes text;
    if (!scan_field_text(scanner, &text))
        return NULL;
    size_t used = 0;
    struct sinsp_field *field = field_parse(scanner->sinsp, text, &used, scanner->error);
    if (field && used == text.size) {
        scanner->at += used;
        return field;
    }
    if (field)
        field_fail_unknown(text, scanner->error);
    scanner->unknown_field = true;
    scanner_fail(scanner, scanner->at, "%s", scanner->error->message);
    return NULL;
}

/* The size of the escape at the start of the text, which stands for `byte`; or 0 if there is none. */
static size_t decode_escape(const struct literal *literal, struct scap_bytes text, bool for_regex, char *byte)
{
    static const char letters[] = "bfnrt/'", meanings[] = "\b\f\n\r\t/'";
    if (literal->verbatim || text.size < 2 || text.data[0] != '\\' || !text.data[1])
        return 0;
    char letter = text.data[1];
    if (letter == '\\' || letter == '"' || letter == literal->quote) {
        *byte = letter;
        return 2;
    }
    if (for_regex)
        return 0;
    if (letter == 'x' && text.size >= 4 && digit_value(text.data[2]) < 16 && digit_value(text.data[3]) < 16) {
        *byte = (char)(digit_value(text.data[2]) << 4 | digit_value(text.data[3]));
        return 4;
    }
    const char *known = literal->quote ? strchr(letters, letter) : NULL;
    if (!known)
        return 0;
    *byte = meanings[known - letters];
    return 2;
}

bool literal_decode(const struct literal *literal, bool for_regex, struct arena *arena,
                    struct scap_bytes *bytes)
{
    char *decoded = arena_take(arena, literal->text.size + 1);
    if (!decoded)
        return false;
    size_t size = 0;
    for (struct scap_bytes rest = literal->text; rest.size; size++) {
        decoded[size] = rest.data[0];
        size_t escape_size = decode_escape(literal, rest, for_regex, &decoded[size]);
        rest = bytes_after(rest, escape_size ? escape_size : 1);
    }
    *bytes = (struct scap_bytes){decoded, size};
    return true;
}
