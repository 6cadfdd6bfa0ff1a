/* Windows only converts captures, so no recording of its own has to be resumed. */
#include "consumers/recorder/earlier_files.h"

void earlier_files_visit(const char *pattern, bool is_dated, earlier_file_visitor *visit, void *context)
{
    (void)pattern, (void)is_dated, (void)visit, (void)context;
}

void earlier_files_stamp(const char *path)
{
    (void)path;
}
