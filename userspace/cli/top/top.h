/* --top: views of a source, on the whole terminal or printed. docs/screen.md is the user's guide. */
#ifndef CLI_TOP_TOP_H
#define CLI_TOP_TOP_H

#include "host.h"

/* Shows views until the user quits, or prints one if the settings ask for --raw or -j. */
bool top_run(struct top_host *host, struct scap_error *error);
/* Appends what the view would ask of the kernel. */
bool top_explain(struct top_host *host, struct sinsp_text *text, struct scap_error *error);
bool top_list_views(struct chisel_host *host, struct scap_error *error);

#endif
