#include "amendment.h"

enum member_form {
    FORM_FIXED, /* an integer or an array, stored as it is */
    FORM_BOOL,
    FORM_TEXT, /* a struct scap_bytes */
};

struct member {
    size_t offset, size;
    enum member_form form;
};

#define MEMBER(name, form)                                                                                   \
    {                                                                                                        \
        offsetof(union item_value, name), sizeof(((union item_value *)0)->name), form                        \
    }
#define FIXED(name) MEMBER(name, FORM_FIXED)
#define BOOL(name) MEMBER(name, FORM_BOOL)
#define TEXT(name) MEMBER(name, FORM_TEXT)

/* Files store these numbers, so they never change. Members that the common format always holds have none. */
static const struct member interface_members[] = {
    [0] = TEXT(interface.name),
};

static const struct member user_members[] = {
    [0] = TEXT(user.name),
    [1] = TEXT(user.home),
    [2] = TEXT(user.shell),
};

static const struct member group_members[] = {
    [0] = TEXT(group.name),
};

static const struct member thread_members[] = {
    [0] = TEXT(thread.comm),          [1] = TEXT(thread.exe),
    [2] = TEXT(thread.exe_path),      [3] = TEXT(thread.cwd),
    [4] = TEXT(thread.root),          [5] = TEXT(thread.args),
    [6] = TEXT(thread.env),           [7] = TEXT(thread.cgroups),
    [8] = FIXED(thread.facts),        [9] = FIXED(thread.clone_flags),
    [10] = FIXED(thread.exe_flags),   [11] = FIXED(thread.pgid),
    [12] = FIXED(thread.tty),         [13] = FIXED(thread.exe_inode),
    [14] = FIXED(thread.exe_ctime),   [15] = FIXED(thread.exe_mtime),
    [16] = FIXED(thread.start_time),  [17] = FIXED(thread.pidns_start_time),
    [18] = FIXED(thread.fd_table_id), [19] = FIXED(thread.directories_id),
    [20] = FIXED(thread.exec_time),   [21] = FIXED(thread.marks),
};

static const struct member fd_members[] = {
    [0] = TEXT(fd.name),
    [1] = FIXED(fd.kind),
    [2] = FIXED(fd.protocol),
    [3] = FIXED(fd.role),
    [4] = BOOL(fd.close_on_exec),
    [5] = FIXED(fd.open_flags),
    [6] = FIXED(fd.device),
    [7] = FIXED(fd.source.address),
    [8] = FIXED(fd.source.port),
    [9] = FIXED(fd.destination.address),
    [10] = FIXED(fd.destination.port),
    [11] = FIXED(fd.unix_source),
    [12] = FIXED(fd.unix_destination),
    [13] = FIXED(fd.identity),
    [14] = TEXT(fd.raw_name),
    [15] = FIXED(fd.marks),
};

#define MEMBERS(table)                                                                                       \
    {                                                                                                        \
        table, sizeof(table) / sizeof(struct member)                                                         \
    }

static const struct {
    const struct member *members;
    size_t count;
} kinds[ITEM_KIND_COUNT] = {
    [ITEM_INTERFACE] = MEMBERS(interface_members),
    [ITEM_USER] = MEMBERS(user_members),
    [ITEM_GROUP] = MEMBERS(group_members),
    [ITEM_THREAD] = MEMBERS(thread_members),
    [ITEM_FD] = MEMBERS(fd_members),
};

_Static_assert(sizeof thread_members / sizeof(struct member) <= AMENDMENT_MEMBER_LIMIT, "raise the limit");

/* Sizes that stand for something else, and are followed by no value. */
#define NO_TEXT UINT32_MAX /* as against an empty text */
#define REPEATED (UINT32_MAX - 1)

bool amendment_parse(struct cursor *body, struct amendment *amendment)
{
    amendment->kind = cursor_u8(body);
    amendment->member = cursor_u8(body);
    amendment->ordinal = cursor_u32(body);
    uint32_t size = cursor_u32(body);
    amendment->repeats = size == REPEATED;
    amendment->value = size >= REPEATED ? (struct scap_bytes){NULL, 0} : cursor_bytes(body, size);
    return !body->overrun;
}

void amendment_apply(const struct amendment *amendment, struct scap_bytes latest[AMENDMENT_MEMBER_LIMIT],
                     struct item *item)
{
    if (amendment->member >= kinds[item->kind].count)
        return;
    if (!amendment->repeats)
        latest[amendment->member] = amendment->value;
    struct scap_bytes value = latest[amendment->member];
    const struct member *member = &kinds[item->kind].members[amendment->member];
    char *place = (char *)&item->as + member->offset;
    if (member->form == FORM_TEXT)
        memcpy(place, &value, sizeof value);
    else if (!value.data || value.size != member->size)
        return;
    else if (member->form == FORM_BOOL)
        *(bool *)place = value.data[0] != 0;
    else
        memcpy(place, value.data, member->size);

    if (item->kind == ITEM_FD && item->as.fd.kind > SCAP_FD_PIDFD)
        item->as.fd.kind = SCAP_FD_UNSUPPORTED;
}

static struct scap_bytes value_of(const struct item *item, const struct member *member)
{
    struct scap_bytes value = {(const char *)&item->as + member->offset, member->size};
    if (member->form == FORM_TEXT)
        memcpy(&value, (const char *)&item->as + member->offset, sizeof value);
    return value;
}

static bool same_value(struct scap_bytes a, struct scap_bytes b)
{
    if (!a.data || !b.data)
        return a.data == b.data;
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static void put_value(struct scap_bytes value, size_t member, struct amendment_history *history,
                      struct file_buffer *blocks)
{
    size_t *at = &history->latest[member].at, *size = &history->latest[member].size;
    if (!value.data) {
        file_buffer_put32(blocks, NO_TEXT);
        *size = 0;
    } else if (*size && same_value(value, (struct scap_bytes){(const char *)blocks->data + *at, *size})) {
        file_buffer_put32(blocks, REPEATED);
    } else {
        file_buffer_put32(blocks, (uint32_t)value.size);
        *at = blocks->size;
        file_buffer_put(blocks, value.data, value.size);
        *size = blocks->size - *at;
    }
}

void amendment_encode_all(const struct item *item, const struct item *read_back,
                          struct amendment_history *history, struct file_buffer *blocks)
{
    for (size_t i = 0; i < kinds[item->kind].count; i++) {
        const struct member *member = &kinds[item->kind].members[i];
        struct scap_bytes value = value_of(item, member);
        if (same_value(value, value_of(read_back, member)))
            continue;
        file_buffer_put8(blocks, (uint8_t)item->kind);
        file_buffer_put8(blocks, (uint8_t)i);
        file_buffer_put32(blocks, history->ordinal);
        put_value(value, i, history, blocks);
    }
    history->ordinal++;
}
