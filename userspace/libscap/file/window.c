#include "window.h"

#include "items.h"

#include <stdlib.h>

bool file_window_open(struct file_window *window, const char *path, struct scap_error *error)
{
    *window = (struct file_window){.input = file_input_open(path, error), .capacity = WINDOW_CAPACITY};
    if (!window->input)
        return false;
    window->data = malloc(WINDOW_CAPACITY);
    return window->data || scap_fail(error, "out of memory");
}

void file_window_close(struct file_window *window)
{
    file_input_close(window->input);
    free(window->data);
}

static bool drop_consumed(struct file_window *window)
{
    uint8_t *to = window->data;
    if (window->spare) {
        to = *window->spare ? *window->spare : malloc(WINDOW_CAPACITY);
        if (!to)
            return false;
        *window->spare = window->data;
        window->spare = NULL;
    }
    memmove(to, file_window_bytes(window), file_window_size(window));
    window->data = to;
    window->data_offset += window->start;
    window->end -= window->start;
    window->start = 0;
    return true;
}

/* Grows only as bytes arrive, so a false length costs no memory, and shrinks again after something big. */
static bool make_room(struct file_window *window, size_t wanted)
{
    if (window->start && !drop_consumed(window))
        return false;
    size_t size = file_window_size(window);
    size_t capacity = window->capacity;
    if (size == capacity)
        capacity += capacity / 2;
    else if (wanted < WINDOW_CAPACITY)
        capacity = WINDOW_CAPACITY;
    if (capacity == window->capacity)
        return true;
    uint8_t *data = realloc(window->data, capacity);
    if (!data)
        return false;
    window->data = data;
    window->capacity = capacity;
    return true;
}

enum file_input_status file_window_fill(struct file_window *window, size_t size, struct scap_error *error)
{
    while (file_window_size(window) < size) {
        if (!make_room(window, size)) {
            scap_fail(error, "out of memory");
            return FILE_INPUT_FAILED;
        }
        size_t room = window->capacity - window->end, got;
        enum file_input_status status =
            file_input_read(window->input, window->data + window->end,
                            room < WINDOW_CAPACITY ? room : WINDOW_CAPACITY, &got, error);
        if (status != FILE_INPUT_DATA)
            return status;
        window->end += got;
    }
    return FILE_INPUT_DATA;
}

/* For bytes that must be there. */
static enum file_input_status fill_rest(struct file_window *window, size_t size, struct scap_error *error)
{
    enum file_input_status status = file_window_fill(window, size, error);
    if (status != FILE_INPUT_END)
        return status;
    scap_fail(error, "it is cut short");
    return FILE_INPUT_FAILED;
}

static bool is_total(size_t total)
{
    return total >= BLOCK_FRAME_SIZE && total % 4 == 0;
}

static bool totals_agree(const uint8_t *block)
{
    return load32(block + block_total(block) - 4) == block_total(block);
}

static bool check_size(uint32_t type, size_t total, size_t ahead, struct scap_error *error)
{
    bool is_metadata = ahead && !block_is_event(type) && type != BLOCK_SECTION;
    bool may_be_big = is_metadata && (list_layout_of(type) || type == BLOCK_PRIVATE);
    if (!is_total(total))
        return scap_fail(error, "it is damaged (a block cannot be %zu bytes long)", total);
    if (!may_be_big && total > BLOCK_SIZE_LIMIT)
        return scap_fail(error, "it is damaged (a block of %zu bytes is over the limit of %zu MiB)", total,
                         BLOCK_SIZE_LIMIT / MEBIBYTE);
    if (is_metadata && (uint64_t)ahead + total > METADATA_SIZE_LIMIT)
        return scap_fail(error, "it is damaged (a section's metadata is over the limit of %zu MiB)",
                         METADATA_SIZE_LIMIT / MEBIBYTE);
    return true;
}

/*
 * When sysdig saves again a file with the older interface list, it leaves each entry's length out of both
 * totals. This finds the true end by the entries, and corrects the totals in the window.
 */
static enum file_input_status mend_interface_list(struct file_window *window, size_t ahead,
                                                  struct scap_error *error)
{
    size_t stated = block_total(file_window_bytes(window) + ahead);
    size_t size = BLOCK_HEAD_SIZE;
    for (size_t entries = 1;; entries++) {
        size_t length = load32(file_window_bytes(window) + ahead + size);
        size_t total = stated + entries * sizeof(uint32_t);
        if (!length || length > total || size + sizeof(uint32_t) + length > total - sizeof(uint32_t))
            return FILE_INPUT_DATA;
        size += sizeof(uint32_t) + length;
        enum file_input_status status = fill_rest(window, ahead + total, error);
        if (status != FILE_INPUT_DATA)
            return status;
        uint8_t *block = window->data + window->start + ahead;
        if (padded(size) + sizeof(uint32_t) == total && load32(block + padded(size)) == stated) {
            store32(block + sizeof(uint32_t), (uint32_t)total);
            store32(block + padded(size), (uint32_t)total);
            return FILE_INPUT_DATA;
        }
    }
}

static enum file_input_status fill_head(struct file_window *window, size_t ahead, struct scap_error *error)
{
    for (;;) {
        enum file_input_status status = file_window_fill(window, ahead + 1, error);
        if (status == FILE_INPUT_DATA)
            status = fill_rest(window, ahead + BLOCK_HEAD_SIZE, error);
        if (status != FILE_INPUT_DATA ||
            !file_input_take_back(window->input, file_window_bytes(window) + ahead,
                                  file_window_size(window) - ahead))
            return status;
        window->end = window->start + ahead;
    }
}

enum file_input_status file_window_fill_block(struct file_window *window, size_t ahead,
                                              struct scap_error *error)
{
    enum file_input_status status = fill_head(window, ahead, error);
    if (status != FILE_INPUT_DATA)
        return status;
    uint32_t type = load32(file_window_bytes(window) + ahead);
    size_t total = block_total(file_window_bytes(window) + ahead);
    if (!check_size(type, total, ahead, error))
        return FILE_INPUT_FAILED;
    status = fill_rest(window, ahead + total, error);
    if (status == FILE_INPUT_DATA && type == BLOCK_INTERFACES && total <= MEBIBYTE &&
        !totals_agree(file_window_bytes(window) + ahead))
        status = mend_interface_list(window, ahead, error);
    if (status != FILE_INPUT_DATA || totals_agree(file_window_bytes(window) + ahead))
        return status;
    scap_fail(error, "it is damaged (a block's two lengths differ)");
    return FILE_INPUT_FAILED;
}

bool file_window_has_block(const struct file_window *window)
{
    const uint8_t *block = file_window_bytes(window);
    size_t size = file_window_size(window);
    return size >= BLOCK_HEAD_SIZE && is_total(block_total(block)) && block_total(block) <= size &&
           totals_agree(block);
}
