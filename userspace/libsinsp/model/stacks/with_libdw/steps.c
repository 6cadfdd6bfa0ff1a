#include "steps.h"

#include <dwarf.h>
#include <string.h>

#define PAGE 4096
#define DEPTH_LIMIT 8
#define WORD sizeof(uint64_t)

#ifdef __aarch64__
#define LINK_REGISTER 30
#define ADDRESS_BITS ((1ULL << 48) - 1) /* pointer authentication signs the rest */
#else
#define ADDRESS_BITS UINT64_MAX
#endif

static bool read_word(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - stack->start;
    if (address % WORD || offset >= stack->bytes.size || stack->bytes.size - offset < WORD ||
        (stack->holes >> (address / PAGE - stack->start / PAGE) & 1))
        return false;
    memcpy(word, stack->bytes.data + offset, WORD);
    return true;
}

/* Evaluates as much of DWARF's expressions as compilers and hand-written frames use. */
struct evaluation {
    const struct registers *registers;
    const struct stack_copy *stack;
    uint64_t frame_address; /* DWARF's CFA: the caller's stack pointer */
    uint64_t values[DEPTH_LIMIT];
    size_t depth;
};

static bool push(struct evaluation *state, uint64_t value)
{
    if (state->depth == DEPTH_LIMIT)
        return false;
    state->values[state->depth++] = value;
    return true;
}

static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
    return number <= PROGRAM_COUNTER && push(state, state->registers->values[number] + offset);
}

static bool combine(struct evaluation *state, unsigned operation)
{
    if (state->depth < 2)
        return false;
    uint64_t right = state->values[--state->depth], left = state->values[--state->depth];
    switch (operation) {
    case DW_OP_plus:
        return push(state, left + right);
    case DW_OP_minus:
        return push(state, left - right);
    case DW_OP_mul:
        return push(state, left * right);
    case DW_OP_and:
        return push(state, left & right);
    case DW_OP_shl:
        return push(state, left << right % 64);
    case DW_OP_ge:
        return push(state, (int64_t)left >= (int64_t)right);
    default:
        return false;
    }
}

static bool apply(struct evaluation *state, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(state, op->atom - (unsigned)DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(state, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return push_register(state, op->atom - (unsigned)DW_OP_breg0, op->number);
    uint64_t *top = state->depth ? &state->values[state->depth - 1] : NULL;
    switch (op->atom) {
    case DW_OP_bregx:
        return push_register(state, op->number, op->number2);
    case DW_OP_regx:
        return push_register(state, op->number, 0);
    case DW_OP_call_frame_cfa:
        return push(state, state->frame_address);
    case DW_OP_plus_uconst:
        return push(state, op->number) && combine(state, DW_OP_plus);
    case DW_OP_deref:
        return top && read_word(state->stack, *top, top);
    case DW_OP_stack_value:
        return true;
    default:
        return combine(state, op->atom);
    }
}

static bool evaluate(struct evaluation *state, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
    state->depth = 0;
    for (size_t i = 0; i < count; i++)
        if (!apply(state, &ops[i]))
            return false;
    if (state->depth)
        *result = state->values[state->depth - 1];
    return state->depth;
}

/* Leaves `value` alone if the register was not saved, and sets `is_undefined` if the rules say so. */
static bool restore(struct evaluation *state, Dwarf_Frame *rules, int number, uint64_t *value,
                    bool *is_undefined)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    uint64_t result;
    if (dwarf_frame_register(rules, number, room, &ops, &count) != 0)
        return false;
    *is_undefined = !count && ops;
    if (!count)
        return true;
    if (!evaluate(state, ops, count, &result))
        return false;
    if (ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
        return read_word(state->stack, result, value);
    *value = result;
    return true;
}

bool step_by_rules(struct registers *registers, const struct stack_copy *stack, Dwarf_Frame *rules)
{
    const struct registers callee = *registers;
    struct evaluation state = {.registers = &callee, .stack = stack};
    int return_register = dwarf_frame_info(rules, NULL, NULL, NULL);
    Dwarf_Op *ops;
    size_t count;
    if (return_register < 0 || return_register > PROGRAM_COUNTER || dwarf_frame_cfa(rules, &ops, &count) != 0)
        return false;
    bool has_frame = evaluate(&state, ops, count, &state.frame_address), is_undefined;
    uint64_t return_address = callee.values[return_register];
    if (!restore(&state, rules, return_register, &return_address, &is_undefined) ||
        !(has_frame || is_undefined))
        return false;
    return_address = is_undefined ? 0 : return_address & ADDRESS_BITS;
    /* One that cannot be read lies below the stack pointer, and so has been restored already. */
    for (int number = 0; number < PROGRAM_COUNTER; number++)
        restore(&state, rules, number, &registers->values[number], &is_undefined);
    registers->values[STACK_POINTER] = state.frame_address;
    registers->values[PROGRAM_COUNTER] = return_address;
    return return_address != callee.values[PROGRAM_COUNTER] ||
           state.frame_address != callee.values[STACK_POINTER];
}

bool step_by_frame_pointer(struct registers *registers, const struct stack_copy *stack)
{
    uint64_t *values = registers->values, frame = values[FRAME_POINTER], return_address;
    if (frame < values[STACK_POINTER] || !read_word(stack, frame + WORD, &return_address) ||
        !return_address || !read_word(stack, frame, &values[FRAME_POINTER]))
        return false;
    values[STACK_POINTER] = frame + 2 * WORD;
    values[PROGRAM_COUNTER] = return_address & ADDRESS_BITS;
    return true;
}

bool step_out_of_leaf(struct registers *registers, const struct stack_copy *stack)
{
    uint64_t *values = registers->values;
#ifdef __aarch64__
    (void)stack;
    values[PROGRAM_COUNTER] = values[LINK_REGISTER] & ADDRESS_BITS;
    return true;
#else
    values[STACK_POINTER] += WORD;
    return read_word(stack, values[STACK_POINTER] - WORD, &values[PROGRAM_COUNTER]);
#endif
}
