/* Turns a section's metadata blocks into snapshot items. */
#ifndef SCAP_FILE_METADATA_READER_H
#define SCAP_FILE_METADATA_READER_H

#include <scap/snapshot.h>

/* The version of our extension that a whole block declares; 0 if it is not our private block. */
uint32_t metadata_private_version(const uint8_t *block);

/*
 * Visits the items of whole blocks whose frames have been checked; false if the visitor gave up. A damaged
 * entry costs the rest of its block only, and `*damage` is left at the first one, or NULL.
 */
bool metadata_visit(const uint8_t *blocks, size_t size, const struct scap_snapshot_visitor *visitor,
                    const uint8_t **damage);

#endif
