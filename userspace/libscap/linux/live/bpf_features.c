#include "bpf_features.h"

#ifdef SCAP_BPF_FOLDER

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#define SET(to, value)                                                                                       \
    {                                                                                                        \
        .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = (to), .imm = (value)                                 \
    }
#define COPY(to, from)                                                                                       \
    {                                                                                                        \
        .code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = (to), .src_reg = (from)                              \
    }
#define CALL(kind, function)                                                                                 \
    {                                                                                                        \
        .code = BPF_JMP | BPF_CALL, .src_reg = (kind), .imm = (function)                                     \
    }
#define ON_STACK(operation, from, detail)                                                                    \
    {                                                                                                        \
        .code = BPF_STX | BPF_DW | (operation), .dst_reg = BPF_REG_10, .src_reg = (from), .off = -8,         \
        .imm = (detail)                                                                                      \
    }
#define RETURN                                                                                               \
    SET(BPF_REG_0, 0),                                                                                       \
    {                                                                                                        \
        .code = BPF_JMP | BPF_EXIT                                                                           \
    }
#define HELPER 0

/* The program is never attached. */
static bool loads(const struct bpf_insn *program, size_t size)
{
    int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", program, size / sizeof *program, NULL);
    return fd >= 0 && close(fd) == 0;
}

static const char *find_missing(void)
{
    const struct bpf_insn registers[] = {CALL(HELPER, BPF_FUNC_get_current_task_btf),
                                         COPY(BPF_REG_1, BPF_REG_0), CALL(HELPER, BPF_FUNC_task_pt_regs),
                                         RETURN};
    const struct bpf_insn exchange[] = {SET(BPF_REG_1, 0), ON_STACK(BPF_MEM, BPF_REG_1, 0),
                                        ON_STACK(BPF_ATOMIC, BPF_REG_1, BPF_XCHG), RETURN};
    if (!loads(registers, sizeof registers))
        return "bpf_task_pt_regs(), which came with Linux 5.15";
    return loads(exchange, sizeof exchange) ? NULL : "atomic exchange, which came to arm64 with Linux 5.18";
}

/* Even a kernel that has the function refuses the call while its JIT compiler is off. */
static bool has_casts(const struct btf *types)
{
    int function = btf__find_by_name_kind(types, "bpf_rdonly_cast", BTF_KIND_FUNC);
    int type = btf__find_by_name_kind(types, "timespec64", BTF_KIND_STRUCT);
    const struct bpf_insn cast[] = {SET(BPF_REG_1, 0), SET(BPF_REG_2, type),
                                    CALL(BPF_PSEUDO_KFUNC_CALL, function), RETURN};
    return function > 0 && loads(cast, sizeof cast);
}

/*
 * No program can show this, but the kernel's types do. Since Linux 7.0 tracepoints are guarded by SRCU-fast,
 * whose counters are a struct srcu_ctr, in place of turning preemption off. Kernels up to 6.12 have a
 * tracepoint_srcu too, for the idle loop alone, but no SRCU-fast.
 */
static bool is_preemptible(const struct btf *types)
{
    return btf__find_by_name_kind(types, "srcu_ctr", BTF_KIND_STRUCT) > 0 &&
           btf__find_by_name_kind(types, "tracepoint_srcu_srcu_data", BTF_KIND_VAR) > 0 &&
           btf__find_by_name_kind(types, "bpf_preempt_disable", BTF_KIND_FUNC) > 0;
}

/* Of a tracepoint, whose probes also get a pointer of their own. -1 if there is none of that name. */
static int argument_count(const struct btf *types, const char *probe_type)
{
    int id = btf__find_by_name_kind(types, probe_type, BTF_KIND_TYPEDEF);
    if (id <= 0)
        return -1;
    const struct btf_type *pointer = btf__type_by_id(types, btf__type_by_id(types, (__u32)id)->type);
    return btf_vlen(btf__type_by_id(types, pointer->type)) - 1;
}

/* Before Linux 6.0 the submission's tracepoint has many arguments, and a request has another shape. */
static void find_uring(const struct btf *types, struct bpf_features *features)
{
    if (argument_count(types, "btf_trace_io_uring_submit_req") == 1)
        features->uring_submission = "io_uring_submit_req";
    else if (argument_count(types, "btf_trace_io_uring_submit_sqe") == 2)
        features->uring_submission = "io_uring_submit_sqe";
    features->completion_is_struct = argument_count(types, "btf_trace_io_uring_complete") == 3;
}

bool bpf_find_features(struct bpf_features *features)
{
    const struct bpf_insn nothing[] = {RETURN};
    if (!loads(nothing, sizeof nothing))
        return false;
    struct btf *types = btf__load_vmlinux_btf();
    if (libbpf_get_error(types))
        return false;
    *features = (struct bpf_features){
        .missing = find_missing(), .has_casts = has_casts(types), .is_preemptible = is_preemptible(types)};
    __u32 first_id;
    features->lists_modules = bpf_btf_get_next_id(0, &first_id) == 0;
    find_uring(types, features);
    btf__free(types);
    return true;
}

#endif
