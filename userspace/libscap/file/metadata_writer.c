#include "metadata_writer.h"

/* Wireshark refuses very big blocks, and lists of threads add up, as do our private blocks. */
#define SPLIT_SIZE (4 * MEBIBYTE)

static const uint32_t block_types[PART_COUNT] = {
    [PART_HEADER] = BLOCK_SECTION,  [PART_MACHINE] = BLOCK_MACHINE, [PART_INTERFACES] = BLOCK_INTERFACES,
    [PART_ACCOUNTS] = BLOCK_USERS,  [PART_THREADS] = BLOCK_THREADS, [PART_FDS] = BLOCK_FDS,
    [PART_PRIVATE] = BLOCK_PRIVATE,
};

static void end_block(struct metadata_blocks *blocks)
{
    if (blocks->is_open)
        file_buffer_end_block(&blocks->buffer, blocks->block_start);
    blocks->is_open = false;
}

/* The part's buffer, ready for one more entry. */
static struct file_buffer *open_block(struct metadata_writer *writer, enum metadata_part part)
{
    struct metadata_blocks *blocks = &writer->parts[part];
    struct file_buffer *buffer = &blocks->buffer;
    if (part >= PART_THREADS && buffer->size - blocks->block_start >= SPLIT_SIZE)
        end_block(blocks);
    if (blocks->is_open)
        return buffer;
    blocks->is_open = true;
    blocks->block_start = file_buffer_begin_block(buffer, block_types[part]);
    if (part == PART_FDS) {
        file_buffer_put64(buffer, (uint64_t)writer->fd_owner);
    } else if (part == PART_PRIVATE) {
        file_buffer_put(buffer, PRIVATE_SIGNATURE, PRIVATE_SIGNATURE_SIZE);
        file_buffer_put32(buffer, PRIVATE_VERSION);
    }
    return buffer;
}

/*
 * Reads its own entry back, and amends whatever differs: so nothing is lost, whatever the entry leaves out.
 */
static bool add(struct metadata_writer *writer, enum metadata_part part, const struct item *item)
{
    struct file_buffer *list = open_block(writer, part);
    size_t start = list->size;
    item_encode(item, list);
    if (list->failed)
        return false;
    struct cursor entry = cursor_over(list->data + start, list->size - start);
    struct item read_back;
    item_parse(list_layout_of(block_types[part]), &entry, &read_back);
    struct file_buffer *amendments = open_block(writer, PART_PRIVATE);
    amendment_encode_all(item, &read_back, &writer->histories[item->kind], amendments);
    return !amendments->failed;
}

static bool add_machine(void *context, const struct scap_machine *machine)
{
    struct metadata_writer *writer = context;
    end_block(&writer->parts[PART_MACHINE]);
    return add(writer, PART_MACHINE, &(struct item){ITEM_MACHINE, .as.machine = *machine});
}

static bool add_interface(void *context, const struct scap_interface *interface)
{
    return add(context, PART_INTERFACES, &(struct item){ITEM_INTERFACE, .as.interface = *interface});
}

static bool add_user(void *context, const struct scap_user *user)
{
    return add(context, PART_ACCOUNTS, &(struct item){ITEM_USER, .as.user = *user});
}

static bool add_group(void *context, const struct scap_group *group)
{
    return add(context, PART_ACCOUNTS, &(struct item){ITEM_GROUP, .as.group = *group});
}

static bool add_thread(void *context, const struct scap_thread *thread)
{
    return add(context, PART_THREADS, &(struct item){ITEM_THREAD, .as.thread = *thread});
}

static bool add_fd(void *context, const struct scap_fd *fd)
{
    struct metadata_writer *writer = context;
    if (fd->tid != writer->fd_owner)
        end_block(&writer->parts[PART_FDS]);
    writer->fd_owner = fd->tid;
    return add(writer, PART_FDS, &(struct item){ITEM_FD, .as.fd = *fd});
}

void metadata_writer_begin(struct metadata_writer *writer)
{
    *writer = (struct metadata_writer){
        .visitor =
            {
                .size = sizeof writer->visitor,
                .context = writer,
                .machine = add_machine,
                .interface = add_interface,
                .user = add_user,
                .group = add_group,
                .thread = add_thread,
                .fd = add_fd,
            },
    };
    struct file_buffer *header = open_block(writer, PART_HEADER);
    file_buffer_put32(header, SECTION_MAGIC);
    file_buffer_put16(header, SECTION_MAJOR);
    file_buffer_put16(header, SECTION_MINOR);
    file_buffer_put64(header, UINT64_MAX); /* the section's length is not known */
    /* Even empty, the private block says that the events' options are ours. */
    open_block(writer, PART_PRIVATE);
    open_block(writer, PART_INTERFACES);
    open_block(writer, PART_ACCOUNTS);
}

static bool close_parts(struct metadata_writer *writer, struct scap_error *error)
{
    uint64_t size = 0;
    for (int part = 0; part < PART_COUNT; part++) {
        end_block(&writer->parts[part]);
        if (writer->parts[part].buffer.failed)
            return scap_fail(error, "out of memory while saving the process table");
        size += writer->parts[part].buffer.size;
    }
    return size <= METADATA_SIZE_LIMIT ||
           scap_fail(error, "the process table is over a file's limit of %zu MiB: save fewer processes",
                     METADATA_SIZE_LIMIT / MEBIBYTE);
}

bool metadata_writer_end(struct metadata_writer *writer, struct file_output *output, struct scap_error *error)
{
    bool written = close_parts(writer, error);
    for (int part = 0; written && part < PART_COUNT; part++) {
        const struct file_buffer *buffer = &writer->parts[part].buffer;
        written = file_output_write(output, buffer->data, buffer->size, error);
    }
    metadata_writer_discard(writer);
    return written;
}

bool metadata_writer_end_in(struct metadata_writer *writer, struct file_buffer *blocks,
                            struct scap_error *error)
{
    bool closed = close_parts(writer, error);
    for (int part = 0; closed && part < PART_COUNT; part++)
        file_buffer_put(blocks, writer->parts[part].buffer.data, writer->parts[part].buffer.size);
    metadata_writer_discard(writer);
    return closed && (!blocks->failed || scap_fail(error, "out of memory"));
}

void metadata_writer_discard(struct metadata_writer *writer)
{
    for (int part = 0; part < PART_COUNT; part++)
        file_buffer_free(&writer->parts[part].buffer);
}
