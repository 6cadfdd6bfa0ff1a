/* The host's side of driver/probes/primitives.h, as far as probes/calls.h needs it. The machine is x86-64. */
#include "support/host_gate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "probes/primitives.h"

#pragma GCC diagnostic ignored "-Wunused-parameter" /* kernel code is built without it */

struct pt_regs {
    uint64_t bx, cx, dx, si, di, bp, r8, r9, r10, orig_ax;
};

struct cred {
    struct {
        uint32_t val;
    } euid;
};

struct task_struct {
    struct {
        uint32_t status;
    } thread_info;
    uint32_t pid, tgid;
    const struct cred *cred;
    struct pt_regs regs;
    const struct host_thread *thread;
};

struct sd_capture {
    struct sd_settings *settings;
    enum host_verdict verdict;
};

static struct task_struct current;
uint64_t host_time, host_network_bytes, host_file_bytes;
bool host_wrote_late_enter;

#define SD_X86_64
#define SD_SUBROUTINE static
#define SD_FILLER static
#define SD_SMALL_FILLER static
#define SD_CAPTURE_FILLER(type, name, ...) static type name(struct sd_capture *capture, __VA_ARGS__)
#define SD_WITH_CAPTURE(name, ...) name(capture, __VA_ARGS__)
#define SD_LOOP
#define SD_UNROLL
#define SD_OPAQUE(value) ((void)0)
#define SD_FORGET(value) ((void)0)
#define SD_FIELD(pointer, field) ((pointer)->field)
#define SD_FOLLOW SD_FIELD
#define SD_LOW_HALF(pointer, field) 0
#define sd_exists(pointer) ((pointer) != NULL)
#define sd_current() (&current)
#define sd_user_registers(task) (&(task)->regs)
#define sd_settings_of(capture) ((capture)->settings)
#define sd_now() host_time
#define sd_claim(word, value) __sync_bool_compare_and_swap(word, 0, value)
#define sd_store_release(word, value) (*(word) = (value))
#define sd_is_scoped(capture) false
#define sd_scope_byte(capture, pid) NULL

static uint64_t word_of(const char name[SD_NAME_SIZE], int index)
{
    uint64_t word;
    memcpy(&word, name + index * sizeof word, sizeof word);
    return word;
}

#define sd_name_word(task, index) word_of((task)->thread->name, index)

#include "probes/amounts.h"
#include "probes/calls.h"

/* The only user memory: the arguments of a socketcall. */
#define ARGUMENTS_AT 0x1000
static uint32_t arguments_in_memory[SD_ARG_COUNT];

SD_FILLER int sd_fetch_int(__u64 address)
{
    uint64_t index = (address - ARGUMENTS_AT) / sizeof(int);
    return index < SD_ARG_COUNT ? (int)arguments_in_memory[index] : -1;
}

SD_SMALL_FILLER __u32 sd_classify(int fd)
{
    return fd >= 0 && fd < HOST_FD_LIMIT && current.thread->classes[fd] ? current.thread->classes[fd]
                                                                        : SD_ANY_CLASS;
}

SD_SMALL_FILLER __u32 sd_is_file_descriptor(int fd)
{
    return fd == HOST_FILE_FD;
}

/* The tests make no call that takes several messages. */
SD_FILLER __u64 sd_bytes_of_messages(__u64 vector, __u32 count, __u32 abi)
{
    abort();
}

SD_FILLER __u32 sd_tcp_ports(int fd)
{
    return sd_classify(fd) == SD_CLASS_TCP ? HOST_CLIENT_PORT << 16 | HOST_SERVER_PORT : 0;
}

SD_INLINE __u32 sd_retest_container(struct sd_capture *capture, __u64 gate, struct task_struct *task)
{
    const char *id = task->thread->container;
    return sd_search(capture, gate, SD_BY_CONTAINER, word_of(id, 0), word_of(id, 1));
}

SD_INLINE void sd_write_call(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    capture->verdict = sd_wants_payload(capture, call, gate) ? RECORDED_WITH_PAYLOAD : RECORDED;
}

SD_INLINE void sd_sum_call(struct sd_capture *capture, const struct sd_call *call, __u64 gate)
{
    struct sd_amounts amounts = sd_amounts_to_add(capture, call, gate);
    host_network_bytes = amounts.network;
    host_file_bytes = amounts.file;
    capture->verdict = SUMMED;
}

SD_CAPTURE_FILLER(int, sd_write_late_enter, __u32 slot, __u32 number, __u64 arguments_at)
{
    sd_stopwatch_of(capture, current.pid)->has_paired = host_wrote_late_enter = true;
    return 0;
}

SD_CAPTURE_FILLER(int, sd_write_mapping, __u64 address)
{
    return 0;
}

static struct pt_regs registers_of(const struct sd_settings *settings, const struct host_call *call)
{
    unsigned abi = call->slot / SD_SLOTS_PER_ABI, number = call->slot % SD_SLOTS_PER_ABI;
    const uint64_t *a = call->arguments;
    if (number >= SD_SOCKETCALL_SLOT(0)) {
        for (unsigned i = 0; i < SD_ARG_COUNT; i++)
            arguments_in_memory[i] = (uint32_t)a[i];
        return (struct pt_regs){.orig_ax = settings->role_slots[abi][SD_ROLE_SOCKETCALL] % SD_SLOTS_PER_ABI,
                                .bx = number - SD_SOCKETCALL_SLOT(0),
                                .cx = ARGUMENTS_AT};
    }
    if (abi == SD_ABI_COMPAT)
        return (struct pt_regs){
            .orig_ax = number, .bx = a[0], .cx = a[1], .dx = a[2], .si = a[3], .di = a[4], .bp = a[5]};
    number |= abi == SD_ABI_X32 ? SD_X32_BIT : 0;
    return (struct pt_regs){
        .orig_ax = number, .di = a[0], .si = a[1], .dx = a[2], .r10 = a[3], .r8 = a[4], .r9 = a[5]};
}

enum host_verdict host_gate(struct sd_settings *settings, const struct host_call *call, bool is_exit)
{
    static struct cred cred;
    cred.euid.val = call->thread->uid;
    current = (struct task_struct){
        .thread_info.status = call->slot / SD_SLOTS_PER_ABI == SD_ABI_COMPAT ? SD_TS_COMPAT : 0,
        .pid = call->thread->tid,
        .tgid = call->thread->pid,
        .cred = &cred,
        .regs = registers_of(settings, call),
        .thread = call->thread,
    };
    struct sd_capture capture = {settings, REJECTED};
    host_wrote_late_enter = false;
    host_network_bytes = host_file_bytes = 0;
    if (is_exit)
        sd_on_exit(&capture, &current.regs, current.regs.orig_ax, call->result);
    else
        sd_on_enter(&capture, &current.regs, current.regs.orig_ax);
    return capture.verdict;
}
