/*
 * Standard output and messages. Output goes through stdio's stdout, as Lua's print and io.write do, so it
 * stays in order. consumers/standard_output.c flushes it promptly and notices a failed write or a closed
 * pipe.
 */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <sinsp/text.h>

void output_open(void);

/* --unbuffered */
void output_stop_buffering(void);

/* Writes the text and empties it. */
void output_text(struct sinsp_text *text);

/* False once a write has failed, and from then on. */
bool output_flush(void);

/* Flushes. A reader that has gone away is no error. */
bool output_finish(struct scap_error *error);

/* Whether both name one regular file. The second may be - for standard input. */
bool output_would_replace(const char *path, const char *other_path);

/* A line on stderr, after the program's name and after all output so far. Control characters become dots. */
void output_message(const char *format, ...) SCAP_PRINTF(1, 2);
/* While the screen has the terminal, messages go to `take` instead. NULL ends that. */
void output_divert_messages(void (*take)(void *context, const char *message), void *context);

#endif
