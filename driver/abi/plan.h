/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Copy plans: what the kernel side copies for each system call. They come from the schema, and libscap hands
 * them to the engine when a capture opens, so neither the module nor the eBPF object knows any call by name.
 */
#ifndef SD_ABI_PLAN_H
#define SD_ABI_PLAN_H

#include <linux/types.h>

enum sd_abi {
    SD_ABI_NATIVE, /* x86-64 or arm64 */
    SD_ABI_COMPAT, /* i386 or arm32 */
    SD_ABI_X32,    /* numbered without its marker bit; pointers in memory are 32 bits wide */
    SD_ABI_COUNT,
};

/*
 * A slot is the index of a copy plan. Each ABI has one for each call number, then one for each call behind
 * socketcall, and a last one for unknown numbers.
 */
#define SD_NUMBER_LIMIT 576
#define SD_SOCKETCALL_LIMIT 32
#define SD_SOCKETCALL_SLOT(call) (SD_NUMBER_LIMIT + (call))
#define SD_UNKNOWN_SLOT SD_SOCKETCALL_SLOT(SD_SOCKETCALL_LIMIT)
#define SD_SLOTS_PER_ABI (SD_UNKNOWN_SLOT + 1)
#define SD_SLOT(abi, slot) ((abi)*SD_SLOTS_PER_ABI + (slot))
#define SD_SLOT_COUNT (SD_ABI_COUNT * SD_SLOTS_PER_ABI)

/* A copy plan names a call's values by index: 0 to 5 are its arguments. */
#define SD_ARG_COUNT 6
#define SD_RESULT 6
#define SD_NO_VALUE 7

/*
 * Each kind lists the items (record.h) that it leaves. A copy that is skipped leaves one empty item, marked
 * SD_SKIPPED, in place of them all. An enter takes only STRING, STRUCT, ARRAY, IOVEC, MESSAGE and SOCKET.
 */
enum sd_copy_kind {
    SD_COPY_END,
    /* BYTES: the text at `value` with its NUL, at most `limit` bytes in all. Cut text still ends in a NUL. */
    SD_COPY_STRING,
    /* BYTES: the strings of the NULL-ended array at `value`, back to back, within `limit` bytes. */
    SD_COPY_STRING_LIST,
    /*
     * BYTES: exactly `limit` bytes at `value`. On an exit with SD_INDIRECT, at the 64-bit pointer that lies
     * `unit` bytes after `value`.
     */
    SD_COPY_STRUCT,
    /*
     * BYTES: `count` elements of `unit` bytes at `value`, within `limit` bytes. With `unit` 0, `count` is a
     * number of bits, rounded up to 32. A negative count is 0. `total` is the size before the cut.
     */
    SD_COPY_ARRAY,
    /* BYTES: as an array of bytes, but `count` is the address of a 32-bit length (getsockopt, recvfrom). */
    SD_COPY_SIZED,
    /* BYTES: I/O data, `count` bytes at `value`, within the snap length. `total` is `count`. */
    SD_COPY_PAYLOAD,
    /*
     * BYTES: I/O data gathered from the `count` iovecs at `value`, within the snap length. `total` is the sum
     * of their lengths, even when no payload is wanted.
     */
    SD_COPY_IOVEC,
    /*
     * Three BYTES from the msghdr at `value`: the address, the data as SD_COPY_IOVEC, and with SD_RECEIVES
     * the control data (otherwise empty). Then, for each descriptor that SCM_RIGHTS or SCM_PIDFD brought, up
     * to SD_PASSED_LIMIT: FILE, PATH, SOCKET. It must be the last copy.
     */
    SD_COPY_MESSAGE,
    /*
     * BYTES: the 32-bit msg_len of the first messages at `value`, up to SD_MESSAGE_LIMIT; `total` is the sum
     * over all messages that the result counts. Then, for each length given, the items of SD_COPY_MESSAGE;
     * only the first has I/O data. On exits only, and it must be the last copy.
     */
    SD_COPY_MESSAGES,
    /* SOCKET: about the descriptor `value`. Empty if that is no socket. */
    SD_COPY_SOCKET,
    /* FILE, and PATH if SD_WITH_PATH is set: about the descriptor `value`. Empty if it is not open. */
    SD_COPY_FILE,
    /* PATH: the thread's working directory. */
    SD_COPY_CWD,
    /* MEMORY */
    SD_COPY_MEMORY,
    /* CREDENTIALS */
    SD_COPY_CREDENTIALS,
    /*
     * PROCESS; BYTES argv; BYTES environment (empty without SD_WITH_ENVIRONMENT); PATH executable; PATH
     * working directory; then a CGROUP for each hierarchy. It must be the last copy.
     */
    SD_COPY_PROCESS,
    /*
     * FILE and PATH of the result. It stands between the STRING of the file's name and that name's BASE. An
     * absolute name ends the record here, with no item if the call failed. If it surely names the file,
     * libsinsp's tables do not need the PATH, so that is taken only when the payload is wanted.
     */
    SD_COPY_NAMED_FILE,
    /* As SD_COPY_SOCKET, for facts that are only printed, and so taken only when the payload is wanted. */
    SD_COPY_SHOWN_SOCKET,
    /* PATH: the working directory, if the name at `value` is relative and not empty. Otherwise skipped. */
    SD_COPY_BASE,
    /* The same, of the directory descriptor `count`, which may be AT_FDCWD. */
    SD_COPY_BASE_AT,
};

