/* Loads the kernel module, or says exactly what is missing. */
#ifndef SCAP_LIVE_MODULE_LOADER_H
#define SCAP_LIVE_MODULE_LOADER_H

#include <scap/base.h>

/* Tries the file at `path`, which may be NULL or missing, and then the installed module. */
bool module_load(const char *path, struct scap_error *error);

#endif
