#include "uring.h"

#include "linux/decode/decode.h"
#include "linux/decode/params.h"

#include <stdlib.h>
#include <sys/syscall.h>

#define NAMES_SIZE_LIMIT (8U << 20)
/* Two paths and a struct. */
#define NAMES_RECORD_LIMIT (4 * SD_TEXT_LIMIT)

#define FD SD_OPERAND_FD
#define OFFSET SD_OPERAND_OFFSET
#define ADDRESS SD_OPERAND_ADDRESS
#define LENGTH SD_OPERAND_LENGTH
#define FLAGS SD_OPERAND_FLAGS
#define ADDRESS_LENGTH SD_OPERAND_ADDRESS_LENGTH

#define AS(call, more_traits, ...)                                                                           \
    .slot = SYS_##call, .traits = SD_OP_SHOWN | (more_traits), .operands = {__VA_ARGS__}
#define ON_FILE(call, more_traits, ...) AS(call, SD_OP_ON_FILE | (more_traits), FD, __VA_ARGS__)
#define QUIET .traits = SD_OP_QUIET

#define ACCEPT_MULTISHOT 1
#define RECEIVE_MULTISHOT 2
#define SEND_BUNDLE 16

/* By Linux's opcode. One that is not listed gets a notice. */
/* clang-format off */
static const struct sd_operation_plan plans[] = {
    [1] = {ON_FILE(readv, SD_OP_VECTOR, ADDRESS, LENGTH)},
    [2] = {ON_FILE(writev, SD_OP_VECTOR, ADDRESS, LENGTH)},
    [3] = {ON_FILE(fsync, 0, 0)},
    [4] = {ON_FILE(read, 0, ADDRESS, LENGTH)}, /* into a fixed buffer */
    [5] = {ON_FILE(write, 0, ADDRESS, LENGTH)},
    [8] = {ON_FILE(sync_file_range, 0, OFFSET, LENGTH, FLAGS)},
    [9] = {ON_FILE(sendmsg, SD_OP_MESSAGE, ADDRESS, FLAGS)},
    [10] = {ON_FILE(recvmsg, SD_OP_MESSAGE | SD_OP_RECEIVES, ADDRESS, FLAGS), .multishot_flags = RECEIVE_MULTISHOT},
    [13] = {ON_FILE(accept4, SD_OP_MAKES_FILE, ADDRESS, OFFSET, FLAGS), .multishot_flags = ACCEPT_MULTISHOT},
    [16] = {ON_FILE(connect, 0, ADDRESS, OFFSET)},
    [17] = {ON_FILE(fallocate, 0, LENGTH, OFFSET, ADDRESS)},
    [18] = {AS(openat, SD_OP_MAKES_FILE, FD, ADDRESS, FLAGS, LENGTH)},
    [19] = {AS(close, SD_OP_CLOSES, FD)},
    [21] = {AS(statx, 0, FD, ADDRESS, FLAGS, LENGTH, OFFSET)},
    [22] = {ON_FILE(read, 0, ADDRESS, LENGTH)},
    [23] = {ON_FILE(write, 0, ADDRESS, LENGTH)},
    [26] = {ON_FILE(sendto, 0, ADDRESS, LENGTH, FLAGS, OFFSET, ADDRESS_LENGTH), .multishot_flags = SEND_BUNDLE},
    [27] = {ON_FILE(recvfrom, 0, ADDRESS, LENGTH, FLAGS), .multishot_flags = RECEIVE_MULTISHOT},
    [28] = {AS(openat2, SD_OP_MAKES_FILE, FD, ADDRESS, OFFSET, LENGTH)},
    [34] = {ON_FILE(shutdown, 0, LENGTH)},
    [35] = {AS(renameat2, 0, FD, ADDRESS, LENGTH, OFFSET, FLAGS)},
    [36] = {AS(unlinkat, 0, FD, ADDRESS, FLAGS)},
    [37] = {AS(mkdirat, 0, FD, ADDRESS, LENGTH)},
    [38] = {AS(symlinkat, 0, ADDRESS, FD, OFFSET)},
    [39] = {AS(linkat, 0, FD, ADDRESS, LENGTH, OFFSET, FLAGS)},
    [45] = {AS(socket, SD_OP_MAKES_FILE, FD, OFFSET, LENGTH)},
    [47] = {ON_FILE(sendto, 0, ADDRESS, LENGTH, FLAGS, OFFSET, ADDRESS_LENGTH)}, /* zero-copy */
    [48] = {ON_FILE(sendmsg, SD_OP_MESSAGE, ADDRESS, FLAGS)},
    [49] = {ON_FILE(read, SD_OP_ALWAYS_MULTISHOT, ADDRESS, LENGTH)},
    [54] = {ON_FILE(dup, 0, 0)}, /* gives a fixed file a descriptor */
    [55] = {ON_FILE(ftruncate, 0, OFFSET)},
    [56] = {ON_FILE(bind, 0, ADDRESS, OFFSET)},
    [57] = {ON_FILE(listen, 0, LENGTH)},
    [60] = {ON_FILE(readv, SD_OP_VECTOR, ADDRESS, LENGTH)}, /* into a fixed buffer */
    [61] = {ON_FILE(writev, SD_OP_VECTOR, ADDRESS, LENGTH)},

    [0] = {QUIET}, [63] = {QUIET},                               /* nop */
    [6] = {QUIET}, [7] = {QUIET}, [29] = {QUIET}, [59] = {QUIET}, /* poll and epoll */
    [11] = {QUIET}, [12] = {QUIET}, [14] = {QUIET}, [15] = {QUIET}, /* timeouts and cancelling */
    [20] = {QUIET}, [31] = {QUIET}, [32] = {QUIET}, [40] = {QUIET}, /* the ring's files, buffers and messages */
    [24] = {QUIET}, [25] = {QUIET}, [43] = {QUIET}, [44] = {QUIET}, /* advice, and reading attributes */
    [50] = {QUIET}, [51] = {QUIET}, [52] = {QUIET}, [53] = {QUIET}, /* waitid and futexes */
};
/* clang-format on */

