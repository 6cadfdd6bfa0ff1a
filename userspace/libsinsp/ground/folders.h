#ifndef SINSP_GROUND_FOLDERS_H
#define SINSP_GROUND_FOLDERS_H

#include <scap/base.h>

/* As `mkdir -p`, for the owner alone. It also fails if the folder cannot be written in. */
bool make_folders(const char *folder, struct scap_error *error);

#endif
