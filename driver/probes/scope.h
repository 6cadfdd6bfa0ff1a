/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Which processes a capture sees: all but libscap's own, or those of one process tree. */
#ifndef SD_PROBES_SCOPE_H
#define SD_PROBES_SCOPE_H

SD_INLINE __u8 sd_membership(struct sd_capture *capture, __u32 pid)
{
    __u8 *member;

    if (pid == sd_settings_of(capture)->own_pid)
        return SD_OUTSIDE;
    if (!sd_is_scoped(capture))
        return SD_INSIDE;
    member = sd_scope_byte(capture, pid);
    return sd_exists(member) ? SD_LOAD(*member) : SD_OUTSIDE;
}

SD_INLINE bool sd_sees(struct sd_capture *capture, struct task_struct *task)
{
    return sd_membership(capture, SD_FIELD(task, tgid)) == SD_INSIDE;
}

SD_INLINE void sd_set_membership(struct sd_capture *capture, __u32 pid, __u8 membership)
{
    __u8 *member = sd_scope_byte(capture, pid);

    if (sd_exists(member))
        SD_STORE(*member, membership);
}

#endif
