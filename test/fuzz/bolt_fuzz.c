/* Any bytes as a container runtime's database, which for a rootless runtime any user can write. */
#include "model/containers/linux/bolt.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A sound meta page, whose top bucket is at page 1 of 512 bytes, saves the fuzzer from finding one. */
    static const uint32_t meta[128] = {[4] = 0xED0CDAED, [6] = 512, [8] = 1};
    int fd = memfd_create("database", 0);
    if (write(fd, meta, sizeof meta) != sizeof meta || write(fd, data, size) != (ssize_t)size ||
        ftruncate(fd, (off_t)size + 2048) != 0)
        abort();
    cJSON_Delete(bolt_read_bucket(fd, (const char *const[]){NULL}, 3));
    cJSON_Delete(bolt_read_bucket(fd, (const char *const[]){"a", "b", NULL}, 1));
    close(fd);
    return 0;
}
