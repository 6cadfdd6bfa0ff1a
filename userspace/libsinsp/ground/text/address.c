#include "ground/text/address.h"

#define GROUP_COUNT 8

static char *put_ipv4(char *at, const uint8_t *address)
{
    at = put_unsigned(at, address[0]);
    for (size_t i = 1; i < IPV4_SIZE; i++) {
        *at++ = '.';
        at = put_unsigned(at, address[i]);
    }
    return at;
}

static unsigned group_of(const uint8_t *address, size_t index)
{
    return (unsigned)address[2 * index] << 8 | address[2 * index + 1];
}

bool address_is_mapped(const uint8_t *address)
{
    return !memcmp(address, "\0\0\0\0\0\0\0\0\0\0\xff\xff", IPV6_SIZE - IPV4_SIZE);
}

static char *put_ipv6(char *at, const uint8_t *address)
{
    /* The first of the longest runs of two or more zero groups is left out. */
    size_t gap_start = GROUP_COUNT, gap_size = 1;
    for (size_t i = 0, run = 0; i < GROUP_COUNT; i++) {
        run = group_of(address, i) ? 0 : run + 1;
        if (run > gap_size) {
            gap_start = i + 1 - run;
            gap_size = run;
        }
    }
    bool is_mapped = address_is_mapped(address);
    if (is_mapped || (gap_start == 0 && gap_size == 6))
        return put_ipv4(put_string(at, is_mapped ? "::ffff:" : "::"), address + IPV6_SIZE - IPV4_SIZE);
    for (size_t i = 0; i < GROUP_COUNT; i++) {
        if (i == gap_start) {
            at = put_string(at, "::");
            i += gap_size - 1;
            continue;
        }
        if (i && i != gap_start + gap_size)
            *at++ = ':';
        at = put_lower_hex(at, group_of(address, i));
    }
    return at;
}

char *put_address(char *at, const uint8_t *address, size_t size)
{
    return size == IPV4_SIZE ? put_ipv4(at, address) : put_ipv6(at, address);
}
