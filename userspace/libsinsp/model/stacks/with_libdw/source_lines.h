/* What debug information says of an address: its line, and the functions that were inlined there. */
#ifndef SINSP_MODEL_STACKS_SOURCE_LINES_H
#define SINSP_MODEL_STACKS_SOURCE_LINES_H

#include <sinsp/text.h>

#include <elfutils/libdw.h>

/*
 * Appends a frame (frames.h) for each inlined function, innermost first, and then one for `symbol`. That and
 * `dwarf` may be NULL.
 */
void append_frames_at(struct sinsp_text *frames, Dwarf *dwarf, uint64_t address, const char *symbol,
                      const char *place);

#endif
