#include "support/dice.h"

#include <stdlib.h>

/* The generator is SplitMix64. */
uint64_t dice_bits(void)
{
    static uint64_t state;
    if (!state) {
        const char *chosen = getenv("SYSDRILL_TEST_SEED");
        state = chosen ? strtoull(chosen, NULL, 0) : 1;
    }
    uint64_t bits = state += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

size_t dice_below(size_t limit)
{
    return (size_t)(dice_bits() % limit);
}

bool dice_one_in(size_t chances)
{
    return dice_below(chances) == 0;
}

uint64_t dice_magnitude(void)
{
    size_t shift = dice_below(64);
    return dice_bits() >> shift;
}
