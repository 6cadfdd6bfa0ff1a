#include "questions/filter/glob.h"

#include "questions/filter/ascii.h"

static const struct {
    const char *name;
    const char *ranges; /* pairs of a first and a last byte */
} named_classes[] = {
    {"[:alnum:]", "09AZaz"},   {"[:alpha:]", "AZaz"},
    {"[:blank:]", "  \t\t"},   {"[:cntrl:]", "\1\37\177\177"},
    {"[:digit:]", "09"},       {"[:graph:]", "!~"},
    {"[:lower:]", "az"},       {"[:print:]", " ~"},
    {"[:punct:]", "!/:@[`{~"}, {"[:space:]", "  \t\r"},
    {"[:upper:]", "AZ"},       {"[:xdigit:]", "09AFaf"},
};

/* A byte of the text, twice, or in both of its cases. */
struct sought {
    uint8_t forms[2];
};

static bool in_range(struct sought sought, char first, char last)
{
    return (sought.forms[0] >= (uint8_t)first && sought.forms[0] <= (uint8_t)last) ||
           (sought.forms[1] >= (uint8_t)first && sought.forms[1] <= (uint8_t)last);
}

static char take_byte(struct scap_bytes pattern, size_t *at)
{
    if (pattern.data[*at] == '\\' && *at + 1 < pattern.size)
        ++*at;
    return pattern.data[(*at)++];
}

/* Reads one byte, range or named class between brackets, and says whether it admits the byte. */
static bool take_member(struct scap_bytes pattern, size_t *at, struct sought sought)
{
    size_t class_count = pattern.data[*at] == '[' ? sizeof named_classes / sizeof *named_classes : 0;
    for (size_t i = 0; i < class_count; i++) {
        if (!bytes_start_with(bytes_after(pattern, *at), bytes_of(named_classes[i].name)))
            continue;
        *at += strlen(named_classes[i].name);
        for (const char *range = named_classes[i].ranges; *range; range += 2)
            if (in_range(sought, range[0], range[1]))
                return true;
        return false;
    }
    char first = take_byte(pattern, at), last = first;
    if (*at + 1 < pattern.size && pattern.data[*at] == '-' && pattern.data[*at + 1] != ']') {
        ++*at;
        last = take_byte(pattern, at);
    }
    return in_range(sought, first, last);
}

/* The size of the bracket expression at the pattern's start, or 0 if it is never closed. */
static size_t read_brackets(struct scap_bytes pattern, struct sought sought, bool *admits)
{
    bool negated = pattern.size > 1 && (pattern.data[1] == '!' || pattern.data[1] == '^'), found = false;
    size_t first = negated ? 2 : 1;
    for (size_t at = first; at < pattern.size;) {
        if (pattern.data[at] == ']' && at > first) {
            *admits = found != negated;
            return at + 1;
        }
        found |= take_member(pattern, &at, sought);
    }
    return 0;
}

/* Reads the part of the pattern that stands for one byte, and says whether it admits this one. */
static bool take_element(struct scap_bytes pattern, size_t *at, char byte, bool any_case)
{
    struct sought sought = {{(uint8_t)byte, (uint8_t)byte}};
    if (any_case)
        sought = (struct sought){{(uint8_t)lower_case(byte), (uint8_t)upper_case(byte)}};
    if (pattern.data[*at] == '?') {
        ++*at;
        return true;
    }
    if (pattern.data[*at] == '[') {
        bool admits = false;
        size_t size = read_brackets(bytes_after(pattern, *at), sought, &admits);
        *at += size;
        if (size)
            return admits;
    }
    char wanted = take_byte(pattern, at);
    return in_range(sought, wanted, wanted);
}

static bool is_plain(char byte)
{
    return byte != '*' && byte != '?' && byte != '[' && byte != '\\';
}

static inline bool take_matching(struct scap_bytes pattern, size_t *at, char byte, bool any_case)
{
    char wanted = pattern.data[*at];
    if (!is_plain(wanted))
        return take_element(pattern, at, byte, any_case);
    ++*at;
    return wanted == byte || (any_case && lower_case(wanted) == lower_case(byte));
}

bool glob_matches(struct scap_bytes pattern, struct scap_bytes text, bool any_case)
{
    /* Only the latest star ever needs to take more of the text. */
    size_t at = 0, after_star = 0, star_end = 0;
    for (size_t read = 0; read < text.size;) {
        if (at < pattern.size && pattern.data[at] == '*') {
            after_star = ++at;
            star_end = read;
            if (at == pattern.size)
                return true;
        } else if (at < pattern.size && take_matching(pattern, &at, text.data[read], any_case)) {
            read++;
        } else if (after_star) {
            at = after_star;
            star_end++;
            if (!any_case && is_plain(pattern.data[at]))
                star_end += bytes_before(bytes_after(text, star_end), pattern.data[at]).size;
            read = star_end;
        } else {
            return false;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*')
        at++;
    return at == pattern.size;
}

static bool next_component(struct scap_bytes *path, struct scap_bytes *component)
{
    while (bytes_next_item(path, '/', component))
        if (component->size)
            return true;
    return false;
}

bool glob_matches_path_prefix(struct scap_bytes prefix, struct scap_bytes path)
{
    struct scap_bytes wanted, found;
    while (next_component(&prefix, &wanted))
        if (!next_component(&path, &found) ||
            (!bytes_equal(wanted, found) && !glob_matches(wanted, found, false)))
            return false;
    return true;
}

bool glob_next_literal(struct scap_bytes *pattern, struct scap_bytes *literal)
{
    size_t start = 0;
    while (start < pattern->size && !is_plain(pattern->data[start]))
        take_element(*pattern, &start, 0, false);
    size_t end = start;
    while (end < pattern->size && is_plain(pattern->data[end]))
        end++;
    *literal = (struct scap_bytes){pattern->data + start, end - start};
    *pattern = bytes_after(*pattern, end);
    return end > start;
}
