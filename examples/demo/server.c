/* A small loopback server that sends a file to whoever asks. It starts the client that it is given, to have
 * work. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define REPLY_BYTES 65536

static int listen_on_loopback(unsigned *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 8) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        err(1, "cannot listen");
    *port = ntohs(address.sin_port);
    return listener;
}

static void start_client(const char *program, unsigned port)
{
    char argument[16];
    snprintf(argument, sizeof argument, "%u", port);
    if (access(program, X_OK) != 0)
        err(1, "%s", program);
    pid_t child = fork();
    if (child < 0)
        err(1, "cannot fork");
    if (child == 0) {
        execl(program, program, argument, (char *)NULL);
        err(1, "%s", program);
    }
}

/* The file that is served is this program. */
static void send_reply(int connection, const char *path)
{
    int file = open(path, O_RDONLY);
    if (file < 0)
        err(1, "%s", path);
    for (off_t sent = 0; sent < REPLY_BYTES;) {
        if (sendfile(connection, file, &sent, (size_t)(REPLY_BYTES - sent)) <= 0)
            err(1, "cannot send %s", path);
    }
    close(file);
}

int main(int count, char **words)
{
    if (count != 2)
        errx(2, "usage: demo-server CLIENT");
    unsigned port;
    int listener = listen_on_loopback(&port);
    start_client(words[1], port);
    for (;;) {
        char request[64] = "";
        int connection = accept(listener, NULL, NULL);
        if (connection < 0 || read(connection, request, sizeof request - 1) < 0)
            err(1, "cannot take a request");
        if (strcmp(request, "GET\n") != 0)
            break;
        send_reply(connection, words[0]);
        close(connection);
    }
    int status;
    return wait(&status) < 0 || status != 0;
}
