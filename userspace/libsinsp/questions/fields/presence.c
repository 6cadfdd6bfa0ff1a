/* What an event's type alone says about a field. Filters and push-down specialise on this. */
#include "questions/fields/io.h"
#include "questions/fields/params.h"
#include "questions/fields/paths.h"
#include "questions/fields/rows.h"

bool field_may_exist(const struct sinsp_field *field, unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    if (!info)
        return false;
    /* A row of the tables is an event of this type. */
    if (type == SCAP_NOTIFICATION_ENTER && field->row->flags & FIELD_OF_TABLES)
        return true;
    switch (field->row->presence) {
    case ON_FD:
        return type_has_fd(info);
    case ON_EXIT:
        return scap_type_is_exit(type);
    case ON_RESULT:
        return info->result_param != SCAP_NO_PARAM;
    case ON_IO:
        return type_is_io(info);
    case ON_IO_RESULT:
        return type_is_counted(info) && info->result_param != SCAP_NO_PARAM;
    case ON_DATA:
        return type_payload_param(info) != SCAP_NO_PARAM;
    case ON_PARAM:
        return field_param_search(field, info) != SCAP_NO_PARAM;
    case ON_FD_LIST:
        return has_param(info, SCAP_P_fds);
    case ON_PATH:
        return type_has_path(type);
    case ON_PROCINFO:
        return type == SCAP_PROCINFO_ENTER;
    case ON_REQUEST:
        return type == SCAP_REQUEST_ENTER;
    case ON_DEATH:
        return type == SCAP_DEATH_ENTER || type == SCAP_PROCEXIT_ENTER;
    default:
        return true;
    }
}

bool field_asks_for(const struct sinsp_field *field, unsigned type)
{
    return field->row->presence >= ON_DEATH && field_may_exist(field, type);
}

bool field_type_value(struct sinsp_field *field, unsigned type, struct sinsp_value *value)
{
    const struct field_row *row = field->row;
    const struct scap_type_info *info = scap_type_info(type);
    if (!info)
        return false;
    if (row->scope != FIELD_OF_TYPE && !(row->is_settled && row->is_settled(info)))
        return false;
    struct scap_event raw = {.type = (uint16_t)type};
    struct sinsp_event event = {
        .raw = &raw, .info = info, .marks = EVENT_FD_FOUND, .fd_number = NO_FD_NUMBER};
    return row->extract(field, &event, value);
}
