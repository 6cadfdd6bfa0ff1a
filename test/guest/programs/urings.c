/*
 * Programs on liburing. `urings files`, `urings fixed` and `urings unshown` are short scenes.
 * `urings serve PORT CONNECTIONS [multishot] [direct] [sqpoll] [message]` echoes, and prints the bytes that
 * it moved. `urings disk DEVICE` reads ten blocks past the cache.
 */
#include <arpa/inet.h>
#include <liburing.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct io_uring ring;

static int check(int result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "urings: %s: %s\n", what, strerror(-result));
        exit(1);
    }
    return result;
}

static struct io_uring_sqe *entry;

static struct io_uring_sqe *next(void)
{
    return entry = io_uring_get_sqe(&ring);
}

static int await(void)
{
    struct io_uring_cqe *completion;
    check(io_uring_submit_and_wait(&ring, 1), "submit");
    check(io_uring_wait_cqe(&ring, &completion), "wait");
    int result = completion->res;
    io_uring_cqe_seen(&ring, completion);
    return result;
}

#define DO(operation, ...) (io_uring_prep_##operation(next(), __VA_ARGS__), check(await(), #operation))
#define DO_FIXED(operation, ...)                                                                             \
    (io_uring_prep_##operation(next(), __VA_ARGS__), entry->flags |= IOSQE_FIXED_FILE,                       \
     check(await(), #operation))

/* The name is overwritten once it has been submitted, and the operation waits behind a read. */
static void remove_later(const char *path)
{
    char name[64], byte;
    int ends[2];
    check(pipe(ends), "pipe");
    snprintf(name, sizeof name, "%s", path);
    io_uring_prep_read(next(), ends[0], &byte, 1, 0);
    entry->flags |= IOSQE_IO_LINK;
    io_uring_prep_unlinkat(next(), AT_FDCWD, name, 0);
    check(io_uring_submit(&ring), "submit");
    snprintf(name, sizeof name, "/overwritten");
    usleep(300000);
    check((int)write(ends[1], "!", 1), "write");
    check(await(), "read");
    check(await(), "unlinkat");
}

static void files(void)
{
    char data[16];
    struct iovec halves[] = {{data, 2}, {data + 2, 8}};
    DO(mkdirat, AT_FDCWD, "folder", 0700);
    int fd = DO(openat, AT_FDCWD, "folder/first", O_RDWR | O_CREAT, 0600);
    DO(write, fd, "hello", 5, 0);
    DO(fsync, fd, 0);
    DO(readv, fd, halves, 2, 0);
    check((int)read(fd, data, sizeof data), "read");
    DO(close, fd);
    DO(renameat, AT_FDCWD, "folder/first", AT_FDCWD, "folder/second", 0);
    DO(symlinkat, "second", AT_FDCWD, "folder/link");
    io_uring_prep_openat(next(), AT_FDCWD, "/missing", O_RDONLY, 0);
    await();
    DO(close, DO(openat, AT_FDCWD, "/etc/shadow", O_RDONLY, 0));
    remove_later("folder/second");
}

static void fixed(void)
{
    char data[16];
    int table[] = {open("/etc/passwd", O_RDONLY), -1};
    check(io_uring_register_files(&ring, table, 2), "register");
    close(table[0]);
    DO_FIXED(read, 0, data, 4, 0);
    DO(openat_direct, AT_FDCWD, "/etc/group", O_RDONLY, 0, 1);
    DO_FIXED(read, 1, data, 7, 0);
    DO(close_direct, 1);
    int other = open("/dev/zero", O_RDONLY);
    check(io_uring_register_files_update(&ring, 0, &other, 1), "update");
    DO_FIXED(read, 0, data, 2, 0);
}

static void unshown(void)
{
    int ends[2];
    check(pipe(ends), "pipe");
    io_uring_prep_write(next(), ends[1], "quiet", 5, 0);
    entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
    DO(splice, ends[0], -1, open("/dev/null", O_WRONLY), -1, 5, 0);
}

#define BUFFERS 64
#define BUFFER_SIZE 4096
#define SLOTS 32

static char buffers[BUFFERS][BUFFER_SIZE];
static bool multishot, direct, message;
static struct msghdr header = {.msg_namelen = sizeof(struct sockaddr_in)};

enum step {
    ACCEPTED,
    RECEIVED,
    SENT,
    OTHER,
};

static void tag(enum step step, int fd, unsigned buffer)
{
    io_uring_sqe_set_data64(entry, (uint64_t)fd << 16 | buffer << 8 | step);
    entry->flags |= direct && (step == RECEIVED || step == SENT) ? IOSQE_FIXED_FILE : 0;
}

static void provide(unsigned first, int count)
{
    io_uring_prep_provide_buffers(next(), buffers[first], BUFFER_SIZE, count, 0, (int)first);
    tag(OTHER, 0, 0);
}

static void accept_next(int listener)
{
    (multishot ? io_uring_prep_multishot_accept : io_uring_prep_accept)(next(), listener, NULL, NULL, 0);
    entry->file_index = direct ? IORING_FILE_INDEX_ALLOC : 0;
    tag(ACCEPTED, 0, 0);
}

static void receive(int fd)
{
    if (message)
        io_uring_prep_recvmsg_multishot(next(), fd, &header, 0);
    else if (multishot)
        io_uring_prep_recv_multishot(next(), fd, NULL, 0, 0);
    else
        io_uring_prep_recv(next(), fd, buffers[fd % BUFFERS], BUFFER_SIZE, 0);
    entry->flags |= multishot ? IOSQE_BUFFER_SELECT : 0;
    tag(RECEIVED, fd, 0);
}

/* Returns the size of the data, or 0 at the end of the connection. */
static int echo(const struct io_uring_cqe *completion, int fd)
{
    unsigned buffer = multishot ? completion->flags >> IORING_CQE_BUFFER_SHIFT : (unsigned)fd % BUFFERS;
    int preamble = message ? (int)(sizeof(struct io_uring_recvmsg_out) + header.msg_namelen) : 0;
    int size = completion->res - preamble;
    if (size > 0) {
        io_uring_prep_send(next(), fd, buffers[buffer] + preamble, (size_t)size, MSG_WAITALL);
        tag(SENT, fd, buffer);
        if (multishot && !(completion->flags & IORING_CQE_F_MORE))
            receive(fd);
        return size;
    }
    if (direct)
        io_uring_prep_close_direct(next(), (unsigned)fd);
    else
        io_uring_prep_close(next(), fd);
    tag(OTHER, 0, 0);
    return 0;
}

static void serve(int port, int connections)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = DO(socket, AF_INET, SOCK_STREAM, 0, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    check(bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 16) ? -errno : 0,
          "listen");
    if (direct)
        check(io_uring_register_files_sparse(&ring, SLOTS), "register");
    provide(0, BUFFERS);
    accept_next(listener);
    long moved = 0;
    while (connections) {
        struct io_uring_cqe *completion;
        check(io_uring_submit(&ring), "submit");
        check(io_uring_wait_cqe(&ring, &completion), "wait");
        int fd = (int)(completion->user_data >> 16), result = check(completion->res, "an operation");
        enum step step = completion->user_data & 0xff;
        if (step == ACCEPTED) {
            receive(result);
            if (!multishot)
                accept_next(listener);
        } else if (step == RECEIVED) {
            int size = echo(completion, fd);
            moved += size;
            connections -= !size;
        } else if (step == SENT) {
            moved += result;
            if (multishot)
                provide(completion->user_data >> 8 & 0xff, 1);
            else
                receive(fd);
        }
        io_uring_cqe_seen(&ring, completion);
    }
    printf("%ld\n", moved);
}

static bool is_given(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static void read_disk(const char *device)
{
    static char block[4096] __attribute__((aligned(4096)));
    int fd = open(device, O_RDONLY | O_DIRECT);
    for (int i = 0; i < 10; i++)
        DO(read, fd, block, sizeof block, 0);
}

int main(int count, char **words)
{
    check(io_uring_queue_init(128, &ring, is_given(words, "sqpoll") ? IORING_SETUP_SQPOLL : 0), "setup");
    message = is_given(words, "message");
    multishot = message || is_given(words, "multishot");
    direct = is_given(words, "direct");
    if (is_given(words, "files"))
        files();
    if (is_given(words, "fixed"))
        fixed();
    if (is_given(words, "unshown"))
        unshown();
    if (is_given(words, "disk") && count > 2)
        read_disk(words[2]);
    if (is_given(words, "serve") && count > 3)
        serve((int)strtol(words[2], NULL, 10), (int)strtol(words[3], NULL, 10));
    return 0;
}
