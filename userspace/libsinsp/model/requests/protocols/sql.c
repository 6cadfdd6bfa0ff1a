#include "model/requests/protocols/sql.h"

#include "model/state/memory.h"

#define FIRST_WORDS                                                                                          \
    " SELECT INSERT UPDATE DELETE REPLACE BEGIN START COMMIT ROLLBACK SET SHOW CALL WITH CREATE ALTER DROP " \
    "USE EXPLAIN DESCRIBE SAVEPOINT RELEASE COPY FETCH DECLARE DISCARD DEALLOCATE TRUNCATE LOCK END DO "
#define LIST "(...)"

struct statement {
    struct word method;
    struct scap_bytes text;
    bool is_cut;
};

struct rewriting {
    const char *at, *end;
    bool is_mysql;
    char *start, *out;
    char *list; /* the latest "(", while nothing but literals has followed it; or NULL */
    unsigned list_size;
};

static inline bool is_space(char byte)
{
    return (uint8_t)byte <= ' ';
}

static inline bool is_in_name(char byte)
{
    return is_letter(byte) || is_digit(byte) || byte == '_' || byte == '$' || (uint8_t)byte >= 0x80;
}

static struct scap_bytes first_word(struct scap_bytes text)
{
    while (text.size && (is_space(text.data[0]) || text.data[0] == '('))
        text = bytes_after(text, 1);
    size_t size = 0;
    while (size < text.size && is_letter(text.data[size]))
        size++;
    return bytes_up_to(text, size);
}

enum guess sql_guess(struct scap_bytes text)
{
    if (bytes_start_with(text, LITERAL("/*")) || bytes_start_with(text, LITERAL("-- ")))
        return GUESS_YES;
    struct scap_bytes letters = first_word(text);
    struct word word;
    word_set_upper_case(&word, letters);
    if (word_is_among(&word, FIRST_WORDS))
        return GUESS_YES;
    bool may_go_on = text.size < strlen("-- ") || letters.data + letters.size == text.data + text.size;
    return may_go_on ? GUESS_MORE : GUESS_NO;
}

static bool comes_next(const struct rewriting *text, struct scap_bytes expected)
{
    return bytes_start_with((struct scap_bytes){text->at, (size_t)(text->end - text->at)}, expected);
}

/* Moves past `mark`, or to the end. */
static void skip_past(struct rewriting *text, struct scap_bytes mark)
{
    while (text->at < text->end && !(*text->at == mark.data[0] && comes_next(text, mark)))
        text->at++;
    if (text->at < text->end)
        text->at += mark.size;
}

static void skip_quoted(struct rewriting *text, bool has_escapes)
{
    char quote = *text->at++;
    while (text->at < text->end) {
        char byte = *text->at++;
        bool is_escape = byte == '\\' && has_escapes;
        if (!is_escape && byte != quote)
            continue;
        if (text->at == text->end || (!is_escape && *text->at != quote))
            return;
        text->at++;
    }
}

/* PostgreSQL's $$text$$ and $tag$text$tag$. False for a parameter such as $1. */
static bool skip_dollar_quoted(struct rewriting *text)
{
    const char *close = text->at + 1;
    if (text->is_mysql || (close < text->end && is_digit(*close)))
        return false;
    while (close < text->end && *close != '$' && is_in_name(*close))
        close++;
    if (close == text->end) {
        text->at = close;
        return true;
    }
    if (*close != '$')
        return false;
    struct scap_bytes tag = {text->at, (size_t)(close + 1 - text->at)};
    text->at = close + 1;
    skip_past(text, tag);
    return true;
}

static void skip_number(struct rewriting *text)
{
    for (text->at++; text->at < text->end; text->at++) {
        bool is_exponent = (*text->at == '-' || *text->at == '+') && (text->at[-1] | ' ') == 'e';
        if (!is_in_name(*text->at) && *text->at != '.' && !is_exponent)
            return;
    }
}

static char last_written(const struct rewriting *text)
{
    const char *last = text->out;
    while (last > text->start && last[-1] == ' ')
        last--;
    return last > text->start ? last[-1] : ' ';
}

static bool starts_number(const struct rewriting *text)
{
    if (is_digit(*text->at))
        return true;
    if ((*text->at != '-' && *text->at != '.') || text->at + 1 == text->end || !is_digit(text->at[1]))
        return false;
    return strchr("(,=<>", last_written(text));
}

static bool skip_literal(struct rewriting *text)
{
    char byte = *text->at;
    if (byte == '\'' || (byte == '"' && text->is_mysql))
        skip_quoted(text, text->is_mysql);
    else if (byte == '?' && text->is_mysql)
        text->at++;
    else if (starts_number(text))
        skip_number(text);
    else
        return byte == '$' && skip_dollar_quoted(text);
    return true;
}

static bool skip_blank(struct rewriting *text)
{
    char byte = *text->at;
    if (is_space(byte)) {
        text->at++;
    } else if (byte == '/' && comes_next(text, LITERAL("/*"))) {
        text->at += strlen("/*");
        skip_past(text, LITERAL("*/"));
    } else if ((byte == '-' && comes_next(text, text->is_mysql ? LITERAL("-- ") : LITERAL("--"))) ||
               (byte == '#' && text->is_mysql)) {
        skip_past(text, LITERAL("\n"));
    } else {
        return false;
    }
    return true;
}

