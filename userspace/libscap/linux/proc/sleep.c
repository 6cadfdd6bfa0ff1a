#include "sleep.h"

#include "text.h"

#include <scap/schema.h>

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* The words of a stat file that follow the name, and those of a CPU's line in /proc/stat. */
enum {
    STAT_FLAGS = 6,
    STAT_CPU = 36
};
enum {
    CPU_IRQ = 6,
    CPU_SOFTIRQ,
    CPU_STEAL
};

#define PF_IO_WORKER 0x10
#define PF_KTHREAD 0x200000
#define X32_BIT 0x40000000

static const char *read_task_file(int proc, int64_t pid, int64_t tid, const char *name, char *text,
                                  size_t size)
{
    char path[80];
    snprintf(path, sizeof path, "%" PRId64 "/task/%" PRId64 "/%s", pid, tid, name);
    return proc_read_text(proc, path, text, size).data;
}

#define READ_OF(sleep, name, text) read_task_file(proc, (sleep)->pid, (sleep)->tid, name, text, sizeof(text))

/* The auxiliary vector starts with a small type, which in a 32-bit process has its value in the same word. */
static bool is_32_bit(int proc, const struct proc_sleep *sleep, uint64_t stack)
{
    char vector[2 * sizeof(uint64_t)] = {0};
    uint64_t first;
    if (stack > UINT32_MAX)
        return false;
    memcpy(&first, READ_OF(sleep, "auxv", vector), sizeof first);
    return first > UINT32_MAX;
}

static void find_slot(struct proc_sleep *sleep)
{
    uint32_t index = (uint32_t)sleep->number;
    if (index - X32_BIT < SD_NUMBER_LIMIT) {
        sleep->abi = SD_ABI_X32;
        index -= X32_BIT;
    }
    sleep->slot = SD_SLOT(sleep->abi, index < SD_NUMBER_LIMIT ? index : SD_UNKNOWN_SLOT);
}

/* The file holds "running", or -1 outside a call, or the number, six arguments and the stack pointer. */
static bool read_call(int proc, struct proc_sleep *sleep)
{
    char text[256];
    uint64_t number = proc_number(READ_OF(sleep, "syscall", text), 10, UINT64_MAX);
    if (number > INT32_MAX)
        return text[0] != 'r';
    bool is_narrow = is_32_bit(proc, sleep, proc_number(proc_skip_words(text, 1 + SD_ARG_COUNT), 16, 0));
    sleep->is_in_call = true;
    sleep->number = (int32_t)number;
    sleep->abi = is_narrow ? SD_ABI_COMPAT : SD_ABI_NATIVE;
    find_slot(sleep);
    for (unsigned i = 0; i < SD_ARG_COUNT; i++) {
        uint64_t value = proc_number(proc_skip_words(text, 1 + i), 16, 0);
        sleep->arguments[i] = sleep->abi == SD_ABI_COMPAT ? (uint32_t)value : value;
    }
    return true;
}

static uint8_t state_of(char letter)
{
    switch (letter) {
    case 'S':
        return SCAP_THREAD_STATES_SLEEPING;
    case 'D':
        return SCAP_THREAD_STATES_UNINTERRUPTIBLE;
    case 'T':
        return SCAP_THREAD_STATES_STOPPED;
    case 't':
        return SCAP_THREAD_STATES_TRACED;
    default:
        return 0;
    }
}

static bool is_freezer(const char *wait_channel)
{
    return !strcmp(wait_channel, "do_freezer_trap") || !strcmp(wait_channel, "get_signal") ||
           !strcmp(wait_channel, "__refrigerator");
}

