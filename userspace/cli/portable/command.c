#include "command.h"

bool command_prepare(struct command *command, char *const *words, bool stdout_is_taken,
                     struct scap_error *error)
{
    (void)command;
    (void)stdout_is_taken;
    return scap_fail(error, "this build only reads captures, and cannot trace %s: record it on Linux with -w",
                     words[0]);
}

/* No command is ever prepared, so there is none to release or to wait for. */
void command_release(struct command *command)
{
    (void)command;
}

void command_finish(struct command *command)
{
    (void)command;
}
