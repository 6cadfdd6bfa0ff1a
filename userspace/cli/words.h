/* Lists of words, as in argv: followed by a NULL once there is one. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include <sinsp/text.h>

/* It borrows them. */
struct words {
    const char **items;
    size_t count;
};

bool words_add(struct words *words, const char *word, struct scap_error *error);
/* Appends them with spaces between, and a NUL. */
void words_join(const struct words *words, struct sinsp_text *text);

/* It owns copies. */
struct word_list {
    char **items;
    size_t count;
};

bool word_list_add(struct word_list *list, const char *word, size_t size);
/* Sorts those from `first` on, by their bytes. */
void word_list_sort(struct word_list *list, size_t first);
void word_list_clear(struct word_list *list);

#endif