bool proc_read_sleep(int proc, int64_t pid, int64_t tid, struct proc_sleep *sleep)
{
    char text[1024];
    *sleep = (struct proc_sleep){.pid = pid, .tid = tid};
    const char *words = strrchr(READ_OF(sleep, "stat", text), ')');
    if (!words)
        return false;
    words = proc_skip_words(words + 1, 0);
    sleep->state = state_of(*words);
    if (!sleep->state || proc_number(proc_skip_words(words, STAT_FLAGS), 10, 0) & (PF_KTHREAD | PF_IO_WORKER))
        return false;
    sleep->cpu = (uint16_t)proc_number(proc_skip_words(words, STAT_CPU), 10, 0);
    if (!strcmp(READ_OF(sleep, "wchan", sleep->wait_channel), "0"))
        sleep->wait_channel[0] = '\0';
    if (is_freezer(sleep->wait_channel))
        sleep->state = SCAP_THREAD_STATES_FROZEN;
    /* A thread that was halted has left its call, though the file still shows it. */
    bool is_halted = sleep->state >= SCAP_THREAD_STATES_STOPPED;
    return is_halted || read_call(proc, sleep);
}

bool proc_read_memory(const struct proc_sleep *sleep, uint64_t address, void *to, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
    const struct iovec local = {to, size}, remote = {(void *)(uintptr_t)address, size};
    return process_vm_readv((pid_t)sleep->tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

uint64_t proc_runtime(int proc, int64_t pid, int64_t tid)
{
    char text[80];
    return proc_number(read_task_file(proc, pid, tid, "schedstat", text, sizeof text), 10, 0);
}

/* The file starts with the thread's name, which could look like a value, and then a line of dashes. */
static uint64_t parse_last_run(const char *text)
{
    const char *values = strstr(text, "\n--------------------");
    const char *colon = values ? strchr(proc_value_of(values, "se.exec_start"), ':') : NULL;
    const char *point = colon ? strchr(colon, '.') : NULL;
    return point ? proc_number(colon + 1, 10, 0) * 1000000 + proc_number(point + 1, 10, 0) : 0;
}

uint64_t proc_last_run(int proc, const struct proc_sleep *sleep)
{
    char text[256];
    return parse_last_run(READ_OF(sleep, "sched", text));
}

/* In ticks. Depending on how the kernel was built, a CPU's clock stands still during either or both. */
struct lost_time {
    uint64_t interrupts, stolen;
};

static void read_lost_times(int proc, struct lost_time *times, uint32_t count)
{
    FILE *file = proc_open_lines(proc, "stat");
    char line[512];
    while (file && fgets(line, sizeof line, file) && !strncmp(line, "cpu", 3)) {
        uint64_t cpu = line[3] == ' ' ? count : proc_number(line + 3, 10, count);
        if (cpu < count)
            times[cpu] = (struct lost_time){proc_number(proc_skip_words(line, CPU_IRQ), 10, 0) +
                                                proc_number(proc_skip_words(line, CPU_SOFTIRQ), 10, 0),
                                            proc_number(proc_skip_words(line, CPU_STEAL), 10, 0)};
    }
    if (file)
        fclose(file);
}

static uint64_t excess(uint64_t amount, uint64_t other)
{
    return amount > other ? amount - other : 0;
}

/* Our own last run is now. Another CPU's clock lags behind ours by no more than the time that it lost more.
 */
void proc_read_scheduler_clocks(int proc, uint32_t cpu_count, struct scheduler_clocks *clocks)
{
    const uint64_t tick = SCAP_NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK), rounding = 4;
    struct lost_time *lost = calloc(cpu_count, sizeof *lost);
    *clocks = (struct scheduler_clocks){calloc(cpu_count, sizeof *clocks->least), 0};
    char text[256];
    uint32_t own_cpu = (uint32_t)sched_getcpu();
    uint64_t now = parse_last_run(proc_read_text(proc, "thread-self/sched", text, sizeof text).data);
    if (lost && clocks->least && now && own_cpu < cpu_count && own_cpu == (uint32_t)sched_getcpu()) {
        read_lost_times(proc, lost, cpu_count);
        clocks->count = cpu_count;
    }
    for (uint32_t cpu = 0; lost && cpu < clocks->count; cpu++) {
        uint64_t lag = excess(lost[cpu].interrupts, lost[own_cpu].interrupts) +
                       excess(lost[cpu].stolen, lost[own_cpu].stolen);
        clocks->least[cpu] = excess(now, (lag + rounding) * tick);
    }
    free(lost);
}
