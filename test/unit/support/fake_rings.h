/* Rings in plain memory, written to as the kernel side would. */
#ifndef TEST_FAKE_RINGS_H
#define TEST_FAKE_RINGS_H

#include "linux/live/driver.h"

/* Ends the program if memory runs out. Free `first` afterwards. */
struct ring_memory fake_rings_new(uint32_t count, uint32_t size);
struct sd_ring *fake_ring(const struct ring_memory *memory, uint32_t cpu);

/* Adds the exit of a read that brought `size` bytes, and returns it. NULL if the ring has no room. */
struct sd_record *fake_rings_add_read(const struct ring_memory *memory, uint32_t cpu, uint64_t time,
                                      uint32_t tid, uint16_t size);

#endif
