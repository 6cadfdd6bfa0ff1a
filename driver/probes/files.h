/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Facts about open files, and the kernel's own paths. */
#ifndef SD_PROBES_FILES_H
#define SD_PROBES_FILES_H

#include "items.h"
#include "overlay.h"

#define SD_NAME_LIMIT 256 /* of one name in a path, with its NUL */
#define SD_PATH_DEPTH_LIMIT 64

SD_INLINE char *sd_end_of_path(struct sd_item *item)
{
    return sd_bytes(item) + sd_bounded(sd_size_of(item), SD_TEXT_LIMIT);
}

/*
 * Takes in the name just written at the path's end. False, and marked, if there is none or it passes `limit`.
 */
SD_INLINE bool sd_extend_path(struct sd_item *item, __u64 name_size, __u64 limit)
{
    __u64 size = item->size + name_size;

    if (!name_size || size > limit) {
        item->marks |= SD_TRUNCATED;
        return false;
    }
    item->size = size;
    return true;
}

SD_INLINE bool sd_append_name(struct sd_item *item, const char *name, __u64 limit)
{
    return sd_extend_path(item, sd_read_name(sd_end_of_path(item), name, SD_NAME_LIMIT), limit);
}

/* Unused bytes of the ring, as scratch space for a view. */
SD_INLINE void *sd_room_after(struct sd_item *item)
{
    return sd_bytes(item) + sd_bounded(SD_ALIGN(sd_size_of(item)), SD_TEXT_LIMIT);
}

/* The state of a walk up a path. Kernel addresses are integers, since eBPF passes no others to a filler. */
struct sd_path_walk {
    __u64 dentry, mount, mount_root;
    __u64 root_dentry, root_mount; /* the thread's root, where the walk ends */
};

SD_INLINE bool sd_is_at_root(const struct sd_path_walk *walk)
{
    return walk->dentry == walk->root_dentry && walk->mount == walk->root_mount;
}

SD_INLINE int sd_leave_mount(struct sd_path_walk *walk, struct sd_item *item)
{
    struct vfsmount *mount = (struct vfsmount *)walk->mount;
    struct dentry *mount_point;
    struct vfsmount *above = sd_parent_mount(mount, &mount_point, sd_room_after(item));

    if (!above)
        item->marks |= SD_TRUNCATED;
    else if (above == mount)
        item->marks |= SD_UNREACHABLE;
    if (!above || above == mount)
        return 0;
    walk->dentry = (__u64)mount_point;
    walk->mount = (__u64)above;
    walk->mount_root = (__u64)SD_READ(above, mnt_root);
    return 1;
}

/* Goes up by one mount, one name, or both. Returns 0 once the path is finished. */
SD_SMALL_FILLER int sd_climb(sd_place place, struct sd_path_walk *walk)
{
    struct sd_item *item = sd_exists(walk) ? sd_memory_at(place) : NULL;
    struct dentry *dentry, *parent;
    const unsigned char *name;
    struct sd_view view;

    if (!sd_exists(item) || sd_is_at_root(walk))
        return 0;
    if (walk->dentry == walk->mount_root) {
        if (!sd_leave_mount(walk, item) || sd_is_at_root(walk))
            return 0;
        if (walk->dentry == walk->mount_root)
            return 1;
    }
    dentry = (struct dentry *)walk->dentry;
    view = SD_VIEW(false, sd_room_after(item), SD_VIEW_ROOM, dentry, d_hash.pprev, d_name.name);
    if (!item->size && !SD_SEE(view, dentry, d_hash.pprev))
        item->marks = SD_DELETED;
    parent = SD_SEE(view, dentry, d_parent);
    name = SD_SEE(view, dentry, d_name.name);
    if (parent == dentry && item->size) {
        item->marks |= SD_TRUNCATED; /* the file is no longer below its mount's root */
        return 0;
    }
    if (!sd_append_name(item, (const char *)name, SD_TEXT_LIMIT))
        return 0;
    if (parent == dentry)
        item->marks = SD_PSEUDO;
    walk->dentry = (__u64)parent;
    return parent != dentry && !sd_is_at_root(walk);
}

/*
 * Walks up under RCU alone, because d_path() may take a lock that sleeps on PREEMPT_RT. A rename at the same
 * moment can therefore give a mixture of the two paths.
 */
SD_FILLER sd_place sd_fill_path(sd_place place, __u64 mount, __u64 dentry)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_PATH);
    struct fs_struct *fs = SD_FIELD(sd_current(), fs);
    struct sd_path_walk walk = {dentry, mount};
    int depth;

    if (!sd_exists(item))
        return place;
    if (!fs || !mount || !dentry)
        return sd_fill_empty(place, SD_ITEM_PATH, SD_UNREADABLE);
    walk.root_dentry = (__u64)SD_FIELD(fs, root.dentry);
    walk.root_mount = (__u64)SD_FIELD(fs, root.mnt);
    walk.mount_root = (__u64)SD_READ((struct vfsmount *)mount, mnt_root);
    SD_LOOP
    for (depth = 0; depth < SD_PATH_DEPTH_LIMIT; depth++) {
        if (!sd_climb(place, &walk))
            return sd_after(place, item);
    }
    item->marks |= SD_TRUNCATED;
    return sd_after(place, item);
}

