/* Asks the demo's server for its file a number of times, then tells it to stop. */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUESTS 50

static int send_request(unsigned port, const char *request)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        write(connection, request, strlen(request)) < 0)
        err(1, "cannot reach port %u", port);
    return connection;
}

int main(int count, char **words)
{
    if (count != 2)
        errx(2, "usage: demo-client PORT");
    unsigned port = (unsigned)atoi(words[1]);
    size_t received = 0;
    for (int i = 0; i < REQUESTS; i++) {
        char bytes[16384];
        int connection = send_request(port, "GET\n");
        for (ssize_t size; (size = read(connection, bytes, sizeof bytes)) > 0;)
            received += (size_t)size;
        close(connection);
    }
    close(send_request(port, "STOP\n"));
    printf("demo-client: received %.2fM in %d requests\n", (double)received / (1024 * 1024), REQUESTS);
    return 0;
}
