/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Facts about files of overlayfs. Its structures are private, so they are restated here, and read in a way
 * that cannot fault.
 */
#ifndef SD_PROBES_OVERLAY_H
#define SD_PROBES_OVERLAY_H

#include "items.h"

#define SD_OVERLAY_SEARCH_LIMIT 64 /* words */
/* Without the option xino directories are numbered from this, and the root comes first. */
#define SD_OVERLAY_FIRST_INODE 2

/* The start of struct ovl_fs since Linux 5.6. In 6.5 a count was put before its two pointers. */
struct sd_overlay {
    __u32 layer_count, system_count;
    __u64 words[3];
};

/*
 * The start of struct ovl_sb: one of the file systems that hold the layers. The upper layer's is first, or
 * else NULL. Its size differs between releases, so their array is searched word by word.
 */
struct sd_overlay_system {
    __u64 super;
    __u32 device, unused;
};

/* It has followed the VFS inode in overlayfs's own since Linux 4.13. NULL if the file is in a lower layer. */
SD_INLINE struct dentry *sd_upper_dentry(struct inode *inode)
{
    struct dentry *upper = NULL;

    sd_peek(&upper, (char *)inode + SD_SIZE_OF(struct inode), sizeof upper);
    return upper;
}

SD_INLINE struct sd_overlay_system sd_overlay_system_at(__u64 systems, __u64 word)
{
    struct sd_overlay_system system;

    sd_peek(&system, (void *)(systems + word * sizeof word), sizeof system);
    return system;
}

/* With xino, a file on the upper layer's file system has the overlay's device. Only the root shows xino. */
SD_INLINE __u32 sd_upper_device(struct super_block *super, __u32 with_xino, __u32 without)
{
    struct inode *root = SD_READ(SD_READ(super, s_root), d_inode);
    struct dentry *upper;

    if (SD_READ(root, i_ino) != SD_OVERLAY_FIRST_INODE)
        return with_xino;
    upper = sd_upper_dentry(root);
    return upper && SD_PEEK(SD_PEEK(upper, d_inode), i_ino) != SD_OVERLAY_FIRST_INODE ? without : 0;
}

/*
 * The device that stat gives for a file other than a directory; 0 if that is not known. Where the layers lie
 * on several file systems each has a device of its own, unless xino has put their index in the inode number.
 */
SD_FILLER __u32 sd_overlay_device(__u64 inode_address, __u32 own_device)
{
    struct inode *inode = (struct inode *)inode_address, *real;
    struct super_block *super = SD_READ(inode, i_sb);
    struct sd_overlay overlay;
    __u64 systems, real_super, word;

    sd_peek(&overlay, SD_READ(super, s_fs_info), sizeof overlay);
    systems = overlay.words[0] >> 32 ? overlay.words[1] : overlay.words[2];
    if (overlay.system_count == 1 || (overlay.system_count == 2 && !sd_overlay_system_at(systems, 0).super))
        return own_device;
    /* The inode by which overlayfs knows the file, even after a copy up. A lower hard link has none. */
    real = SD_READ(inode, i_private);
    if (!real)
        return 0;
    if (SD_PEEK(real, i_ino) != SD_READ(inode, i_ino))
        return own_device;
    real_super = (__u64)SD_PEEK(real, i_sb);
    SD_LOOP
    for (word = 0; word < SD_OVERLAY_SEARCH_LIMIT; word++) {
        struct sd_overlay_system system = sd_overlay_system_at(systems, word);

        if (system.super == real_super)
            return word ? system.device : sd_upper_device(super, own_device, system.device);
    }
    return 0;
}

#endif
