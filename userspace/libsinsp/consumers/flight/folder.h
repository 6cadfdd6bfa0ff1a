/* The folder that saves go to: their names, how each appears only when it is whole, and pruning. */
#ifndef SINSP_CONSUMERS_FLIGHT_FOLDER_H
#define SINSP_CONSUMERS_FLIGHT_FOLDER_H

#include <sinsp/recorder.h>

#define FOLDER_PATH_SIZE 4096

/* A file that is being written. */
struct draft {
    char path[FOLDER_PATH_SIZE];
    int descriptor;
};

/* Makes the folder if need be, and deletes any draft that a killed recorder left there. */
bool folder_prepare(const char *folder, struct scap_error *error);

bool draft_create(struct draft *draft, const char *folder, struct scap_error *error);
/* Each of these ends the draft. The first leaves its final name in `path`, and discards it on a failure. */
bool draft_publish(struct draft *draft, const struct sinsp_recorder_options *recording, uint64_t time,
                   const char *trigger, uint64_t *size, struct scap_error *error);
void draft_discard(struct draft *draft);

/* Deletes the oldest saves that are past the limits, but never `newest` or an input. */
void folder_prune(const struct sinsp_recorder_options *recording, uint64_t size_limit, const char *newest);

#endif
