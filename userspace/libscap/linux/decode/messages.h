/* The sources that write the lists of scap/lists.h. */
#ifndef SCAP_DECODE_MESSAGES_H
#define SCAP_DECODE_MESSAGES_H

#include "linux/decode/sockets.h"

/* Of every message from `first` on. */
void scap_put_passed_descriptors(struct params *params, const struct message_items *first);

void scap_put_taken_descriptor(struct params *params, const struct file_items *file,
                               const struct socket_items *socket);
/* From the items of a struct sd_uring_file_record. */
void scap_put_listed_descriptor(struct params *params, const uint8_t *bytes, size_t record_size, int64_t fd);
void scap_put_messages(struct params *params, const struct socket_items *socket,
                       const struct messages_items *messages, enum direction direction);

#define put_taken_descriptor scap_put_taken_descriptor
#define put_listed_descriptor scap_put_listed_descriptor

DECODER_STEP void put_passed_descriptors(struct params *params, const struct message_items *message)
{
    if (has_items(&message->after))
        scap_put_passed_descriptors(params, message);
    else
        put_absent(params);
}

DECODER_STEP void put_all_passed_descriptors(struct params *params, const struct messages_items *messages)
{
    put_passed_descriptors(params, &messages->first);
}

DECODER_STEP void put_sent_messages(struct params *params, const struct socket_items *socket,
                                    const struct messages_items *messages)
{
    scap_put_messages(params, socket, messages, OUTGOING);
}

DECODER_STEP void put_received_messages(struct params *params, const struct socket_items *socket,
                                        const struct messages_items *messages)
{
    scap_put_messages(params, socket, messages, INCOMING);
}

#endif
