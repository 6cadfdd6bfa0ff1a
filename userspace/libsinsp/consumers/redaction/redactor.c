/* Takes events and a snapshot's items apart into values, and puts them together again. */
#include "consumers/redaction/redactor.h"

#include "ground/text/address.h"
#include "model/built_event.h"
#include "model/param.h"

#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

const char *sinsp_sensitive_name(unsigned bit)
{
    static const char *const names[] = {"payloads",  "environments", "arguments", "paths",
                                        "addresses", "names",        "other"};
    return bit < COUNT(names) ? names[bit] : NULL;
}

struct piece {
    struct scap_bytes *value;
    enum content content;
};

/* The new values last until the next call. One that is absent stays so. False if memory ran out. */
static bool redact_pieces(struct redactor *redactor, const struct piece *pieces, size_t count)
{
    struct sinsp_text *values = &redactor->values;
    values->size = 0;
    for (size_t i = 0; i < count; i++) {
        size_t start = values->size;
        redact_value(redactor, pieces[i].content, *pieces[i].value, values);
        pieces[i].value->size = values->size - start;
    }
    const char *at = values->data ? values->data : "";
    for (size_t i = 0; i < count; at += pieces[i++].value->size)
        if (pieces[i].value->data)
            pieces[i].value->data = at;
    return !values->failed;
}

/* Without its arguments, a process keeps its name for a command. */
static void settle_command(const struct redactor *redactor, struct piece *command, struct scap_bytes comm)
{
    if (!(redactor->chosen & SINSP_ARGUMENTS) && !bytes_equal(*command->value, comm))
        return;
    *command->value = comm;
    command->content = HOLDS_NAME;
}

/* The oldest types of event give a process's name only as the end of its command. */
static struct scap_bytes comm_in(const struct scap_event *event, struct scap_bytes command)
{
    const struct scap_type_info *info = scap_type_info(event->type);
    unsigned index = scap_param_index(info, SCAP_P_comm);
    if (index != SCAP_NO_PARAM || (info->flags & SCAP_TYPE_PRIVATE))
        return scap_event_param(event, index);
    struct scap_bytes last = NO_BYTES;
    while (command.data && bytes_next_item(&command, '/', &last))
        continue;
    return last;
}

static const uint8_t *contents_of(struct redactor *redactor, unsigned type)
{
    const struct scap_type_info *info = scap_type_info(type);
    for (unsigned i = 0; !redactor->knows[type] && i < info->param_count; i++)
        redactor->contents[type][i] = content_of(info, i);
    redactor->knows[type] = true;
    return redactor->contents[type];
}

static bool is_number(const struct scap_event *event, unsigned index)
{
    struct param param =
        param_of(&scap_type_info(event->type)->params[index], scap_event_param(event, index));
    return param_is_integer(&param);
}

static const struct scap_event *edit_event(void *context, const struct scap_event *event)
{
    struct redactor *redactor = context;
    const uint8_t *contents = contents_of(redactor, event->type);
    struct scap_bytes values[SCAP_PARAM_LIMIT];
    struct piece pieces[SCAP_PARAM_LIMIT];
    size_t count = 0;
    struct param_cursor cursor = param_cursor_of(event);
    for (unsigned i = 0; i < event->param_count; i++) {
        values[i] = param_cursor_next(&cursor);
        struct piece piece = {&values[i], content_in(event, i, contents[i])};
        if (!values[i].size || piece.content == HOLDS_NOTHING_SECRET ||
            (piece.content == HOLDS_NUMBER_OR_PAYLOAD && is_number(event, i)))
            continue;
        if (piece.content == HOLDS_COMMAND)
            settle_command(redactor, &piece, comm_in(event, values[i]));
        pieces[count++] = piece;
    }
    if (!count && event->type != SCAP_ORIGIN_ENTER)
        return event;
    if (!redact_pieces(redactor, pieces, count))
        return NULL;
    if (!redactor->chosen)
        return event;

    uint32_t truncated = event->truncated, redacted = redactor->chosen;
    for (size_t i = 0; i < count; i++) {
        size_t index = (size_t)(pieces[i].value - values);
        /* Stand-ins can be longer than what they stand for. */
        if (values[index].size > UINT16_MAX && !(scap_type_info(event->type)->flags & SCAP_TYPE_LARGE))
            values[index].size = 0;
        if (!values[index].size && index < 8 * sizeof truncated)
            truncated |= 1U << index;
    }
    if (event->type == SCAP_ORIGIN_ENTER) {
        int64_t earlier;
        if (scap_event_integer(event, SCAP_ORIGIN_ENTER_redacted, &earlier))
            redacted |= (uint32_t)earlier;
        values[SCAP_ORIGIN_ENTER_redacted] = (struct scap_bytes){(const char *)&redacted, sizeof redacted};
    }
    free(redactor->built);
    if (!(redactor->built = built_event_with(event, values)))
        return NULL;
    redactor->built->event.truncated = truncated;
    return &redactor->built->event;
}

