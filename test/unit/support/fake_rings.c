#include "fake_rings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

struct ring_memory fake_rings_new(uint32_t count, uint32_t size)
{
    struct ring_memory memory = {calloc(count, SD_RING_STRIDE((size_t)size)), count, size};
    if (!memory.first)
        abort();
    return memory;
}

struct sd_ring *fake_ring(const struct ring_memory *memory, uint32_t cpu)
{
    return (struct sd_ring *)(memory->first + cpu * SD_RING_STRIDE((size_t)memory->size));
}

struct sd_record *fake_rings_add_read(const struct ring_memory *memory, uint32_t cpu, uint64_t time,
                                      uint32_t tid, uint16_t size)
{
    struct sd_ring *ring = fake_ring(memory, cpu);
    uint32_t record_size = sizeof(struct sd_call_record) + SD_ITEM_SPAN(size);
    if (ring->head + record_size - ring->tail > memory->size)
        return NULL;
    struct sd_call_record *record = (struct sd_call_record *)(ring->data + ring->head % memory->size);
    *record = (struct sd_call_record){
        .header = {time, tid, record_size, SD_RECORD_EXIT, SD_ABI_NATIVE, SYS_read, SYS_read},
        .values = {[0] = 3, [2] = size, [SD_RESULT] = size},
    };
    struct sd_item *data = (struct sd_item *)(record + 1);
    *data = (struct sd_item){.size = size, .kind = SD_ITEM_BYTES, .total = size};
    memset(data + 1, (int)(tid % 256), size);
    ring->head += record_size;
    return &record->header;
}
