/* An option is one row. Parsing, the help, the manual page and shell completion all use the row. */
#ifndef CLI_OPTION_TABLE_H
#define CLI_OPTION_TABLE_H

#include "options.h"

enum option_trait {
    OPTION_VALUE_OPTIONAL = 1 << 0, /* a value counts only when it is attached */
    /* When it was added, if it is not sysdig's. A prefix that fits several options means the oldest. */
    OPTION_SINCE_0_1 = 1 << 1,
    OPTION_SINCE_0_2 = 1 << 2,
    OPTION_UNLISTED = 1 << 3,
    OPTION_LONG_VALUE_ONLY = 1 << 4, /* the letter takes no value, so that it can stand in a cluster */
    OPTION_RELOADS = 1 << 5,         /* a flight recorder follows a change of it in its settings file */
    OPTION_NEEDS_FLIGHT = 1 << 6,
    OPTION_IMPLIES_TOP = 1 << 7,
};

/* One option as it was given. */
struct option_use {
    const struct option_row *row;
    const char *spelling; /* "-n" or "--numevents" */
    const char *value;    /* NULL if it has none */
    char *const *following;
    int taken; /* how many of the following words the option has taken for itself */
    struct options *options;
    struct chisels *chisels;
    struct scap_error *error;
};

/* A row with no `apply` is a heading, in `help`. */
struct option_row {
    char letter;       /* or 0 */
    const char *name;  /* or NULL */
    const char *value; /* what the help calls the value; NULL if it takes none */
    bool (*apply)(struct option_use *use);
    size_t argument; /* for `apply`: the offset of a member of struct options, or a constant */
    unsigned traits; /* enum option_trait */
    const char *help;
};

extern const struct option_row option_table[];
extern const size_t option_count;
/* What some letters and names mean to csysdrill instead. It ends in a row with no `apply`. */
extern const struct option_row csysdrill_options[];

/* For --settings: applies the options that the file holds. */
bool options_read_settings(struct option_use *use);

/* The default for --engine, from SYSDRILL_ENGINE or SYSDIG_BPF_PROBE. */
bool option_engine_from_environment(struct options *options, struct scap_error *error);

#endif
