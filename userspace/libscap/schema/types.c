/* Look-ups in the generated tables, and the reading of integer parameters by their type. */
#include "schema/tables.h"

static const struct {
    const char *name;
    uint8_t size;
} param_types[] = {
    [SCAP_INT8] = {"INT8", 1},
    [SCAP_INT16] = {"INT16", 2},
    [SCAP_INT32] = {"INT32", 4},
    [SCAP_INT64] = {"INT64", 8},
    [SCAP_UINT8] = {"UINT8", 1},
    [SCAP_UINT16] = {"UINT16", 2},
    [SCAP_UINT32] = {"UINT32", 4},
    [SCAP_UINT64] = {"UINT64", 8},
    [SCAP_FLAGS8] = {"FLAGS8", 1},
    [SCAP_FLAGS16] = {"FLAGS16", 2},
    [SCAP_FLAGS32] = {"FLAGS32", 4},
    [SCAP_ENUMFLAGS8] = {"ENUMFLAGS8", 1},
    [SCAP_ENUMFLAGS16] = {"ENUMFLAGS16", 2},
    [SCAP_ENUMFLAGS32] = {"ENUMFLAGS32", 4},
    [SCAP_ERRNO] = {"ERRNO", 8},
    [SCAP_FD] = {"FD", 8},
    [SCAP_PID] = {"PID", 8},
    [SCAP_UID] = {"UID", 4},
    [SCAP_GID] = {"GID", 4},
    [SCAP_SIGSET] = {"SIGSET", 4},
    [SCAP_RELTIME] = {"RELTIME", 8},
    [SCAP_ABSTIME] = {"ABSTIME", 8},
    [SCAP_MODE] = {"MODE", 4},
    [SCAP_SYSCALLID] = {"SYSCALLID", 2},
    [SCAP_SIGTYPE] = {"SIGTYPE", 1},
    [SCAP_CHARBUF] = {"CHARBUF", 0},
    [SCAP_FSPATH] = {"FSPATH", 0},
    [SCAP_FSRELPATH] = {"FSRELPATH", 0},
    [SCAP_BYTEBUF] = {"BYTEBUF", 0},
    [SCAP_SOCKADDR] = {"SOCKADDR", 0},
    [SCAP_SOCKTUPLE] = {"SOCKTUPLE", 0},
    [SCAP_FDLIST] = {"FDLIST", 0},
    [SCAP_DYN] = {"DYN", 0},
};

static bool is_param_type(enum scap_param_type type)
{
    return (unsigned)type < sizeof param_types / sizeof *param_types;
}

unsigned scap_param_type_size(enum scap_param_type type)
{
    return is_param_type(type) ? param_types[type].size : 0;
}

const char *scap_param_type_name(enum scap_param_type type)
{
    return is_param_type(type) ? param_types[type].name : NULL;
}

const struct scap_type_info *scap_type_info(unsigned type)
{
    return type < SCAP_TYPE_LIMIT && scap_types[type].name ? &scap_types[type] : NULL;
}

const char *scap_category_name(unsigned category)
{
    return category < SCAP_CATEGORY_COUNT ? scap_category_names[category] : NULL;
}

const struct scap_flag_set *scap_flag_set_named(const char *name)
{
    const struct scap_flag_set *const *set = scap_flag_sets;
    while (*set && strcmp((*set)->name, name) != 0)
        set++;
    return *set;
}

unsigned scap_param_index(const struct scap_type_info *info, unsigned name_id)
{
    for (unsigned i = 0; i < info->param_count; i++) {
        if (info->params[i].name_id == name_id)
            return i;
    }
    return SCAP_NO_PARAM;
}

bool scap_event_integer(const struct scap_event *event, unsigned index, int64_t *value)
{
    struct scap_bytes bytes = scap_event_param(event, index);
    if (!bytes.data)
        return false;
    const struct scap_param_info *param = &scap_types[event->type].params[index];
    if (bytes.size != param->size)
        return false;
    if (bytes.size == sizeof *value) {
        memcpy(value, bytes.data, sizeof *value);
    } else if (bytes.size == sizeof(uint32_t)) {
        uint32_t narrow;
        memcpy(&narrow, bytes.data, sizeof narrow);
        *value = param->is_signed ? (int64_t)(int32_t)narrow : (int64_t)narrow;
    } else if (bytes.size == sizeof(uint16_t)) {
        uint16_t narrow;
        memcpy(&narrow, bytes.data, sizeof narrow);
        *value = param->is_signed ? (int16_t)narrow : narrow;
    } else {
        uint8_t narrow = (uint8_t)bytes.data[0];
        *value = param->is_signed ? (int8_t)narrow : narrow;
    }
    return true;
}

bool scap_event_is_description(const struct scap_event *event)
{
    static const char container[] = "container";
    if (event->type == SCAP_ASYNCEVENT_ENTER) {
        struct scap_bytes name = scap_event_param(event, SCAP_ASYNCEVENT_ENTER_name);
        return name.size == sizeof container && !memcmp(name.data, container, sizeof container);
    }
    unsigned effect = scap_type_info(event->type)->effect;
    return effect == SCAP_EFFECT_CONTAINER || effect == SCAP_EFFECT_USER_ADDED ||
           effect == SCAP_EFFECT_USER_DELETED || effect == SCAP_EFFECT_GROUP_ADDED ||
           effect == SCAP_EFFECT_GROUP_DELETED || event->type == SCAP_ORIGIN_ENTER;
}
