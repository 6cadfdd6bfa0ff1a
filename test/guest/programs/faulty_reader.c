/*
 * faulty_reader SEED ROUNDS: a reader of /dev/sysdrill that has gone wrong. It misuses the device, and fills
 * the settings and the rings' control pages with noise while its own calls run through them.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/device.h"

static void expect_refusal(long result, int number, const char *what)
{
    if (result != -1 || errno != number)
        errx(1, "%s gave %ld (%s)", what, result, strerror(errno));
}

static void misuse_before_preparing(int device)
{
    struct sd_setup odd_size = {.ring_size = SD_RING_SIZE_MIN + 8};
    struct sd_setup odd_flags = {.ring_size = SD_RING_SIZE_MIN, .flags = 1U << 30};
    expect_refusal(ioctl(device, SD_IOCTL_START, SD_EVERY_CAPTURE), EINVAL, "an early start");
    expect_refusal((long)mmap(NULL, 4096, PROT_READ, MAP_SHARED, device, 0), EINVAL, "an early mapping");
    expect_refusal(ioctl(device, SD_IOCTL_PREPARE, NULL), EFAULT, "no set-up");
    expect_refusal(ioctl(device, SD_IOCTL_PREPARE, &odd_size), EINVAL, "an odd size");
    expect_refusal(ioctl(device, SD_IOCTL_PREPARE, &odd_flags), EINVAL, "an unknown flag");
    expect_refusal(ioctl(device, _IO(0xd5, 99)), ENOTTY, "an unknown request");
}

/* Most noise is small, so that it names real kinds of copy and gets past the first checks. */
static void scribble(void *start, size_t size)
{
    unsigned char *bytes = start;
    long spread = (long[]){2, 17, 17, 256}[random() % 4];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(random() % spread);
}

static void scribble_on_settings(struct sd_settings *settings)
{
    scribble(settings, offsetof(struct sd_settings, banks[1]));
    settings->fill_limit[0] = settings->fill_limit[1] = ~0U;
    settings->snap_length = ~0U;
}

static void scribble_on_ring(struct sd_ring *ring)
{
    scribble(ring, SD_RING_CONTROL_SIZE);
    if (random() % 4) {
        ring->busy = 0;
        ring->head |= SD_RING_SIZE_MIN - 1; /* the next record starts at the very end */
        ring->tail = ring->head;
    }
}

/* Calls that do nothing with their arguments, which the noisy plans then take for addresses and sizes. */
static void make_calls(void)
{
    static char text[1 << 17];
    const long harmless[] = {SYS_getpid, SYS_getppid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_gettid, 4000};
    memset(text, 'x', sizeof text);
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
        syscall(harmless[i], text, text, sizeof text, 1, -1L, text);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

int main(int count, char **words)
{
    if (count != 3)
        errx(2, "usage: faulty_reader SEED ROUNDS");
    srandom((unsigned)strtoul(words[1], NULL, 10));
    int device = open("/dev/" SD_DEVICE_NAME, O_RDWR);
    if (device < 0)
        err(1, "cannot open the device");
    misuse_before_preparing(device);

    struct sd_setup setup = {.ring_size = SD_RING_SIZE_MIN};
    if (ioctl(device, SD_IOCTL_PREPARE, &setup) != 0 ||
        ioctl(device, SD_IOCTL_START, SD_EVERY_CAPTURE) != 0 ||
        ioctl(device, SD_IOCTL_START,
              SD_EVERY_CAPTURE | SD_KIND(ENTER) | SD_KIND(SWITCH) | SD_KIND(SIGNAL)) != 0)
        err(1, "cannot start");
    expect_refusal(ioctl(device, SD_IOCTL_PREPARE, &setup), EINVAL, "a second set-up");
    expect_refusal((long)mmap(NULL, 2 * setup.mapping_size, PROT_READ, MAP_SHARED, device, 0), EINVAL,
                   "too long a mapping");
    char *memory = mmap(NULL, setup.mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
    if (memory == MAP_FAILED)
        err(1, "cannot map");
    close(device); /* the mapping alone keeps the capture alive */

    for (long round = strtol(words[2], NULL, 10); round > 0; round--) {
        scribble_on_settings((struct sd_settings *)memory);
        for (size_t cpu = 0; cpu < setup.ring_count; cpu++)
            scribble_on_ring(
                (struct sd_ring *)(memory + setup.rings_offset + cpu * SD_RING_STRIDE(SD_RING_SIZE_MIN)));
        make_calls();
    }
    return 0;
}
