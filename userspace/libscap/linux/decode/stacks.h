/* The sources about stacks and mappings. */
#ifndef SCAP_DECODE_STACKS_H
#define SCAP_DECODE_STACKS_H

#include "linux/decode/decode.h"
#include "linux/decode/files.h"

DECODER_STEP uint64_t stack_owner(unsigned kind, unsigned slot)
{
    if (kind > SD_RECORD_EXIT || slot >= SD_SLOT_COUNT)
        return SCAP_SIGNALDELIVER_ENTER;
    return scap_plans[slot].type + (kind == SD_RECORD_EXIT);
}

DECODER_STEP void put_image(struct params *params, struct sd_image image)
{
    put_bytes(params, &image, sizeof image);
}

DECODER_STEP void put_frame_registers(struct params *params, const __u64 *registers)
{
    put_bytes(params, registers, SD_STACK_REGISTERS * sizeof *registers);
}

DECODER_STEP void put_kernel_frames(struct params *params, const __u64 *frames, size_t count)
{
    put_bytes(params, frames, at_most(count, SD_KERNEL_FRAMES) * sizeof *frames);
}

DECODER_STEP void put_stack_memory(struct params *params, const uint8_t *bytes, size_t size,
                                   size_t record_size)
{
    put_bytes(params, bytes, at_most(size, record_size - sizeof(struct sd_stack_copy_record)));
}

DECODER_STEP struct file_items mapped_file(const uint8_t *bytes, size_t record_size)
{
    struct items items = {bytes, bytes + record_size - sizeof(struct sd_mapping_record)};
    return take_file_and_path(&items);
}

DECODER_STEP uint64_t mapped_inode(const uint8_t *bytes, size_t record_size)
{
    return mapped_file(bytes, record_size).facts->inode;
}

DECODER_STEP void put_mapped_path(struct params *params, const uint8_t *bytes, size_t record_size)
{
    put_path(params, mapped_file(bytes, record_size).path);
}

#endif
