/* Stand-ins for names, paths and addresses. With one key, the same original always gets the same stand-in. */
#ifndef SINSP_CONSUMERS_REDACTION_STAND_INS_H
#define SINSP_CONSUMERS_REDACTION_STAND_INS_H

#include <sinsp/text.h>

struct stand_in_key {
    uint64_t halves[2];
};

struct stand_in_key stand_in_key_of(struct scap_bytes secret);
/* SipHash-2-4. Without the key, nobody can test a guess at what a stand-in stands for. */
uint64_t keyed_hash(const struct stand_in_key *key, struct scap_bytes bytes);

void stand_in_name(const struct stand_in_key *key, struct scap_bytes name, struct sinsp_text *out);
/* Part by part, so that relative paths still resolve and folders still add up. */
void stand_in_path(const struct stand_in_key *key, struct scap_bytes path, struct sinsp_text *out);
/* Word by word, so that a control group still leads to its container. Also for a container's id. */
void stand_in_cgroup(const struct stand_in_key *key, struct scap_bytes path, struct sinsp_text *out);
/* In place. `size` is IPV4_SIZE or IPV6_SIZE. */
void stand_in_address(const struct stand_in_key *key, uint8_t *address, size_t size);

#endif
