/*
 * chameleon SEED: a seeded storm of changes to processes, to their surroundings and to the machine's
 * accounts. Each line of input is a number of steps to take; for 0, every thread is asked once. It prints
 * "done" after each.
 *
 * A conductor gives one thread a turn at a time. To ask a thread, it prints what /proc says of it under a new
 * number, and has it call lseek with that number, so that a trace can be compared at exactly that event.
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ACTORS 24
#define TERMINALS 4
#define FIRST_ID 5000
#define IDS 4
#define FIRST_QUESTION 1000000000L
#define PADDING "PADDING=a long title runs on into this part of the environment, which is there for it"
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum {
    BOARD_FD = 200,
    PROGRAM_FD,
};

enum order {
    CHANGE,
    ANSWER,
    FORK,
    SPAWN_THREAD,
    EXEC,
    END
};

static struct board {
    sem_t done;
    struct actor {
        sem_t turn;
        int tid; /* as the host sees it; 0 if the place is free */
    } actors[ACTORS];
    enum order order;
    struct actor *newcomer;
    long question;
    unsigned seed;
    int terminals[TERMINALS]; /* their numbers in /dev/pts */
} * board;

static const char *const cgroups[] = {
    "",
    "system.slice/one.service",
    "system.slice/two.service/worker",
    "docker/c0ffee123456c0ffee123456c0ffee123456c0ffee123456c0ffee123456c0ff",
    "user.slice/lxc.payload.box",
};

static char *title;
static int masters[TERMINALS];

static int pick(int limit)
{
    return rand_r(&board->seed) % limit;
}

static unsigned any_id(void)
{
    return pick(2) ? 0 : FIRST_ID + (unsigned)pick(IDS);
}

static void write_number(const char *path, long number)
{
    int fd = open(path, O_WRONLY);
    dprintf(fd, "%ld", number);
    close(fd);
}

static void move_to_a_cgroup(int tid)
{
    char path[256];
    snprintf(path, sizeof path, "/sys/fs/cgroup/%s/cgroup.procs", cgroups[pick(COUNT(cgroups))]);
    write_number(path, tid);
}

static void limit_files(int tid)
{
    prlimit(tid, RLIMIT_NOFILE, &(struct rlimit){300 + (rlim_t)pick(700), 1000}, NULL);
}

/* Raw calls, since the C library would change every thread. The saved id stays 0, as a way back. */
static void change_credentials(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    switch (pick(6)) {
    case 0:
    case 1:
        syscall(SYS_setresuid, -1, any_id(), -1);
        break;
    case 2:
        syscall(SYS_setresgid, any_id(), any_id(), -1);
        break;
    case 3:
        syscall(SYS_setfsuid, any_id());
        break;
    case 4:
        syscall(SYS_capget, &header, sets);
        sets[0].effective = sets[0].permitted & ~(1U << pick(32));
        sets[0].inheritable = sets[0].permitted & 1U << pick(32);
        syscall(SYS_capset, &header, sets);
        break;
    default:
        write_number("/proc/thread-self/loginuid", any_id());
    }
}

static void change_session(void)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/pts/%d", board->terminals[pick(TERMINALS)]);
    int choice = pick(8), fd = choice < 3 ? -1 : open(path, O_RDWR | (choice < 6 ? 0 : O_NOCTTY));
    if (choice < 2)
        setsid();
    else if (choice == 2)
        setpgid(0, pick(2) ? 0 : getpgid(getppid()));
    else if (choice >= 6)
        ioctl(fd, choice == 6 ? TIOCSCTTY : TIOCNOTTY, 1);
    close(fd);
}

static void change_itself(void)
{
    static const int spaces[] = {CLONE_NEWPID, CLONE_NEWPID, CLONE_NEWUTS, CLONE_NEWCGROUP, CLONE_NEWUSER};
    char name[16];
    int choice = pick(16);
    if (choice < 5) {
        change_credentials();
    } else if (choice < 10) {
        change_session();
    } else if (choice == 10) {
        snprintf(name, sizeof name, "actor %d", pick(1000));
        prctl(PR_SET_NAME, name);
    } else if (choice == 11) {
        memset(title, 0, sizeof PADDING);
        sprintf(title, "title %d%s", pick(1000), pick(2) ? "" : " that is longer than the arguments were");
    } else if (choice == 12) {
        limit_files(0);
    } else if (choice == 13) {
        move_to_a_cgroup(0);
    } else if (choice == 14) {
        unshare(spaces[pick(COUNT(spaces))]);
    } else {
        prctl(PR_SET_CHILD_SUBREAPER, pick(2));
    }
}

static void exec_again(const struct actor *self)
{
    char place[16];
    snprintf(place, sizeof place, "%d", (int)(self - board->actors));
    fexecve(PROGRAM_FD, (char *[]){"chameleon", "actor", place, NULL}, (char *[]){PADDING, NULL});
}

static struct actor *take_place(struct actor *self)
{
    char link[64] = "";
    if (readlink("/proc/thread-self", link, sizeof link - 1) < 0)
        exit(1);
    self->tid = (int)strtol(strrchr(link, '/') + 1, NULL, 10);
    return self;
}

static void *act(void *place)
{
    struct actor *self = take_place(place);
    for (bool is_done = true;;) {
        if (is_done)
            sem_post(&board->done);
        sem_wait(&self->turn);
        enum order order = board->order;
        pthread_t thread;
        /* A newcomer says that the turn is over. */
        int child = order == FORK ? fork() : -1;
        is_done = child < 0 && (order != SPAWN_THREAD || pthread_create(&thread, NULL, act, board->newcomer));
        if (child == 0) {
            self = take_place(board->newcomer);
            is_done = true;
        }
        if (order == CHANGE)
            change_itself();
        else if (order == ANSWER)
            lseek(-1, board->question, SEEK_SET);
        else if (order == EXEC)
            exec_again(self);
        else if (order == END)
            break;
    }
    syscall(SYS_exit, 0);
    return NULL;
}

