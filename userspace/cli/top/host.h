/* All that the screen knows of the program that runs it. */
#ifndef CLI_TOP_HOST_H
#define CLI_TOP_HOST_H

#include "chisel/host.h"

struct top_settings {
    bool is_on;
    const char *view;  /* NULL for the opening view */
    uint64_t delay_ms; /* 0 for the view's own */
    bool raw;
    uint64_t first_row, row_end; /* what --raw and -j print, from 0; an end of 0 is none */
    uint64_t sorting_column;     /* among those shown, from 1; 0 for the view's own */
    const char *log_path;
    bool plain_terminal;
};

struct top_host {
    struct chisel_host *chisels; /* views are Lua files, and this has the handle, pipeline and display too */
    const struct top_settings *settings;
    struct word_list source_words; /* the options with which another sysdrill reads the same source */
    /* Runs the source through the pipeline: a live one once, and a file as often as is needed. */
    bool (*read)(void *context, struct scap_error *error);
    void *context;
};

static inline bool top_is_live(const struct top_host *host)
{
    return host->chisels->inputs->count == 0;
}

#endif
