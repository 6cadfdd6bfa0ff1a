// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* /dev/sysdrill: the life of a capture's memory. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/log2.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "capture.h"

/* Deferred, because a probe may run under the scheduler's locks. */
static void wake_readers(struct irq_work *work)
{
    struct sd_capture *capture = container_of(work, struct sd_capture, wake_up);

    atomic_set(&capture->woken, 1);
    wake_up_interruptible(&capture->readers);
}

static int device_open(struct inode *inode, struct file *file)
{
    struct sd_capture *capture;

    /* A capture sees every process, so a looser mode on the device node must not be enough. */
    if (!capable(CAP_SYS_ADMIN))
        return -EPERM;
    capture = kzalloc(sizeof(*capture), GFP_KERNEL);
    if (!capture)
        return -ENOMEM;
    mutex_init(&capture->lock);
    init_irq_work(&capture->wake_up, wake_readers);
    init_waitqueue_head(&capture->readers);
    file->private_data = capture;
    return nonseekable_open(inode, file);
}

/* A mapping holds the file open, so this comes after the last unmap. */
static int device_release(struct inode *inode, struct file *file)
{
    struct sd_capture *capture = file->private_data;

    sd_detach(capture);
    irq_work_sync(&capture->wake_up);
    vfree(capture->operations);
    vfree(capture->settings);
    mutex_destroy(&capture->lock);
    kfree(capture);
    return 0;
}

static bool is_valid(const struct sd_setup *setup)
{
    return is_power_of_2(setup->ring_size) && setup->ring_size >= SD_RING_SIZE_MIN &&
           setup->ring_size <= SD_RING_SIZE_MAX && !(setup->flags & ~SD_SETUP_SCOPED);
}

/* Every possible CPU gets a ring, so one that comes online later finds it ready. */
static int prepare(struct sd_capture *capture, struct sd_setup *setup)
{
    size_t stride = SD_RING_STRIDE((size_t)setup->ring_size);
    char *memory;

    if (capture->settings || !is_valid(setup))
        return -EINVAL;
    setup->ring_count = nr_cpu_ids;
    setup->follows_uring = sd_follows_uring();
    setup->scope_offset = PAGE_ALIGN(sizeof(struct sd_settings));
    setup->rings_offset = setup->scope_offset + (setup->flags & SD_SETUP_SCOPED ? SD_PID_LIMIT : 0);
    setup->mapping_size = PAGE_ALIGN(setup->rings_offset + setup->ring_count * stride);
    if (setup->mapping_size >> PAGE_SHIFT > totalram_pages() / 2)
        return -ENOMEM;
    memory = vmalloc_user(setup->mapping_size);
    if (!memory)
        return -ENOMEM;
    capture->settings = (struct sd_settings *)memory;
    capture->scope = setup->flags & SD_SETUP_SCOPED ? memory + setup->scope_offset : NULL;
    capture->rings = memory + setup->rings_offset;
    capture->ring_stride = stride;
    capture->offset_mask = setup->ring_size - sizeof(__u64);
    return 0;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
    struct sd_capture *capture = file->private_data;
    void __user *address = (void __user *)argument;
    struct sd_setup setup;
    long result = 0;

    /* User memory is touched outside the lock, which mmap() takes inside the memory map's own. */
    if (command == SD_IOCTL_PREPARE && copy_from_user(&setup, address, sizeof(setup)))
        return -EFAULT;
    mutex_lock(&capture->lock);
    if (command == SD_IOCTL_VERSION)
        result = SD_ABI_VERSION;
    else if (command == SD_IOCTL_PREPARE)
        result = prepare(capture, &setup);
    else if (command == SD_IOCTL_START)
        result = capture->settings ? sd_attach(capture, argument) : -EINVAL;
    else if (command == SD_IOCTL_STOP)
        sd_detach(capture);
    else
        result = -ENOTTY;
    mutex_unlock(&capture->lock);
    if (command == SD_IOCTL_PREPARE && !result && copy_to_user(address, &setup, sizeof(setup)))
        return -EFAULT;
    return result;
}

static int device_mmap(struct file *file, struct vm_area_struct *area)
{
    struct sd_capture *capture = file->private_data;
    int error = -EINVAL;

    mutex_lock(&capture->lock);
    if (capture->settings && area->vm_flags & VM_SHARED)
        error = remap_vmalloc_range(area, capture->settings, area->vm_pgoff);
    mutex_unlock(&capture->lock);
    return error;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
    struct sd_capture *capture = file->private_data;

    poll_wait(file, &capture->readers, table);
    return atomic_xchg(&capture->woken, 0) ? EPOLLIN : 0;
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .open = device_open,
    .release = device_release,
    .unlocked_ioctl = device_ioctl,
    .mmap = device_mmap,
    .poll = device_poll,
};

static struct miscdevice device = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = SD_DEVICE_NAME,
    .fops = &operations,
    .mode = 0600,
};

static int __init sysdrill_init(void)
{
    return sd_find_tracepoints() ?: misc_register(&device);
}

static void __exit sysdrill_exit(void)
{
    misc_deregister(&device);
}

module_init(sysdrill_init);
module_exit(sysdrill_exit);

MODULE_DESCRIPTION("System call capture for sysdrill");
MODULE_LICENSE("Dual MIT/GPL");
