/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Arithmetic that all the probes use. */
#ifndef SD_PROBES_NUMBERS_H
#define SD_PROBES_NUMBERS_H

#define SD_ERRNO_LIMIT 4095

SD_INLINE __u64 sd_min(__u64 left, __u64 right)
{
    return left < right ? left : right;
}

/* The verifier follows a bound only if the compiler tests and uses the same register. */
SD_INLINE __u64 sd_bounded(__u64 value, __u64 limit)
{
    SD_OPAQUE(value);
    if (value > limit)
        value = limit;
    SD_OPAQUE(value);
    return value;
}

SD_INLINE __u64 sd_not_negative(__u64 value)
{
    return (__s64)value < 0 ? 0 : value;
}

SD_INLINE __u32 sd_saturated(__u64 total)
{
    return sd_min(total, 0xffffffffU);
}

SD_INLINE bool sd_is_error(__u64 result)
{
    return result >= (__u64)-SD_ERRNO_LIMIT;
}

#endif
