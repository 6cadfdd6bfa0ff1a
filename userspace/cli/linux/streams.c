/* Lua's print and io.write use stdio's streams, so those themselves are replaced with ones that lead here. */
#include "streams.h"

#include "outlet.h"
#include "platform.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* At the end, a reader that takes nothing for this long is given up on. */
#define PATIENCE_NS (2 * SCAP_NS_PER_SECOND)
/* A blocking write returns only when it is done, so a slow reader shows progress only between writes. */
#define WRITE_SIZE ((size_t)16 << 10)

static ssize_t write_descriptor(const struct outlet *outlet, const char *bytes, size_t size)
{
    return TEMP_FAILURE_RETRY(
        write(outlet->descriptor, bytes, outlet->has_thread && size > WRITE_SIZE ? WRITE_SIZE : size));
}

/* Each message is a digit for its severity, its text and a NUL. */
static ssize_t write_syslog(const struct outlet *outlet, const char *bytes, size_t size)
{
    (void)outlet;
    size_t length = strnlen(bytes, size);
    platform_syslog(bytes[0] - '0', (struct scap_bytes){bytes + 1, length - 1});
    return (ssize_t)length + 1;
}

static struct outlet output = {"standard output", '\n', write_descriptor, .descriptor = STDOUT_FILENO};
static struct outlet messages = {"standard error", '\n', write_descriptor, .descriptor = STDERR_FILENO};
static struct outlet alerts = {"syslog", '\0', write_syslog, .descriptor = -1};
static bool is_guarded, may_wait;

/* A file has no reader to stall. */
static bool needs_guard(const struct outlet *outlet)
{
    struct stat status;
    return is_guarded &&
           (outlet->has_thread || fstat(outlet->descriptor, &status) != 0 || !S_ISREG(status.st_mode));
}

static bool put(struct outlet *outlet, const char *bytes, size_t size)
{
    bool had_lost = outlet->lost_bytes;
    if (!outlet_put(outlet, bytes, size))
        return false;
    if (outlet->lost_bytes && !had_lost && outlet != &messages)
        fprintf(stderr, "sysdrill: %s is not being read, so what has no room in %d MiB is being lost\n",
                outlet->name, OUTLET_LIMIT_MIB);
    if (may_wait)
        outlet_wait(outlet, PATIENCE_NS, true);
    return (errno = outlet_failure(outlet)) == 0;
}

/* stdio takes a short count for a failure. */
static ssize_t write_stream(void *cookie, const char *bytes, size_t size)
{
    struct outlet *outlet = cookie;
    if (needs_guard(outlet))
        return put(outlet, bytes, size) ? (ssize_t)size : 0;
    size_t done = 0;
    for (ssize_t count; done < size && (count = write_descriptor(outlet, bytes + done, size - done)) > 0;)
        done += (size_t)count;
    return (ssize_t)done;
}

void streams_open(void)
{
    const cookie_io_functions_t functions = {.write = write_stream};
    FILE *out = fopencookie(&output, "w", functions), *err = fopencookie(&messages, "w", functions);
    if (!out || !err)
        return;
    setvbuf(err, NULL, _IONBF, 0);
    stdout = out;
    stderr = err;
}

void streams_guard(bool must_keep_up)
{
    is_guarded = true;
    may_wait = !must_keep_up;
}

void streams_syslog(int severity, struct scap_bytes line)
{
    if (!is_guarded) {
        platform_syslog(severity, line);
        return;
    }
    struct sinsp_text message = {0};
    sinsp_text_printf(&message, "%d%.*s%c", severity, (int)line.size, line.data, '\0');
    if (!message.failed)
        put(&alerts, message.data, message.size);
    sinsp_text_free(&message);
}

static bool drain(struct outlet *outlet, struct scap_error *error)
{
    size_t left = outlet_wait(outlet, PATIENCE_NS, may_wait);
    int failure = outlet_failure(outlet);
    if (failure && failure != EPIPE)
        return scap_fail(error, "cannot write to %s: %s; what was written is incomplete", outlet->name,
                         strerror(failure));
    if (failure || !(left || outlet->lost_bytes))
        return true;
    return scap_fail(error,
                     "%" PRIu64
                     " bytes for %s were lost, because it was not read in time: send it to a file, or "
                     "narrow the filter",
                     outlet->lost_bytes + left, outlet->name);
}

bool streams_drain(struct scap_error *error)
{
    bool is_whole = drain(&alerts, error);
    is_whole = drain(&output, is_whole ? error : NULL) && is_whole;
    return drain(&messages, is_whole ? error : NULL) && is_whole;
}
