#include "words.h"

#include <stdlib.h>
#include <string.h>

bool words_add(struct words *words, const char *word, struct scap_error *error)
{
    const char **items = realloc(words->items, (words->count + 2) * sizeof *items);
    if (!items)
        return scap_fail(error, "out of memory");
    items[words->count++] = word;
    items[words->count] = NULL;
    words->items = items;
    return true;
}

void words_join(const struct words *words, struct sinsp_text *text)
{
    for (size_t i = 0; i < words->count; i++)
        sinsp_text_printf(text, "%s%s", i ? " " : "", words->items[i]);
    sinsp_text_append(text, "", 1);
}

bool word_list_add(struct word_list *list, const char *word, size_t size)
{
    char **items = realloc(list->items, (list->count + 2) * sizeof *items);
    if (!items)
        return false;
    list->items = items;
    char *copy = calloc(size + 1, 1);
    items[list->count] = copy;
    if (!copy)
        return false;
    if (size)
        memcpy(copy, word, size);
    items[++list->count] = NULL;
    return true;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void word_list_sort(struct word_list *list, size_t first)
{
    if (first < list->count)
        qsort(list->items + first, list->count - first, sizeof *list->items, compare_words);
}

void word_list_clear(struct word_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct word_list){0};
}
