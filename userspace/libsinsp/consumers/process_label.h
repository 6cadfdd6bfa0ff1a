/* Who a process is, copied for a report that may outlive it. */
#ifndef SINSP_CONSUMERS_PROCESS_LABEL_H
#define SINSP_CONSUMERS_PROCESS_LABEL_H

#include "ground/text/append.h"
#include "model/handle.h"

struct thread_name {
    uint8_t size;
    char text[COMM_LIMIT];
};

static inline void thread_name_set(struct thread_name *name, const struct sinsp_thread *thread)
{
    name->size = (uint8_t)thread->comm.size;
    put_bytes(name->text, thread->comm.data, name->size);
}

static inline struct scap_bytes thread_name_text(const struct thread_name *name)
{
    return (struct scap_bytes){name->text, name->size};
}

/* Kubernetes allows a container's name 63 bytes, and Docker joins it to the pod's. A longer one is cut. */
#define LABEL_ID_SIZE 65
#define LABEL_NAME_SIZE 256

struct process_label {
    int64_t pid;
    struct thread_name name;
    char container_id[LABEL_ID_SIZE], container_name[LABEL_NAME_SIZE];
};

static inline void label_copy(char *room, size_t size, struct scap_bytes text)
{
    *put_bytes(room, text.data, text.size < size ? text.size : size - 1) = '\0';
}

static inline void process_label_set(struct process_label *label, const struct sinsp_thread *thread)
{
    const struct sinsp_container *container = thread->container;
    label->pid = thread->process->pid;
    thread_name_set(&label->name, thread);
    label_copy(label->container_id, LABEL_ID_SIZE, container ? container->id : thread_host_label(thread));
    label_copy(label->container_name, LABEL_NAME_SIZE,
               container ? container->details.name : thread_host_label(thread));
}

#endif
