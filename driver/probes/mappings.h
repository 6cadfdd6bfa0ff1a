/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Records of new executable memory, by which userspace finds the files behind a stack's addresses. */
#ifndef SD_PROBES_MAPPINGS_H
#define SD_PROBES_MAPPINGS_H

#include "files.h"
#include "registers.h"
#include "ring.h"

#define SD_PROT_EXEC 4
#define SD_MAP_ANONYMOUS 0x20

SD_INLINE void sd_describe_image(struct sd_image *image, struct mm_struct *mm)
{
    image->start_code = SD_FIELD(mm, start_code);
    image->end_code = SD_FIELD(mm, end_code);
    image->start_stack = SD_FIELD(mm, start_stack);
}

/* NULL if no mapping is wanted, or there is no room. */
SD_INLINE struct sd_mapping_record *sd_begin_mapping(struct sd_capture *capture, struct sd_writer *writer)
{
    struct task_struct *task = sd_current();
    struct sd_mapping_record *record;

    if (!SD_LOAD(sd_settings_of(capture)->gates[SD_RECORD_MAPPING]) ||
        !sd_begin(capture, writer, SD_RECORD_MAPPING, SD_FIELD(task, pid), true))
        return NULL;
    sd_confine_items(capture, writer->ring);
    record = (struct sd_mapping_record *)writer->record;
    sd_describe_image(&record->image, SD_FIELD(task, mm));
    record->offset = record->entry = 0;
    return record;
}

/* At the exit of an mmap. */
SD_CAPTURE_FILLER(int, sd_write_mapping, __u64 address)
{
    const struct pt_regs *regs = sd_user_registers(sd_current());
    struct sd_mapping_record *record;
    struct sd_writer writer;
    sd_place end;

    if (sd_is_error(address) || !(sd_register(regs, false, 2) & SD_PROT_EXEC))
        return 0;
    record = sd_begin_mapping(capture, &writer);
    if (!record)
        return 0;
    record->start = address;
    record->end = address + sd_register(regs, false, 1);
    record->offset = sd_register(regs, false, 5);
    end = writer.start + sizeof *record;
    if (!(sd_register(regs, false, 3) & SD_MAP_ANONYMOUS))
        end = sd_fill_file(end, sd_register(regs, false, 4), SD_WITH_PATH);
    sd_commit(capture, &writer, end);
    return 0;
}

SD_FILLER sd_place sd_fill_program_file(sd_place place)
{
    struct sd_item *item = sd_open_item(place, SD_ITEM_FILE);
    struct sd_held_file program;

    if (!sd_exists(item))
        return place;
    program = sd_hold_executable(SD_FIELD(sd_current(), mm));
    place = sd_fill_held_file(program, place, item, -1, SD_WITH_PATH);
    sd_release_file(program);
    return place;
}

/* After an exec. */
SD_INLINE void sd_write_program_mapping(struct sd_capture *capture)
{
    struct sd_writer writer;
    struct sd_mapping_record *record = sd_begin_mapping(capture, &writer);

    if (!record)
        return;
    record->start = record->image.start_code;
    record->end = record->image.end_code;
#ifdef SD_X86_64
    record->entry = sd_user_registers(sd_current())->ip;
#else
    record->entry = sd_user_registers(sd_current())->pc;
#endif
    sd_commit(capture, &writer, sd_fill_program_file(writer.start + sizeof *record));
}

#endif
