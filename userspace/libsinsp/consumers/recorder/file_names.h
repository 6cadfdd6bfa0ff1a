/* The names of a recording's files, and the care that none of them is an input. */
#ifndef SINSP_CONSUMERS_RECORDER_FILE_NAMES_H
#define SINSP_CONSUMERS_RECORDER_FILE_NAMES_H

#include <sinsp/recorder.h>

enum rotation {
    ROTATION_NONE,
    ROTATION_FULL, /* by size or by count */
    ROTATION_TIME,
};

struct file_names;

/* NULL on failure. It copies what it needs of the options. */
struct file_names *file_names_new(const struct sinsp_recorder_options *options, struct scap_error *error);
void file_names_free(struct file_names *names);

/*
 * Before the first name. A ring, and any rotation of a live capture, goes on after the files that an earlier
 * run left, and a ring of dated names takes those in.
 */
void file_names_resume(struct file_names *names, bool is_live);

/* False if a new period would only get the name of the present one, whose file must then go on. */
bool file_names_would_differ(const struct file_names *names, uint64_t time);

/*
 * The name of the first file (ROTATION_NONE) or of the next, which lasts until the next call. It deletes the
 * file that leaves a ring of dated names. NULL on failure.
 */
const char *file_names_next(struct file_names *names, enum rotation cause, uint64_t time,
                            struct scap_error *error);

#endif
