/* What the command needs from the operating system beyond standard C. */
#ifndef CLI_PLATFORM_H
#define CLI_PLATFORM_H

#include <scap/base.h>

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* The first SIGINT, SIGTERM or SIGHUP since platform_catch_signals(), or 0. */
extern volatile sig_atomic_t platform_stop_signal;

/* Whether that signal came from the terminal, which sent it to the traced command too. */
extern volatile sig_atomic_t platform_stop_from_terminal;

/* Also makes a closed pipe a failed write. A third signal ends the process, in case a chisel is stuck. */
void platform_catch_signals(void);

/* Makes the standard streams carry bytes unchanged, and a terminal take UTF-8 and colour. */
void platform_prepare_streams(void);

/* Opens a file to append to, and creates it for its owner alone. No child inherits it. -1 sets errno. */
int platform_open_output(const char *path);

bool platform_is_terminal(int descriptor);
/* Whether stdout is a pipe that nobody reads any more. */
bool platform_reader_has_gone(void);
/* False if stdout is no terminal. */
bool platform_terminal_size(int *width, int *height);

/* The folder that holds the running program, with no final slash; "." if that cannot be told. */
const char *platform_program_folder(void);

uint64_t platform_monotonic_ns(void);

#define PLATFORM_RANDOM_SIZE 16
/* Fit for a secret. */
bool platform_random(char bytes[PLATFORM_RANDOM_SIZE]);

bool platform_syslog_open(struct scap_error *error);
/* `severity` is syslog's: 0 for an emergency to 7 for debugging. */
void platform_syslog(int severity, struct scap_bytes line);

#endif
