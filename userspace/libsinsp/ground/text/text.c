#include "ground/text/append.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_CAPACITY 256

char *text_grow(struct sinsp_text *text, size_t room)
{
    char *data = NULL;
    size_t capacity = text->capacity ? text->capacity : FIRST_CAPACITY;
    if (room < SIZE_MAX / 4 && text->size < SIZE_MAX / 4) {
        while (capacity < text->size + room + TEXT_SLACK)
            capacity *= 2;
        data = realloc(text->data, capacity);
    }
    if (!data) {
        text->failed = true;
        return NULL;
    }
    text->data = data;
    text->capacity = capacity;
    return data + text->size;
}

void sinsp_text_append(struct sinsp_text *text, const void *bytes, size_t size)
{
    text_bytes(text, bytes, size);
}

void sinsp_text_printf(struct sinsp_text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int size = vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *at = size < 0 ? NULL : text_reserve(text, (size_t)size + 1);
    if (!at)
        return;
    va_start(values, format);
    vsnprintf(at, (size_t)size + 1, format, values);
    va_end(values);
    text_commit(text, at + size);
}

void sinsp_text_free(struct sinsp_text *text)
{
    free(text->data);
    *text = (struct sinsp_text){0};
}
