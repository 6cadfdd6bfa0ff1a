#include "ground/folders.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#endif

bool make_folders(const char *folder, struct scap_error *error)
{
    char path[FILENAME_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/", folder) >= sizeof path)
        return scap_fail(error, "a folder's name is longer than %zu bytes: choose a shorter one",
                         sizeof path - 2);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        struct stat status;
        if (stat(path, &status) != 0 && mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
            return scap_fail(error, "cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
    return access(path, W_OK) == 0 ||
           scap_fail(error, "cannot save in %s: %s; give a folder to write in", folder, strerror(errno));
}
