/* Shell patterns and path prefixes. The work is at most the pattern's size times the text's. */
#ifndef SINSP_QUESTIONS_FILTER_GLOB_H
#define SINSP_QUESTIONS_FILTER_GLOB_H

#include <scap/base.h>

/* As fnmatch(3) with no flags, in the C locale. */
bool glob_matches(struct scap_bytes pattern, struct scap_bytes text, bool any_case);

/* Whether the path's first components equal the prefix's, or match them as patterns. */
bool glob_matches_path_prefix(struct scap_bytes prefix, struct scap_bytes path);

/* Takes off a pattern its next run of bytes that every match holds. False when none is left. */
bool glob_next_literal(struct scap_bytes *pattern, struct scap_bytes *literal);

#endif
