#include "handmade.h"

#include "scratch.h"
#include "transcript.h"

#include <stdarg.h>
#include <stdlib.h>

struct handmade *handmade_empty(void)
{
    static struct handmade file;
    file.size = 0;
    return &file;
}

struct handmade *handmade_file(void)
{
    struct handmade *file = handmade_empty();
    handmade_section(file);
    return file;
}

/* Zeros if `data` is NULL. */
static void put_bytes(struct handmade *file, const void *data, size_t size)
{
    if (size > sizeof file->data - file->size)
        abort();
    if (data)
        memcpy(file->data + file->size, data, size);
    else
        memset(file->data + file->size, 0, size);
    file->size += size;
}

static void put_integer(struct handmade *file, int64_t value, size_t size)
{
    put_bytes(file, &value, size);
}

static void patch_length(struct handmade *file, size_t at, size_t length)
{
    memcpy(file->data + at, &length, sizeof(uint32_t));
}

static void put_frame(struct handmade *file, char letter)
{
    if (letter == '}') {
        put_bytes(file, NULL, (4 - file->size % 4) % 4);
        size_t total = file->size + 4 - file->block_start;
        put_integer(file, (int64_t)total, 4);
        patch_length(file, file->block_start + 4, total);
    } else if (letter == '[' || letter == '(') {
        file->entry_start = file->size;
        put_integer(file, 0, 4);
    } else if (letter == ']' || letter == ')') {
        patch_length(file, file->entry_start, file->size - file->entry_start - (letter == ')' ? 4 : 0));
    } else if (letter != ' ') {
        abort();
    }
}

void handmade_put(struct handmade *file, const char *letters, ...)
{
    va_list values;
    va_start(values, letters);
    for (const char *letter = letters; *letter; letter++) {
        if (strchr("124", *letter)) {
            put_integer(file, va_arg(values, int), (size_t)(*letter - '0'));
        } else if (*letter == '8') {
            put_integer(file, va_arg(values, int64_t), 8);
        } else if (*letter == 's' || *letter == 't') {
            const char *text = va_arg(values, const char *);
            put_integer(file, (int64_t)strlen(text), *letter == 's' ? 2 : 0);
            put_bytes(file, text, strlen(text));
        } else if (*letter == 'b' || *letter == 'z') {
            const void *data = *letter == 'b' ? va_arg(values, const void *) : NULL;
            put_bytes(file, data, (size_t)va_arg(values, int));
        } else if (*letter == '{') {
            file->block_start = file->size;
            put_integer(file, va_arg(values, unsigned), 8);
        } else {
            put_frame(file, *letter);
        }
    }
    va_end(values);
}

void handmade_section(struct handmade *file)
{
    handmade_put(file, "{4 22 8}", 0x0A0D0D0A, 0x1A2B3C4D, 1, 2, I64(-1));
}

void handmade_close(struct handmade *file, int64_t fd)
{
    handmade_put(file, "{2 88424 2 8}", 0x216, 0, I64(0), I64(0), 36, 4, 1, 8, fd);
}

const char *handmade_read_part(const struct handmade *file, size_t size)
{
    static char *text;
    const char *path = scratch_path("handmade.scap");
    scratch_write_bytes(path, file->data, size);
    free(text);
    text = transcript_of_file(path);
    return text;
}

const char *handmade_read(const struct handmade *file)
{
    return handmade_read_part(file, file->size);
}
