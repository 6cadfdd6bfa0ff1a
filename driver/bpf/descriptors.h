/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* From a descriptor to its file, and on to its socket. */
#ifndef SD_BPF_DESCRIPTORS_H
#define SD_BPF_DESCRIPTORS_H

/*
 * eBPF cannot take a reference to a file, so one that another thread closes meanwhile may be described
 * wrongly.
 */
struct sd_held_file {
    struct file *file;
    bool is_typed; /* the verifier knows the pointer's type, and allows plain loads through it */
};

SD_INLINE struct sd_held_file sd_hold_in_any_table(struct fdtable *table, __u32 fd)
{
    struct file *file = NULL;

    if (fd < table->max_fds)
        file = SD_READ((struct sd_held_file *)(table->fd + fd), file);
    SD_KEEP(file); /* otherwise the compiler no longer sees `is_typed` as a constant */
    return (struct sd_held_file){file};
}

#ifdef SD_CASTS

#define SD_WITH_DESCRIPTOR(own_task, fd, use, ...)                                                           \
    use(sd_hold_in_any_table((own_task)->files->fdt, fd), ##__VA_ARGS__)

#else

/* The verifier keeps an element's type only at a constant index, so a binary search makes each index one. */
SD_INLINE struct sd_held_file sd_hold_in_fd_array(struct files_struct *files, __u32 fd)
{
    struct file **slot = &files->fd_array[0];

    SD_UNROLL
    for (__u32 step = NR_OPEN_DEFAULT / 2; step; step /= 2) {
        if (fd >= step) {
            fd -= step;
            slot += step;
            SD_OPAQUE(slot);
        }
    }
    return (struct sd_held_file){*slot, true};
}

/*
 * A process's first 64 descriptors are in an array inside files_struct, until it needs a larger table. The
 * verifier knows the type of that array's files, so reading them needs no helper calls.
 */
#define SD_WITH_DESCRIPTOR(own_task, fd, use, ...)                                                           \
    ({                                                                                                       \
        struct files_struct *files = (own_task)->files;                                                      \
        struct fdtable *table = files->fdt;                                                                  \
        __u32 index = (fd);                                                                                  \
        table == &files->fdtab &&index < NR_OPEN_DEFAULT                                                     \
            ? use(sd_hold_in_fd_array(files, index), ##__VA_ARGS__)                                          \
            : use(sd_hold_in_any_table(table, index), ##__VA_ARGS__);                                        \
    })

#endif

SD_INLINE struct sd_held_file sd_hold_executable(struct mm_struct *mm)
{
    return (struct sd_held_file){mm ? SD_READ(mm, exe_file) : NULL};
}

SD_INLINE void sd_release_file(struct sd_held_file held)
{
}

SD_INLINE bool sd_closes_on_exec(__u32 fd)
{
    __u64 bits;

    bpf_probe_read_kernel(&bits, sizeof bits, sd_current()->files->fdt->close_on_exec + fd / 64);
    return bits >> fd % 64 & 1;
}

/*
 * bpf_sock_from_file() needs a typed pointer. Without one, the file's private data is read as if it were a
 * socket, which cannot fault, and is taken for one if it has a valid type and points back to the file.
 */
SD_INLINE struct sock *sd_sock_of(struct sd_held_file held, __u16 *type)
{
    struct socket *socket = held.is_typed ? bpf_sock_from_file(held.file) : SD_READ(held.file, private_data);
    __u64 room[4];
    struct sd_view view;

    if (!socket)
        return NULL;
    view = SD_VIEW(held.is_typed, room, sizeof room, socket, state, sk);
    *type = SD_SEE(view, socket, type);
    if (!held.is_typed && (SD_SEE(view, socket, file) != held.file || *type - 1U >= SOCK_PACKET))
        return NULL;
    return SD_SEE(view, socket, sk);
}

#endif
