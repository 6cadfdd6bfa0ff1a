/* Every version of the common format's list entries. */
#include "items.h"

#include <scap/schema.h>

#define SHORT_TAIL_SIZE 29
#define OLDER_FILE_KIND 1
#define WRITER_PRIVATE_CLONE_FLAGS (1u << 19 | 1u << 21 | 1u << 22 | 1u << 30)

static const struct list_layout layouts[] = {
    {BLOCK_MACHINE, ITEM_MACHINE, 1},
    {BLOCK_INTERFACES, ITEM_INTERFACE, 2},
    {BLOCK_USERS, ITEM_USER, 2},
    {BLOCK_THREADS, ITEM_THREAD, 9},
    {BLOCK_FDS, ITEM_FD, 2},
    {0x205, ITEM_INTERFACE, 1},
    {0x206, ITEM_USER, 1},
    {0x203, ITEM_FD, 1},
    {0x202, ITEM_THREAD, 1},
    {0x207, ITEM_THREAD, 2},
    {0x209, ITEM_THREAD, 3},
    {0x210, ITEM_THREAD, 4},
    {0x211, ITEM_THREAD, 5},
    {0x212, ITEM_THREAD, 6},
    {0x213, ITEM_THREAD, 7},
    {0x214, ITEM_THREAD, 8},
    /* The numbers from before sysdig's first release. */
    {0x8002ABCD, ITEM_MACHINE, 1},
    {0x8011ABCD, ITEM_INTERFACE, 1},
    {0x8012ABCD, ITEM_USER, 1},
    {0x8001ABCD, ITEM_FD, 1},
    {0x8000ABCD, ITEM_THREAD, 1},
    {0x8013ABCD, ITEM_THREAD, 2},
    {0x8014ABCD, ITEM_THREAD, 3},
};

const struct list_layout *list_layout_of(uint32_t block_type)
{
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++)
        if (layouts[i].block_type == block_type)
            return &layouts[i];
    return NULL;
}

static void parse_machine(struct cursor *entry, struct scap_machine *machine)
{
    machine->cpus = cursor_u32(entry);
    machine->memory_bytes = cursor_u64(entry);
    machine->max_pid = cursor_u64(entry);
    cursor_copy(entry, machine->hostname, HOSTNAME_SIZE);
    machine->boot_time = cursor_u64(entry);
    cursor_take(entry, entry->left);
}

static bool parse_interface(struct cursor *entry, struct scap_interface *interface)
{
    unsigned kind = cursor_u16(entry), name_size = cursor_u16(entry);
    if (kind < INTERFACE_IPV4 || kind > INTERFACE_IPV6_NO_SPEED)
        return false;
    interface->is_ipv6 = kind == INTERFACE_IPV6 || kind == INTERFACE_IPV6_NO_SPEED;
    size_t size = interface->is_ipv6 ? IPV6_SIZE : IPV4_SIZE;
    cursor_copy(entry, interface->address, size);
    cursor_copy(entry, interface->netmask, size);
    cursor_copy(entry, interface->broadcast, size);
    if (kind <= INTERFACE_IPV6)
        interface->link_speed = cursor_u64(entry);
    interface->name = cursor_bytes(entry, name_size);
    return true;
}

static bool parse_account(struct cursor *entry, struct item *item)
{
    unsigned kind = cursor_u8(entry);
    if (kind == ACCOUNT_USER) {
        struct scap_user *user = &item->as.user;
        user->uid = cursor_u32(entry);
        user->gid = cursor_u32(entry);
        user->name = cursor_string(entry);
        user->home = cursor_string(entry);
        user->shell = cursor_string(entry);
    } else if (kind == ACCOUNT_GROUP) {
        item->kind = ITEM_GROUP;
        item->as.group.gid = cursor_u32(entry);
        item->as.group.name = cursor_string(entry);
    }
    return kind <= ACCOUNT_GROUP;
}

static uint32_t flag_if_set(struct cursor *tail, uint32_t flag)
{
    return cursor_u8(tail) ? flag : 0;
}

/* It has grown field by field, and once changed its start. A field that does not fit reads as zero. */
static void parse_thread_tail(struct cursor tail, struct scap_thread *thread)
{
    if (tail.left > SHORT_TAIL_SIZE) {
        thread->pidns_start_time = cursor_u64(&tail);
        thread->tty = cursor_u32(&tail);
        thread->facts |= SCAP_THREAD_HAS_TTY;
    }
    uint32_t login_uid = cursor_u32(&tail);
    thread->login_uid = tail.overrun ? SCAP_NO_ID : login_uid;
    thread->exe_flags = flag_if_set(&tail, SCAP_EXECVE_FLAGS_EXE_WRITABLE);
    thread->facts |= tail.overrun ? 0 : SCAP_THREAD_HAS_EXE_WRITABLE;
    thread->cap_inheritable = cursor_u64(&tail);
    thread->cap_permitted = cursor_u64(&tail);
    thread->cap_effective = cursor_u64(&tail);
    thread->facts |= tail.overrun ? 0 : SCAP_THREAD_HAS_CAPABILITIES;
    thread->exe_flags |= flag_if_set(&tail, SCAP_EXECVE_FLAGS_EXE_UPPER_LAYER);
    thread->facts |= tail.overrun ? 0 : SCAP_THREAD_HAS_EXE_ORIGIN;
    thread->exe_inode = cursor_u64(&tail);
    thread->exe_ctime = cursor_u64(&tail);
    thread->exe_mtime = cursor_u64(&tail);
    thread->facts |= tail.overrun ? 0 : SCAP_THREAD_HAS_EXE_INODE;
    thread->exe_flags |= flag_if_set(&tail, SCAP_EXECVE_FLAGS_EXE_FROM_MEMFD);
    thread->exe_flags |= flag_if_set(&tail, SCAP_EXECVE_FLAGS_EXE_LOWER_LAYER);
    int64_t pgid = cursor_i64(&tail);
    thread->pgid = tail.overrun ? -1 : pgid;
}

