#include "consumers/redaction/stand_ins.h"

#include "ground/bytes.h"
#include "ground/text/address.h"

#include <ctype.h>
#include <inttypes.h>

#define NAME_BITS 44
#define SHORTEST_CONTAINER_ID 12

/* Words that every Linux machine has. The tables depend on some, such as those of /dev/log. */
static const char COMMON_PARTS[] =
    ". .. (NULL) <NA> [eventfd] [signalfd] [eventpoll] [timerfd] [userfaultfd] [io_uring] [pidfd] inotify "
    "bpf-map bpf-prog bin boot dev dev-log etc fd home journal lib lib64 log mnt ns null opt proc pts random "
    "run sbin self share shm srv sys systemd tmp tty urandom usr var zero";
static const char CGROUP_WORDS[] =
    "besteffort burstable containerd cri crio default docker init io k8s kubepods libpod libvirt lxc machine "
    "moby nerdctl payload scope service slice system user";

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static void sip_rounds(uint64_t v[4], int count)
{
    while (count--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

uint64_t keyed_hash(const struct stand_in_key *key, struct scap_bytes bytes)
{
    uint64_t v[4] = {key->halves[0] ^ 0x736f6d6570736575, key->halves[1] ^ 0x646f72616e646f6d,
                     key->halves[0] ^ 0x6c7967656e657261, key->halves[1] ^ 0x7465646279746573};
    for (size_t at = 0; at <= bytes.size; at += 8) {
        uint64_t word = bytes.size - at < 8 ? (uint64_t)bytes.size << 56 : 0;
        for (size_t i = 0; i < 8 && at + i < bytes.size; i++)
            word |= (uint64_t)(uint8_t)bytes.data[at + i] << 8 * i;
        v[3] ^= word;
        sip_rounds(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

struct stand_in_key stand_in_key_of(struct scap_bytes secret)
{
    return (struct stand_in_key){{keyed_hash(&(struct stand_in_key){{0, 0}}, secret),
                                  keyed_hash(&(struct stand_in_key){{0, 1}}, secret)}};
}

void stand_in_name(const struct stand_in_key *key, struct scap_bytes name, struct sinsp_text *out)
{
    if (name.size)
        sinsp_text_printf(out, "x%0*" PRIx64, NAME_BITS / 4, keyed_hash(key, name) >> (64 - NAME_BITS));
}

static void stand_in_unless_listed(const struct stand_in_key *key, struct scap_bytes word, const char *words,
                                   struct sinsp_text *out)
{
    struct scap_bytes list = bytes_of(words), listed;
    while (bytes_next_item(&list, ' ', &listed)) {
        if (bytes_equal(listed, word)) {
            sinsp_text_append(out, word.data, word.size);
            return;
        }
    }
    stand_in_name(key, word, out);
}

void stand_in_path(const struct stand_in_key *key, struct scap_bytes path, struct sinsp_text *out)
{
    const struct scap_bytes memfd = bytes_of("memfd:");
    while (path.size) {
        struct scap_bytes part = bytes_before(path, '/');
        path = bytes_after(path, part.size);
        if (bytes_start_with(part, memfd)) {
            sinsp_text_append(out, memfd.data, memfd.size);
            part = bytes_after(part, memfd.size);
        }
        stand_in_unless_listed(key, part, COMMON_PARTS, out);
        if (path.size) {
            sinsp_text_append(out, "/", 1);
            path = bytes_after(path, 1);
        }
    }
}

void stand_in_cgroup(const struct stand_in_key *key, struct scap_bytes path, struct sinsp_text *out)
{
    while (path.size) {
        struct scap_bytes word = {path.data, 0};
        bool is_hex = true;
        for (; word.size < path.size && !strchr("/.-:@", path.data[word.size]); word.size++)
            is_hex &= isxdigit((unsigned char)path.data[word.size]) != 0;
        if (is_hex && word.size >= SHORTEST_CONTAINER_ID)
            sinsp_text_append(out, word.data, word.size);
        else
            stand_in_unless_listed(key, word, CGROUP_WORDS, out);
        path = bytes_after(path, word.size);
        if (path.size) {
            sinsp_text_append(out, path.data, 1);
            path = bytes_after(path, 1);
        }
    }
}

/* The stand-ins lie in 240.0.0.0/4 and 2001:db8::/32, which no real machine has. Wildcards and loopback stay.
 */
void stand_in_address(const struct stand_in_key *key, uint8_t *address, size_t size)
{
    static const uint8_t zeros[IPV6_SIZE], documentation[] = {0x20, 0x01, 0x0d, 0xb8, 0, 0, 0, 0};
    if (size == IPV6_SIZE && address_is_mapped(address)) {
        address += IPV6_SIZE - IPV4_SIZE;
        size = IPV4_SIZE;
    }
    if (size == IPV4_SIZE ? address[0] == 0 || address[0] == 127
                          : !memcmp(address, zeros, IPV6_SIZE - 1) && address[IPV6_SIZE - 1] <= 1)
        return;
    uint64_t hash = keyed_hash(key, (struct scap_bytes){(const char *)address, size});
    if (size == IPV4_SIZE) {
        memcpy(address, &hash, IPV4_SIZE);
        address[0] |= 0xf0;
    } else {
        memcpy(address, documentation, sizeof documentation);
        memcpy(address + sizeof documentation, &hash, sizeof hash);
    }
}