SD_INLINE sd_place sd_fill_file_path(sd_place place, struct file *file)
{
    void *room = sd_memory_at(place);
    struct sd_view view;

    if (!file || !sd_exists(room))
        return sd_fill_empty(place, SD_ITEM_PATH, SD_UNREADABLE);
    view = SD_VIEW(false, room, SD_VIEW_ROOM, file, f_path.mnt, f_path.dentry);
    return sd_fill_path(place, (__u64)SD_SEE(view, file, f_path.mnt),
                        (__u64)SD_SEE(view, file, f_path.dentry));
}

SD_INLINE sd_place sd_fill_cwd(sd_place place, struct task_struct *task)
{
    struct fs_struct *fs = SD_FIELD(task, fs);

    if (!fs)
        return sd_fill_empty(place, SD_ITEM_PATH, SD_UNREADABLE);
    return sd_fill_path(place, (__u64)SD_READ(fs, pwd.mnt), (__u64)SD_READ(fs, pwd.dentry));
}

SD_INLINE sd_place sd_fill_held_path(struct sd_held_file held, sd_place place)
{
    return sd_fill_file_path(place, held.file);
}

SD_INLINE bool sd_is_relative(__u64 name)
{
    char first_letter;

    return name && sd_read_user(&first_letter, name, 1) && first_letter && first_letter != '/';
}

SD_FILLER sd_place sd_fill_base(sd_place place, __u64 name, int dirfd)
{
    if (!sd_is_relative(name))
        return sd_fill_empty(place, SD_ITEM_BYTES, SD_SKIPPED);
    if (dirfd == AT_FDCWD)
        return sd_fill_cwd(place, sd_current());
    return SD_WITH_DESCRIPTOR(sd_current(), dirfd, sd_fill_held_path, place);
}

SD_INLINE void sd_describe_file(struct sd_file *facts, struct sd_held_file held, int fd, void *room)
{
    struct sd_view view = SD_VIEW(held.is_typed, room, SD_VIEW_ROOM, held.file, f_inode, f_mode);
    struct inode *inode = SD_SEE(view, held.file, f_inode);
    struct super_block *super;

    facts->fd = fd;
    facts->open_flags = SD_SEE(view, held.file, f_flags);
    facts->flags = SD_SEE(view, held.file, f_mode) & FMODE_CREATED ? SD_FILE_CREATED : 0;
    view = SD_VIEW(held.is_typed, room, SD_VIEW_ROOM, inode, i_mode, i_ino);
    facts->mode = SD_SEE(view, inode, i_mode);
    facts->inode = SD_SEE(view, inode, i_ino);
    super = SD_SEE(view, inode, i_sb);
    facts->device = SD_READ_AS(held.is_typed, super, s_dev);
    facts->fs_magic = facts->device >> SD_MINOR_BITS ? 0 : SD_READ_AS(held.is_typed, super, s_magic);
    if (SD_RARELY(facts->fs_magic == OVERLAYFS_SUPER_MAGIC)) {
        facts->flags |= sd_upper_dentry(inode) ? SD_FILE_UPPER_LAYER : SD_FILE_LOWER_LAYER;
        if ((facts->mode & S_IFMT) != S_IFDIR)
            facts->device = sd_overlay_device((__u64)SD_READ(held.file, f_inode), facts->device);
    } else if (SD_RARELY(facts->fs_magic == BTRFS_SUPER_MAGIC)) {
        facts->device = 0; /* stat gives the subvolume's, which btrfs keeps to itself */
    }
}

SD_INLINE sd_place sd_fill_held_file(struct sd_held_file held, sd_place place, struct sd_item *item, int fd,
                                     __u32 how)
{
    if (held.file) {
        struct sd_file *facts = (struct sd_file *)sd_bytes(item);

        sd_describe_file(facts, held, fd, facts + 1);
        if (how & SD_HOW_PASSED && sd_closes_on_exec(fd))
            facts->flags |= SD_FILE_CLOSE_ON_EXEC;
        /* The name of a temporary file is its directory's. */
        if (SD_RARELY(facts->open_flags & __O_TMPFILE) && how & SD_HOW_NAMED)
            how |= SD_WITH_PATH;
        item->size = sizeof *facts;
    } else {
        item->marks = SD_UNREADABLE;
    }
    place = sd_after(place, item);
    return how & SD_WITH_PATH ? sd_fill_file_path(place, held.file) : place;
}

SD_FILLER sd_place sd_fill_file(sd_place place, __u64 value, __u32 how)
{
    int fd = sd_descriptor(value, how);
    struct sd_item *item = sd_open_item(place, SD_ITEM_FILE);

    if (!sd_exists(item))
        return place;
    return SD_WITH_DESCRIPTOR(sd_current(), fd, sd_fill_held_file, place, item, fd, how);
}

#endif
