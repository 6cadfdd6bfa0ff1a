/* The sources about files: the flags that open them, and their paths. */
#ifndef SCAP_DECODE_FILES_H
#define SCAP_DECODE_FILES_H

#include <sys/stat.h>

#include "linux/decode/numbers.h"

/* Arm has its own values for four of the flags. The schema's are x86's. */
DECODER_STEP uint32_t as_on_x86(uint64_t flags)
{
#ifdef __aarch64__
    enum {
        DIRECTORY_AND_NOFOLLOW = 0140000,
        DIRECT_AND_LARGEFILE = 0600000
    };
    flags = (flags & ~(uint64_t)(DIRECTORY_AND_NOFOLLOW | DIRECT_AND_LARGEFILE)) |
            (flags & DIRECTORY_AND_NOFOLLOW) << 2 | (flags & DIRECT_AND_LARGEFILE) >> 2;
#endif
    return (uint32_t)flags;
}

DECODER_STEP uint32_t opening_flags(uint64_t flags)
{
    return file_flags(as_on_x86(flags));
}

DECODER_STEP uint32_t other_opening_flags(uint64_t flags)
{
    return other_file_flags(as_on_x86(flags));
}

/* Unless the call can create a file, its mode is whatever the register held. */
DECODER_STEP uint64_t creation_mode(uint64_t flags, uint64_t mode)
{
    return opening_flags(flags) & (SCAP_FILE_FLAGS_O_CREAT | SCAP_FILE_FLAGS_O_TMPFILE) ? mode & 07777 : 0;
}

/* The two flags that most calls which make a descriptor take. They have no access mode. */
#define DESCRIPTOR_FLAGS (SCAP_LINUX_OPEN_FLAGS_O_CLOEXEC | SCAP_LINUX_OPEN_FLAGS_O_NONBLOCK)

DECODER_STEP uint32_t descriptor_flags(uint64_t flags)
{
    return file_flags(flags & DESCRIPTOR_FLAGS) & ~SCAP_FILE_FLAGS_O_RDWR;
}

DECODER_STEP uint32_t other_descriptor_flags(uint64_t flags)
{
    return (uint32_t)flags & ~DESCRIPTOR_FLAGS;
}

/* What the kernel found on opening the file, as file_flags. */
DECODER_STEP uint32_t opened_flags(const struct file_items *file)
{
    unsigned flags = file->facts->flags;
    return (flags & SD_FILE_CREATED ? SCAP_FILE_FLAGS_O_F_CREATED : 0) |
           (flags & SD_FILE_UPPER_LAYER ? SCAP_FILE_FLAGS_FD_UPPER_LAYER : 0) |
           (flags & SD_FILE_LOWER_LAYER ? SCAP_FILE_FLAGS_FD_LOWER_LAYER : 0);
}

DECODER_STEP uint32_t layer_flags(const struct file_items *file)
{
    unsigned flags = file->facts->flags;
    return (flags & SD_FILE_UPPER_LAYER ? SCAP_CREAT_FLAGS_FD_UPPER_LAYER_CREAT : 0) |
           (flags & SD_FILE_LOWER_LAYER ? SCAP_CREAT_FLAGS_FD_LOWER_LAYER_CREAT : 0);
}

DECODER_STEP bool is_directory_or_pipe(const struct file_items *file)
{
    return S_ISDIR(file->facts->mode) || S_ISFIFO(file->facts->mode);
}

/* From the kernel's dev_t to the format's, which is that of st_dev. */
DECODER_STEP uint32_t device_number(uint32_t device)
{
    uint32_t major = device >> SD_MINOR_BITS, minor = device & ((1U << SD_MINOR_BITS) - 1);
    return (minor & 0xff) | major << 8 | (minor & ~0xffU) << 12;
}

/*
 * Writes the names of an SD_ITEM_PATH, which come last first, as a path with its NUL: at most SCAP_PATH_EXTRA
 * bytes more than `size`. One whose start is unknown begins with "...", and one that is unknown writes
 * nothing.
 */
#define SCAP_PATH_EXTRA 5
uint8_t *scap_append_path(uint8_t *cursor, const uint8_t *names, size_t size, unsigned marks);

DECODER_STEP uint8_t *append_path(uint8_t *cursor, const struct sd_item *path)
{
    return scap_append_path(cursor, bytes_of(path), path->size, path->marks);
}

DECODER_STEP void put_path(struct params *params, const struct sd_item *path)
{
    mark_truncated(params, path->marks & SD_TRUNCATED);
    put_up_to(params, append_path(params->cursor, path));
}

/* For a path that is to lead to its file. One in a detached mount or in another namespace would not. */
DECODER_STEP uint8_t *append_usable_path(uint8_t *cursor, const struct sd_item *path)
{
    unsigned marks = path->marks | (path->marks & SD_UNREACHABLE ? SD_TRUNCATED : 0);
    return scap_append_path(cursor, bytes_of(path), path->size, marks);
}

DECODER_STEP void put_base_path(struct params *params, const struct sd_item *path)
{
    if (path->kind == SD_ITEM_PATH)
        put_up_to(params, append_usable_path(params->cursor, path));
    else
        put_absent(params);
}

/* Since Linux 6.9 a pidfd has a file system of its own, in which it has no name. */
#define LINUX_PIDFS_MAGIC 0x50494446

DECODER_STEP uint8_t *append_file_path(uint8_t *cursor, const struct file_items *file)
{
    if (file->facts->fs_magic == LINUX_PIDFS_MAGIC)
        return append(cursor, "[pidfd]", sizeof "[pidfd]");
    return append_path(cursor, file->path);
}

DECODER_STEP void put_file_path(struct params *params, const struct file_items *file)
{
    mark_truncated(params, file->path->marks & SD_TRUNCATED);
    put_up_to(params, append_file_path(params->cursor, file));
}

/* Most files are opened by their true path, and a capture need not hold it twice. */
DECODER_STEP void put_path_unless_named(struct params *params, const struct file_items *file,
                                        const struct sd_item *name)
{
    if (file->path == &scap_no_item) {
        put_absent(params);
        return;
    }
    uint8_t *end = append_usable_path(params->cursor, file->path);
    if (end - params->cursor == name->size && memcmp(params->cursor, bytes_of(name), name->size) == 0)
        end = params->cursor;
    mark_truncated(params, file->path->marks & SD_TRUNCATED);
    put_up_to(params, end);
}

#endif