/* Each of these gives the next visitor a treated copy of the item. */
#define PASS_ON(kind, item, pieces)                                                                          \
    (redact_pieces(redactor, pieces, COUNT(pieces)) &&                                                       \
     (!redactor->next->kind || redactor->next->kind(redactor->next->context, item)))

static bool edit_machine(void *context, const struct scap_machine *given)
{
    struct redactor *redactor = context;
    struct scap_machine machine = *given;
    struct scap_bytes name =
        bytes_before((struct scap_bytes){given->hostname, sizeof given->hostname - 1}, 0);
    if (!redact_pieces(redactor, &(struct piece){&name, HOLDS_NAME}, 1))
        return false;
    memset(machine.hostname, 0, sizeof machine.hostname);
    memcpy(machine.hostname, name.data, name.size);
    return !redactor->next->machine || redactor->next->machine(redactor->next->context, &machine);
}

static bool edit_interface(void *context, const struct scap_interface *given)
{
    struct redactor *redactor = context;
    struct scap_interface interface = *given;
    redact_address(redactor, interface.address, interface.is_ipv6);
    /* Stand-ins of neighbouring addresses are no neighbours. */
    if (memcmp(interface.address, given->address, sizeof interface.address) != 0) {
        memset(interface.netmask, 0xff, interface.is_ipv6 ? IPV6_SIZE : IPV4_SIZE);
        memcpy(interface.broadcast, interface.address, sizeof interface.broadcast);
    }
    const struct piece pieces[] = {{&interface.name, HOLDS_NAME}};
    return PASS_ON(interface, &interface, pieces);
}

static bool edit_user(void *context, const struct scap_user *given)
{
    struct redactor *redactor = context;
    struct scap_user user = *given;
    const struct piece pieces[] = {
        {&user.name, HOLDS_NAME}, {&user.home, HOLDS_PATH}, {&user.shell, HOLDS_PATH}};
    return PASS_ON(user, &user, pieces);
}

static bool edit_group(void *context, const struct scap_group *given)
{
    struct redactor *redactor = context;
    struct scap_group group = *given;
    const struct piece pieces[] = {{&group.name, HOLDS_NAME}};
    return PASS_ON(group, &group, pieces);
}

static bool edit_thread(void *context, const struct scap_thread *given)
{
    struct redactor *redactor = context;
    struct scap_thread thread = *given;
    if (thread.args.size && (redactor->chosen & SINSP_ARGUMENTS))
        thread.facts |= SCAP_THREAD_ARGS_ARE_CUT;
    if (thread.env.size && (redactor->chosen & SINSP_ENVIRONMENTS))
        thread.facts |= SCAP_THREAD_ENV_IS_CUT;
    struct piece pieces[] = {
        {&thread.exe, HOLDS_COMMAND},     {&thread.comm, HOLDS_NAME},       {&thread.exe_path, HOLDS_PATH},
        {&thread.cwd, HOLDS_PATH},        {&thread.root, HOLDS_PATH},       {&thread.args, HOLDS_ARGUMENTS},
        {&thread.env, HOLDS_ENVIRONMENT}, {&thread.cgroups, HOLDS_CGROUPS},
    };
    if (thread.exe.size)
        settle_command(redactor, &pieces[0], given->comm);
    return PASS_ON(thread, &thread, pieces);
}

static bool edit_fd(void *context, const struct scap_fd *given)
{
    struct redactor *redactor = context;
    struct scap_fd fd = *given;
    bool is_ipv6 = fd.kind == SCAP_FD_IPV6 || fd.kind == SCAP_FD_IPV6_LISTENER;
    if (is_ipv6 || fd.kind == SCAP_FD_IPV4 || fd.kind == SCAP_FD_IPV4_LISTENER) {
        redact_address(redactor, fd.source.address, is_ipv6);
        redact_address(redactor, fd.destination.address, is_ipv6);
    }
    const struct piece pieces[] = {{&fd.name, HOLDS_PATH}, {&fd.raw_name, HOLDS_PATH}};
    return PASS_ON(fd, &fd, pieces);
}

static const struct scap_snapshot_visitor *edit_snapshot(void *context,
                                                         const struct scap_snapshot_visitor *next)
{
    struct redactor *redactor = context;
    redactor->next = next;
    return &redactor->visitor;
}

struct redactor *redactor_new(unsigned chosen, struct scap_bytes secret)
{
    struct redactor *redactor = calloc(1, sizeof *redactor);
    if (!redactor)
        return NULL;
    redactor->editor = (struct scap_editor){sizeof redactor->editor, redactor, edit_event, edit_snapshot};
    redactor->visitor = (struct scap_snapshot_visitor){sizeof redactor->visitor,
                                                       redactor,
                                                       edit_machine,
                                                       edit_interface,
                                                       edit_user,
                                                       edit_group,
                                                       edit_thread,
                                                       edit_fd};
    redactor->chosen = chosen ? chosen | SINSP_OTHER_TEXT : 0;
    redactor->key = stand_in_key_of(secret);
    return redactor;
}

void redactor_free(struct redactor *redactor)
{
    if (!redactor)
        return;
    sinsp_text_free(&redactor->values);
    free(redactor->built);
    free(redactor);
}