/* The conductor. */

static const char *read_file(int tid, const char *name)
{
    static char text[4096];
    snprintf(text, sizeof text, "/proc/%d/task/%d/%s", tid, tid, name);
    int fd = open(text, O_RDONLY);
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    for (ssize_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    text[size > 0 ? size : 0] = '\0';
    return text;
}

static void give_turn(struct actor *actor, enum order order)
{
    board->order = order;
    sem_post(&actor->turn);
    if (order != END) {
        sem_wait(&board->done);
        return;
    }
    while (*read_file(actor->tid, "stat"))
        usleep(1000);
    actor->tid = 0;
}

/* One line, with | between the files and ; for their line ends. */
static void ask(struct actor *actor)
{
    static const char *const files[] = {"status", "stat", "cmdline", "loginuid", "limits", "cgroup"};
    printf("%ld", ++board->question);
    for (int i = 0; i < COUNT(files); i++) {
        putchar('|');
        for (const char *at = read_file(actor->tid, files[i]); *at; at++)
            putchar(*at == '\n' ? ';' : *at);
    }
    putchar('\n');
    give_turn(actor, ANSWER);
}

/* Closing a terminal's master hangs it up. */
static void replace_terminal(int which)
{
    if (masters[which])
        close(masters[which]);
    masters[which] = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
    unlockpt(masters[which]);
    ioctl(masters[which], TIOCGPTN, &board->terminals[which]);
}

/* In place, or by a rename as useradd does it. */
static void change_accounts(void)
{
    bool are_users = pick(2), in_place = pick(2);
    const char *path = are_users ? "/etc/passwd" : "/etc/group";
    FILE *file = fopen(in_place ? path : "/etc/accounts.new", "w");
    fputs(are_users ? "root:x:0:0::/root:/bin/sh\n" : "root:x:0:\n", file);
    for (int id = FIRST_ID; id < FIRST_ID + IDS; id++)
        if (pick(4))
            fprintf(file, are_users ? "u%d:x:%d:0::/:/bin/sh\n" : "g%d:x:%d:\n", pick(100), id);
    fclose(file);
    if (!in_place)
        rename("/etc/accounts.new", path);
}

/* A process that ends or execs would take its other threads along, and the first of a namespace all in it. */
static bool may_leave(const struct actor *actor, enum order order)
{
    const char *status = read_file(actor->tid, "status");
    if (strtol(strstr(status, "Tgid:") + strlen("Tgid:"), NULL, 10) != actor->tid)
        return order == END;
    const char *end_of_ids = strchr(strstr(status, "NSpid:"), '\n');
    return strstr(status, "Threads:\t1\n") &&
           (order == EXEC || (actor != board->actors && strncmp(end_of_ids - 2, "\t1", 2) != 0));
}

static void take_step(void)
{
    struct actor *actor = &board->actors[pick(ACTORS)];
    board->newcomer = &board->actors[pick(ACTORS)];
    if (!actor->tid)
        actor = board->actors;
    int choice = pick(40);
    enum order leaving = pick(2) ? EXEC : END;
    if (choice < 20)
        give_turn(actor, CHANGE);
    else if (choice < 28)
        ask(actor);
    else if (choice < 33 && !board->newcomer->tid)
        give_turn(actor, pick(3) ? FORK : SPAWN_THREAD);
    else if (choice < 36 && may_leave(actor, leaving))
        give_turn(actor, leaving);
    else if (choice == 36)
        limit_files(actor->tid);
    else if (choice == 37)
        move_to_a_cgroup(actor->tid);
    else if (choice == 38)
        replace_terminal(pick(TERMINALS));
    else if (choice == 39)
        change_accounts();
}

static void set_up(unsigned seed)
{
    char command[256];
    for (int i = 0; i < COUNT(cgroups); i++) {
        snprintf(command, sizeof command, "/sys/fs/cgroup/%s/", cgroups[i]);
        for (char *slash = command; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(command, 0755);
        }
    }
    sem_init(&board->done, 1, 0);
    for (int i = 0; i < ACTORS; i++)
        sem_init(&board->actors[i].turn, 1, 0);
    board->seed = seed;
    board->question = FIRST_QUESTION;
    for (int i = 0; i < TERMINALS; i++)
        replace_terminal(i);
    dup2(open("/proc/self/exe", O_RDONLY), PROGRAM_FD);
    signal(SIGHUP, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0)
        exec_again(board->actors);
    sem_wait(&board->done);
}

int main(int count, char **words)
{
    title = words[0];
    if (count == 2 && (dup2(memfd_create("board", 0), BOARD_FD) < 0 || ftruncate(BOARD_FD, sizeof *board)))
        return 1;
    /* At one address in all, since it holds a pointer. */
    board =
        mmap((void *)0x20000000, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, BOARD_FD, 0);
    if (board == MAP_FAILED)
        return 1;
    if (count > 2)
        act(&board->actors[strtol(words[2], NULL, 10)]);
    set_up((unsigned)strtoul(words[1], NULL, 10));
    for (char line[32]; fgets(line, sizeof line, stdin); puts("done"), fflush(stdout)) {
        long steps = strtol(line, NULL, 10);
        for (int i = 0; !steps && i < ACTORS; i++)
            if (board->actors[i].tid)
                ask(&board->actors[i]);
        while (steps--)
            take_step();
    }
    return 0;
}
