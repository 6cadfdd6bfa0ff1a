-- Groups of processes: containers, systemd's units, and what Kubernetes makes of containers.
local calls = require "sysdrill.calls"
local parts = require "view_parts"

local action, sampled, sorting = parts.action, parts.sampled, parts.sorting

local function named(name, field, description, width)
    return parts.with(sampled(name, field, description), {colsize = width, groupby_aggregation = "LAST"})
end

local PROCS = parts.total(sampled("PROCS", "evt.count.procinfo", "The processes that it has had.", "MAX"))
local THREADS = parts.total(sampled("THREADS", "evt.count.threadinfo", "The threads that it has had.", "MAX"))
local ENGINE = named("ENGINE", "container.type", "The runtime.", 10)
local ID = named("ID", "container.id", "The container's id.", 13)
local NAME = named("NAME", "container.name", "The container's name.", 0)
local NAMESPACE = named("NAMESPACE", "k8s.ns.name", "The namespace.", 20)

-- Threads are counted one by one, and then merged by `field`.
local function usage_by(field, counts, ...)
    local columns = {parts.key("thread.tid"), parts.key(field, {is_groupby_key = true}), sorting(parts.CPU)}
    for _, list in ipairs({counts, {parts.VIRT, parts.RES, parts.FILE, parts.NET}, {...}}) do
        for _, column in ipairs(list) do
            table.insert(columns, column)
        end
    end
    return columns
end

local DOCKER_ACTIONS = {
    action("a", "Attach to it", "docker attach %container.id", parts.ASKS),
    action("b", "Open a shell in it", "docker exec -it %container.id sh", parts.FULL_SCREEN),
    action("f", "Follow its log", "docker logs -f %container.id"),
    action("l", "Print its log", "docker logs %container.id"),
    action("H", "Show its image's history", "docker history %container.image"),
    action("i", "Inspect it", "docker inspect %container.id"),
    action("k", "Kill it", "docker kill %container.id", parts.ASKS),
    action("s", "Stop it", "docker stop %container.id", parts.ASKS),
    action("z", "Pause it", "docker pause %container.id", parts.ASKS),
    action("u", "Resume it", "docker unpause %container.id"),
    action("W", "Wait for it to stop", "docker wait %container.id"),
}

parts.define({
    id = "containers",
    name = "Containers",
    description = "What each container uses: CPU, memory, files and the network.",
    from = "top group result",
    filter = calls.IN_CONTAINER,
    propagate_filter = false,
    drilldown_target = "procs",
    columns = usage_by("container.id", {PROCS, THREADS},
        ENGINE, named("IMAGE", "container.image", "The image.", 30), ID, NAME),
    actions = DOCKER_ACTIONS,
})

parts.define({
    id = "containers_errors",
    name = "Containers by errors",
    description = "Each container's failed system calls, by their area.",
    from = "top container group file directory port call",
    filter = calls.IN_CONTAINER,
    propagate_filter = false,
    drilldown_target = "errors",
    columns = {
        parts.key("container.id"),
        parts.FILE_ERRORS, sorting(parts.NET_ERRORS), parts.MEMORY_ERRORS, parts.OTHER_ERRORS, ENGINE, ID, NAME,
        parts.with(sampled("IMAGE", "container.image", ""), {is_hidden = true}),
    },
    actions = DOCKER_ACTIONS,
})

parts.define({
    id = "units",
    name = "Units",
    description = "What each of systemd's services and scopes uses: CPU, memory, files and the network.",
    from = "top result",
    filter = "proc.unit exists",
    propagate_filter = false,
    drilldown_target = "procs",
    columns = usage_by("proc.unit", {PROCS, THREADS}, named("UNIT", "proc.unit", "The unit's name.", 0)),
    actions = {
        action("s", "Show its status", "systemctl status %proc.unit"),
        action("l", "Show its journal", "journalctl -e -u %proc.unit", parts.FULL_SCREEN),
        action("r", "Restart it", "systemctl restart %proc.unit", parts.ASKS),
    },
})

local function kubectl(kind, field)
    local object = string.format("-n %%k8s.ns.name %s %%%s", kind, field)
    return {
        action("D", "Describe it", "kubectl describe " .. object),
        action("x", "Delete it", "kubectl delete " .. object, parts.ASKS),
    }
end

local POD = "-n %k8s.ns.name %k8s.pod.name"
local pod_actions = kubectl("pod", "k8s.pod.name")
table.insert(pod_actions, action("b", "Open a shell in it", "kubectl exec -it " .. POD .. " -- sh", parts.FULL_SCREEN))
table.insert(pod_actions, action("l", "Print its log", "kubectl logs " .. POD))
table.insert(pod_actions, action("f", "Follow its log", "kubectl logs -f " .. POD))
table.insert(pod_actions, action("o", "Print the log of the run before", "kubectl logs -p " .. POD))

parts.define({
    id = "kubernetes_pods",
    name = "Pods",
    description = "What each Kubernetes pod on this node uses.",
    from = "top group result",
    filter = "k8s.pod.id exists",
    propagate_filter = false,
    drilldown_target = "containers",
    columns = usage_by("k8s.pod.id", {},
        named("ID", "k8s.pod.id", "The pod's id.", 9), named("NAME", "k8s.pod.name", "Its name.", 40), NAMESPACE,
        named("LABELS", "k8s.pod.labels", "Its labels.", 0)),
    actions = pod_actions,
})

local function define_pods_by(kind, name, field)
    local columns = usage_by(field, {}, named("NAME", field, "Its name.", 40))
    if field ~= "k8s.ns.name" then
        table.insert(columns, NAMESPACE)
    end
    parts.define({
        id = "kubernetes_" .. kind .. "s",
        name = name,
        description = "What the pods of each Kubernetes " .. kind .. " use on this node.",
        from = "top group result",
        filter = field .. " exists",
        propagate_filter = false,
        drilldown_target = "kubernetes_pods",
        columns = columns,
        actions = kubectl(kind, field),
    })
end

define_pods_by("namespace", "Namespaces", "k8s.ns.name")
define_pods_by("deployment", "Deployments", "k8s.pod.deployment")
define_pods_by("replicaset", "Replica sets", "k8s.pod.replicaset")
