/* Builds capture files byte by byte, from the format's description and with none of the writer's code. */
#ifndef TEST_SUPPORT_HANDMADE_H
#define TEST_SUPPORT_HANDMADE_H

#include <scap/base.h>

struct handmade {
    uint8_t data[1 << 20];
    size_t size;
    size_t block_start, entry_start;
};

/* One file at a time, which this empties. */
struct handmade *handmade_empty(void);
/* The same, then a section header. */
struct handmade *handmade_file(void);

/*
 * Appends a value for each letter: 1, 2 and 4 take an int and 8 an int64_t, and write that many bytes; s
 * takes a text and writes it after its u16 length; t writes a text alone; b takes a pointer and an int size;
 * z takes an int and writes that many zeros. Blanks are skipped. A block, or an entry's length, is opened and
 * closed by a pair: { takes the block's type, [ counts the length's own bytes, and ( does not.
 */
void handmade_put(struct handmade *file, const char *letters, ...);

void handmade_section(struct handmade *file);
/* `close(fd)` as a current enter event, 52 bytes in all. */
void handmade_close(struct handmade *file, int64_t fd);

/* Saves the first `size` bytes in the scratch folder, and gives their transcript until the next call. */
const char *handmade_read_part(const struct handmade *file, size_t size);
const char *handmade_read(const struct handmade *file);

#define I64(value) ((int64_t)(value))

#endif
