/* Windows only converts captures, and has no flight recorder. */
#include "consumers/flight/folder.h"

bool folder_prepare(const char *folder, struct scap_error *error)
{
    (void)folder;
    return scap_fail(error, "there is no flight recorder on Windows: cut the capture with --from and --to");
}

bool draft_create(struct draft *draft, const char *folder, struct scap_error *error)
{
    (void)draft;
    return folder_prepare(folder, error);
}

bool draft_publish(struct draft *draft, const struct sinsp_recorder_options *recording, uint64_t time,
                   const char *trigger, uint64_t *size, struct scap_error *error)
{
    (void)draft, (void)time, (void)trigger, (void)size;
    return folder_prepare(recording->path, error);
}

void draft_discard(struct draft *draft)
{
    (void)draft;
}

void folder_prune(const struct sinsp_recorder_options *recording, uint64_t size_limit, const char *newest)
{
    (void)recording, (void)size_limit, (void)newest;
}
