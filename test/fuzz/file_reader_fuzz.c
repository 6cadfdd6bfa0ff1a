/*
 * Any bytes as a capture file. Whatever can be read from them must also survive being written and read again.
 */
#include "support/transcript.h"

#include <scap/writer.h>

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A few compressed bytes can stand for a long file. */
#define BATCH_LIMIT 200

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct memory_file {
    int fd;
    char path[32];
};

static struct memory_file memory_file(const uint8_t *data, size_t size)
{
    struct memory_file file = {.fd = memfd_create("capture", 0)};
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    if (write(file.fd, data, size) != (ssize_t)size)
        abort();
    return file;
}

/* Reads the input once for the writer, or once for the transcript. */
static void replay(const char *path, struct scap_writer *writer, struct transcript *transcript)
{
    struct scap_error error;
    struct scap *scap = scap_open_file(path, &error);
    for (int batch = 0; scap && batch < BATCH_LIMIT; batch++) {
        struct scap_event events[16];
        size_t count;
        enum scap_status status = scap_next(scap, events, sizeof events / sizeof events[0], &count, &error);
        if (status == SCAP_END || status == SCAP_ERROR)
            break;
        if (status == SCAP_SNAPSHOT && transcript)
            transcript_section(transcript);
        if (status == SCAP_SNAPSHOT &&
            !scap_snapshot(scap, writer ? scap_writer_section(writer) : &transcript->visitor, &error))
            abort();
        for (size_t i = 0; i < count; i++) {
            if (transcript)
                transcript_event(transcript, &events[i]);
            else if (!scap_writer_event(writer, &events[i], &error))
                abort();
        }
    }
    scap_close(scap);
}

/* The writer puts a snapshot's items in the format's order, so the two are compared in no order. */
static bool have_same_characters(const char *left, const char *right)
{
    size_t counts[2][UINT8_MAX + 1] = {{0}};
    if (strcmp(left, right) == 0)
        return true;
    for (; *left; left++)
        counts[0][(uint8_t)*left]++;
    for (; *right; right++)
        counts[1][(uint8_t)*right]++;
    return memcmp(counts[0], counts[1], sizeof counts[0]) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct memory_file input = memory_file(data, size);
    struct transcript transcript;
    transcript_begin(&transcript);
    replay(input.path, NULL, &transcript);
    char *original = transcript_end(&transcript);
    if (*original) {
        struct memory_file output = memory_file(data, 0);
        struct scap_error error;
        struct scap_writer *writer = scap_writer_open(output.path, SCAP_PLAIN, &error);
        if (!writer)
            abort();
        replay(input.path, writer, NULL);
        char *copy = scap_writer_close(writer, &error) ? transcript_of_file(output.path) : NULL;
        if (!copy || !have_same_characters(original, copy))
            abort();
        free(copy);
        close(output.fd);
    }
    free(original);
    close(input.fd);
    return 0;
}
