/* Sizes and durations for sentences, to about three digits. */
#ifndef SINSP_GROUND_TEXT_AMOUNTS_H
#define SINSP_GROUND_TEXT_AMOUNTS_H

#include <sinsp/text.h>

/* 512 B, 32 MiB, 1.5 GiB */
void text_size(struct sinsp_text *text, uint64_t bytes);
/* 250 ms, 4.2 s, 17 min, 3 h, 12 days. Never rounded up, so that "at least" stays true. */
void text_duration(struct sinsp_text *text, uint64_t ns);

#endif
