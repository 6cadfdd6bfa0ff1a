/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probes in this folder are compiled twice: into the module and as eBPF. This is all that they ask of
 * either; kmod/primitives.h and bpf/primitives.h supply it.
 *
 * Functions
 *   SD_INLINE                 always inlined
 *   SD_SUBROUTINE             inlined in eBPF, and a function in the module
 *   SD_FILLER                 a global function in eBPF: up to five integers or pointers to our structs
 *   SD_SMALL_FILLER           the same, but the module may inline it
 *   SD_CAPTURE_FILLER         the same with a `capture`; call it through SD_WITH_CAPTURE
 *   SD_LONG_LOOP              defines a function that repeats a filler until it returns 0
 * Kernel memory
 *   SD_FIELD, SD_FOLLOW       a field, or an RCU pointer, of something reached from a probe's own pointers
 *   SD_READ, SD_READ_FOLLOW   the same, of anything that is kept alive; a pointer read so may go to a filler
 *   SD_READ_AS                SD_FIELD if the verifier knows the pointer's type, and otherwise SD_READ
 *   SD_VIEW, SD_SEE           the same for several fields. eBPF may copy those from `first` to `last` at once
 *   SD_LOW_HALF, SD_ADDRESS   32 bits of such a field that is a pointer, or a whole pointer, as a plain
 * number SD_PEEK, sd_peek          of something that may be freed meanwhile; zeros if it cannot be read
 *   sd_read_name              a string, with its NUL; returns its size
 *   sd_peek_string            the same, of one that may be freed meanwhile; it may write past the NUL
 *   sd_order_reads            a read barrier; sd_order_writes is its partner
 *   sd_save_kernel_stack      the return addresses of a thread that is on no CPU; returns how many
 * The verifier (the module ignores these)
 *   SD_LOOP, SD_UNROLL        keep the next loop as one, or unroll it
 *   SD_OPAQUE                 hides a value from the compiler, which would rewrite the test that bounds it
 *   SD_FORGET                 hides it from the verifier, which then follows the rest once for all its values
 * Files
 *   SD_WITH_DESCRIPTOR        calls a function with the descriptor's file, which is held meanwhile, or NULL
 *   sd_hold_executable, sd_release_file
 *   sd_sock_of                NULL if the file is no socket
 * User memory, which is never faulted in
 *   sd_read_user, sd_read_user_string
 *   sd_read_user_to_item      the same as the first, but it may write past `size`
 * The capture
 *   sd_settings_of, sd_scope_byte, sd_ring_of, sd_wake_reader
 *   sd_claim                  atomically sets a word that is 0; false if it was not
 *   sd_exchange               atomically replaces a word, as a full barrier, and returns its old value
 *   sd_pin, sd_unpin          stay on this CPU, unpreempted and within RCU; they nest
 *   sd_place, sd_memory_at    a position in a ring, as an integer, and its address
 *   sd_confine_items          keeps those addresses inside the ring that is being written
 *   sd_fetch_add              adds atomically to a word that libscap changes too, and returns its old value
 *   sd_exists                 whether a lookup succeeded; always, in the module
 * and accessors for the kernel's structures that differ between releases.
 */
#ifndef SD_PROBES_PRIMITIVES_H
#define SD_PROBES_PRIMITIVES_H

#define SD_LONG_LOOP_LIMIT 1024 /* UIO_MAXIOV: the most iovecs or messages in one call */
#define SD_VIEW_ROOM 80         /* spare bytes past the end of a record, since eBPF has little stack */

#define SD_INLINE static inline __attribute__((__always_inline__))
#define SD_RARELY(condition) __builtin_expect(!!(condition), 0)
/* Makes the compiler keep an address in a register, and not compute it again for each use. */
#define SD_KEEP(pointer) __asm__("" : "+r"(pointer))
#define SD_LOAD(object) (*(const volatile __typeof__(object) *)&(object))
#define SD_STORE(object, value) (*(volatile __typeof__(object) *)&(object) = (value))

#endif
