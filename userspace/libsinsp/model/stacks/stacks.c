#include "model/built_event.h"
#include "model/stacks/frames.h"
#include "model/stacks/unwinder.h"
#include "model/state/memory.h"

#include <stdlib.h>

/* A stack waits only while its thread is between two records, so there are about as many as CPUs. */
#define WAITING_LIMIT 1024
#define WAITING_NS SCAP_NS_PER_SECOND

bool stacks_prepare(struct sinsp *sinsp, bool with_kernel, struct scap_error *error)
{
    struct stacks *stacks = &sinsp->stacks;
    if (!stacks->unwinder) {
        if (!(stacks->unwinder = unwinder_new(error)))
            return false;
        stacks_note_tables(sinsp);
    }
    if (with_kernel)
        unwinder_learn_kernel(stacks->unwinder);
    return true;
}

void stacks_note_tables(struct sinsp *sinsp)
{
    if (sinsp->stacks.unwinder)
        unwinder_note_processes(sinsp->stacks.unwinder, sinsp->tables);
}

static void forget_waiting(struct stacks *stacks)
{
    const struct id_entry *entry;
    for (size_t cursor = 0; (entry = id_map_next(&stacks->waiting, &cursor));)
        free(entry->value);
    id_map_free(&stacks->waiting);
}

void stacks_close_source(struct sinsp *sinsp)
{
    struct stacks *stacks = &sinsp->stacks;
    forget_waiting(stacks);
    free(stacks->current);
    unwinder_free(stacks->unwinder);
    *stacks = (struct stacks){0};
}

static int64_t key_of(int64_t tid, uint64_t type)
{
    return (int64_t)((uint64_t)tid << 16 | type);
}

static void keep(struct stacks *stacks, const struct scap_event *raw)
{
    int64_t owner;
    if (!scap_event_integer(raw, SCAP_STACK_ENTER_owner, &owner))
        return;
    int64_t key = key_of(raw->tid, (uint64_t)owner);
    free(id_map_remove(&stacks->waiting, key));
    if (stacks->waiting.count == WAITING_LIMIT)
        forget_waiting(stacks);
    struct built_event *copy = malloc(sizeof *copy + raw->params_size);
    if (!copy)
        return;
    copy->event = *raw;
    copy->event.params = memcpy(copy->params, raw->params, raw->params_size);
    if (!id_map_put(&stacks->waiting, key, copy))
        free(copy);
}

void stacks_take(struct sinsp *sinsp, const struct scap_event *raw)
{
    struct stacks *stacks = &sinsp->stacks;
    /* No file can make us open the binaries that it names. */
    if (raw->type != SCAP_STACK_ENTER && !stacks->unwinder)
        return;
    if (raw->type == SCAP_MAPPING_ENTER)
        unwinder_note_mapping(stacks->unwinder, sinsp->tables, raw);
    else
        keep(stacks, raw);
}

/* Its owner was lost. One at a time is enough, since every event comes by here until none is left. */
static void forget_an_orphan(struct stacks *stacks, uint64_t now)
{
    size_t cursor = 0;
    const struct id_entry *entry = id_map_next(&stacks->waiting, &cursor);
    if (entry && now - ((const struct built_event *)entry->value)->event.time > WAITING_NS)
        free(id_map_remove(&stacks->waiting, entry->key));
}

void stacks_attach(struct sinsp_event *event)
{
    struct stacks *stacks = &event->sinsp->stacks;
    struct built_event *stack = id_map_remove(&stacks->waiting, key_of(event->raw->tid, event->raw->type));
    forget_an_orphan(stacks, event->raw->time);
    if (stacks->waiting.count)
        interrupt_stream(event->sinsp);
    if (!stack)
        return;
    free(stacks->current);
    stacks->current = stack;
    stacks->has_read_current = false;
    event->marks |= EVENT_HAS_STACK;
    /* The kernel errs towards taking more. */
    const struct stack_choice *choice = event->sinsp->stack_choice.data;
    if (choice && choice->filter && !choice->matches(choice->filter, event)) {
        event->marks &= ~(uint32_t)EVENT_HAS_STACK;
        event->stamp = next_serial(event->sinsp);
    }
}

static struct built_event *unwind(const struct sinsp_event *event, const struct scap_event *copy)
{
    struct unwinder *unwinder = event->sinsp->stacks.unwinder;
    struct sinsp_text frames = {0}, kernel = {0};
    if (event->thread)
        unwinder_name_frames(unwinder, event->sinsp->tables, event->thread, copy, &frames, &kernel);
    const struct scap_bytes values[] = {
        [SCAP_STACK_ENTER_owner] = scap_event_param(copy, SCAP_STACKCOPY_ENTER_owner),
        [SCAP_STACK_ENTER_left_out] = {"", 1},
        [SCAP_STACK_ENTER_frames] = {frames.data, frames.size},
        [SCAP_STACK_ENTER_kernel] = {kernel.data, kernel.size},
    };
    struct built_event *stack = NULL;
    if (!frames.failed && !kernel.failed)
        stack = built_event_new(SCAP_STACK_ENTER, values, sizeof values / sizeof *values);
    sinsp_text_free(&frames);
    sinsp_text_free(&kernel);
    return stack;
}

static bool is_left_out(const struct scap_event *stack)
{
    int64_t left_out;
    return scap_event_integer(stack, SCAP_STACK_ENTER_left_out, &left_out) && left_out;
}

static void read_current(const struct sinsp_event *event, struct stacks *stacks)
{
    struct built_event *taken = stacks->current;
    stacks->has_read_current = true;
    if (taken->event.type == SCAP_STACKCOPY_ENTER) {
        stacks->current = unwind(event, &taken->event);
        free(taken);
    }
    if (!stacks->current) {
        state_ran_out(event->sinsp);
        return;
    }
    struct scap_event *stack = &stacks->current->event;
    stack->time = event->raw->time;
    stack->tid = event->raw->tid;
    stack->flags |= SCAP_EVENT_STATE_ONLY;
    ++*(is_left_out(stack) ? &stacks->left_out : &stacks->given);
}

const struct scap_event *event_stack(const struct sinsp_event *event)
{
    if (!(event->marks & EVENT_HAS_STACK))
        return NULL;
    struct stacks *stacks = &event->sinsp->stacks;
    if (!stacks->has_read_current)
        read_current(event, stacks);
    return stacks->current ? &stacks->current->event : NULL;
}

struct scap_bytes event_frames(const struct sinsp_event *event)
{
    static const char left_out[] = FRAME_LEFT_OUT "\0\0";
    const struct scap_event *stack = event_stack(event);
    if (!stack)
        return NO_BYTES;
    return is_left_out(stack) ? (struct scap_bytes){left_out, sizeof left_out}
                              : scap_event_param(stack, SCAP_STACK_ENTER_frames);
}
