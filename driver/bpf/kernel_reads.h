/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* SD_READ and SD_READ_PAIR: loads through a pointer whose type the verifier does not know. */
#ifndef SD_BPF_KERNEL_READS_H
#define SD_BPF_KERNEL_READS_H

#define SD_COPY_FIELD(pointer, field)                                                                        \
    ({                                                                                                       \
        __typeof__(pointer) from = (pointer);                                                                \
        __typeof__(from->field) value_read;                                                                  \
        bpf_probe_read_kernel((void *)&value_read, sizeof value_read, &from->field);                         \
        value_read;                                                                                          \
    })

#define SD_READ_APART(room, pointer, first, first_to, second, second_to)                                     \
    ((void)(room), (first_to) = SD_READ(pointer, first), (second_to) = SD_READ(pointer, second))

#ifdef SD_CASTS

/* Since Linux 6.2. The call becomes a move, and a load through its result costs a seventh of a helper's. */
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym;

/* Every field is loaded as the integer that starts a timespec64, so a pointer too can go to a filler. */
#define SD_READ(pointer, field)                                                                              \
    ({                                                                                                       \
        __typeof__(pointer) from = (pointer);                                                                \
        *(__typeof__(from->field) *)bpf_rdonly_cast((const void *)&from->field,                              \
                                                    bpf_core_type_id_kernel(struct timespec64));             \
    })
#define SD_READ_PAIR SD_READ_APART

#else

#define SD_READ SD_COPY_FIELD

/* A call of the helper costs as much as eight more words in one. The verifier drops the branch not taken. */
#define SD_READ_PAIR(room, pointer, first, first_to, second, second_to)                                      \
    do {                                                                                                     \
        __typeof__(pointer) whole = (pointer);                                                               \
        void *words = (room);                                                                                \
        __u64 first_at = SD_OFFSET_OF(__typeof__(*whole), first);                                            \
        __u64 second_at = SD_OFFSET_OF(__typeof__(*whole), second);                                          \
        __u64 start = first_at & ~7ULL;                                                                      \
        first_at -= start;                                                                                   \
        second_at -= start;                                                                                  \
        SD_OPAQUE(first_at);                                                                                 \
        SD_OPAQUE(second_at);                                                                                \
        if (second_at >= SD_PAIR_ROOM) {                                                                     \
            SD_READ_APART(room, whole, first, first_to, second, second_to);                                  \
            break;                                                                                           \
        }                                                                                                    \
        bpf_probe_read_kernel(words, (second_at & ~7ULL) + 8, (char *)whole + start);                        \
        (first_to) = *(__typeof__(whole->first) *)((char *)words + first_at);                                \
        (second_to) = *(__typeof__(whole->second) *)((char *)words + second_at);                             \
    } while (0)

#endif

#endif
