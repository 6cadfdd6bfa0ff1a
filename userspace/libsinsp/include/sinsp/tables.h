/* The threads, descriptors and containers that a handle knows at this moment. */
#ifndef SINSP_TABLES_H
#define SINSP_TABLES_H

#include <sinsp/sinsp.h>

/*
 * A row is an event that stands for a thread, or for a thread and one of its descriptors, so that fields and
 * filters work on it. It lives for the length of the visit. A visitor returns false to end the walk.
 */
typedef bool sinsp_row_visitor(void *context, struct sinsp_event *row);

/* By rising id and number. The second walks the thread of a row or an event. False if memory ran out. */
SCAP_API bool sinsp_each_thread(struct sinsp *sinsp, sinsp_row_visitor *visit, void *context);
SCAP_API bool sinsp_each_fd(struct sinsp_event *event, sinsp_row_visitor *visit, void *context);

/* The row for a descriptor of the event's thread, until the next such call or event. NULL if it is unknown.
 */
SCAP_API struct sinsp_event *sinsp_fd_row(struct sinsp_event *event, int64_t number);

/* A row with nothing but a time, for the fields that show one. It lasts as long as the row above. */
SCAP_API struct sinsp_event *sinsp_time_row(struct sinsp *sinsp, uint64_t time);

/*
 * Describe the thread and the descriptor of a row or an event; false if it has none. `size` is that of the
 * struct. An IP socket's source is its client and its destination its server; a listener has only a source.
 */
SCAP_API bool sinsp_describe_thread(struct sinsp_event *event, struct scap_thread *thread, size_t size);
SCAP_API bool sinsp_describe_fd(struct sinsp_event *event, struct scap_fd *fd, size_t size);

/* The same for every number that dup and fork give one open file, and for no other file. 0 if there is none.
 */
SCAP_API uint64_t sinsp_fd_identity(struct sinsp_event *event);

struct sinsp_container_summary {
    struct scap_bytes id, name, image, type; /* a name or image that is not known is empty */
};

typedef bool sinsp_container_visitor(void *context, const struct sinsp_container_summary *container);

/* In no set order. */
SCAP_API void sinsp_each_container(struct sinsp *sinsp, sinsp_container_visitor *visit, void *context);

#endif
