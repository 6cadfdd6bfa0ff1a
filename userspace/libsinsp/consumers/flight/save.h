/* Makes a file of an excerpt of the window, by replaying it on a handle of its own into a recorder. */
#ifndef SINSP_CONSUMERS_FLIGHT_SAVE_H
#define SINSP_CONSUMERS_FLIGHT_SAVE_H

#include "consumers/flight/folder.h"
#include "consumers/flight/window.h"

#include <sinsp/flight.h>

#include <pthread.h>

/* A longer trigger is cut to this in what tells of it. */
#define TRIGGER_TEXT_SIZE 1024

/* From save_start() until save_finish(), all of it is the other thread's. */
struct save {
    struct excerpt excerpt;
    struct sinsp_recorder_options recording;
    bool has_packs;
    uint64_t disk_limit;
    uint64_t began; /* when the flight recorder did */
    char folder[FOLDER_PATH_SIZE], name[TRIGGER_TEXT_SIZE], cause[TRIGGER_TEXT_SIZE];
    struct sinsp_flight_save outcome; /* a `start` of 0 takes the whole excerpt */

    struct draft draft;
    struct scap_error failure;
    pthread_t thread;
    bool has_thread, is_done;
};

/* Starts it on a thread of its own. If there is none to be had, save_finish() does the work. */
void save_start(struct save *save);
bool save_would_wait(const struct save *save);
/* Fills in `outcome`, and does it all if save_start() was not called. */
void save_finish(struct save *save);

#endif
