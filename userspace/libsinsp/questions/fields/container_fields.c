/* Containers, and the Kubernetes pods that their labels name. */
#include "ground/text/address.h"
#include "questions/fields/rows.h"
#include "questions/filter/glob.h"

#include <stddef.h>

#define SHORT_ID_SIZE 12

static const struct sinsp_container *container_of(const struct sinsp_event *event)
{
    return event->thread ? event->thread->container : NULL;
}

/* NULL on the host, and until the runtime has described the container. */
static const struct container_details *details_of(const struct sinsp_event *event)
{
    const struct sinsp_container *container = container_of(event);
    return container && container->described ? &container->details : NULL;
}

/* Runtimes write an empty text for what they do not know. */
static bool give_known(const struct sinsp_field *field, struct sinsp_value *value, struct scap_bytes text)
{
    return text.size && give_bytes(field, value, text);
}

static bool give_host(const struct sinsp_field *field, const struct sinsp_event *event,
                      struct sinsp_value *value)
{
    return event->thread && give_known(field, value, thread_host_label(event->thread));
}

EXTRACTOR(id)
{
    const struct sinsp_container *container = container_of(event);
    return container ? give_bytes(field, value, container->id) : give_host(field, event, value);
}

EXTRACTOR(name)
{
    const struct sinsp_container *container = container_of(event);
    return container ? give_known(field, value, container->details.name) : give_host(field, event, value);
}

EXTRACTOR(runtime)
{
    const struct sinsp_container *container = container_of(event);
    return container ? give_string(field, value, container_type_name(container->type))
                     : give_host(field, event, value);
}

/* The row's variant is the member's offset. */
EXTRACTOR(text_detail)
{
    const char *details = (const char *)details_of(event);
    return details && give_known(field, value, *(const struct scap_bytes *)(details + field->row->variant));
}

EXTRACTOR(flag_detail)
{
    const char *details = (const char *)details_of(event);
    return details && give_number(field, value, *(const bool *)(details + field->row->variant));
}

EXTRACTOR(start_time)
{
    const struct container_details *details = details_of(event);
    return details && details->start_time && give_number(field, value, (int64_t)details->start_time);
}

EXTRACTOR(age)
{
    if (!start_time(field, event, value) || event->raw->time < (uint64_t)value->number)
        return false;
    return give_number(field, value, (int64_t)(event->raw->time - (uint64_t)value->number));
}

BUILDER(address)
{
    const struct container_details *details = details_of(event);
    if (!details || !details->ip)
        return false;
    uint8_t bytes[IPV4_SIZE];
    for (size_t i = 0; i < IPV4_SIZE; i++)
        bytes[i] = (uint8_t)(details->ip >> (24 - 8 * i));
    text_address(text, bytes, sizeof bytes);
    return true;
}

enum mount_part {
    MOUNT_SOURCE,
    MOUNT_DESTINATION,
    MOUNT_MODE,
    MOUNT_WRITABLE,
    MOUNT_PROPAGATION,
    MOUNT_WHOLE,
};

static void append_mount(struct sinsp_text *text, const struct container_mount *mount, enum mount_part wanted)
{
    const struct scap_bytes parts[] = {mount->source, mount->destination, mount->mode,
                                       bytes_of(mount->writable ? "true" : "false"), mount->propagation};
    if (wanted != MOUNT_WHOLE) {
        append_value(text, parts[wanted]);
        return;
    }
    for (size_t i = 0; i < MOUNT_WHOLE; i++) {
        if (i)
            text_char(text, ':');
        append_value(text, parts[i]);
    }
}

BUILDER(all_mounts)
{
    const struct container_details *details = details_of(event);
    for (size_t i = 0; details && i < details->mount_count; i++) {
        if (i)
            text_char(text, ',');
        append_mount(text, &details->mounts[i], MOUNT_WHOLE);
    }
    return details != NULL;
}

BUILDER(chosen_mount)
{
    const struct container_details *details = details_of(event);
    for (size_t i = 0; details && i < details->mount_count; i++) {
        const struct container_mount *mount = &details->mounts[i];
        struct scap_bytes path = field->row->variant == MOUNT_SOURCE ? mount->destination : mount->source;
        if (field->key.data ? glob_matches(field->key, path, false) : field->index == (int64_t)i) {
            append_mount(text, mount, field->row->variant);
            return true;
        }
    }
    return false;
}

