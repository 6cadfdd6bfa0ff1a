#include "linux/decode/files.h"

uint8_t *scap_append_path(uint8_t *cursor, const uint8_t *names, size_t size, unsigned marks)
{
    size = at_most(size, SD_TEXT_LIMIT);
    if (marks & (SD_UNREADABLE | SD_SKIPPED))
        return cursor;
    /* The kernel calls whatever has no name "/". */
    if (marks & SD_PSEUDO)
        return size && names[0] != '/' ? append_text(cursor, names, size) : cursor;
    if (marks & SD_TRUNCATED)
        cursor = append(cursor, "...", 3);
    if (size == 0)
        return append(cursor, "/", sizeof "/");

    /* Each name trades the NUL after it for a slash before it, so the path is as long as the names. */
    uint8_t *start = cursor + size;
    for (size_t at = 0; at < size;) {
        size_t length = strnlen((const char *)names + at, size - at - 1);
        start -= length + 1;
        *start = '/';
        memcpy(start + 1, names + at, length);
        at += length + 1;
    }
    cursor[size] = '\0';
    return cursor + size + 1;
}
