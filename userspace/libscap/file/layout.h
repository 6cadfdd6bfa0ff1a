/*
 * The numbers and sizes of the capture format and of our extension to it. docs/file-format.md explains them.
 */
#ifndef SCAP_FILE_LAYOUT_H
#define SCAP_FILE_LAYOUT_H

#include <scap/event.h>

#include <string.h>

#define BLOCK_SECTION 0x0A0D0D0Au
#define BLOCK_MACHINE 0x201u
#define BLOCK_THREADS 0x215u
#define BLOCK_FDS 0x218u
#define BLOCK_INTERFACES 0x219u
#define BLOCK_USERS 0x220u
#define BLOCK_EVENT_V1 0x204u
#define BLOCK_EVENT_V1_ALIAS 0x8010ABCDu
#define BLOCK_EVENT_V1_FLAGS 0x208u
#define BLOCK_EVENT 0x216u
#define BLOCK_EVENT_FLAGS 0x217u
#define BLOCK_LARGE_EVENT 0x221u
#define BLOCK_LARGE_EVENT_FLAGS 0x222u
#define BLOCK_PRIVATE 0x80534452u /* the top bit means local use in pcapng */

#define BLOCK_HEAD_SIZE 8   /* type and total */
#define BLOCK_FRAME_SIZE 12 /* and the total again */
#define BLOCK_STATE_ONLY 1u

#define SECTION_MAGIC 0x1A2B3C4Du
#define SECTION_MAGIC_SWAPPED 0x4D3C2B1Au
#define SECTION_MAJOR 1
#define SECTION_MINOR 2
#define SECTION_HEADER_SIZE 28

#define MEBIBYTE ((size_t)1 << 20)
#define EVENT_SIZE_LIMIT (16 * MEBIBYTE)
#define BLOCK_SIZE_LIMIT (EVENT_SIZE_LIMIT + MEBIBYTE) /* with room for the rest of a carrier */
#define METADATA_SIZE_LIMIT (1024 * MEBIBYTE)

/* Offsets in an event, which starts after a block's CPU number and flags. */
enum {
    EVENT_TIME = 0,
    EVENT_TID = 8,
    EVENT_LENGTH = 16,
    EVENT_TYPE = 20,
    EVENT_COUNT = 22,
    EVENT_V1_HEADER_SIZE = 22,
    EVENT_HEADER_SIZE = 26,
};

_Static_assert(offsetof(struct scap_event, time) == EVENT_TIME &&
                   offsetof(struct scap_event, tid) == EVENT_TID,
               "the two are copied as one");

#define EVENT_AT (BLOCK_HEAD_SIZE + 2)
#define FLAGGED_EVENT_AT (EVENT_AT + 4)

#define FILE_TYPE_GENERIC_EXIT 1

/*
 * A private block starts with the signature and a u32 version, which changes only if readers must not go on.
 */
#define PRIVATE_SIGNATURE "sysdrill"
#define PRIVATE_SIGNATURE_SIZE 8
#define PRIVATE_HEADER_SIZE (PRIVATE_SIGNATURE_SIZE + 4)
#define PRIVATE_VERSION 1

#define OPTION_HEAD_SIZE 4 /* code and length */
#define OPTION_END 0
/*
 * Local use again. Wireshark 4.0 calls an event malformed if its options are longer than its header, so only
 * the shortest extensions stand in an option. The others travel ahead in a carrier, and the option says
 * where.
 */
#define OPTION_EXTENSION 0x8053
#define OPTION_REFERENCE 0x8054
#define REFERENCE_SIZE 8 /* u32 offset, u32 size */

/* Event types that other readers do not know, and so skip. */
#define FILE_TYPE_CARRIER 0x7FFE /* its one value holds extensions */
#define FILE_TYPE_BLANK 0x7FFC   /* the plain event of a type that has no other */

/* Offsets in an event's extension. The parameters that are not shared with the plain event follow. */
enum {
    EXTENSION_TYPE = 0,
    EXTENSION_FLAGS = 2,
    EXTENSION_SHARED_COUNT = 3,
    EXTENSION_FORMAT_COUNT = 4,
    EXTENSION_OWN_COUNT = 5,
    EXTENSION_TRUNCATED = 6,
    EXTENSION_HEADER_SIZE = 10,
};

#define EXTENSION_EVENT_FLAGS 0x1f /* enum scap_event_flag */
#define EXTENSION_STAND_IN 0x80    /* the plain event is there only for other readers */

static inline size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

/* Nothing inside a block is aligned. */
static inline uint16_t load16(const uint8_t *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load32(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load64(const uint8_t *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store16(uint8_t *at, uint16_t value)
{
    memcpy(at, &value, sizeof value);
}

static inline void store32(uint8_t *at, uint32_t value)
{
    memcpy(at, &value, sizeof value);
}

static inline void store64(uint8_t *at, uint64_t value)
{
    memcpy(at, &value, sizeof value);
}

static inline uint32_t block_total(const uint8_t *block)
{
    return load32(block + 4);
}

static inline bool block_has_flags(uint32_t type)
{
    return type == BLOCK_EVENT_FLAGS || type == BLOCK_EVENT_V1_FLAGS || type == BLOCK_LARGE_EVENT_FLAGS;
}

static inline bool block_is_v1_event(uint32_t type)
{
    return type == BLOCK_EVENT_V1 || type == BLOCK_EVENT_V1_ALIAS || type == BLOCK_EVENT_V1_FLAGS;
}

static inline bool block_is_event(uint32_t type)
{
    return type == BLOCK_EVENT || type == BLOCK_LARGE_EVENT || block_has_flags(type) ||
           block_is_v1_event(type);
}

#endif
