#include "model/parsers/parsers.h"

const struct scap_event *sinsp_event_raw(const struct sinsp_event *event)
{
    return event->raw;
}

const struct scap_type_info *sinsp_event_info(const struct sinsp_event *event)
{
    return event->info;
}

uint64_t sinsp_event_number(const struct sinsp_event *event)
{
    return event->number;
}

/* When the kernel leaves events out, a thread's last enter may be that of an earlier call of the same type.
 */
static __attribute__((noinline)) bool subjects_differ(const struct sinsp_event *event)
{
    const struct scap_type_info *enter_info = event->sinsp->handling[event->enter->type].info;
    int64_t before, after;
    return raw_integer(event->enter, enter_info->fd_param, &before) &&
           raw_integer(event->raw, event->info->fd_param, &after) && before != after;
}

/* A hidden enter was written with its exit. Any other is sure only if every plan has taken such calls. */
static __attribute__((noinline)) bool may_have_lapsed(const struct sinsp_event *event)
{
    int64_t number;
    const struct sinsp_fd *fd = raw_integer(event->raw, event->info->fd_param, &number)
                                    ? fd_table_get(event->thread->fds, number)
                                    : NULL;
    bool is_file =
        fd && (fd->kind == SCAP_FD_FILE || fd->kind == SCAP_FD_DIRECTORY || fd->kind == SCAP_FD_PIPE);
    return !(event->enter->flags & SCAP_EVENT_STATE_ONLY) &&
           event->sinsp->lapsed_classes[event->raw->type / 2] &
               (is_file ? SCAP_CLASS_NOT_SOCKET : SCAP_ANY_CLASS);
}

static inline bool may_be_of_other_call(const struct sinsp_event *event)
{
    return (event->enter->time < event->sinsp->paired_since && may_have_lapsed(event)) ||
           (event->info->fd_param != SCAP_NO_PARAM && subjects_differ(event));
}

static inline const struct scap_event *own_enter(const struct sinsp_event *event)
{
    const struct scap_event *enter = event->enter;
    if (!enter)
        return NULL;
    /* On x86, older drivers report a successful execveat as an execve. */
    if (enter->type + 1 != event->raw->type &&
        !(enter->type == SCAP_EXECVEAT_ENTER && event->raw->type == SCAP_EXECVE_EXIT))
        return NULL;
    if (event->thread->enter_number <= event->sinsp->stream.gap_number && !(enter->flags & SCAP_EVENT_URING))
        return NULL;
    return event->sinsp->selective && may_be_of_other_call(event) ? NULL : enter;
}

const struct scap_event *event_enter(const struct sinsp_event *event)
{
    return own_enter(event);
}

/* The enter that has the parameter which this exit lacks at `index`, or NULL. */
static inline const struct scap_event *enter_with(const struct sinsp_event *event, unsigned index)
{
    if (index >= event->info->param_count || event->info->params[index].enter_param == SCAP_NO_PARAM)
        return NULL;
    const struct scap_event *enter = own_enter(event);
    return enter && enter->type + 1 == event->raw->type ? enter : NULL;
}

struct scap_bytes event_param(const struct sinsp_event *event, unsigned index)
{
    if (index < event->raw->param_count)
        return scap_event_param(event->raw, index);
    const struct scap_event *enter = enter_with(event, index);
    return enter ? scap_event_param(enter, event->info->params[index].enter_param) : NO_BYTES;
}

bool event_integer(const struct sinsp_event *event, unsigned index, int64_t *value)
{
    if (index < event->raw->param_count)
        return scap_event_integer(event->raw, index, value);
    const struct scap_event *enter = enter_with(event, index);
    return enter && scap_event_integer(enter, event->info->params[index].enter_param, value);
}

/* scap_param_index(), remembered. An entry is the index plus two, so that 0 is neither one nor SCAP_NO_PARAM.
 */
static inline unsigned param_index(struct sinsp *sinsp, unsigned type, unsigned name_id)
{
    uint8_t *entry = &sinsp->param_indexes[type][name_id];
    if (!*entry)
        *entry = (uint8_t)(scap_param_index(sinsp->handling[type].info, name_id) + 2);
    return (uint8_t)(*entry - 2);
}

/* The event that holds a named parameter, which is this one or its enter, and its index there. */
static inline __attribute__((always_inline)) const struct scap_event *
find_named(const struct sinsp_event *event, unsigned name_id, unsigned *index)
{
    *index = param_index(event->sinsp, event->raw->type, name_id);
    if (*index < event->raw->param_count)
        return event->raw;
    const struct scap_event *enter = enter_with(event, *index);
    if (enter) {
        *index = event->info->params[*index].enter_param;
        return enter;
    }
    if (!event->enter)
        return NULL;
    *index = param_index(event->sinsp, event->enter->type, name_id);
    return *index == SCAP_NO_PARAM ? NULL : event_enter(event);
}

