/* churn COUNT: makes that many short-lived processes, each of which opens a file and leaves it open. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        int status;
        pid_t child = fork();
        if (!child)
            _exit(open("/dev/null", O_RDONLY) < 0);
        if (child < 0 || waitpid(child, &status, 0) != child || status)
            return 1;
    }
    return 0;
}
