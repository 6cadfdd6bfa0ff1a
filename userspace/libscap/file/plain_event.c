#include "plain_event.h"

bool plain_param_needs_value(const struct scap_param_info *param)
{
    return param->type != SCAP_BYTEBUF && param->type != SCAP_SOCKADDR && param->type != SCAP_SOCKTUPLE;
}

/* What stands for "no value": -1 for ids and descriptors, otherwise zero, an empty text or an empty list. */
static struct scap_bytes filler(const struct scap_param_info *param)
{
    static const char zeros[1 + sizeof(uint64_t)];
    static const char ones[] = "\xff\xff\xff\xff\xff\xff\xff\xff";
    switch (param->type) {
    case SCAP_FD:
    case SCAP_PID:
    case SCAP_UID:
    case SCAP_GID:
        return (struct scap_bytes){ones, param->size};
    case SCAP_CHARBUF:
    case SCAP_FSPATH:
    case SCAP_FSRELPATH:
        return (struct scap_bytes){zeros, 1};
    case SCAP_FDLIST:
        return (struct scap_bytes){zeros, sizeof(uint16_t)};
    case SCAP_DYN:
        return (struct scap_bytes){zeros, 1 + scap_param_type_size(param->variants[0])};
    default:
        return (struct scap_bytes){zeros, param->size};
    }
}

/* An older type of the same call has other parameters, or the same in another order. */
static void match_by_name(struct param_list *to, const struct scap_type_info *older,
                          const struct scap_type_info *info, const struct param_list *from)
{
    to->count = older->file_param_count;
    for (unsigned i = 0; i < to->count; i++) {
        unsigned match = scap_param_index(info, older->params[i].name_id);
        bool fits = match < from->count && info->params[match].type == older->params[i].type;
        to->values[i] = fits ? from->values[match] : (struct scap_bytes){NULL, 0};
    }
}

/* Says whether the id that is left gives the true type. */
static bool limit_syscall_id(struct plain_event *plain, unsigned type, const struct scap_type_info *older)
{
    struct scap_bytes *value = &plain->params.values[SCAP_SYSCALL_ENTER_ID];
    bool has_id = plain->params.count && value->size == sizeof(uint16_t);
    unsigned id = has_id ? load16((const uint8_t *)value->data) : 0;
    if (id < PLAIN_SYSCALL_ID_LIMIT)
        return type == SCAP_GENERIC_TYPE(id, plain->type);
    *value = filler(&older->params[SCAP_SYSCALL_ENTER_ID]);
    return false;
}

/*
 * Shortens the biggest parameter: I/O data is cut, and any other value, which cutting would malform, is
 * emptied.
 */
static void shrink_biggest(struct param_list *params, const struct scap_type_info *info, size_t excess)
{
    unsigned biggest = 0;
    for (unsigned i = 1; i < params->count; i++)
        if (params->values[i].size > params->values[biggest].size)
            biggest = i;
    struct scap_bytes *value = &params->values[biggest];
    if (info->params[biggest].type == SCAP_BYTEBUF && value->size > excess)
        value->size -= excess;
    else
        *value = filler(&info->params[biggest]);
}

/* sysdig 0.29.3 crashes on the exit of an execveat that succeeded, which its own driver gives as an execve's.
 */
static unsigned file_type_of(unsigned type, const struct param_list *params)
{
    const struct scap_bytes *result = &params->values[SCAP_EXECVEAT_EXIT_res];
    if (type == SCAP_EXECVEAT_EXIT && params->count && result->size == sizeof(int64_t) &&
        !load64((const uint8_t *)result->data))
        type = SCAP_EXECVE_EXIT;
    return scap_type_info(type)->file_type;
}

void plain_event_make(struct plain_event *plain, unsigned type, const struct param_list *params)
{
    if (type_is_written_blank(type)) {
        *plain = (struct plain_event){.type = FILE_TYPE_BLANK};
        return;
    }
    plain->type = (uint16_t)file_type_of(type, params);
    const struct scap_type_info *info = scap_type_info(type), *older = scap_type_info(plain->type);
    bool is_generic = plain->type <= FILE_TYPE_GENERIC_EXIT;
    plain->is_large = older->flags & SCAP_TYPE_LARGE;
    plain->is_exact = (is_generic || plain->type == type) && params->count <= older->file_param_count;
    if (is_generic || plain->type == type) {
        plain->params.count =
            params->count < older->file_param_count ? params->count : older->file_param_count;
        memcpy(plain->params.values, params->values, plain->params.count * sizeof params->values[0]);
    } else {
        match_by_name(&plain->params, older, info, params);
    }
    if (is_generic && !limit_syscall_id(plain, type, older))
        plain->is_exact = false;

    for (unsigned i = 0; i < plain->params.count; i++) {
        if (!plain->params.values[i].size && plain_param_needs_value(&older->params[i])) {
            plain->params.values[i] = filler(&older->params[i]);
            plain->is_exact = false;
        }
    }
    while (!plain->is_large) {
        size_t length = EVENT_HEADER_SIZE + param_list_size(&plain->params, 0, sizeof(uint16_t));
        if (length <= PLAIN_LENGTH_LIMIT)
            break;
        shrink_biggest(&plain->params, older, length - PLAIN_LENGTH_LIMIT);
        plain->is_exact = false;
    }
}
