/* The list of what is known. Redaction leaves out any text or bytes that are not on it. */
#include "consumers/redaction/contents.h"

#include "model/param.h"
#include "model/state/snapshot.h"

#define ACCOUNTS "useradded userdeleted groupadded groupdeleted"

static const struct known {
    const char *params;
    enum content content;
    const char *events; /* NULL: the names mean the same in every event */
} KNOWN[] = {
    {"data", HOLDS_PAYLOAD, NULL},
    {"img value_bytebuf value_charbuf", HOLDS_PAYLOAD, "init_module fsconfig"},
    {"val arg2 arg3 arg4 arg5", HOLDS_NUMBER_OR_PAYLOAD, "getsockopt setsockopt keyctl"},
    {"target host query name", HOLDS_PAYLOAD, "request encrypted"},
    {"msgcontrol", HOLDS_CONTROL_DATA, NULL},
    {"env", HOLDS_ENVIRONMENT, NULL},
    {"args uargs", HOLDS_ARGUMENTS, NULL},
    {"exe", HOLDS_COMMAND, NULL},

    {"base old_base cwd kernel_path path oldpath newpath", HOLDS_PATH, NULL},
    {"name", HOLDS_PATH, "openat unlinkat memfd_create mq_open"},
    {"target", HOLDS_PATH, "symlink symlinkat readlink readlinkat"},
    {"special quotafilepath", HOLDS_PATH, "quotactl"},
    {"dev", HOLDS_PATH, "mount"},
    {"home shell", HOLDS_PATH, ACCOUNTS},
    {"passed", HOLDS_PASSED_DESCRIPTORS, NULL},
    {"messages", HOLDS_MESSAGES, "sendmmsg recvmmsg"},

    {"comm", HOLDS_NAME, NULL},
    {"arg2_str", HOLDS_NAME, "prctl"},
    {"nodename", HOLDS_NAME, "uname"},
    {"name image", HOLDS_NAME, ACCOUNTS " container delete_module"},
    {"name", HOLDS_NAME,
     "setxattr lsetxattr fsetxattr setxattrat getxattr lgetxattr fgetxattr getxattrat removexattr "
     "lremovexattr fremovexattr removexattrat"},
    {"cgroups", HOLDS_CGROUPS, NULL},
    {"sender_name sender_parent_name", HOLDS_NAME, "death"},
    {"oom_cgroup", HOLDS_PATH, "death"},
    {"id container_id", HOLDS_CONTAINER_ID, ACCOUNTS " container"},
    {"json", HOLDS_CONTAINER, "container"},
    {"frames", HOLDS_FRAMES, "stack"},
    {"kernel", HOLDS_NOTHING_SECRET, "stack"},
    {"layout registers kernel memory", HOLDS_PAYLOAD, "stackcopy mapping"},

    {"type key", HOLDS_NOTHING_SECRET, "mount fsopen fsconfig"},
    {"sysname release version machine groups", HOLDS_NOTHING_SECRET, "uname getgroups setgroups"},
    {"call wchan", HOLDS_NOTHING_SECRET, "blocked"},
    {"ready", HOLDS_NOTHING_SECRET, "epoll_wait epoll_pwait epoll_pwait2"},
    {"addr res_or_fd", HOLDS_NOTHING_SECRET, "ptrace bpf"},
    {"proto side method status", HOLDS_NOTHING_SECRET, "request encrypted"},
    {"writer kernel engine", HOLDS_NOTHING_SECRET, "origin"},
};

static bool lists(const char *words, const char *word)
{
    struct scap_bytes list = bytes_of(words), listed;
    while (bytes_next_item(&list, ' ', &listed))
        if (bytes_equal(listed, bytes_of(word)))
            return true;
    return false;
}

enum content content_of(const struct scap_type_info *info, unsigned index)
{
    const struct scap_param_info *param = &info->params[index];
    if (param->type < SCAP_CHARBUF || param->type == SCAP_FDLIST)
        return HOLDS_NOTHING_SECRET;
    if (param->type == SCAP_FSPATH || param->type == SCAP_FSRELPATH)
        return HOLDS_PATH;
    if (param->type == SCAP_SOCKADDR || param->type == SCAP_SOCKTUPLE)
        return param->type == SCAP_SOCKADDR ? HOLDS_ADDRESS : HOLDS_TUPLE;
    for (const struct known *row = KNOWN; row < KNOWN + sizeof KNOWN / sizeof *KNOWN; row++)
        if (lists(row->params, param->name) && (!row->events || lists(row->events, info->name)))
            return row->content;
    return HOLDS_UNKNOWN;
}

static bool text_is(const struct scap_event *event, unsigned index, const char *text)
{
    return bytes_equal(bytes_before(scap_event_param(event, index), '\0'), bytes_of(text));
}

enum content content_in(const struct scap_event *event, unsigned index, enum content usual)
{
    if (event->type == SCAP_NOTIFICATION_ENTER)
        return text_is(event, SCAP_NOTIFICATION_ENTER_id, SCAN_END_NOTIFICATION) ? HOLDS_NOTHING_SECRET
                                                                                 : usual;
    if (event->type != SCAP_ASYNCEVENT_ENTER || index == SCAP_ASYNCEVENT_ENTER_plugin_id)
        return usual;
    if (!text_is(event, SCAP_ASYNCEVENT_ENTER_name, "container"))
        return HOLDS_UNKNOWN;
    return index == SCAP_ASYNCEVENT_ENTER_data ? HOLDS_CONTAINER : HOLDS_NOTHING_SECRET;
}
