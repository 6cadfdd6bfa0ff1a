/* The words, values and punctuation of a filter, and messages that point at them. */
#ifndef SINSP_QUESTIONS_FILTER_SCANNER_H
#define SINSP_QUESTIONS_FILTER_SCANNER_H

#include "questions/fields/field.h"
#include "questions/filter/arena.h"

#define FILTER_SIZE_LIMIT (1024 * (size_t)1024)
#define FILTER_NESTING_LIMIT 100

/* It comes with text that is pasted from a web page. */
#define NO_BREAK_SPACE "\xc2\xa0"

struct scanner {
    struct sinsp *sinsp;
    struct scap_bytes text;
    size_t at; /* after a failure, where the mistake is */
    unsigned nesting;
    bool unknown_field; /* the failure was a field's name */
    bool wrong_type;    /* the failure was an operator or a value that does not suit its field */
    struct scap_error *error;
};

/* A value as it was written. */
struct literal {
    struct scap_bytes text; /* without its quotes, escapes undecoded */
    char quote;             /* 0 if it is bare */
    bool verbatim;          /* a backslash is only a backslash */
    size_t at;
};

/* For "%.*s" in a message: the start of a text that may be long. */
#define SHOWN(bytes) (int)((bytes).size < 80 ? (bytes).size : 80), (bytes).data

/* All that fail return false. The first takes a message that may quote control characters. */
bool fail_printably(struct scap_error *error, struct scap_bytes message);
bool scanner_fail(struct scanner *scanner, size_t at, const char *format, ...) SCAP_PRINTF(3, 4);
bool scanner_out_of_memory(struct scanner *scanner);
/* Adds "; did you mean ...?" to a failure's message, if the suggestion found anything. */
bool scanner_suggest(struct scanner *scanner, const struct sinsp_suggestion *suggestion);
/* Adds to a failure's message the text around the mistake, and a caret under it. */
void scanner_show_place(const struct scanner *scanner);

/* Counts a level of nesting; the caller takes it off again. */
bool scanner_descend(struct scanner *scanner);

/* Each of these first skips spaces. */
struct scap_bytes scanner_rest(struct scanner *scanner);
/* The name that comes next, dots included, which stays unread. Empty if there is none. */
struct scap_bytes scanner_peek_word(struct scanner *scanner);
bool scanner_take_word(struct scanner *scanner, const char *word);
bool scanner_take(struct scanner *scanner, const char *symbol);
bool scanner_at_quote(struct scanner *scanner);
bool scanner_literal(struct scanner *scanner, bool in_list, struct literal *literal);
/* A field's whole name with its argument. The handle owns the field. */
struct sinsp_field *scanner_field(struct scanner *scanner);

/* The bytes that a literal stands for. A regular expression keeps the escapes that it understands itself. */
bool literal_decode(const struct literal *literal, bool for_regex, struct arena *arena,
                    struct scap_bytes *bytes);

#endif
