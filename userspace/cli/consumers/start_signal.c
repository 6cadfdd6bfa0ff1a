/* Tells scripts, and the command of --run, that nothing is missed from now on. So it has to start last. */
#include "consumers.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void check_reach(void)
{
    int root = scap_open_in_root(scap_host_root(), "/", O_RDONLY);
    if (root >= 0)
        close(root);
    else if (errno == ENOSYS || errno == EPERM)
        output_message("openat2 is refused, so users, containers and stacks have no names: allow it in the "
                       "seccomp profile, or under systemd set RestrictSUIDSGID=no");
    else
        output_message("the host's files are out of reach, so its users and containers have no names: give "
                       "this container CAP_SYS_PTRACE and no AppArmor profile, or mount the host's root and "
                       "name it in HOST_ROOT");
}

static bool on_start(void *context, struct scap_error *error)
{
    struct session *session = context;
    (void)error;
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(session->sinsp, &stats);
    check_reach();
    char message[64];
    snprintf(message, sizeof message, "capturing with the %s engine", stats.engine);
    display_log(&session->options.display, LOG_LEVEL_INFO, message);
    command_release(&session->command);
    return true;
}

bool add_start_signal(struct session *session, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .start = on_start};
    return !options_are_live(&session->options) ||
           sinsp_pipeline_add(session->pipeline, &calls, session, NULL, error);
}
