/* What a rule may say because Falco loads it, and a filter that is typed may not. */
#ifndef SINSP_QUESTIONS_FILTER_LENIENCY_H
#define SINSP_QUESTIONS_FILTER_LENIENCY_H

#include "questions/filter/parser.h"

/* A rule set tells only the first notice of each `kind`; with NULL, of each text. */
void parser_notice(struct parser *parser, const char *kind, const char *format, ...) SCAP_PRINTF(3, 4);

/* In a rule, makes a notice of the scanner's failure, goes on at `resume_at` and gives true. */
bool parser_forgive(struct parser *parser, size_t resume_at);

/* The size of the name at the start of the text, if Falco takes it for a field that no event has; or else 0.
 */
size_t absent_field_size(struct sinsp *sinsp, struct scap_bytes text);

#endif
