#include "metrics_server.h"

#include "platform.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Each client holds a copy of the page. */
#define CLIENT_LIMIT 16
#define CLIENT_IDLE_SECONDS 10
/* A page is made each second, so an older one means that the capture is stuck. */
#define STALE_SECONDS 30

struct metrics_server {
    struct MHD_Daemon *daemon;
    pthread_mutex_t lock; /* over the rest */
    struct sinsp_text page;
    uint64_t published_at; /* 0 before the first */
};

static struct MHD_Response *plain_response(const char *text)
{
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
}

static struct MHD_Response *choose_response(struct metrics_server *server, const char *path, unsigned *status)
{
    bool wants_page = strcmp(path, "/metrics") == 0;
    *status = MHD_HTTP_NOT_FOUND;
    if (!wants_page && strcmp(path, "/healthz") != 0)
        return plain_response("sysdrill serves /metrics and /healthz\n");
    *status = MHD_HTTP_SERVICE_UNAVAILABLE;
    if (!server->published_at ||
        platform_monotonic_ns() - server->published_at > STALE_SECONDS * SCAP_NS_PER_SECOND)
        return plain_response(server->published_at ? "the capture is stuck\n" : "the capture is starting\n");
    *status = MHD_HTTP_OK;
    return wants_page
               ? MHD_create_response_from_buffer(server->page.size, server->page.data, MHD_RESPMEM_MUST_COPY)
               : plain_response("capturing\n");
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library fixes the parameters. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body, size_t *body_size,
                              void **request)
{
    struct metrics_server *server = context;
    unsigned status;
    (void)method, (void)version, (void)body, (void)body_size, (void)request;
    pthread_mutex_lock(&server->lock);
    struct MHD_Response *response = choose_response(server, path, &status);
    pthread_mutex_unlock(&server->lock);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static struct addrinfo *resolve(const char *address, struct scap_error *error)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    int size = colon ? (int)(colon - address) : 0,
        bracket = size > 1 && address[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST], *end;
    snprintf(host, sizeof host, "%.*s", size - 2 * bracket, address + bracket);
    long number = strtol(port, &end, 10);
    if (*end || number < 1 || number > UINT16_MAX) {
        scap_fail(error,
                  "--metrics needs a port from 1 to 65535, as in 9464 or 0.0.0.0:9464, and '%s' has none",
                  address);
        return NULL;
    }
    struct addrinfo *found, wishes = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(*host ? host : "127.0.0.1", port, &wishes, &found);
    if (failure)
        scap_fail(error, "--metrics cannot find the address %s (%s): give one of this machine's", host,
                  gai_strerror(failure));
    return failure ? NULL : found;
}

/* The thread inherits the mask, and so leaves every signal to the capture's. */
static struct MHD_Daemon *start_daemon(struct metrics_server *server, const struct addrinfo *place)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | (place->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0), 0, NULL, NULL,
        answer, server, MHD_OPTION_SOCK_ADDR, place->ai_addr, MHD_OPTION_CONNECTION_LIMIT, CLIENT_LIMIT,
        MHD_OPTION_CONNECTION_TIMEOUT, CLIENT_IDLE_SECONDS, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return daemon;
}

struct metrics_server *metrics_server_start(const char *address, struct scap_error *error)
{
    struct addrinfo *place = resolve(address, error);
    if (!place)
        return NULL;
    struct metrics_server *server = malloc(sizeof *server);
    if (server)
        *server = (struct metrics_server){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!server || !(server->daemon = start_daemon(server, place))) {
        scap_fail(error, "cannot serve metrics on %s (%s): choose another address or port", address,
                  strerror(errno));
        free(server);
        server = NULL;
    }
    freeaddrinfo(place);
    return server;
}

void metrics_server_publish(struct metrics_server *server, struct sinsp_text *page)
{
    struct sinsp_text latest = *page;
    pthread_mutex_lock(&server->lock);
    *page = server->page;
    server->page = latest;
    server->published_at = platform_monotonic_ns();
    pthread_mutex_unlock(&server->lock);
}

void metrics_server_stop(struct metrics_server *server)
{
    if (!server)
        return;
    MHD_stop_daemon(server->daemon);
    sinsp_text_free(&server->page);
    free(server);
}