static void parse_thread(struct cursor *entry, unsigned version, struct scap_thread *thread)
{
    thread->tid = cursor_i64(entry);
    thread->pid = cursor_i64(entry);
    thread->ptid = cursor_i64(entry);
    thread->sid = version >= 6 ? cursor_i64(entry) : -1;
    thread->vpgid = version >= 8 ? cursor_i64(entry) : -1;
    thread->comm = cursor_string(entry);
    thread->exe = cursor_string(entry);
    if (version >= 7)
        thread->exe_path = cursor_string(entry);
    thread->args = cursor_string(entry);
    thread->cwd = cursor_string(entry);
    thread->fd_limit = cursor_i64(entry);
    thread->clone_flags = cursor_u32(entry) & ~WRITER_PRIVATE_CLONE_FLAGS;
    thread->uid = cursor_u32(entry);
    thread->gid = cursor_u32(entry);
    if (version >= 2) {
        thread->vm_size_kb = cursor_u32(entry);
        thread->vm_rss_kb = cursor_u32(entry);
        thread->vm_swap_kb = cursor_u32(entry);
        thread->major_faults = cursor_u64(entry);
        thread->minor_faults = cursor_u64(entry);
    }
    if (version >= 3)
        thread->env = cursor_string(entry);
    thread->vtid = version >= 4 ? cursor_i64(entry) : -1;
    thread->vpid = version >= 4 ? cursor_i64(entry) : -1;
    if (version >= 4)
        thread->cgroups = cursor_string(entry);
    if (version >= 5)
        thread->root = cursor_string(entry);
    parse_thread_tail(cursor_take(entry, version >= 9 ? entry->left : 0), thread);
}

static void parse_ip_socket(struct cursor *entry, struct scap_fd *fd)
{
    size_t size = fd_address_size(fd->kind);
    cursor_copy(entry, fd->source.address, size);
    if (fd_is_connection(fd->kind))
        cursor_copy(entry, fd->destination.address, size);
    fd->source.port = cursor_u16(entry);
    if (fd_is_connection(fd->kind))
        fd->destination.port = cursor_u16(entry);
    fd->protocol = cursor_u8(entry);
}

static bool parse_fd(struct cursor *entry, bool has_length, struct scap_fd *fd)
{
    fd->number = cursor_i64(entry);
    fd->inode = cursor_u64(entry);
    fd->kind = cursor_u8(entry);
    if (fd->kind > SCAP_FD_PIDFD) {
        fd->kind = SCAP_FD_UNSUPPORTED;
        return has_length;
    }
    if (fd_address_size(fd->kind)) {
        parse_ip_socket(entry, fd);
    } else if (fd->kind == SCAP_FD_UNIX) {
        fd->unix_source = cursor_u64(entry);
        fd->unix_destination = cursor_u64(entry);
        fd->name = cursor_string(entry);
    } else if (fd->kind == SCAP_FD_FILE) {
        fd->open_flags = cursor_u32(entry);
        fd->close_on_exec = fd->open_flags & SCAP_FILE_FLAGS_O_CLOEXEC;
        fd->name = cursor_string(entry);
        if (has_length && entry->left >= sizeof fd->device)
            fd->device = cursor_u32(entry);
    } else if (fd->kind != SCAP_FD_UNKNOWN) {
        fd->name = cursor_string(entry);
    }
    if (fd->kind == OLDER_FILE_KIND)
        fd->kind = SCAP_FD_FILE;
    return true;
}

/* False for a kind of entry that we do not know. */
static bool parse_entry(const struct list_layout *layout, struct cursor *entry, struct item *item)
{
    switch (layout->kind) {
    case ITEM_MACHINE:
        parse_machine(entry, &item->as.machine);
        return true;
    case ITEM_INTERFACE:
        return parse_interface(entry, &item->as.interface);
    case ITEM_THREAD:
        parse_thread(entry, layout->version, &item->as.thread);
        return true;
    case ITEM_FD:
        return parse_fd(entry, layout->version >= 2, &item->as.fd);
    default:
        return parse_account(entry, item);
    }
}

bool item_parse(const struct list_layout *layout, struct cursor *list, struct item *item)
{
    memset(item, 0, sizeof *item);
    item->kind = layout->kind;
    bool has_length = layout->version >= (layout->kind == ITEM_THREAD ? 9 : 2);
    if (!has_length)
        return parse_entry(layout, list, item) && !list->overrun;

    /* An entry's length counts its own four bytes, except in the list of interfaces. */
    uint32_t length = cursor_u32(list);
    struct cursor entry = cursor_take(list, layout->kind == ITEM_INTERFACE ? length : length - sizeof length);
    if (!parse_entry(layout, &entry, item))
        item->kind = ITEM_UNKNOWN;
    return !entry.overrun;
}
