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

/* The size that stands for a text with no value, as against an empty one. */
#define NO_TEXT UINT32_MAX

bool amendment_parse(struct cursor *body, struct amendment *amendment)
{
    amendment->kind = cursor_u8(body);
    amendment->member = cursor_u8(body);
    amendment->ordinal = cursor_u32(body);
    uint32_t size = cursor_u32(body);
    amendment->value = size == NO_TEXT ? (struct scap_bytes){NULL, 0} : cursor_bytes(body, size);
    return !body->overrun;
}

void amendment_apply(const struct amendment *amendment, struct item *item)
{
    if (amendment->member >= kinds[item->kind].count)
        return;
    const struct member *member = &kinds[item->kind].members[amendment->member];
    char *place = (char *)&item->as + member->offset;
    if (member->form == FORM_TEXT)
        memcpy(place, &amendment->value, sizeof amendment->value);
    else if (amendment->value.size != member->size)
        return;
    else if (member->form == FORM_BOOL)
        *(bool *)place = amendment->value.data[0] != 0;
    else
        memcpy(place, amendment->value.data, member->size);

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

void amendment_encode_all(const struct item *item, const struct item *read_back, uint32_t ordinal,
                          struct file_buffer *body)
{
    for (size_t i = 0; i < kinds[item->kind].count; i++) {
        const struct member *member = &kinds[item->kind].members[i];
        struct scap_bytes value = value_of(item, member);
        if (same_value(value, value_of(read_back, member)))
            continue;
        file_buffer_put8(body, (uint8_t)item->kind);
        file_buffer_put8(body, (uint8_t)i);
        file_buffer_put32(body, ordinal);
        file_buffer_put32(body, value.data ? (uint32_t)value.size : NO_TEXT);
        if (value.data)
            file_buffer_put(body, value.data, value.size);
    }
}
