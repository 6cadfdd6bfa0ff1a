/* Reads the values of options. Each failure names the option and says what it takes. */
#ifndef CLI_OPTION_VALUE_H
#define CLI_OPTION_VALUE_H

#include "option_table.h"

bool option_number(const struct option_use *use, uint64_t least, uint64_t most, uint64_t *number);

/* Bytes, with an optional K, M or G for powers of 1024. */
bool option_size(const struct option_use *use, uint64_t *bytes);

/* Seconds, perhaps with a fraction, or with ms, s, m or h. At most a day. */
bool option_duration(const struct option_use *use, uint64_t *nanoseconds);
/* More than 0, and at most 100. */
bool option_percent(const struct option_use *use, double *percent);

/* The index of `word` in a list that ends in NULL, or -1. */
int option_find_choice(const char *word, const char *const *choices);
bool option_choice(const struct option_use *use, const char *const *choices, int *index);
/* For choices with commas between them: sets bit n for choice n. */
bool option_choices(const struct option_use *use, const char *const *choices, uint32_t *bits);

#endif
