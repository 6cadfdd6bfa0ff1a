/*
 * A command of bare words is split here and run with no shell. One that uses a shell's syntax is the view's
 * own script, and gets the values as its parameters. As it might evaluate those again, they have to be plain.
 */
#include "action.h"

#include "cells.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define SHELL_SYNTAX "|&;<>()$`\\\"'*?#~\n"

bool action_value_is_plain(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!text[i] || !strchr(LETTERS_AND_DIGITS "_./:@+,=-", text[i]))
            return false;
    return size > 0;
}

/* The column with the longest field that the text starts with, or -1. */
static int column_named(const struct view *view, const char *text)
{
    int found = -1;
    size_t longest = 0;
    for (unsigned i = 0; i < view->column_count; i++) {
        size_t size = strlen(view->columns[i].field);
        if (size > longest && strncmp(text, view->columns[i].field, size) == 0) {
            found = (int)i;
            longest = size;
        }
    }
    return found;
}

static bool looks_like_field(const char *text)
{
    size_t size = strspn(text, LETTERS_AND_DIGITS);
    return size > 1 && text[size] == '.';
}

/* Appends the value of the field that `*at` names, after its %, and moves past the name. */
static bool take_value(const struct view *view, const struct row *row, const char **at,
                       struct sinsp_text *text, struct scap_error *error)
{
    int column = column_named(view, *at + 1);
    if (column < 0)
        return scap_fail(error, "the action needs %.*s, and the view has no such column",
                         (int)strspn(*at, LETTERS_AND_DIGITS "%._"), *at);
    const char *field = view->columns[column].field;
    size_t start = text->size;
    cell_append_exact(text, &row->cells[column]);
    *at += 1 + strlen(field);
    if (text->size == start)
        return scap_fail(error, "the action needs %s, and this row has none", field);
    if (strchr("-+", text->data[start]) || memchr(text->data + start, '\0', text->size - start))
        return scap_fail(error, "the action is not run, since a program could take this %s for an option",
                         field);
    return true;
}

static bool add_word(struct word_list *words, struct sinsp_text *word, struct scap_error *error)
{
    bool is_added = !word->failed && word_list_add(words, word->data, word->size);
    word->size = 0;
    return is_added || scap_fail(error, "out of memory");
}

static bool split_command(const struct view *view, const struct row *row, const char *at,
                          struct word_list *words, struct scap_error *error)
{
    struct sinsp_text word = {0};
    bool succeeded = true;
    while (succeeded && (*at || word.size)) {
        if (*at == '%' && looks_like_field(at + 1)) {
            succeeded = take_value(view, row, &at, &word, error);
        } else if (*at && *at != ' ' && *at != '\t') {
            sinsp_text_append(&word, at++, 1);
        } else {
            succeeded = !word.size || add_word(words, &word, error);
            at += *at != '\0';
        }
    }
    sinsp_text_free(&word);
    return succeeded && (words->count || scap_fail(error, "the action has no command"));
}

static bool write_script(const struct view *view, const struct row *row, const char *at,
                         struct sinsp_text *script, struct word_list *values, struct scap_error *error)
{
    struct sinsp_text value = {0};
    bool succeeded = true;
    for (char quote = 0; succeeded && *at;) {
        if (*at == '%' && looks_like_field(at + 1)) {
            succeeded =
                take_value(view, row, &at, &value, error) &&
                (action_value_is_plain(value.data, value.size) ||
                 scap_fail(error, "the action is not run, since it uses a shell and the row's text has "
                                  "characters that a shell acts on")) &&
                add_word(values, &value, error);
            sinsp_text_printf(script, quote == '\'' ? "'${%zu}'" : "${%zu}", values->count);
            continue;
        }
        if ((*at == '\'' || *at == '"') && (!quote || quote == *at))
            quote = quote ? '\0' : *at;
        size_t size = *at == '\\' && at[1] && quote != '\'' ? 2 : 1;
        sinsp_text_append(script, at, size);
        at += size;
    }
    sinsp_text_free(&value);
    return succeeded;
}

bool action_words(const struct view *view, const struct view_action *action, const struct row *row,
                  struct word_list *words, struct scap_error *error)
{
    const char *command = action->command;
    bool sets_variable = command[strcspn(command, "= ")] == '=';
    if (!strpbrk(command, SHELL_SYNTAX) && !sets_variable)
        return split_command(view, row, command, words, error);
    struct sinsp_text script = {0};
    struct word_list values = {0};
    bool succeeded = write_script(view, row, command, &script, &values, error);
    bool has_room = word_list_add(words, "sh", 2) && word_list_add(words, "-c", 2) &&
                    add_word(words, &script, NULL) && word_list_add(words, "sh", 2);
    for (size_t i = 0; has_room && i < values.count; i++)
        has_room = word_list_add(words, values.items[i], strlen(values.items[i]));
    word_list_clear(&values);
    sinsp_text_free(&script);
    return succeeded && (has_room || scap_fail(error, "out of memory"));
}
