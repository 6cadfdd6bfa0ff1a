/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * io_uring operations. Each is recorded as the system call that does the same, by that call's gates and copy
 * plan. libscap says which call that is, and where in a submission its arguments lie.
 */
#ifndef SD_ABI_URING_H
#define SD_ABI_URING_H

#include "record.h"

/* The members of a submission queue entry. */
enum sd_operand {
    SD_OPERAND_NONE,
    SD_OPERAND_FD,
    SD_OPERAND_OFFSET, /* or a second address */
    SD_OPERAND_ADDRESS,
    SD_OPERAND_LENGTH,
    SD_OPERAND_FLAGS,
    SD_OPERAND_ADDRESS_LENGTH,
};

enum sd_operation_trait {
    SD_OP_QUIET = 1 << 0, /* it moves no data and changes no file, so nobody is told that it is left out */
    SD_OP_SHOWN = 1 << 1,
    SD_OP_ON_FILE = 1 << 2,    /* argument 0 is a descriptor or a fixed file */
    SD_OP_MAKES_FILE = 1 << 3, /* so is the result */
    SD_OP_CLOSES = 1 << 4,
    SD_OP_VECTOR = 1 << 5,  /* arguments 1 and 2 are iovecs and their count */
    SD_OP_MESSAGE = 1 << 6, /* argument 1 is a msghdr */
    SD_OP_RECEIVES = 1 << 7,
    SD_OP_ALWAYS_MULTISHOT = 1 << 8,
};

#define SD_OPCODE_LIMIT 256

struct sd_operation_plan {
    __u16 slot;
    __u16 traits;                /* enum sd_operation_trait */
    __u8 multishot_flags;        /* those in the submission's `ioprio` that let it complete many times */
    __u8 first_name;             /* the argument of the first early copy, or SD_NO_VALUE */
    __u8 operands[SD_ARG_COUNT]; /* enum sd_operand, for each of the call's arguments */
};

/* A program may reuse the memory of a name or an address once it has submitted, so these are copied then. */
static inline _Bool sd_is_early_copy(const struct sd_copy *copy)
{
    return (copy->kind == SD_COPY_STRING || copy->kind == SD_COPY_STRUCT || copy->kind == SD_COPY_ARRAY) &&
           !(copy->flags & SD_IF_SUCCEEDED);
}

/*
 * A file that has no descriptor goes by a number above every real one. For a fixed file its low bits are the
 * slot, and the bits above them a hash of the ring. Those are 0 for a stray file, whose descriptor is unknown
 * or has been given to another, and then the low bits are those of its inode.
 */
#define SD_FIRST_MADE_UP_FD (1 << 30)
#define SD_FIXED_SLOT_BITS 20
#define SD_FIRST_FIXED_FD (SD_FIRST_MADE_UP_FD + (1 << SD_FIXED_SLOT_BITS))

#define SD_OPERATION_BUCKETS 2048
#define SD_OPERATION_WAYS 16
#define SD_OPERATION_LIMIT (SD_OPERATION_BUCKETS * SD_OPERATION_WAYS)

struct sd_uring_settings {
    struct sd_operation_plan plans[SD_OPCODE_LIMIT];
    /* Written by the probes: digests of what they have lately reported, so as not to repeat it. */
    __u32 reported[8192];
};

/* In the `abi` of an operation's records. */
enum sd_operation_mark {
    SD_HAS_NAMES = 1 << 0,  /* the latest SD_RECORD_URING_NAMES with its `number` has its early copies */
    SD_IS_ADOPTED = 1 << 1, /* its submission was not seen, so its arguments are unknown */
};

/* What a number stands for from now on. */
struct sd_uring_file_record {
    struct sd_record header;
    __s32 fd;
    __u32 unused;
    __u8 items[]; /* FILE, PATH and SOCKET, or none if the number is given up */
};

/* The values are stored in captures. */
enum sd_uring_gap {
    SD_GAP_UNDECODED,
    SD_GAP_NO_COMPLETION,
    SD_GAP_OVERFLOW,
    SD_GAP_NOT_KEPT,
    SD_GAP_CHOSEN_BUFFER,
    SD_GAP_UNKNOWN_RESULT,
};

/* Something that the probes cannot show. */
struct sd_uring_gap_record {
    struct sd_record header;
    __u32 reason; /* enum sd_uring_gap */
    __u32 opcode;
};

#endif
