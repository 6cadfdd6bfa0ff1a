/* Stands in for the live engines in a build that only reads files. */
#include <scap/scap.h>

struct scap *scap_open_live(const struct scap_live_options *options, struct scap_error *error)
{
    (void)options;
    scap_fail(error, "this build cannot capture live: record with `sysdrill -w FILE` on a Linux machine, and "
                     "read the file here with -r");
    return NULL;
}

bool scap_selection_times(const struct scap_selection *selection, unsigned type)
{
    (void)selection, (void)type;
    return false;
}

const char *scap_host_root(void)
{
    return "/";
}

int scap_open_in_root(const char *root, const char *path, int flags)
{
    (void)root, (void)path, (void)flags;
    return -1;
}