void uring_set_plans(struct sd_uring_settings *settings)
{
    for (size_t opcode = 0; opcode < sizeof plans / sizeof *plans; opcode++) {
        struct sd_operation_plan *plan = &settings->plans[opcode];
        *plan = plans[opcode];
        plan->first_name = SD_NO_VALUE;
        const struct sd_copy *copies = scap_plans[plan->slot].copies[1];
        for (size_t i = SD_COPY_LIMIT; i-- > 0;)
            if (sd_is_early_copy(&copies[i]))
                plan->first_name = copies[i].value;
    }
}

bool uring_is_selected(const struct scap_selection *selection)
{
    bool is_selected = !selection || selection->types[SCAP_NETBYTES_ENTER].clauses;
    for (const struct sd_operation_plan *plan = plans;
         !is_selected && plan < plans + sizeof plans / sizeof *plans; plan++)
        is_selected = plan->traits & SD_OP_SHOWN && selection->types[scap_plans[plan->slot].type + 1].clauses;
    return is_selected;
}

static void forget_names(struct uring_names *names, size_t handle)
{
    if (!names->records || !names->records[handle])
        return;
    names->size -= names->records[handle]->header.size;
    free(names->records[handle]);
    names->records[handle] = NULL;
}

void uring_names_free(struct uring_names *names)
{
    for (size_t handle = 0; names->records && handle < SD_OPERATION_LIMIT; handle++)
        free(names->records[handle]);
    free(names->records);
    free(names->whole);
}

static void keep_names(struct uring_names *names, const struct sd_record *record, size_t handle)
{
    size_t size = record->size;
    forget_names(names, handle);
    if (!names->records && !(names->records = calloc(SD_OPERATION_LIMIT, sizeof(struct sd_call_record *))))
        return;
    /* Those of operations that were not selected in the end stay behind, and must not keep out new ones. */
    for (size_t other = 0; other < SD_OPERATION_LIMIT && names->size + size > NAMES_SIZE_LIMIT; other++)
        forget_names(names, other);
    if (size < sizeof(struct sd_call_record) || size > NAMES_RECORD_LIMIT ||
        !(names->records[handle] = malloc(size)))
        return;
    memcpy(names->records[handle], record, size);
    names->records[handle]->header.size = (uint32_t)size;
    names->size += size;
}

/* The record that the system call would have made: each early copy goes in the place that was kept for it. */
static void put_together(struct sd_call_record *whole, const struct sd_call_record *record,
                         const struct sd_call_record *names)
{
    struct items late = items_of(record), early = names ? items_of(names) : (struct items){0};
    uint8_t *end = append((uint8_t *)whole, record, sizeof *record);
    while (has_items(&late)) {
        const struct sd_item *item = take_item(&late);
        if (item->marks & SD_COPIED_EARLIER)
            item = take_item(&early);
        end = append(end, item, SD_ITEM_SPAN(item->size));
    }
    whole->header.size = (uint32_t)(end - (uint8_t *)whole);
}

/* An adopted operation's arguments are unknown, and not 0. */
static void leave_out(struct scap_event *event, unsigned name_id)
{
    unsigned index = scap_param_index(scap_type_info(event->type), name_id);
    struct scap_bytes value = scap_event_param(event, index);
    if (!value.size)
        return;
    uint8_t *params = (uint8_t *)event->params, *start = (uint8_t *)value.data;
    event->params_size -= (uint32_t)value.size;
    memmove(start, start + value.size, event->params_size - (size_t)(start - params));
    memset(params + index * sizeof(uint16_t), 0, sizeof(uint16_t));
}

__attribute__((noinline)) bool uring_record_decode(struct uring_names *names, const struct sd_record *record,
                                                   uint64_t wall_offset, uint8_t *room,
                                                   struct scap_event *event)
{
    unsigned kind = record->kind, marks = record->abi;
    size_t handle = (uint32_t)record->number % SD_OPERATION_LIMIT, size = record->size;
    if (kind == SD_RECORD_URING_NAMES)
        keep_names(names, record, handle);
    if ((kind != SD_RECORD_URING_ENTER && kind != SD_RECORD_URING_EXIT) ||
        size < sizeof(struct sd_call_record) || size > SD_RING_SLACK - NAMES_RECORD_LIMIT ||
        (!names->whole && !(names->whole = malloc(SD_RING_SLACK))))
        return false;
    bool is_enter = kind == SD_RECORD_URING_ENTER, has_names = !is_enter && (marks & SD_HAS_NAMES);
    struct sd_call_record *whole = names->whole;
    put_together(whole, (const struct sd_call_record *)record,
                 has_names && names->records ? names->records[handle] : NULL);
    if (has_names)
        forget_names(names, handle);
    whole->header.kind = is_enter ? SD_RECORD_ENTER : SD_RECORD_EXIT;
    whole->header.abi = SD_ABI_NATIVE;
    whole->header.number = whole->header.slot;
    if (is_enter) {
        event->time = whole->values[SD_RESULT] + wall_offset;
        whole->values[SD_RESULT] = 0;
    }
    if (!scap_decode_record(&whole->header, room, event))
        return false;
    event->flags |= SCAP_EVENT_URING | (is_enter ? SCAP_EVENT_STATE_ONLY : 0);
    if (marks & SD_IS_ADOPTED) {
        leave_out(event, SCAP_P_size);
        leave_out(event, SCAP_P_flags);
    }
    return true;
}
