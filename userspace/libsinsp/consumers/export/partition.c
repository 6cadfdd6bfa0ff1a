#include "consumers/export/partition.h"

#include "ground/folders.h"
#include "questions/format/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define NS_PER_DAY (86400 * SCAP_NS_PER_SECOND)
#define BATCH_SIZE ((size_t)500 << 10)
/* Before compression. An engine reads each file with one thread. */
#define FILE_SIZE_LIMIT ((uint64_t)1 << 30)

/* As Hive spells a partition's value, which keeps a host's name from being a path. */
static void append_host(struct sinsp_text *text, const char *host)
{
    for (const char *at = *host ? host : "unknown"; *at; at++) {
        bool is_plain = strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_", *at);
        sinsp_text_printf(text, is_plain ? "%c" : "%%%02X", (unsigned char)*at);
    }
}

static bool start_file(struct partition *partition, const char *host, uint64_t time, struct scap_error *error)
{
    struct sinsp_text *place = &partition->place, *draft = &partition->draft;
    place->size = draft->size = 0;
    sinsp_text_printf(place, "%s/%s/host=", partition->folder, partition->table);
    append_host(place, host);
    sinsp_text_printf(place, "/day=");
    size_t day_end = place->size + strlen("YYYY-MM-DD");
    clock_render(&(struct clock_cache){0}, place, time, CLOCK_DATE | CLOCK_ISO);
    if (!place->failed) {
        place->data[day_end] = '\0';
        /* Query engines skip a name that starts with a dot. */
        sinsp_text_printf(draft, "%s/.%" PRIu64 "-%ld.draft%c", place->data, time, (long)getpid(), '\0');
    }
    if (place->failed || draft->failed)
        return scap_fail(error, "out of memory");
    partition->first_time = time;
    partition->size = partition->checksum = 0;
    return make_folders(place->data, error) && (partition->file = scap_packed_file_open(draft->data, error));
}

static bool write_rows(struct partition *partition, struct scap_error *error)
{
    struct scap_bytes rows = {partition->rows.data, partition->rows.size};
    /* The start and the size are enough to tell files apart, and cost nothing. */
    if (!partition->size)
        partition->checksum = crc32(0, (const Bytef *)rows.data, (uInt)rows.size);
    partition->size += rows.size;
    partition->rows.size = 0;
    return partition->rows.failed ? scap_fail(error, "out of memory")
                                  : scap_packed_file_write(partition->file, rows, error);
}

/* A file is named after its contents, so exporting a capture again counts nothing twice. */
bool partition_finish(struct partition *partition, struct scap_error *error)
{
    if (!partition->file)
        return true;
    bool is_whole = write_rows(partition, error);
    is_whole &= scap_packed_file_close(partition->file, is_whole ? error : NULL);
    partition->file = NULL;
    struct sinsp_text name = {0};
    sinsp_text_printf(&name, "%s/%" PRIu64 "-%" PRIu64 "-%08lx.jsonl.zst%c", partition->place.data,
                      partition->first_time, partition->size, partition->checksum, '\0');
    if (is_whole && (name.failed || rename(partition->draft.data, name.data) != 0))
        is_whole = scap_fail(error, "cannot finish %s: %s", partition->draft.data, strerror(errno));
    sinsp_text_free(&name);
    return is_whole;
}

bool partition_enter(struct partition *partition, const char *host, uint64_t time, struct scap_error *error)
{
    if (partition->file &&
        (time / NS_PER_DAY != partition->first_time / NS_PER_DAY || partition->size > FILE_SIZE_LIMIT) &&
        !partition_finish(partition, error))
        return false;
    if (!partition->file)
        return start_file(partition, host, time, error);
    return partition->rows.size < BATCH_SIZE || write_rows(partition, error);
}

void partition_free(struct partition *partition)
{
    if (partition->file)
        scap_packed_file_close(partition->file, NULL);
    sinsp_text_free(&partition->rows);
    sinsp_text_free(&partition->place);
    sinsp_text_free(&partition->draft);
}