EXTRACTOR(probe_command)
{
    const struct container_details *details = details_of(event);
    return details && (give_known(field, value, details->probes[field->row->variant]) ||
                       give_string(field, value, "NONE"));
}

static bool runs_command(struct sinsp_field *field, const struct sinsp_thread *thread,
                         struct scap_bytes command)
{
    field->scratch.size = 0;
    append_value(&field->scratch, thread->program->exe);
    if (thread->program->args.size)
        text_char(&field->scratch, ' ');
    append_items(&field->scratch, thread->program->args);
    return bytes_equal(text_since(&field->scratch, 0), command);
}

/* The runtime starts a probe from outside, as a second root beside the container's first process. */
EXTRACTOR(is_probe)
{
    const struct sinsp_thread *root = event->thread;
    const struct container_details *details = details_of(event);
    if (!details || !details->probes[field->row->variant].size)
        return root && give_number(field, value, false);
    for (unsigned step = 0; step < ANCESTRY_LIMIT; step++) {
        const struct sinsp_thread *parent = thread_parent(root);
        if (!parent || parent->container != root->container)
            break;
        root = parent;
    }
    return give_number(field, value,
                       root->process->vpid != 1 &&
                           runs_command(field, root, details->probes[field->row->variant]));
}

static struct scap_bytes label_value(const struct container_label *labels, size_t count,
                                     struct scap_bytes key)
{
    for (size_t i = 0; i < count; i++)
        if (bytes_equal(labels[i].key, key))
            return labels[i].value;
    return NO_BYTES;
}

EXTRACTOR(label)
{
    const struct container_details *details = details_of(event);
    return details &&
           give_bytes(field, value, label_value(details->labels, details->label_count, field->key));
}

static bool is_for_kubernetes(struct scap_bytes key)
{
    return bytes_start_with(key, bytes_of("io.kubernetes.")) ||
           bytes_start_with(key, bytes_of("annotation."));
}

/* False if there are none to show. */
static bool append_labels(struct sinsp_text *text, const struct container_label *labels, size_t count,
                          bool all)
{
    size_t start = text->size;
    for (size_t i = 0; i < count; i++) {
        if (!all && is_for_kubernetes(labels[i].key))
            continue;
        if (text->size > start)
            text_string(text, ", ");
        append_value(text, labels[i].key);
        text_char(text, ':');
        append_value(text, labels[i].value);
    }
    return text->size > start;
}

BUILDER(all_labels)
{
    const struct container_details *details = details_of(event);
    return details && append_labels(text, details->labels, details->label_count, true);
}

#define DETAIL(member) .variant = offsetof(struct container_details, member)
#define TEXT_DETAIL(name, member, help) FIELD(name, STRING, THREAD, text_detail, help, DETAIL(member))
#define FLAG_DETAIL(name, member, help) FIELD(name, BOOL, THREAD, flag_detail, help, DETAIL(member))
#define MOUNT_FIELD(name, part, help)                                                                        \
    BUILT_FIELD(name, THREAD, chosen_mount, help, .variant = (part), .argument = ARGUMENT_MOUNT)

