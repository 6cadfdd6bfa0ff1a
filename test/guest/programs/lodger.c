/*
 * lodger ROOT ID LABEL [OUTER_ID]: moves into ROOT, takes ID as its user and group, and becomes `/lodger
 * LABEL`, which waits to be killed. With OUTER_ID it is in a user namespace, where ID stands for that.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static int must(int result)
{
    if (result < 0) {
        perror("lodger");
        exit(1);
    }
    return result;
}

static void become(const char *digits)
{
    unsigned id = (unsigned)strtoul(digits, NULL, 10);
    must(setgid(id));
    must(setuid(id));
}

static void enter_user_namespace(const char *inner, const char *outer)
{
    become(outer);
    must(prctl(PR_SET_DUMPABLE, 1));
    must(unshare(CLONE_NEWUSER));
    must(dprintf(must(open("/proc/self/setgroups", O_WRONLY)), "deny"));
    must(dprintf(must(open("/proc/self/uid_map", O_WRONLY)), "%s %s 1", inner, outer));
    must(dprintf(must(open("/proc/self/gid_map", O_WRONLY)), "%s %s 1", inner, outer));
}

int main(int count, char **words)
{
    if (count < 4)
        return pause();
    if (count > 4)
        enter_user_namespace(words[2], words[4]);
    must(chroot(words[1]));
    become(words[2]);
    return must(execl("/lodger", "lodger", words[3], NULL));
}