static void put_literal(struct rewriting *text)
{
    *text->out++ = '?';
    text->list_size++;
}

static void copy_name(struct rewriting *text)
{
    const char *at = text->at;
    char *out = text->out;
    while (at < text->end && is_in_name(*at))
        *out++ = *at++;
    /* A letter before a quote says what kind of string it is, as in E'\n' and x'ff'. */
    bool is_prefix = at - text->at == 1 && at < text->end && *at == '\'';
    bool has_escapes = text->is_mysql || (*text->at | ' ') == 'e';
    text->at = at;
    if (is_prefix) {
        skip_quoted(text, has_escapes);
        put_literal(text);
        return;
    }
    text->out = out;
    text->list = NULL;
}

static void copy_quoted_name(struct rewriting *text)
{
    const char *first = text->at;
    skip_quoted(text, false);
    memcpy(text->out, first, (size_t)(text->at - first));
    text->out += text->at - first;
    text->list = NULL;
}

/* Lists of any length, and any number of such rows, are the same statement. `size` bytes of LIST stand for
 * it. */
static void close_list(struct rewriting *text, size_t size)
{
    struct scap_bytes before = {text->start, (size_t)(text->list - text->start)};
    before.size -= bytes_end_with(before, LITERAL(" "));
    if (bytes_end_with(before, LITERAL(LIST ","))) {
        text->out = text->start + before.size - 1;
        return;
    }
    memcpy(text->list, LIST, size);
    text->out = text->list + size;
}

static void copy_punctuation(struct rewriting *text)
{
    char byte = *text->at++;
    if (byte == ')' && text->list && text->list_size > 1 &&
        text->out - text->list >= (ptrdiff_t)strlen("(?,?"))
        close_list(text, strlen(LIST));
    else
        *text->out++ = byte;
    if (byte == ',')
        return;
    text->list = byte == '(' ? text->out - 1 : NULL;
    text->list_size = 0;
}

/* The result is never longer than the original. */
static void rewrite(struct rewriting *text)
{
    while (text->at < text->end) {
        if (is_letter(*text->at)) {
            copy_name(text);
        } else if (skip_blank(text)) {
            if (text->out > text->start && text->out[-1] != ' ')
                *text->out++ = ' ';
        } else if (skip_literal(text)) {
            put_literal(text);
        } else if (is_in_name(*text->at)) {
            copy_name(text);
        } else if (*text->at == '"' || *text->at == '`') {
            copy_quoted_name(text);
        } else {
            copy_punctuation(text);
        }
    }
}

void sql_describe(struct conversation *conversation, struct request *request, enum sql_dialect dialect,
                  struct scap_bytes text, bool is_cut)
{
    char room[CARRY_LIMIT];
    request->target_is_cut = is_cut || text.size > sizeof room;
    text = bytes_up_to(text, sizeof room);
    struct rewriting rewriting = {text.data, text.data + text.size, dialect == SQL_MYSQL, room, room, NULL,
                                  0};
    rewrite(&rewriting);
    if (request->target_is_cut && rewriting.list)
        close_list(&rewriting, strlen("("));
    while (rewriting.out > room && (rewriting.out[-1] == ' ' || rewriting.out[-1] == ';'))
        rewriting.out--;
    struct scap_bytes statement = {room, (size_t)(rewriting.out - room)}, word = first_word(statement);
    bool is_whole_word = word.size && !(is_cut && word.data + word.size == rewriting.out);
    word_set_upper_case(&request->method, is_whole_word ? word : LITERAL("QUERY"));
    request_set_text(conversation, request, &request->target, statement);
}

static void free_statement(struct tracker *tracker, struct statement *statement)
{
    if (statement)
        tracker_release(tracker, statement->text.data);
    tracker_release(tracker, statement);
}

void sql_forget(struct conversation *conversation, struct id_map *prepared, int64_t id)
{
    free_statement(conversation->tracker, id_map_remove(prepared, id));
}

void sql_forget_all(struct conversation *conversation, struct id_map *prepared)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(prepared, &cursor));)
        free_statement(conversation->tracker, entry->value);
    state_map_free(conversation->tracker->sinsp, prepared);
}

void sql_prepare(struct conversation *conversation, struct id_map *prepared, int64_t id,
                 const struct request *request)
{
    struct tracker *tracker = conversation->tracker;
    sql_forget(conversation, prepared, id);
    struct statement *statement =
        prepared->count < PREPARED_LIMIT ? tracker_alloc(tracker, sizeof *statement) : NULL;
    if (!statement)
        return;
    *statement = (struct statement){.is_cut = request->target_is_cut};
    word_set_upper_case(&statement->method, first_word(request->target));
    tracker_keep_text(tracker, &statement->text, request->target);
    if (!state_map_put(tracker->sinsp, prepared, id, statement))
        free_statement(tracker, statement);
}

void sql_execute(struct conversation *conversation, const struct id_map *prepared, int64_t id,
                 struct request *request)
{
    const struct statement *statement = id_map_get(prepared, id);
    word_set(&request->method,
             statement && statement->method.size ? word_text(&statement->method) : LITERAL("EXECUTE"));
    request_set_text(conversation, request, &request->target, statement ? statement->text : NO_BYTES);
    request->target_is_cut = statement && statement->is_cut;
}
