#include "model/stacks/frames.h"
#include "questions/fields/rows.h"

#define INDENT "\n    "

/* A frame with no name goes by its binary's own name and its address. */
static struct scap_bytes short_name(const struct frame *frame)
{
    if (frame->function.size)
        return frame->function;
    size_t start = frame->place.size;
    while (start && frame->place.data[start - 1] != '/')
        start--;
    return bytes_after(frame->place, start);
}

/* Adds the name of frame number `at`, unless the field's index picks another. */
static void append_name(const struct sinsp_field *field, struct sinsp_text *text, int64_t at,
                        struct scap_bytes name)
{
    if (field->index == FIELD_NO_INDEX && at)
        text_char(text, ';');
    if (field->index == FIELD_NO_INDEX || field->index == at)
        append_value(text, name);
}

static struct scap_bytes kernel_frames(const struct sinsp_event *event)
{
    const struct scap_event *stack = event_stack(event);
    return stack ? scap_event_param(stack, SCAP_STACK_ENTER_kernel) : NO_BYTES;
}

BUILDER(user_stack)
{
    struct scap_bytes frames = event_frames(event);
    int64_t count = 0;
    for (struct frame frame; frames_next(&frames, &frame); count++)
        append_name(field, text, count, short_name(&frame));
    return count && field->index < count;
}

BUILDER(kernel_stack)
{
    struct scap_bytes frames = kernel_frames(event), name;
    int64_t count = 0;
    for (; bytes_next_item(&frames, '\0', &name); count++)
        append_name(field, text, count, name);
    return count && field->index < count;
}

static void append_between(struct sinsp_text *text, const char *before, struct scap_bytes part,
                           const char *after)
{
    if (!part.size)
        return;
    text_string(text, before);
    sinsp_text_append_printable(text, part.data, part.size);
    text_string(text, after);
}

BUILDER(user_lines)
{
    struct scap_bytes frames = event_frames(event);
    for (struct frame frame; frames_next(&frames, &frame);) {
        append_between(text, INDENT, frame.function.size ? frame.function : frame.place, "");
        append_between(text, " at ", frame.source, "");
        append_between(text, " (", frame.function.size ? frame.place : NO_BYTES, ")");
    }
    return true;
}

BUILDER(kernel_lines)
{
    struct scap_bytes frames = kernel_frames(event), name;
    while (bytes_next_item(&frames, '\0', &name))
        append_between(text, INDENT, name, " (kernel)");
    return true;
}

static const struct field_row ROWS[] = {
    BUILT_FIELD(
        "evt.stack", EVENT, user_stack,
        "The functions that led to the call or signal, leaf first, joined by semicolons; [N] picks one.",
        .argument = ARGUMENT_INDEX),
    BUILT_FIELD(
        "evt.stack.lines", EVENT, user_lines,
        "The same with source lines and addresses, each on a new line. Empty if the event has no stack.",
        .style = STYLE_RENDERED),
    BUILT_FIELD(
        "evt.kstack", EVENT, kernel_stack,
        "On an exit: the kernel's functions in which the call waited longest, in the form of evt.stack.",
        .argument = ARGUMENT_INDEX, .needs = NEED_ENTER),
    BUILT_FIELD("evt.kstack.lines", EVENT, kernel_lines, "The same, each on a new line, or empty.",
                .style = STYLE_RENDERED, .needs = NEED_ENTER),
};

const struct field_class STACK_FIELDS = {
    .title = "Stacks",
    .about =
        "A live capture takes stacks for the events from which these are read. --stacks narrows that, and "
        "has -w save them.",
    ROWS_OF(ROWS),
    .needs = NEED_STACK,
};
