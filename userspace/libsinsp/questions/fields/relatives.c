#include "questions/fields/relatives.h"

static const struct sinsp_thread *ancestor(const struct sinsp_thread *thread, uint64_t generations)
{
    if (generations > ANCESTRY_LIMIT)
        return NULL;
    for (thread = thread->process->leader; thread && generations; generations--)
        thread = thread_parent(thread);
    return thread;
}

int64_t process_id_led_by(const struct sinsp_process *process, enum relative leader)
{
    if (leader == RELATIVE_SESSION_LEADER)
        return process->sid;
    return leader == RELATIVE_GROUP_LEADER ? process->pgid : process->vpgid;
}

/* If the leader is gone, or cannot be looked up by its id, the oldest ancestor that shares the id stands in.
 */
static const struct sinsp_thread *leader_of(const struct sinsp_event *event, enum relative leader)
{
    const struct sinsp_thread *thread = event->thread;
    int64_t id = process_id_led_by(thread->process, leader);
    if (id < 0)
        return NULL;
    bool is_global = leader != RELATIVE_VIRTUAL_GROUP_LEADER || thread->process->vpid == thread->process->pid;
    const struct sinsp_thread *found = is_global ? tables_thread(event->sinsp->tables, id) : NULL;
    if (found)
        return found;
    for (unsigned step = 0; step < ANCESTRY_LIMIT; step++) {
        const struct sinsp_thread *parent = thread_parent(thread);
        if (!parent || process_id_led_by(parent->process, leader) != id ||
            (!is_global && thread->process->vpid == id))
            break;
        thread = parent;
    }
    return thread->process->leader;
}

const struct sinsp_thread *thread_relative(const struct sinsp_field *field, const struct sinsp_event *event)
{
    if (!event->thread)
        return NULL;
    switch (field->row->variant) {
    case RELATIVE_PARENT:
        return thread_parent(event->thread);
    case RELATIVE_ANCESTOR:
        if (field->index != FIELD_NO_INDEX)
            return ancestor(event->thread, (uint64_t)field->index);
        return ancestor(event->thread, field->nth == FIELD_NTH_SHOWN ? 0 : field->nth + 1);
    default:
        return leader_of(event, field->row->variant);
    }
}