static const struct field_row CONTAINER_ROWS[] = {
    FIELD("container.id", STRING, THREAD, id, "The first 12 digits of the id, or host.",
          .kernel_test = KERNEL_CONTAINER),
    TEXT_DETAIL("container.full_id", full_id, "The whole id."),
    FIELD("container.name", STRING, THREAD, name, "The name, or host.", .kernel_test = KERNEL_CONTAINER_NAME),
    FIELD("container.type", STRING, THREAD, runtime,
          "The runtime, such as docker, podman, containerd or cri-o; or host."),
    TEXT_DETAIL("container.image", image, "The image, as it was named when the container was made."),
    TEXT_DETAIL("container.image.id", image_id, "The image's id."),
    TEXT_DETAIL("container.image.repository", image_repository, "The image's name without its tag."),
    TEXT_DETAIL("container.image.tag", image_tag, "The image's tag."),
    TEXT_DETAIL("container.image.digest", image_digest, "The image's digest in its registry."),
    FLAG_DETAIL("container.privileged", privileged, "Whether the container is privileged."),
    FLAG_DETAIL("container.host_pid", host_pid, "Whether it shares the host's pid namespace."),
    FLAG_DETAIL("container.host_network", host_network, "Whether it shares the host's network."),
    FLAG_DETAIL("container.host_ipc", host_ipc, "Whether it shares the host's IPC namespace."),
    FIELD("container.start_ts", TIME, THREAD, start_time, "When it started."),
    FIELD("container.duration", DURATION, EVENT, age, "Nanoseconds since then."),
    BUILT_FIELD("container.ip", THREAD, address, "Its IPv4 address."),
    TEXT_DETAIL("container.cni.json", cni_json, "What its network plugin reported, as JSON text."),
    FIELD("container.label", STRING, THREAD, label, "The value of one label.", .argument = ARGUMENT_KEY),
    BUILT_FIELD("container.labels", THREAD, all_labels,
                "All labels, as key:value joined by a comma and a space."),
    BUILT_FIELD("container.mounts", THREAD, all_mounts,
                "All mounts, as source:destination:mode:writable:propagation joined by commas."),
    MOUNT_FIELD("container.mount", MOUNT_WHOLE,
                "One mount in that form: number N from 0, or the first whose source matches a pattern."),
    MOUNT_FIELD("container.mount.source", MOUNT_SOURCE,
                "Its path on the host. Here the pattern is matched against the destination."),
    MOUNT_FIELD("container.mount.dest", MOUNT_DESTINATION, "Its path in the container."),
    MOUNT_FIELD("container.mount.mode", MOUNT_MODE, "Its mode, such as ro."),
    MOUNT_FIELD("container.mount.rdwr", MOUNT_WRITABLE, "true if it is writable, otherwise false."),
    MOUNT_FIELD("container.mount.propagation", MOUNT_PROPAGATION, "Its propagation, such as rprivate."),
    FIELD("container.healthcheck", STRING, THREAD, probe_command, "The command of the health check, or NONE.",
          .variant = PROBE_HEALTHCHECK),
    FIELD("container.liveness_probe", STRING, THREAD, probe_command,
          "The command of the liveness probe, or NONE.", .variant = PROBE_LIVENESS),
    FIELD("container.readiness_probe", STRING, THREAD, probe_command,
          "The command of the readiness probe, or NONE.", .variant = PROBE_READINESS),
    FIELD("proc.is_container_healthcheck", BOOL, ANCESTRY, is_probe,
          "Whether the process is the health check, or descends from it.", .variant = PROBE_HEALTHCHECK),
    FIELD("proc.is_container_liveness_probe", BOOL, ANCESTRY, is_probe, "The same for the liveness probe.",
          .variant = PROBE_LIVENESS),
    FIELD("proc.is_container_readiness_probe", BOOL, ANCESTRY, is_probe, "The same for the readiness probe.",
          .variant = PROBE_READINESS),
};

_Static_assert(offsetof(struct container_details, host_ipc) <= UINT8_MAX, "an offset fits a row's variant");

const struct field_class CONTAINER_FIELDS = {
    .title = "Containers",
    .about = "The id comes from the thread's control groups, and the rest from what the capture says of that "
             "container.",
    ROWS_OF(CONTAINER_ROWS),
    .flags = FIELD_OF_TABLES,
};

enum pod_label {
    POD_NAME,
    POD_UID,
    POD_NAMESPACE,
    POD_SANDBOX,
};

/* The pod's own label, or else the container's. */
static struct scap_bytes pod_label_named(const struct sinsp_event *event, struct scap_bytes key)
{
    const struct container_details *details = details_of(event);
    if (!details)
        return NO_BYTES;
    struct scap_bytes own = label_value(details->pod_labels, details->pod_label_count, key);
    return own.data ? own : label_value(details->labels, details->label_count, key);
}

static struct scap_bytes pod_label_value(const struct sinsp_event *event, enum pod_label which)
{
    static const char *const keys[] = {"io.kubernetes.pod.name", "io.kubernetes.pod.uid",
                                       "io.kubernetes.pod.namespace", "io.kubernetes.sandbox.id"};
    return pod_label_named(event, bytes_of(keys[which]));
}

