/* --redact and --redact-key */
#ifndef CLI_REDACTION_H
#define CLI_REDACTION_H

#include "option_table.h"

bool redaction_choose(struct option_use *use);
bool redaction_read_key(struct option_use *use);
/* Checks the choice once all options are known, and makes a key if one is needed. */
bool redaction_settle(struct options *options, struct scap_error *error);

#endif
