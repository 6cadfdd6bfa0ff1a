/* What -r names: files, folders, and the span that --from and --to cut out of them. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "options.h"

/* Makes `inputs` a plain list of files: it takes in those that follow -r's own, and those in its folders. */
bool inputs_gather(struct options *options, struct sinsp *sinsp, struct scap_error *error);

/* Works out the times of --from and --to, which may count from the files' own. */
bool inputs_find_span(const struct options *options, struct scap_files_options *files,
                      struct scap_error *error);

#endif
