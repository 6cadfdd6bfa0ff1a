/* Opening, reading and writing files and pipes: all that differs between POSIX systems and Windows. */
#ifndef SCAP_FILE_DESCRIPTOR_H
#define SCAP_FILE_DESCRIPTOR_H

#include <scap/base.h>

struct descriptor {
    int fd;
    bool is_standard; /* standard input or output, which stays open */
    bool is_regular;
    uint64_t size; /* of a regular file, when it was opened */
    char *name;    /* for messages */
};

/* "-" is standard input or output. Neither may be a terminal. A created file is its owner's alone. */
bool descriptor_open(struct descriptor *file, const char *path, struct scap_error *error);
bool descriptor_create(struct descriptor *file, const char *path, struct scap_error *error);
/* False, with errno set, if the system reports a late write error. */
bool descriptor_close(struct descriptor *file);

/* Whether a read would return at once. A signal ends the wait. */
bool descriptor_wait(const struct descriptor *file, int milliseconds);
/* As read(2). */
ptrdiff_t descriptor_read(const struct descriptor *file, void *to, size_t size);
/* How much was written: less than `size`, with errno set, only on an error. */
size_t descriptor_write(const struct descriptor *file, const void *data, size_t size);
/* Cuts a file that we created. */
bool descriptor_truncate(const struct descriptor *file, uint64_t size);

#endif
