/* List entries in the forms, and within the limits, that sysdig 0.29.3 and all later readers accept. */
#include "items.h"

#include <scap/schema.h>

#define PATH_LIMIT 1023
#define ITEMS_LIMIT 4096 /* with the last NUL */
#define ACCOUNT_TEXT_LIMIT 255
#define MACHINE_UNUSED_FIELDS 3

static size_t at_most(struct scap_bytes text, size_t limit)
{
    if (!text.data)
        return 0;
    return text.size < limit ? text.size : limit;
}

static void put_string(struct file_buffer *list, struct scap_bytes text, size_t limit)
{
    size_t size = at_most(text, limit);
    file_buffer_put16(list, (uint16_t)size);
    file_buffer_put(list, text.data, size);
}

static void put_items(struct file_buffer *list, struct scap_bytes items)
{
    if (at_most(items, ITEMS_LIMIT) < ITEMS_LIMIT) {
        put_string(list, items, ITEMS_LIMIT);
        return;
    }
    file_buffer_put16(list, ITEMS_LIMIT);
    file_buffer_put(list, items.data, ITEMS_LIMIT - 1);
    file_buffer_put8(list, 0);
}

static void put_machine(struct file_buffer *list, const struct scap_machine *machine)
{
    char hostname[HOSTNAME_SIZE] = {0};
    for (size_t i = 0; i < sizeof hostname && machine->hostname[i]; i++)
        hostname[i] = machine->hostname[i];
    file_buffer_put32(list, machine->cpus);
    file_buffer_put64(list, machine->memory_bytes);
    file_buffer_put64(list, machine->max_pid);
    file_buffer_put(list, hostname, sizeof hostname);
    file_buffer_put64(list, machine->boot_time);
    for (int i = 0; i < MACHINE_UNUSED_FIELDS; i++)
        file_buffer_put64(list, 0);
}

static void put_interface(struct file_buffer *list, const struct scap_interface *interface)
{
    size_t size = interface->is_ipv6 ? IPV6_SIZE : IPV4_SIZE,
           name_size = at_most(interface->name, PATH_LIMIT);
    file_buffer_put16(list, interface->is_ipv6 ? INTERFACE_IPV6 : INTERFACE_IPV4);
    file_buffer_put16(list, (uint16_t)name_size);
    file_buffer_put(list, interface->address, size);
    file_buffer_put(list, interface->netmask, size);
    file_buffer_put(list, interface->broadcast, size);
    file_buffer_put64(list, interface->link_speed);
    file_buffer_put(list, interface->name.data, name_size);
}

static void put_user(struct file_buffer *list, const struct scap_user *user)
{
    file_buffer_put8(list, ACCOUNT_USER);
    file_buffer_put32(list, user->uid);
    file_buffer_put32(list, user->gid);
    put_string(list, user->name, ACCOUNT_TEXT_LIMIT);
    put_string(list, user->home, ACCOUNT_TEXT_LIMIT);
    put_string(list, user->shell, ACCOUNT_TEXT_LIMIT);
}

static void put_group(struct file_buffer *list, const struct scap_group *group)
{
    file_buffer_put8(list, ACCOUNT_GROUP);
    file_buffer_put32(list, group->gid);
    put_string(list, group->name, ACCOUNT_TEXT_LIMIT);
}

static void put_thread(struct file_buffer *list, const struct scap_thread *thread)
{
    file_buffer_put64(list, (uint64_t)thread->tid);
    file_buffer_put64(list, (uint64_t)thread->pid);
    file_buffer_put64(list, (uint64_t)thread->ptid);
    file_buffer_put64(list, (uint64_t)thread->sid);
    file_buffer_put64(list, (uint64_t)thread->vpgid);
    put_string(list, thread->comm, PATH_LIMIT);
    put_string(list, thread->exe, PATH_LIMIT);
    put_string(list, thread->exe_path, PATH_LIMIT);
    put_items(list, thread->args);
    put_string(list, thread->cwd, PATH_LIMIT);
    file_buffer_put64(list, (uint64_t)thread->fd_limit);
    file_buffer_put32(list, thread->clone_flags);
    file_buffer_put32(list, thread->uid);
    file_buffer_put32(list, thread->gid);
    file_buffer_put32(list, thread->vm_size_kb);
    file_buffer_put32(list, thread->vm_rss_kb);
    file_buffer_put32(list, thread->vm_swap_kb);
    file_buffer_put64(list, thread->major_faults);
    file_buffer_put64(list, thread->minor_faults);
    put_items(list, thread->env);
    file_buffer_put64(list, (uint64_t)thread->vtid);
    file_buffer_put64(list, (uint64_t)thread->vpid);
    put_items(list, thread->cgroups);
    put_string(list, thread->root, PATH_LIMIT);
    /*
     * The entry ends in the format's shorter form: sysdig 0.29.3 misreads the login user in the longer one.
     */
    file_buffer_put32(list, thread->login_uid);
    file_buffer_put8(list, (thread->exe_flags & SCAP_EXECVE_FLAGS_EXE_WRITABLE) != 0);
    file_buffer_put64(list, thread->cap_inheritable);
    file_buffer_put64(list, thread->cap_permitted);
    file_buffer_put64(list, thread->cap_effective);
}

static void put_ip_socket(struct file_buffer *list, const struct scap_fd *fd)
{
    size_t size = fd_address_size(fd->kind);
    file_buffer_put(list, fd->source.address, size);
    if (fd_is_connection(fd->kind))
        file_buffer_put(list, fd->destination.address, size);
    file_buffer_put16(list, fd->source.port);
    if (fd_is_connection(fd->kind))
        file_buffer_put16(list, fd->destination.port);
    file_buffer_put8(list, fd->protocol);
}

static void put_fd(struct file_buffer *list, const struct scap_fd *fd)
{
    /* sysdig 0.29.3 refuses a whole file for one descriptor of a later kind. */
    uint8_t kind = fd->kind > SCAP_FD_FILE ? SCAP_FD_UNSUPPORTED : fd->kind;
    file_buffer_put64(list, (uint64_t)fd->number);
    file_buffer_put64(list, fd->inode);
    file_buffer_put8(list, kind);
    if (fd_address_size(kind)) {
        put_ip_socket(list, fd);
    } else if (kind == SCAP_FD_UNIX) {
        file_buffer_put64(list, fd->unix_source);
        file_buffer_put64(list, fd->unix_destination);
        put_string(list, fd->name, PATH_LIMIT);
    } else if (kind == SCAP_FD_FILE) {
        file_buffer_put32(list, fd->open_flags);
        put_string(list, fd->name, PATH_LIMIT);
        file_buffer_put32(list, fd->device);
    } else if (kind != SCAP_FD_UNKNOWN) {
        put_string(list, fd->name, PATH_LIMIT);
    }
}

void item_encode(const struct item *item, struct file_buffer *list)
{
    if (item->kind == ITEM_MACHINE) {
        put_machine(list, &item->as.machine);
        return;
    }
    size_t start = list->size;
    file_buffer_put32(list, 0);
    if (item->kind == ITEM_INTERFACE)
        put_interface(list, &item->as.interface);
    else if (item->kind == ITEM_USER)
        put_user(list, &item->as.user);
    else if (item->kind == ITEM_GROUP)
        put_group(list, &item->as.group);
    else if (item->kind == ITEM_THREAD)
        put_thread(list, &item->as.thread);
    else
        put_fd(list, &item->as.fd);
    file_buffer_patch32(list, start,
                        list->size - start - (item->kind == ITEM_INTERFACE ? sizeof(uint32_t) : 0));
}
