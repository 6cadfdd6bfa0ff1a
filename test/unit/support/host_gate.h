/* The driver's own probes of sys_enter and sys_exit, compiled for the host and run on made-up calls. */
#ifndef TEST_SUPPORT_HOST_GATE_H
#define TEST_SUPPORT_HOST_GATE_H

#include <stdbool.h>
#include <stdint.h>

#include "abi/control.h"

#define HOST_FD_LIMIT 16
#define HOST_FILE_FD 3 /* the only descriptor that is a file */
/* Of every TCP socket. */
#define HOST_CLIENT_PORT 4000
#define HOST_SERVER_PORT 80

struct host_thread {
    uint32_t tid, pid, uid;
    char name[SD_NAME_SIZE];        /* anything may follow its NUL */
    char container[SD_NAME_SIZE];   /* a short id, or "host" */
    uint8_t classes[HOST_FD_LIMIT]; /* of its descriptors: enum sd_class, or 0 if not open */
};

struct host_call {
    const struct host_thread *thread;
    unsigned slot; /* gives the ABI and the number, or the call behind socketcall */
    uint64_t arguments[SD_ARG_COUNT];
    int64_t result;
};

enum host_verdict {
    REJECTED,
    RECORDED,
    RECORDED_WITH_PAYLOAD,
    SUMMED,
};

extern uint64_t host_time;                           /* the probes' clock */
extern bool host_wrote_late_enter;                   /* in the last host_gate() */
extern uint64_t host_network_bytes, host_file_bytes; /* what that added to a sum */

enum host_verdict host_gate(struct sd_settings *settings, const struct host_call *call, bool is_exit);

#endif