static bool is_in_pod(const struct sinsp_event *event)
{
    return pod_label_value(event, POD_NAME).size;
}

EXTRACTOR(pod_fact)
{
    return give_known(field, value, pod_label_value(event, field->row->variant));
}

EXTRACTOR(full_sandbox_id)
{
    const struct container_details *details = details_of(event);
    return details && (give_known(field, value, details->sandbox_id) ||
                       give_known(field, value, pod_label_value(event, POD_SANDBOX)));
}

EXTRACTOR(sandbox_id)
{
    if (!full_sandbox_id(field, event, value))
        return false;
    if (value->bytes.size > SHORT_ID_SIZE)
        value->bytes.size = SHORT_ID_SIZE;
    return true;
}

EXTRACTOR(pod_label)
{
    return is_in_pod(event) && give_bytes(field, value, pod_label_named(event, field->key));
}

/*
 * A deployment's pod is named DEPLOYMENT-HASH-SUFFIX, where HASH is a label, and its replica set is named
 * DEPLOYMENT-HASH. Kubernetes shortens a long name, which then does not fit, and tells nothing.
 */
EXTRACTOR(pod_owner)
{
    const size_t suffix_size = 5;
    struct scap_bytes name = pod_label_value(event, POD_NAME);
    struct scap_bytes hash =
        is_in_pod(event) ? pod_label_named(event, bytes_of("pod-template-hash")) : NO_BYTES;
    if (!hash.size || name.size <= hash.size + suffix_size + 2)
        return false;
    struct scap_bytes set = {name.data, name.size - suffix_size - 1};
    struct scap_bytes deployment = {name.data, set.size - hash.size - 1};
    return name.data[set.size] == '-' && name.data[deployment.size] == '-' && bytes_end_with(set, hash) &&
           give_bytes(field, value, field->row->variant ? set : deployment);
}

EXTRACTOR(pod_detail)
{
    return is_in_pod(event) && text_detail(field, event, value);
}

BUILDER(pod_labels)
{
    const struct container_details *details = details_of(event);
    return is_in_pod(event) && (append_labels(text, details->pod_labels, details->pod_label_count, false) ||
                                append_labels(text, details->labels, details->label_count, false));
}

BUILDER(pod_address)
{
    return is_in_pod(event) && address(field, event, text);
}

static const struct field_row POD_ROWS[] = {
    FIELD("k8s.pod.name", STRING, THREAD, pod_fact, "The pod's name.", .variant = POD_NAME),
    FIELD("k8s.ns.name", STRING, THREAD, pod_fact, "The name of its namespace.", .variant = POD_NAMESPACE),
    FIELD("k8s.pod.uid", STRING, THREAD, pod_fact, "Its unique id.", .variant = POD_UID),
    FIELD("k8s.pod.id", STRING, THREAD, pod_fact, "The same, under its older name.", .variant = POD_UID),
    FIELD("k8s.pod.sandbox_id", STRING, THREAD, sandbox_id,
          "The first 12 digits of the id of its sandbox container."),
    FIELD("k8s.pod.full_sandbox_id", STRING, THREAD, full_sandbox_id, "The whole of that id."),
    FIELD("k8s.pod.deployment", STRING, THREAD, pod_owner,
          "The deployment that made the pod, as its name and its pod-template-hash label tell."),
    FIELD("k8s.pod.replicaset", STRING, THREAD, pod_owner, "That deployment's replica set.", .variant = 1),
    FIELD("k8s.pod.label", STRING, THREAD, pod_label, "The value of one label.", .argument = ARGUMENT_KEY),
    BUILT_FIELD("k8s.pod.labels", THREAD, pod_labels,
                "The labels, without those that Kubernetes adds for its own use."),
    BUILT_FIELD("k8s.pod.ip", THREAD, pod_address, "Its IPv4 address."),
    FIELD("k8s.pod.cni.json", STRING, THREAD, pod_detail, "What its network plugin reported, as JSON text.",
          DETAIL(cni_json)),
};

const struct field_class POD_FIELDS = {
    .title = "Kubernetes pods",
    .about = "These come from the labels of the thread's container. The API server is never asked.",
    ROWS_OF(POD_ROWS),
    .flags = FIELD_OF_TABLES,
};
