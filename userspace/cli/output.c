#include "output.h"

#include "platform.h"
#include "streams.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int write_failure; /* the errno of the first write that failed */

static void note_failure(void)
{
    int failure = errno ? errno : EIO;
    if (!write_failure)
        write_failure = platform_reader_has_gone() ? EPIPE : failure;
}

void output_open(void)
{
    static char buffer[1 << 16];
    streams_open();
    platform_prepare_streams();
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

void output_stop_buffering(void)
{
    output_flush();
    setvbuf(stdout, NULL, _IONBF, 0);
}

void output_text(struct sinsp_text *text)
{
    if (text->failed && !write_failure)
        write_failure = ENOMEM;
    if (text->size && fwrite(text->data, 1, text->size, stdout) != text->size)
        note_failure();
    text->size = 0;
}

bool output_flush(void)
{
    if (fflush(stdout) != 0) {
        note_failure();
    } else if (ferror(stdout) && !write_failure) {
        errno = 0; /* a chisel's write failed, and its cause is long gone */
        note_failure();
    }
    return !write_failure;
}

bool output_finish(struct scap_error *error)
{
    if (output_flush() || write_failure == EPIPE)
        return streams_drain(error);
    return scap_fail(error, "cannot write the output: %s; what was written is incomplete",
                     strerror(write_failure));
}

bool output_would_replace(const char *path, const char *other_path)
{
    struct stat file, other;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    if ((strcmp(other_path, "-") == 0 ? fstat(STDIN_FILENO, &other) : stat(other_path, &other)) != 0)
        return false;
    /* Windows gives no inode numbers. */
    if (file.st_ino == 0)
        return file.st_size == other.st_size && file.st_mtime == other.st_mtime;
    return file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

static void (*take_message)(void *context, const char *message);
static void *taker_context;

void output_divert_messages(void (*take)(void *context, const char *message), void *context)
{
    take_message = take;
    taker_context = context;
}

void output_message(const char *format, ...)
{
    char message[2 * sizeof(struct scap_error)];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (take_message) {
        take_message(taker_context, message);
        return;
    }

    struct sinsp_text text = {0};
    for (const char *line = message; *line;) {
        size_t size = strcspn(line, "\n");
        sinsp_text_append_printable(&text, line, size);
        sinsp_text_append(&text, "\n", 1);
        line += size + (line[size] == '\n');
    }
    output_flush();
    fprintf(stderr, "sysdrill: %.*s", (int)text.size, text.data ? text.data : "");
    sinsp_text_free(&text);
}
