#include "support/bustle.h"

#include <scap/schema.h>

#define THREAD_COUNT 6
#define FIRST_TID 100
#define WORD_COUNT 6

static const char *const names[WORD_COUNT] = {"nginx", "bash", "cat", "sshd", "Worker", "redis-server"};
static const char *const paths[WORD_COUNT] = {
    "/etc/passwd", "/etc/ssh/sshd_config", "/var/log/nginx/access.log", "/tmp/a b",
    "notes.txt",   "/usr/lib/libc.so.6"};
static const char *const payloads[WORD_COUNT] = {
    "GET / HTTP/1.1\\x0d\\x0a", "root:x:0:0", "\\0\\x01ELF", "SELECT 1", "get key", "aaaaaaab"};

static void load_threads(struct script *script)
{
    script_user(script, &(struct scap_user){.uid = 0, .name = TEXT("root")});
    script_user(script, &(struct scap_user){.uid = 2, .name = TEXT("bin")});
    for (int64_t tid = FIRST_TID; tid < FIRST_TID + THREAD_COUNT; tid++)
        script_thread(script, &(struct scap_thread){.tid = tid,
                                                    .ptid = tid - 1,
                                                    .comm = TEXT("init"),
                                                    .exe = TEXT("/sbin/init"),
                                                    .cwd = TEXT("/")});
}

struct choice {
    int64_t tid;
    unsigned fd, word;
};

static struct sinsp_event *use_descriptor(struct script *script, unsigned action, struct choice choice)
{
    int64_t tid = choice.tid;
    unsigned fd = choice.fd, word = choice.word;
    switch (action) {
    case 0:
        return script_event(script, tid, SCAP_OPEN_EXIT, "fd=%u|name=%s|flags=%u", fd, paths[word],
                            1 + word % 3);
    case 1:
        return script_event(script, tid, SCAP_OPEN_EXIT, "fd=-2|name=%s|flags=1", paths[word]);
    case 2:
        return script_event(script, tid, SCAP_SOCKET_EXIT, "fd=%u|domain=2|type=1|proto=0", fd);
    case 3:
        return script_event(script, tid, SCAP_CONNECT_EXIT,
                            "res=0|tuple=10.0.0.1:4000%u->10.%u.0.2:8%u|fd=%u", fd, word, word, fd);
    case 4:
        return script_event(script, tid, SCAP_ACCEPT4_EXIT, "fd=%u|tuple=[fe80::%u]:5000->[::1]:443", fd,
                            word);
    case 5:
        return script_event(script, tid, SCAP_DUP_EXIT, "res=%u|oldfd=%u", fd, 3 + word % 3);
    case 6:
        return script_event(script, tid, SCAP_CLOSE_EXIT, "res=0|fd=%u", fd);
    case 7:
    case 8:
        return script_event(script, tid, SCAP_READ_ENTER, "fd=%u|size=%u", fd, 1024 * word);
    default:
        return script_event(script, tid, action % 2 ? SCAP_READ_EXIT : SCAP_WRITE_EXIT,
                            "res=%u|data=%s|fd=%u|size=80", 4 + word, payloads[word], fd);
    }
}

struct sinsp_event *bustle_event(struct script *script, unsigned step)
{
    if (!step)
        load_threads(script);
    uint64_t bits = (step + 1) * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9ULL >> 16;
    struct choice choice = {FIRST_TID + (int64_t)(bits % THREAD_COUNT), 3 + (unsigned)(bits >> 8) % 3,
                            (unsigned)(bits >> 16) % WORD_COUNT};
    long long tid = choice.tid;
    const char *name = names[choice.word];
    unsigned action = (unsigned)(bits >> 28) % 24;
    switch (action) {
    case 20:
        return script_event(script, tid, SCAP_EXECVE_EXIT,
                            "res=0|exe=/bin/%s|args=-lc\\0%s\\0|tid=%lld|pid=%lld|ptid=%lld|comm=%s", name,
                            paths[choice.word], tid, tid, tid - 1, name);
    case 21:
        return script_event(script, tid, SCAP_PRCTL_EXIT, "res=0|option=%d|arg2_str=%s",
                            SCAP_PRCTL_OPTIONS_PR_SET_NAME, name);
    case 22:
        return script_event(script, tid, SCAP_SETUID_EXIT, "res=0|uid=%u", choice.word);
    case 23:
        return script_event(script, choice.word ? tid : -1, SCAP_SWITCH_ENTER, "next=%lld", tid);
    default:
        return use_descriptor(script, action, choice);
    }
}
