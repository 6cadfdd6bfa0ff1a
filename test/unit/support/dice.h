/* Seeded random numbers. SYSDRILL_TEST_SEED chooses another seed. */
#ifndef TEST_SUPPORT_DICE_H
#define TEST_SUPPORT_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t dice_bits(void);
size_t dice_below(size_t limit);
bool dice_one_in(size_t chances);
/* As likely to be short as long. */
uint64_t dice_magnitude(void);

#endif
