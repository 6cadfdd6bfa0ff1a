/* Where printed output goes when that is not standard output: the file of -o, or stderr. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "options.h"

/* Sets `output_descriptor`. A file is opened but not yet emptied, so a mistake that is found later spares it.
 */
bool destination_open(struct options *options, struct scap_error *error);

/* Empties the file, and puts it in the place of standard output. A command that is already forked keeps its
 * own. */
bool destination_take_over(const struct options *options, struct scap_error *error);

void destination_close(struct options *options);

#endif
