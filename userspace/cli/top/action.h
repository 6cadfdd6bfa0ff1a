/* Makes the words of an action's command. Traced text is only ever a whole argument, or a part of one. */
#ifndef CLI_TOP_ACTION_H
#define CLI_TOP_ACTION_H

#include "sheet.h"

/* Whether no shell would see anything but a word in it. */
bool action_value_is_plain(const char *text, size_t size);

/* Adds the program and its arguments to `words`, with the row's values in place of each %field. */
bool action_words(const struct view *view, const struct view_action *action, const struct row *row,
                  struct word_list *words, struct scap_error *error);

#endif