enum sd_copy_flag {
    SD_IF_SUCCEEDED = 1 << 0, /* on an exit: skip the copy if the call failed */
    SD_IF_FAILED = 1 << 1,
    SD_RECEIVES =
        1 << 2, /* IOVEC, MESSAGE, MESSAGES: the call fills the buffers, as far as its result says */
    SD_INDIRECT = 1 << 3,  /* SOCKET, FILE: `value` is the address of the descriptor (pipe, socketpair) */
    SD_WITH_PATH = 1 << 4, /* FILE */
    SD_WITH_ENVIRONMENT = 1 << 5, /* PROCESS */
    SD_IF_GIVEN = 1 << 6,         /* skip the copy if the value `count` is 0; a SOCKET's `unit` may mask it */
    SD_NO_DATA = 1 << 7,          /* IOVEC, MESSAGE: sizes and the address only */
};

#define SD_TEXT_LIMIT 4096  /* the most that `limit` may be; also of a path, argv and the environment */
#define SD_SNAP_LIMIT 64000 /* of I/O data */
#define SD_ADDRESS_LIMIT 128
#define SD_CONTROL_LIMIT 1280 /* holds the 253 descriptors that one message can pass, and credentials */
#define SD_MESSAGE_LIMIT 16
#define SD_PASSED_LIMIT 32

struct sd_copy {
    __u8 kind;  /* enum sd_copy_kind */
    __u8 flags; /* enum sd_copy_flag */
    __u8 value; /* the index of a value */
    __u8 count; /* the index of a value */
    __u16 unit;
    __u16 limit;
};

/* The few calls that the probes treat specially. */
enum sd_role {
    SD_ROLE_PLAIN,
    SD_ROLE_SOCKETCALL,     /* stands for SD_SOCKETCALL_SLOT(argument 0), with the arguments at argument 1 */
    SD_ROLE_ARGS_IN_MEMORY, /* argument 0 points to the 32-bit arguments (the old mmap of i386) */
    SD_ROLE_CLOSES,         /* close, dup2, dup3: its descriptors' classes are known only at the enter */
    SD_ROLE_CLONE,          /* clone; the birth of a kernel thread is recorded as one too */
    SD_ROLE_FORK,           /* fork, vfork, clone3 */
    SD_ROLE_EXECVE,
    SD_ROLE_EXECVEAT,
    SD_ROLE_SIGRETURN, /* rt_sigreturn, which wipes its own number before the exit */
    SD_ROLE_MAPS,      /* mmap, whose executable memory stacks need to know of */
    SD_ROLE_COUNT,
};

#define SD_COPY_LIMIT 6

/* How to see from one argument whether a call, such as an fcntl or a sendto, can change a descriptor. */
struct sd_change_test {
    __u8 argument;   /* its index; 0 if the call has no such test */
    __u8 is_address; /* if set, the test is for a non-NULL argument; if not, for one of `commands` */
    __u16 commands[3];
};

/* A copy plan. */
struct sd_plan {
    __u16 type;         /* the enter's event type; the exit's is one more */
    __u8 role;          /* enum sd_role */
    __u8 arg_count;     /* in registers, of which one argument may take two */
    __u8 changes_state; /* its exit is a state event, and may use the room that rings keep for those */
    __u8 send_flags;    /* the argument that may hold MSG_FASTOPEN, or 0 */
    /*
     * The values that are descriptors which the call acts on or makes, or SD_NO_VALUE. The call belongs to
     * the classes of both. A directory that a path is relative to does not count.
     */
    __u8 descriptors[2];
    struct sd_change_test change_test;
    struct sd_copy copies[2][SD_COPY_LIMIT]; /* of the enter, then of the exit */
    __u8 peek_flags;                         /* the argument that may hold MSG_PEEK, or 0 */
    __u8 messages; /* the argument that lists the messages which the result counts, or 0 */
};

#endif
