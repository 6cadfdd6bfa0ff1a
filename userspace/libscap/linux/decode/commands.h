/* The sources of calls whose arguments mean something else with each command. */
#ifndef SCAP_DECODE_COMMANDS_H
#define SCAP_DECODE_COMMANDS_H

#include "linux/decode/numbers.h"

/* The selectors of the schema's variants "ptrace" and "keyctl". */
enum {
    AS_NUMBER = 0,
    AS_SIGNAL = 1,
    AS_TEXT = 1,
};

DECODER_STEP void put_ptrace_word(struct params *params, uint64_t word)
{
    put_variant(params, AS_NUMBER, &word, sizeof word);
}

/* `stored` is what `data` points to, which is where a peek leaves its answer. */
static inline void put_ptrace_data(struct params *params, uint64_t request, uint64_t data,
                                   const struct sd_item *stored)
{
    switch (ptrace_requests((uint32_t)request)) {
    case SCAP_PTRACE_REQUESTS_PTRACE_CONT:
    case SCAP_PTRACE_REQUESTS_PTRACE_SINGLESTEP:
    case SCAP_PTRACE_REQUESTS_PTRACE_SYSCALL:
    case SCAP_PTRACE_REQUESTS_PTRACE_DETACH:
        if (data <= UINT8_MAX) {
            put_variant(params, AS_SIGNAL, &(uint8_t){(uint8_t)data}, 1);
            return;
        }
        break;
    case SCAP_PTRACE_REQUESTS_PTRACE_PEEKTEXT:
    case SCAP_PTRACE_REQUESTS_PTRACE_PEEKDATA:
    case SCAP_PTRACE_REQUESTS_PTRACE_PEEKUSR:
        if (stored->size)
            data = stored->size == sizeof(uint32_t) ? u32_at(stored, 0) : u64_at(stored, 0);
        break;
    default:
        break;
    }
    put_ptrace_word(params, data);
}

DECODER_STEP void put_key_number(struct params *params, uint64_t value, size_t long_size)
{
    int64_t number = long_size == sizeof(int32_t) ? (int32_t)value : (int64_t)value;
    put_variant(params, AS_NUMBER, &number, sizeof number);
}

DECODER_STEP void put_key_text(struct params *params, const struct sd_item *text)
{
    mark_truncated(params, text->marks & SD_TRUNCATED);
    if (text->size)
        put_variant(params, AS_TEXT, bytes_of(text), at_most(text->size, SD_TEXT_LIMIT));
    else
        put_absent(params);
}

static inline bool bpf_makes_descriptor(uint64_t command)
{
    enum {
        TOKEN_CREATE = 36
    }; /* newer than the format's names */
    switch (command) {
    case SCAP_BPF_COMMANDS_BPF_MAP_CREATE:
    case SCAP_BPF_COMMANDS_BPF_PROG_LOAD:
    case SCAP_BPF_COMMANDS_BPF_OBJ_GET:
    case SCAP_BPF_COMMANDS_BPF_PROG_GET_FD_BY_ID:
    case SCAP_BPF_COMMANDS_BPF_MAP_GET_FD_BY_ID:
    case SCAP_BPF_COMMANDS_BPF_RAW_TRACEPOINT_OPEN:
    case SCAP_BPF_COMMANDS_BPF_BTF_LOAD:
    case SCAP_BPF_COMMANDS_BPF_BTF_GET_FD_BY_ID:
    case SCAP_BPF_COMMANDS_BPF_LINK_CREATE:
    case SCAP_BPF_COMMANDS_BPF_LINK_GET_FD_BY_ID:
    case SCAP_BPF_COMMANDS_BPF_ENABLE_STATS:
    case SCAP_BPF_COMMANDS_BPF_ITER_CREATE:
    case TOKEN_CREATE:
        return true;
    default:
        return false;
    }
}

#endif
