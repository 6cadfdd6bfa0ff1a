/* A chisel's declared arguments, and how the command line's words become their values. */
#ifndef CLI_CHISEL_ARGUMENTS_H
#define CLI_CHISEL_ARGUMENTS_H

#include "script.h"

/* The texts are borrowed from the chisel's `args`, and are "" where it gives none. */
struct argument {
    const char *name, *description, *type;
    bool optional;
};

/* False past the last one. */
bool argument_declared(struct script *script, size_t index, struct argument *argument);
/* Appends " NAME" for each required argument and " [NAME]" for each optional one. */
void arguments_append_usage(struct script *script, struct sinsp_text *text);

/* Takes the first of the words after the chisel's name, which end in NULL, if that is its arguments. */
bool arguments_take(struct script *script, char *const *following, bool *took_word, struct scap_error *error);
/* That `args` is well formed, and that the values are neither too few nor too many. */
bool arguments_check(struct script *script, struct scap_error *error);
/* Gives the values to on_set_arg, and forgets them. */
bool arguments_deliver(struct script *script, struct scap_error *error);

#endif
