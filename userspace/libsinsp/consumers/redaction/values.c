/* The treatment of each kind of value. A text keeps its final NUL, if it came with one. */
#include "consumers/redaction/redactor.h"
#include "ground/bytes.h"
#include "model/state/sockets.h"

#include <scap/lists.h>

typedef void stand_in_maker(const struct stand_in_key *key, struct scap_bytes text, struct sinsp_text *out);

static void keep(struct scap_bytes value, struct sinsp_text *out)
{
    sinsp_text_append(out, value.data, value.size);
}

static void keep_unless(struct redactor *redactor, unsigned kinds, struct scap_bytes value,
                        struct sinsp_text *out)
{
    if (!redactor_meets(redactor, kinds))
        keep(value, out);
}

static void replace_if(struct redactor *redactor, unsigned kind, stand_in_maker *make,
                       struct scap_bytes value, struct sinsp_text *out)
{
    struct scap_bytes text = bytes_before(value, '\0');
    if (!text.size || !redactor_meets(redactor, kind)) {
        keep(value, out);
        return;
    }
    make(&redactor->key, text, out);
    sinsp_text_append(out, "", text.size < value.size);
}

static void redact_cgroups(struct redactor *redactor, struct scap_bytes list, struct sinsp_text *out)
{
    if (!redactor_meets(redactor, SINSP_NAMES)) {
        keep(list, out);
        return;
    }
    for (struct scap_bytes item, controller; bytes_next_item(&list, '\0', &item);) {
        if (bytes_next_item(&item, '=', &controller)) {
            keep(controller, out);
            sinsp_text_append(out, "=", 1);
        }
        stand_in_cgroup(&redactor->key, item, out);
        sinsp_text_append(out, "", 1);
    }
}

void redact_address(struct redactor *redactor, uint8_t *address, bool is_ipv6)
{
    if (redactor_meets(redactor, SINSP_ADDRESSES))
        stand_in_address(&redactor->key, address, is_ipv6 ? IPV6_SIZE : IPV4_SIZE);
}

static void redact_endpoint(struct redactor *redactor, struct scap_endpoint *endpoint, bool is_ipv6,
                            struct sinsp_text *out)
{
    redact_address(redactor, endpoint->address, is_ipv6);
    sinsp_text_append(out, endpoint->address, is_ipv6 ? IPV6_SIZE : IPV4_SIZE);
    sinsp_text_append(out, &endpoint->port, sizeof endpoint->port);
}

static void redact_socket(struct redactor *redactor, struct scap_bytes value, bool is_tuple,
                          struct sinsp_text *out)
{
    struct socket_address address;
    if (!value.size)
        return;
    bool is_read = socket_value_read(value, is_tuple, &address);
    sinsp_text_append(out, value.data, 1); /* the family */
    value = bytes_after(value, 1);
    if (is_read && socket_address_is_ip(&address)) {
        redact_endpoint(redactor, &address.ends.source, address.ends.is_ipv6, out);
        if (is_tuple)
            redact_endpoint(redactor, &address.ends.destination, address.ends.is_ipv6, out);
    } else if (is_read && address.family == SCAP_SOCKET_FAMILIES_AF_UNIX) {
        size_t ids_size = (size_t)(address.path.data - value.data);
        sinsp_text_append(out, value.data, ids_size);
        replace_if(redactor, SINSP_PATHS, stand_in_path, bytes_after(value, ids_size), out);
    } else if (value.size) {
        keep_unless(redactor, SINSP_ADDRESSES, value, out);
    }
}

static void redact_passed(struct redactor *redactor, struct scap_bytes list, struct sinsp_text *out)
{
    struct sinsp_text parts = {0};
    for (struct scap_passed_descriptor passed;; parts.size = 0) {
        bool was_accepted = scap_next_descriptor_was_accepted(list);
        if (!scap_next_descriptor(&list, &passed))
            break;
        redact_socket(redactor, passed.tuple, true, &parts);
        size_t tuple_size = parts.size;
        replace_if(redactor, SINSP_PATHS, stand_in_path, passed.path, &parts);
        char *room = text_reserve(out, SCAP_LIST_ENTRY_ROOM + parts.size);
        if (!room || parts.failed)
            break;
        passed.tuple = (struct scap_bytes){parts.data, tuple_size};
        passed.path = bytes_after((struct scap_bytes){parts.data, parts.size}, tuple_size);
        out->size += scap_put_descriptor(room, &passed, was_accepted);
    }
    out->failed |= parts.failed;
    sinsp_text_free(&parts);
}

static void redact_messages(struct redactor *redactor, struct scap_bytes list, struct sinsp_text *out)
{
    struct sinsp_text tuple = {0};
    for (struct scap_message message; scap_next_message(&list, &message); tuple.size = 0) {
        redact_socket(redactor, message.tuple, true, &tuple);
        char *room = text_reserve(out, SCAP_LIST_ENTRY_ROOM + tuple.size);
        if (!room || tuple.failed)
            break;
        message.tuple = (struct scap_bytes){tuple.data, tuple.size};
        out->size += scap_put_message(room, &message);
    }
    out->failed |= tuple.failed;
    sinsp_text_free(&tuple);
}

void redact_value(struct redactor *redactor, enum content content, struct scap_bytes value,
                  struct sinsp_text *out)
{
    bool is_empty_text = value.size == 1 && !value.data[0] && content != HOLDS_PAYLOAD;
    if (!value.size || is_empty_text || content == HOLDS_NOTHING_SECRET) {
        keep(value, out);
        return;
    }
    switch (content) {
    case HOLDS_PAYLOAD:
    case HOLDS_NUMBER_OR_PAYLOAD:
        keep_unless(redactor, SINSP_PAYLOADS, value, out);
        break;
    case HOLDS_CONTROL_DATA:
        keep_unless(redactor, SINSP_PAYLOADS | SINSP_ADDRESSES, value, out);
        break;
    case HOLDS_FRAMES:
        keep_unless(redactor, SINSP_PATHS | SINSP_NAMES, value, out);
        break;
    case HOLDS_ENVIRONMENT:
        keep_unless(redactor, SINSP_ENVIRONMENTS, value, out);
        break;
    case HOLDS_ARGUMENTS:
        keep_unless(redactor, SINSP_ARGUMENTS, value, out);
        break;
    case HOLDS_COMMAND:
        if (!redactor_meets(redactor, SINSP_ARGUMENTS))
            replace_if(redactor, SINSP_PATHS | SINSP_NAMES, stand_in_path, value, out);
        break;
    case HOLDS_PATH:
        replace_if(redactor, SINSP_PATHS, stand_in_path, value, out);
        break;
    case HOLDS_NAME:
        replace_if(redactor, SINSP_NAMES, stand_in_name, value, out);
        break;
    case HOLDS_CONTAINER_ID:
        replace_if(redactor, SINSP_NAMES, stand_in_cgroup, value, out);
        break;
    case HOLDS_CGROUPS:
        redact_cgroups(redactor, value, out);
        break;
    case HOLDS_ADDRESS:
    case HOLDS_TUPLE:
        redact_socket(redactor, value, content == HOLDS_TUPLE, out);
        break;
    case HOLDS_PASSED_DESCRIPTORS:
        redact_passed(redactor, value, out);
        break;
    case HOLDS_MESSAGES:
        redact_messages(redactor, value, out);
        break;
    case HOLDS_CONTAINER:
        redact_description(redactor, bytes_before(value, '\0'), out);
        break;
    default:
        keep_unless(redactor, SINSP_OTHER_TEXT, value, out);
    }
}
