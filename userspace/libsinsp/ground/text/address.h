/* IP addresses as text. */
#ifndef SINSP_GROUND_TEXT_ADDRESS_H
#define SINSP_GROUND_TEXT_ADDRESS_H

#include "ground/text/append.h"

#define IPV4_SIZE 4
#define IPV6_SIZE 16
#define TEXT_ADDRESS_ROOM 48

/* `size` is IPV4_SIZE or IPV6_SIZE. The spelling is that of inet_ntop(). */
char *put_address(char *at, const uint8_t *address, size_t size);

/* Whether an IPv6 address stands for the IPv4 address in its last four bytes. */
bool address_is_mapped(const uint8_t *address);

static inline void text_address(struct sinsp_text *text, const uint8_t *address, size_t size)
{
    char *at = text_reserve(text, TEXT_ADDRESS_ROOM);
    if (at)
        text_commit(text, put_address(at, address, size));
}

#endif
