/* From one frame's registers to its caller's, by a copy of the stack. */
#ifndef SINSP_MODEL_STACKS_STEPS_H
#define SINSP_MODEL_STACKS_STEPS_H

#include <scap/base.h>

#include <elfutils/libdw.h>

/* DWARF's numbers for the registers. The program counter follows the last. */
#ifdef __aarch64__
#define FRAME_POINTER 29
#define STACK_POINTER 31
#define PROGRAM_COUNTER 32
#else
#define FRAME_POINTER 6
#define STACK_POINTER 7
#define PROGRAM_COUNTER 16
#endif

struct registers {
    uint64_t values[PROGRAM_COUNTER + 1];
};

struct stack_copy {
    uint64_t start;
    struct scap_bytes bytes;
    uint32_t holes; /* bit n: the nth page of 4 KiB that it touches is missing */
};

/* Each is false if the caller cannot be found. Past the outermost frame the program counter is 0. */
bool step_by_rules(struct registers *registers, const struct stack_copy *stack, Dwarf_Frame *rules);
bool step_by_frame_pointer(struct registers *registers, const struct stack_copy *stack);
/* For a function that has put nothing on the stack. */
bool step_out_of_leaf(struct registers *registers, const struct stack_copy *stack);

#endif
