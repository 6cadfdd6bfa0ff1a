#include "model/state/path.h"

#include "ground/bytes.h"

#include <scap/schema.h>

struct builder {
    char *data;
    size_t size;
    size_t floor; /* ".." removes nothing below it */
    bool is_anchored, overflowed;
};

static void append(struct builder *builder, struct scap_bytes component)
{
    if (component.size + 1 >= PATH_LIMIT - builder->size) {
        builder->overflowed = true;
        return;
    }
    builder->data[builder->size++] = '/';
    memcpy(builder->data + builder->size, component.data, component.size);
    builder->size += component.size;
}

static void go_up(struct builder *builder)
{
    if (builder->size > builder->floor) {
        while (builder->data[--builder->size] != '/')
            continue;
    } else if (!builder->is_anchored) {
        append(builder, bytes_of(".."));
        builder->floor = builder->size;
    }
}

static void walk(struct builder *builder, struct scap_bytes path)
{
    for (struct scap_bytes component; bytes_next_item(&path, '/', &component);) {
        if (component.size == 2 && component.data[0] == '.' && component.data[1] == '.')
            go_up(builder);
        else if (component.size > 1 || (component.size == 1 && component.data[0] != '.'))
            append(builder, component);
    }
}

static bool is_absolute(struct scap_bytes path)
{
    return path.size && path.data[0] == '/';
}

static struct scap_bytes base_of(const struct sinsp_thread *thread, int64_t dirfd)
{
    if (!thread)
        return NO_BYTES;
    if (is_working_directory(dirfd))
        return thread->directories->cwd;
    struct sinsp_fd *fd = fd_table_get(thread->fds, dirfd);
    return fd ? fd_name(fd) : NO_BYTES;
}

struct scap_bytes path_join(struct scap_bytes base, struct scap_bytes path, struct path_buffer *buffer)
{
    struct scap_bytes unknown = bytes_of(UNKNOWN_BASE);
    struct builder builder = {.data = buffer->data, .is_anchored = true};
    if (!is_absolute(path)) {
        if (!is_absolute(base)) {
            memcpy(builder.data, unknown.data, unknown.size);
            builder.size = builder.floor = unknown.size;
            builder.is_anchored = false;
            base = bytes_start_with(base, unknown) ? bytes_after(base, unknown.size) : NO_BYTES;
        }
        walk(&builder, base);
    }
    walk(&builder, path);
    if (builder.overflowed)
        return unknown;
    if (!builder.size)
        builder.data[builder.size++] = '/';
    return (struct scap_bytes){builder.data, builder.size};
}

struct scap_bytes path_resolve(const struct sinsp_thread *thread, int64_t dirfd, struct scap_bytes path,
                               struct path_buffer *buffer)
{
    struct scap_bytes joined = path_join(is_absolute(path) ? NO_BYTES : base_of(thread, dirfd), path, buffer);
    /* Without the working directory, a relative path is the honest answer, and the one that sysdig gives. */
    if (is_working_directory(dirfd) && !is_absolute(joined) && joined.size > sizeof UNKNOWN_BASE)
        return bytes_after(joined, sizeof UNKNOWN_BASE);
    return joined;
}

bool path_climbs_back(struct scap_bytes path)
{
    bool has_name = false;
    for (struct scap_bytes component; bytes_next_item(&path, '/', &component);) {
        if (!bytes_equal(component, bytes_of("..")))
            has_name |= component.size && !bytes_equal(component, bytes_of("."));
        else if (has_name)
            return true;
    }
    return false;
}

/* Whether a slash among the eight bytes at `at` has a slash or a dot after it. The two differ in one bit. */
static inline bool has_untidy_pair(const char *at)
{
    const uint64_t ones = 0x0101010101010101ULL;
    uint64_t first, second;
    memcpy(&first, at, sizeof first);
    memcpy(&second, at + 1, sizeof second);
    uint64_t unlike = (first ^ '/' * ones) | ((second | ones) ^ '/' * ones);
    return (unlike - ones) & ~unlike & ones << 7;
}

bool path_is_tidy(struct scap_bytes path)
{
    enum {
        STEP = sizeof(uint64_t)
    };
    if (!is_absolute(path) || path.size >= PATH_LIMIT || path.data[path.size - 1] == '/')
        return false;
    if (path.size <= STEP) {
        char padded[STEP + 1] = {0};
        memcpy(padded, path.data, path.size);
        return !has_untidy_pair(padded);
    }
    const char *last = path.data + path.size - (STEP + 1);
    for (const char *at = path.data; at < last; at += STEP) {
        if (has_untidy_pair(at))
            return false;
    }
    return !has_untidy_pair(last);
}
