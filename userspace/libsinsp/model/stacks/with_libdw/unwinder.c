/* Walks a stack by its binaries' own unwind tables, and by frame pointers through code that has none. */
#include "model/stacks/unwinder.h"

#include "ground/text/append.h"
#include "kernel.h"
#include "model/stacks/frames.h"
#include "spaces.h"
#include "steps.h"

#include <scap/schema.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME_LIMIT 256
#define TEXT_LIMIT 48000 /* with the kernel's frames it has to fit in an event */

struct unwinder {
    struct spaces spaces;
    struct kernel_names kernel;
};

struct walk {
    struct subject subject;
    struct stack_copy stack;
    struct registers registers;
    bool is_return; /* the program counter follows a call; it does not where a thread was stopped */
    bool came_by_frame_pointer;
    struct sinsp_text *frames;
};

struct unwinder *unwinder_new(struct scap_error *error)
{
    struct unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (!unwinder)
        scap_fail(error, "out of memory");
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    spaces_free(&unwinder->spaces);
    symbols_free(&unwinder->kernel.symbols);
    free(unwinder);
}

void unwinder_learn_kernel(struct unwinder *unwinder)
{
    kernel_names_load(&unwinder->kernel);
}

void unwinder_note_processes(struct unwinder *unwinder, const struct tables *tables)
{
    spaces_read_all(&unwinder->spaces, tables);
}

void unwinder_note_mapping(struct unwinder *unwinder, const struct tables *tables,
                           const struct scap_event *mapping)
{
    spaces_note_mapping(&unwinder->spaces, tables, mapping);
}

/* Without a binary to read, a JIT map may have the name. */
static void append_bare_frame(struct walk *walk, const struct code *code)
{
    uint64_t address = walk->registers.values[PROGRAM_COUNTER];
    char path[256] = "";
    if (code->path)
        snprintf(path, sizeof path, "%s", code->path);
    struct scap_bytes name = spaces_find_jit_name(&walk->subject, address - walk->is_return);
    append_frame_name(walk->frames, name.size || path[0] ? name : bytes_of(FRAME_UNKNOWN));
    text_bytes(walk->frames, "\0", 2);
    if (path[0])
        sinsp_text_printf(walk->frames, "%s+0x%" PRIx64, path, code->address);
    else if (!name.size) /* a JIT moves its functions, whose addresses would only keep equal stacks apart */
        sinsp_text_printf(walk->frames, "0x%" PRIx64, address);
    text_char(walk->frames, '\0');
}

/* A step that no table vouches for counts only if it leads to code. */
static bool try_step(struct walk *walk, bool (*step)(struct registers *, const struct stack_copy *))
{
    struct registers caller = walk->registers;
    if (!step(&caller, &walk->stack))
        return false;
    uint64_t address = caller.values[PROGRAM_COUNTER];
    if (!spaces_find_code(&walk->subject, address).is_mapped &&
        !spaces_find_jit_name(&walk->subject, address - 1).size)
        return false;
    walk->registers = caller;
    return true;
}

static bool step_without_rules(struct walk *walk)
{
    uint64_t *values = walk->registers.values;
    if (values[STACK_POINTER] == walk->subject.image.start_stack ||
        (walk->came_by_frame_pointer && !values[FRAME_POINTER])) {
        values[PROGRAM_COUNTER] = 0; /* this is the outermost frame */
        return true;
    }
    /* The stubs that make system calls, in Go and in libc's clone, have neither a table nor a frame. */
    if (!walk->is_return && try_step(walk, step_out_of_leaf))
        return true;
    return walk->came_by_frame_pointer = try_step(walk, step_by_frame_pointer);
}

/* Names the current frame, and moves to its caller. False if that cannot be found. */
static bool take_frame(struct walk *walk)
{
    struct code code = spaces_find_code(&walk->subject, walk->registers.values[PROGRAM_COUNTER]);
    const struct site *site =
        code.binary ? binary_site(&walk->subject.spaces->binaries, code.binary, code.address, walk->is_return)
                    : NULL;
    if (site && walk->frames->size + site->size > TEXT_LIMIT)
        return false;
    if (site)
        text_bytes(walk->frames, site->frames, site->size);
    else
        append_bare_frame(walk, &code);

    bool has_rules = site && site->rules;
    bool found =
        has_rules ? step_by_rules(&walk->registers, &walk->stack, site->rules) : step_without_rules(walk);
    walk->came_by_frame_pointer &= !has_rules;
    walk->is_return = !site || !site->is_signal_frame;
    return found;
}

static bool take_all_frames(struct walk *walk)
{
    for (int count = 0; count < FRAME_LIMIT && walk->frames->size < TEXT_LIMIT; count++) {
        if (!take_frame(walk))
            return false;
        /* A signal can stop a thread that has called a null pointer. */
        if (!walk->registers.values[PROGRAM_COUNTER] && walk->is_return)
            return true;
    }
    return false;
}

void unwinder_name_frames(struct unwinder *unwinder, const struct tables *tables,
                          const struct sinsp_thread *thread, const struct scap_event *copy,
                          struct sinsp_text *frames, struct sinsp_text *kernel)
{
    static const char cut[] = FRAME_CUT "\0\0";
    struct walk walk = {.subject = {&unwinder->spaces, tables, thread, .time = copy->time}, .frames = frames};
    struct scap_bytes layout = scap_event_param(copy, SCAP_STACKCOPY_ENTER_layout),
                      registers = scap_event_param(copy, SCAP_STACKCOPY_ENTER_registers);
    int64_t holes;
    if (layout.size != sizeof walk.subject.image || registers.size < sizeof walk.registers ||
        !scap_event_integer(copy, SCAP_STACKCOPY_ENTER_holes, &holes))
        return;
    memcpy(&walk.subject.image, layout.data, layout.size);
    memcpy(&walk.registers, registers.data, sizeof walk.registers);
    walk.stack = (struct stack_copy){walk.registers.values[STACK_POINTER],
                                     scap_event_param(copy, SCAP_STACKCOPY_ENTER_memory), (uint32_t)holes};
    binaries_trim(&unwinder->spaces.binaries);
    if (!take_all_frames(&walk))
        text_bytes(frames, cut, sizeof cut);
    kernel_names_append(&unwinder->kernel, scap_event_param(copy, SCAP_STACKCOPY_ENTER_kernel), kernel);
}
