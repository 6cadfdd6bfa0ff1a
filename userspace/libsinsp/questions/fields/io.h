/* What kind of work a type of event does with descriptors. */
#ifndef SINSP_QUESTIONS_FIELDS_IO_H
#define SINSP_QUESTIONS_FIELDS_IO_H

#include "model/event.h"

/* False only if no event of this type has a descriptor. */
static inline bool type_has_fd(const struct scap_type_info *info)
{
    return info->flags & (SCAP_TYPE_CREATES_FD | SCAP_TYPE_DESTROYS_FD | SCAP_TYPE_USES_FD) ||
           info->fd_param != SCAP_NO_PARAM || info->effect == SCAP_EFFECT_NEW_FD;
}

static inline bool type_is_io(const struct scap_type_info *info)
{
    return info->flags & (SCAP_TYPE_READS_FD | SCAP_TYPE_WRITES_FD) || info->effect == SCAP_EFFECT_TRANSFER;
}

/* Whether its category is that of its descriptor. */
static inline bool type_follows_fd(const struct scap_type_info *info)
{
    return info->category >= SCAP_CATEGORY_IO_READ && info->category <= SCAP_CATEGORY_IO_OTHER;
}

/* Whether evt.buflen takes its result for a count of bytes. */
static inline bool type_is_counted(const struct scap_type_info *info)
{
    return type_is_io(info) || type_follows_fd(info);
}

/* The index of the I/O data, or SCAP_NO_PARAM. */
unsigned type_payload_param(const struct scap_type_info *info);

/* The I/O data; empty if none was kept, and no value for an event that has no such parameter. */
struct scap_bytes event_payload(const struct sinsp_event *event);

static inline bool fd_is_on_disk(const struct sinsp_fd *fd)
{
    return fd->kind == SCAP_FD_FILE || fd->kind == SCAP_FD_DIRECTORY;
}

/* The event's descriptor, unless that only stands for the path of a failed open. */
static inline struct sinsp_fd *event_open_fd(struct sinsp_event *event)
{
    struct sinsp_fd *fd = event_fd(event);
    return event->fd_number < 0 ? NULL : fd;
}

#endif
