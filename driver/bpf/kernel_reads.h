/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* SD_READ and views: loads through a pointer whose type the verifier may not know. */
#ifndef SD_BPF_KERNEL_READS_H
#define SD_BPF_KERNEL_READS_H

#define SD_COPY_FIELD(pointer, field)                                                                        \
    ({                                                                                                       \
        __typeof__(pointer) from = (pointer);                                                                \
        __typeof__(from->field) value_read;                                                                  \
        bpf_probe_read_kernel((void *)&value_read, sizeof value_read, &from->field);                         \
        value_read;                                                                                          \
    })

#ifdef SD_CASTS

/* Since Linux 6.2. The call becomes a move, and a load through its result costs a seventh of a helper's. */
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym;

/*
 * The cast is always to timespec64, whose first member is an integer. So the verifier takes even a pointer
 * that is read this way for a number, which can be passed to a filler.
 */
#define SD_READ(pointer, field)                                                                              \
    ({                                                                                                       \
        __typeof__(pointer) from = (pointer);                                                                \
        *(__typeof__(from->field) *)bpf_rdonly_cast((const void *)&from->field,                              \
                                                    bpf_core_type_id_kernel(struct timespec64));             \
    })

#include "probes/plain_views.h"

#else

#define SD_READ SD_COPY_FIELD
#define SD_READ_AS(is_typed, pointer, field) ((is_typed) ? (pointer)->field : SD_READ(pointer, field))

/*
 * A copy of some neighbouring fields. The verifier sees these members as constants, and drops the branches on
 * them.
 */
struct sd_view {
    char *room;
    __u64 start, size; /* of the part that has been copied there */
    bool is_typed;
};

SD_INLINE struct sd_view sd_take_view(bool is_typed, void *room, __u64 room_size, void *whole, __u64 start,
                                      __u64 end)
{
    struct sd_view view = {room, start, end - start, is_typed};

    if (is_typed)
        return view;
    SD_OPAQUE(view.size);
    if (view.size <= room_size)
        bpf_probe_read_kernel(room, view.size, (char *)whole + start);
    else
        view.size = 0;
    return view;
}

/*
 * One more helper call costs as much as copying eight more words. If `room` is on the stack, `first` must be
 * aligned to a word.
 */
#define SD_VIEW(is_typed, room, room_size, pointer, first, last)                                             \
    sd_take_view(is_typed, room, room_size, pointer, SD_OFFSET_OF(__typeof__(*(pointer)), first),            \
                 SD_OFFSET_OF(__typeof__(*(pointer)), last) + sizeof((pointer)->last))

#define SD_SEE_COPY(view, pointer, field)                                                                    \
    ({                                                                                                       \
        __u64 at = SD_OFFSET_OF(__typeof__(*(pointer)), field) - (view).start;                               \
        SD_OPAQUE(at);                                                                                       \
        at < (view).size ? *(__typeof__((pointer)->field) *)((view).room + at) : SD_READ(pointer, field);    \
    })
#define SD_SEE(view, pointer, field) ((view).is_typed ? (pointer)->field : SD_SEE_COPY(view, pointer, field))

#endif

#endif