struct scap_bytes event_named_param(const struct sinsp_event *event, unsigned name_id)
{
    unsigned index;
    const struct scap_event *holder = find_named(event, name_id, &index);
    return holder ? scap_event_param(holder, index) : NO_BYTES;
}

struct scap_bytes event_named_text(const struct sinsp_event *event, unsigned name_id)
{
    return bytes_before(event_named_param(event, name_id), '\0');
}

bool event_named_integer(const struct sinsp_event *event, unsigned name_id, int64_t *value)
{
    unsigned index;
    const struct scap_event *holder = find_named(event, name_id, &index);
    return holder && scap_event_integer(holder, index, value);
}

bool event_subject(const struct sinsp_event *event, int64_t *number)
{
    if (event->info->fd_param < event->raw->param_count)
        return raw_integer(event->raw, event->info->fd_param, number);
    const struct scap_event *enter = own_enter(event);
    if (!enter)
        return false;
    const struct scap_type_info *info = event->sinsp->handling[enter->type].info;
    return raw_integer(enter, info->fd_param, number);
}

void event_find_fd(struct sinsp_event *event)
{
    int64_t number;
    event->sinsp->stream.fd_lookups++;
    if (!event_subject(event, &number))
        event_set_fd(event, NULL, NO_FD_NUMBER);
    else
        event_set_fd(event, event->thread ? fd_table_get(event->thread->fds, number) : NULL, number);
    if (!event->thread)
        return;
    if (event->info->effect == SCAP_EFFECT_OPEN && scap_type_is_exit(event->raw->type))
        show_failed_open(event);
    else if (event->raw->type == SCAP_CONNECT_ENTER)
        show_connect_target(event);
    else if (event->fd && event->fd->has_passing_peer)
        show_unknown_sender(event);
}

bool type_is_transfer(const struct scap_type_info *info)
{
    return info->effect == SCAP_EFFECT_TRANSFER;
}

bool event_transfer_ends(const struct sinsp_event *event, int64_t *source, int64_t *target)
{
    static const uint16_t names[][2] = {
        {SCAP_P_in_fd, SCAP_P_out_fd},
        {SCAP_P_fd_in, SCAP_P_fd_out},
        {SCAP_P_fdin, SCAP_P_fdout},
    };
    if (!type_is_transfer(event->info))
        return false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (event_named_integer(event, names[i][0], source))
            return event_named_integer(event, names[i][1], target);
    }
    return false;
}

bool event_io_bytes(const struct sinsp_event *event, uint64_t *bytes)
{
    const struct scap_type_info *info = event->info;
    if (!scap_type_moves_bytes(info))
        return false;
    int64_t count;
    if (!event_result(event, &count) || count < 0)
        return false;
    if (info->effect == SCAP_EFFECT_RECEIVE && event_named_param(event, SCAP_P_peeked).data)
        count = 0; /* the same bytes will be read again */
    bool counts_messages = event->raw->type == SCAP_SENDMMSG_EXIT || event->raw->type == SCAP_RECVMMSG_EXIT;
    if (count && counts_messages && !event_named_integer(event, SCAP_P_size, &count))
        return false;
    *bytes = (uint64_t)count;
    return true;
}

unsigned sinsp_event_sides(const struct sinsp_event *event)
{
    return type_is_transfer(event->info) && scap_type_is_exit(event->raw->type) ? 2 : 1;
}

void sinsp_event_view(struct sinsp_event *event, enum sinsp_side side)
{
    if (sinsp_event_sides(event) == 1)
        return;
    event->marks &= ~(uint32_t)(EVENT_FD_FOUND | EVENT_READ_SIDE | EVENT_WRITE_SIDE);
    event->stamp = next_serial(event->sinsp);
    if (side == SINSP_SIDE_USUAL)
        return;
    event->marks |= side == SINSP_SIDE_READ ? EVENT_READ_SIDE : EVENT_WRITE_SIDE;
    int64_t source, target;
    if (!event->thread || !event_transfer_ends(event, &source, &target)) {
        event_set_fd(event, NULL, NO_FD_NUMBER);
        return;
    }
    int64_t number = side == SINSP_SIDE_READ ? source : target;
    event_set_fd(event, fd_table_get(event->thread->fds, number), number);
}
