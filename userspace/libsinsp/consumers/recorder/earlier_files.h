/* The files that an earlier run of a rotating recording has left. */
#ifndef SINSP_CONSUMERS_RECORDER_EARLIER_FILES_H
#define SINSP_CONSUMERS_RECORDER_EARLIER_FILES_H

#include <scap/base.h>

/* `ending` is what follows the pattern in `path`. */
typedef void earlier_file_visitor(void *context, const char *path, const char *ending);

/*
 * Visits, oldest first, the files whose paths start with `pattern`. With `is_dated` the last part of that
 * holds strftime conversions, and only captures count. Any file that cannot be looked at is left out.
 */
void earlier_files_visit(const char *pattern, bool is_dated, earlier_file_visitor *visit, void *context);

/* Somebody else's file may have a name that fits, and must not be pruned. POSIX only. */
bool earlier_file_is_capture(const char *path);

/* Dates a finished file exactly. The kernel's own stamps are too coarse to order files that fill quickly. */
void earlier_files_stamp(const char *path);

#endif
