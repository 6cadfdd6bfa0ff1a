/* The option table, for people and for the manual page and shell completion. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdbool.h>

void help_print(bool is_csysdrill);

/* A row per option: heading, letter, long name, value, whether the value is optional (1 or 0), and help. */
void help_print_rows(void);

#endif
