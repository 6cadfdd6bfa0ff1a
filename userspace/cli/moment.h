/* The times that --from and --to take. */
#ifndef CLI_MOMENT_H
#define CLI_MOMENT_H

#include <scap/base.h>

/* Set `paths`. The files are read only if a moment counts from their times. */
struct recording_span {
    const char *const *paths;
    uint64_t start, end;
};

/* Gives nanoseconds since the epoch. A time of day is the first such after `earliest`, if that is not 0. */
bool moment_resolve(const char *option, const char *text, struct recording_span *span, uint64_t earliest,
                    uint64_t *time, struct scap_error *error);

#endif
