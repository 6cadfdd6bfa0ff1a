/* The command of --run: a child that is held back until the capture is ready for its first call. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <scap/base.h>

struct command {
    int64_t pid; /* 0 if there is none */
    int gate;    /* what it waits on */
    bool released;
    int status; /* as a shell would report it, once it is known; otherwise 0 */
};

/* With `stdout_is_taken` its output goes to stderr. On failure `status` may be a shell's 126 or 127. */
bool command_prepare(struct command *command, char *const *words, bool stdout_is_taken,
                     struct scap_error *error);
void command_release(struct command *command);

/* Waits for it to end, and passes on a stop signal. One that was never released is not run. */
void command_finish(struct command *command);

#endif
