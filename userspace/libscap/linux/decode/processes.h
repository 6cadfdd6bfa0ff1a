/* The sources of clone and exec. */
#ifndef SCAP_DECODE_PROCESSES_H
#define SCAP_DECODE_PROCESSES_H

#include "linux/decode/files.h"

#define LINUX_SIGCHLD 17
#define LINUX_CLONE_PIDFD 0x1000
#define LINUX_VFORK_FLAGS 0x4100 /* CLONE_VFORK | CLONE_VM */

/* A list of strings, split into its first as text and the rest as a buffer. */
void scap_put_first_string(struct params *params, const struct sd_item *list);
void scap_put_later_strings(struct params *params, const struct sd_item *list);

void scap_put_cgroups(struct params *params, const struct process_items *process);
uint32_t scap_birth_flags(uint64_t asked, const struct process_items *process, int64_t result);
uint32_t scap_executable_flags(const struct process_items *process);

#define put_first_string scap_put_first_string
#define put_later_strings scap_put_later_strings
#define put_cgroups scap_put_cgroups
#define birth_flags scap_birth_flags
#define executable_flags scap_executable_flags

DECODER_STEP uint64_t other_birth_flags(uint64_t asked)
{
    return (asked & ~(uint64_t)UINT32_MAX) | other_clone_flags((uint32_t)asked);
}

/* Only the parent is given it. */
DECODER_STEP bool makes_pidfd(uint64_t asked, int64_t result)
{
    return (asked & LINUX_CLONE_PIDFD) && result > 0;
}

DECODER_STEP void put_program_name(struct params *params, const struct process_items *process)
{
    put_first_string(params, process->arguments);
}

DECODER_STEP void put_program_arguments(struct params *params, const struct process_items *process)
{
    put_later_strings(params, process->arguments);
}

DECODER_STEP void put_environment(struct params *params, const struct process_items *process)
{
    put_item(params, process->environment);
}

DECODER_STEP void put_working_directory(struct params *params, const struct process_items *process)
{
    put_path(params, process->directory);
}

DECODER_STEP void put_executable_path(struct params *params, const struct process_items *process)
{
    put_path(params, process->executable);
}

DECODER_STEP void put_task_name(struct params *params, const struct process_items *process)
{
    put_up_to(params, append_text(params->cursor, process->facts->name, SD_NAME_SIZE));
}

DECODER_STEP struct process_items attribute_items(const uint8_t *bytes, size_t record_size)
{
    struct items items = {bytes, bytes + record_size - sizeof(struct sd_attributes_record)};
    struct process_items process = {.arguments = take_item(&items)};
    process.cgroups = items;
    return process;
}

DECODER_STEP void put_attributes_exe(struct params *params, const uint8_t *bytes, size_t record_size)
{
    put_first_string(params, attribute_items(bytes, record_size).arguments);
}

DECODER_STEP void put_attributes_args(struct params *params, const uint8_t *bytes, size_t record_size)
{
    put_later_strings(params, attribute_items(bytes, record_size).arguments);
}

DECODER_STEP void put_attributes_cgroups(struct params *params, const uint8_t *bytes, size_t record_size)
{
    struct process_items process = attribute_items(bytes, record_size);
    put_cgroups(params, &process);
}

/* The kernel cuts a longer name just as the copy did, so nothing is missing. */
DECODER_STEP void put_thread_name(struct params *params, const struct sd_item *name)
{
    put_bytes(params, bytes_of(name), name->size);
}

#endif
