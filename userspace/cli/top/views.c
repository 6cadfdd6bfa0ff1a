/* The catalogue of views, and what follows from a view's columns. */
#include "views.h"

#include "chisel/search.h"
#include "output.h"

#include <stdio.h>

/* How much of a file that is not named as a view is searched for a sign that it is one. */
#define SNIFFED_SIZE 16384

const struct view ECHO_VIEW = {
    .id = "echo",
    .name = "Echo",
    .description = "The data of each read and write that moved some, as far as -s keeps it.",
    .filter = "evt.is_io=true and evt.io_bytes>0",
    .target = "",
    .type = VIEW_ECHO,
    .uses_defaults = true,
    .columns = {[ECHO_DIRECTION] = {.field = "evt.io_dir"},
                [ECHO_FD] = {.field = "fd.num"},
                [ECHO_FD_NAME] = {.field = "fd.name"},
                [ECHO_FD_TYPE] = {.field = "fd.typechar"},
                [ECHO_SIZE] = {.field = "evt.io_bytes"},
                [ECHO_PROCESS] = {.field = "proc.name"},
                [ECHO_PID] = {.field = "proc.pid"},
                [ECHO_TIME] = {.field = "evt.time"},
                [ECHO_RAW_TIME] = {.field = "evt.rawtime"},
                [ECHO_RELATIVE_TIME] = {.field = "evt.reltime"},
                [ECHO_DATA] = {.field = "evt.buffer"}},
    .column_count = ECHO_COLUMN_COUNT,
};

const struct view DIG_VIEW = {
    .id = "dig",
    .name = "Dig",
    .description = "Each event, as sysdrill prints it.",
    .filter = "",
    .target = "",
    .type = VIEW_DIG,
};

static const struct view *loaded_view(const struct views *views, const char *id)
{
    const struct view *view = views->first;
    while (view && strcmp(view->id, id) != 0)
        view = view->next;
    return view;
}

/* Views share their folders with chisels, whose code is not to be run for nothing. */
static bool may_hold_views(const char *name, const struct search_result *found)
{
    if (found->is_stock || strncmp(name, "v_", 2) == 0)
        return true;
    char start[SNIFFED_SIZE + 1];
    FILE *file = fopen(found->path, "rb");
    if (!file)
        return false;
    start[fread(start, 1, SNIFFED_SIZE, file)] = '\0';
    fclose(file);
    return strstr(start, "view_info") != NULL;
}

static bool has_word(const char *const *words, const char *word)
{
    while (words && *words && strcmp(*words, word) != 0)
        words++;
    return words && *words;
}

struct search {
    struct views *views;
    const char *id; /* at which to stop, or NULL */
};

static void load_file(void *context, const char *name, const struct search_result *found)
{
    const struct search *search = context;
    struct views *views = search->views;
    if ((search->id && loaded_view(views, search->id)) ||
        has_word((const char *const *)views->paths_read.items, found->path) ||
        !word_list_add(&views->paths_read, found->path, strlen(found->path)) || !may_hold_views(name, found))
        return;
    struct view *list, **end = &views->first;
    struct scap_error error;
    if (!view_file_read(views->host, found->path, found->is_stock, &list, &error))
        output_message("%s", error.message);
    for (struct view *view; (view = list);) {
        list = view->next;
        view->next = NULL;
        while (*end)
            end = &(*end)->next;
        if (loaded_view(views, view->id))
            view_free(view);
        else
            *end = view;
    }
}

void views_load_all(struct views *views)
{
    search_every_view(load_file, &(struct search){views, NULL});
}

static bool check_filter(struct sinsp *sinsp, const char *text, struct scap_error *error)
{
    if (!text || !*text)
        return true;
    struct sinsp_filter *filter = sinsp_filter_new(sinsp, text, error);
    sinsp_filter_free(filter);
    return filter != NULL;
}

static bool check_view(struct sinsp *sinsp, const struct view *view, struct scap_error *error)
{
    if (view_shown_column(view, 1) < 0)
        return scap_fail(error, "it has no column to show");
    if (view->type != VIEW_LIST && view_key_column(view) < 0)
        return scap_fail(error, "none of its columns has is_key");
    /* The other types have values of their own, which their feeds check. */
    for (unsigned i = 0; i < view->column_count && view->type <= VIEW_SPECTROGRAM; i++)
        if (!sinsp_field(sinsp, view->columns[i].field, error) ||
            !check_filter(sinsp, view->columns[i].filter, error))
            return false;
    return check_filter(sinsp, view->filter, error);
}

const struct view *views_find(struct views *views, const char *id, struct scap_error *error)
{
    if (strcmp(id, ECHO_VIEW.id) == 0)
        return &ECHO_VIEW;
    if (strcmp(id, DIG_VIEW.id) == 0)
        return &DIG_VIEW;
    if (!loaded_view(views, id))
        search_every_view(load_file, &(struct search){views, id});
    const struct view *view = loaded_view(views, id);
    if (view && check_view(views->host->sinsp, view, error))
        return view;
    if (view) {
        scap_fail(error, "the view %s cannot run: %s", id, error->message);
        return NULL;
    }
    struct sinsp_suggestion suggestion = {.word = {id, strlen(id)}};
    for (view = views->first; view; view = view->next)
        sinsp_suggest(&suggestion, view->id);
    if (suggestion.best)
        scap_fail(error, "no view is named '%s'; did you mean %s? --list-views lists them", id,
                  suggestion.best);
    else
        scap_fail(error, "no view is named '%s'; --list-views lists them", id);
    return NULL;
}

void views_free(struct views *views)
{
    for (struct view *view; (view = views->first); view_free(view))
        views->first = view->next;
    word_list_clear(&views->paths_read);
}

bool view_is_offered(const struct views *views, const struct view *view)
{
    struct scap_error ignored;
    if (view->tags.count && strcmp(view->tags.items[0], "Containers") == 0)
        return false;
    return (views->host->display->json || !has_word(view->tags.items, "nocsysdig")) &&
           check_view(views->host->sinsp, view, &ignored);
}

bool view_applies_to(const struct view *view, const char *field)
{
    return has_word(view->applies_to.items, field);
}

bool view_lists_events(const struct view *view)
{
    return view->type == VIEW_LIST || view->type == VIEW_ECHO || view->type == VIEW_DIG;
}

bool view_is_row_key(const struct view *view, unsigned column)
{
    for (unsigned i = 0; i < view->column_count; i++)
        if (view->columns[i].is_group)
            return i == column;
    return view->columns[column].is_key;
}

int view_key_column(const struct view *view)
{
    for (unsigned i = 0; i < view->column_count && !view_lists_events(view); i++)
        if (view_is_row_key(view, i))
            return (int)i;
    return -1;
}

int view_shown_column(const struct view *view, uint64_t nth)
{
    for (unsigned i = 0; i < view->column_count; i++)
        if (!view->columns[i].is_hidden && --nth == 0)
            return (int)i;
    return -1;
}

unsigned view_sorting_column(const struct view *view)
{
    for (unsigned i = 0; i < view->column_count; i++)
        if (view->columns[i].is_sorting)
            return i;
    return view->column_count ? (unsigned)view_shown_column(view, 1) : 0;
}
