#include "model/parsers/parsers.h"

void parse_blocked(struct sinsp_event *event)
{
    if (!event->thread)
        return;
    bool is_blocked = event->raw->type == SCAP_BLOCKED_ENTER && event->raw->param_count;
    note_change(event, is_blocked || event->thread->blocked);
    thread_set_blocked(event_tables(event), event->thread, is_blocked ? event->raw : NULL);
}
