"""The DaemonSet's pod under a real kubelet and containerd.

A guest has no network, so its kubelet runs alone. A control plane on the host makes the pod, and the kubelet gets it
as a static pod. Such a pod can have no ConfigMap, so a folder holds the ConfigMap's data.
"""

import json
import runpy
import shlex

from harness import BUILD, ROOT, GuestTest, checkout, kubernetes, slow

NODE = "node-7"
IMAGE_OF = runpy.run_path(str(ROOT / "packaging/image/oci.py"))["image_of"]
BUSYBOX = "/bin/busybox"

NODE_FILES = {
    "/etc/containerd/config.toml": """
        version = 2
        [plugins."io.containerd.grpc.v1.cri"]
          sandbox_image = "localhost/shop:1"
          cni = {bin_dir = "/usr/lib/cni", conf_dir = "/tmp/cni"}
        """,
    "cni/pods.conflist": json.dumps({"cniVersion": "0.4.0", "name": "pods", "plugins": [
        {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]}),
    "kubelet.json": json.dumps({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "staticPodPath": "/tmp/pods",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock", "runtimeRequestTimeout": "15m",
        "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"},
        "enableServer": False, "address": "127.0.0.1", "readOnlyPort": 10255, "makeIPTablesUtilChains": False,
        "localStorageCapacityIsolation": False, "imageGCHighThresholdPercent": 100}),
}

START = f"""
    set -e; mkdir -p pods signals; mkfifo -m 666 signals/go
    containerd &> containerd.log &
    until [ -e /run/containerd/containerd.sock ]; do kill -0 $!; sleep 1; done
    for image in shop sysdrill; do ctr -n k8s.io image import $image.tar; done
    ./kubelet --config kubelet.json --hostname-override {NODE} --node-ip 10.88.0.1 \
        --housekeeping-interval 1h &> kubelet.log &
    echo $! > kubelet.pid
"""
# `await COMMAND` repeats it until it succeeds, and tells what the node has to say if it never does.
AWAIT = """
    set -e
    await() {
        until eval "$1"; do
            if ((SECONDS > 120)) || ! kill -0 $(< kubelet.pid); then tail -n 8 *.log /var/log/pods/*/*/*; return 1; fi
            sleep 2
        done
    }
"""
IS_READY = """[[ $(curl -sf 127.0.0.1:10255/pods) =~ '"containerStatuses":[{"name":"recorder"'[^]]*'"ready":true' ]]"""
CRASH = ("*%death.cause %evt.hostname %k8s.ns.name %k8s.pod.name %k8s.pod.label[app] %container.name %container.image "
         "%user.name %proc.exepath %proc.unit")


def crashing_pod(name, script):
    """The host too has a user 33, and calls it www-data."""
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "shop", "labels": {"app": name}},
            "spec": {"restartPolicy": "Never", "securityContext": {"runAsUser": 33},
                     "volumes": [{"name": "signals", "hostPath": {"path": "/tmp/signals"}}],
                     "containers": [{"name": "server", "image": "localhost/shop:1", "imagePullPolicy": "Never",
                                     "command": [BUSYBOX, "sh", "-c", f"{script}; exec /bin/doomed fault"],
                                     "volumeMounts": [{"name": "signals", "mountPath": "/signals"}]}]}}


def recorder_pod():
    """As the DaemonSet's controller makes it, with its settings."""
    with kubernetes.ControlPlane() as cluster:
        cluster.add_node(NODE)
        cluster.kubectl("apply", f"--kustomize={ROOT}/packaging")
        pod = cluster.wait_for(lambda: cluster.objects("pods", "sysdrill"))[0]
        data = {entry["metadata"]["name"]: entry["data"] for entry in cluster.objects("configmaps", "sysdrill")}
    needs_cluster = ("affinity", "serviceAccount", "serviceAccountName")
    spec = {key: value for key, value in pod["spec"].items() if key not in needs_cluster}
    volume = next(volume for volume in spec["volumes"] if "configMap" in volume)
    volume["hostPath"] = {"path": "/tmp/settings"}
    return ({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "recorder", "namespace": "sysdrill"}, "spec": spec},
            data[volume.pop("configMap")["name"]])


@slow
class Node(GuestTest):
    image = "containers"
    icount = True  # on a real clock, an emulated kubelet is never done with its periodic work
    kernels = ("6.1",)
    engines = ("bpf",)
    spoils_guest = True

    def start_node(self):
        checkout.make("image")
        self.guest.put(BUILD / "sysdrill-image.tar", "sysdrill.tar")
        self.guest.put(kubernetes.programs() / "kubelet", "kubelet")
        files = {BUSYBOX: self.guest.read(BUSYBOX), "/bin/doomed": self.guest.read("/usr/local/bin/doomed"),
                 "/etc/passwd": b"cashier:x:33:33::/:/bin/false\n"}
        self.guest.write("shop.tar", IMAGE_OF(files, "localhost/shop:1", {"Entrypoint": [BUSYBOX, "sleep", "1d"]}))
        for path, text in NODE_FILES.items():
            self.guest.write(path, text)
        self.guest.check(START, timeout=900)

    def until(self, condition):
        return self.guest.check(f"{AWAIT}\nawait {shlex.quote(condition)}", timeout=1200)

    def add_pod(self, pod):
        self.guest.check(f"cat > pod; mv pod pods/{pod['metadata']['name']}.json", stdin=json.dumps(pod))

    def recorder_status(self):
        pods = json.loads(self.guest.check("curl -sf 127.0.0.1:10255/pods"))["items"]
        return next(pod["status"] for pod in pods if pod["metadata"]["namespace"] == "sysdrill")

    def crash_in_save(self, number):
        """The last one, since the window may reach back to those before."""
        self.until(f"(($(ls /var/lib/sysdrill | wc -l) == {number}))")
        save = self.guest.fetch(self.guest.check("ls /var/lib/sysdrill/*").split()[-1])
        return save, self.sysdrill("-r", save, "-p", CRASH, "death.cause=crash").stdout.splitlines()[-1].split()

    def test_the_recorder_saves_crashes_of_other_pods_and_of_the_node(self):
        recorder, settings = recorder_pod()
        self.start_node()
        self.guest.write("settings/flight.conf", settings["flight.conf"])
        self.add_pod(crashing_pod("early", "exec 7< /etc/passwd; echo waiting; read go < /signals/go; read line <&7"))
        self.until("grep -qs waiting /var/log/pods/shop_early*/server/0.log")
        self.add_pod(recorder)
        self.until(IS_READY)

        def in_pod(name, user="cashier"):
            return ["crash", NODE, "shop", f"{name}-{NODE}", name, "server", "localhost/shop:1", user,
                    "/bin/doomed", "<NA>"]

        with self.subTest("a pod that is older than the recorder"):
            self.guest.check("echo > signals/go")
            save, crash = self.crash_in_save(1)
            self.assertEqual(crash, in_pod("early"))
            reads = self.sysdrill("-r", save, "-p", "%fd.name", "k8s.ns.name=shop and evt.type=read and fd.num=0")
            self.assertIn("/etc/passwd", reads.stdout.split())

        with self.subTest("a pod that crashes as it starts"):
            self.add_pod(crashing_pod("late", ":"))
            # It may be gone before its passwd file can be read. The host's name for the id would be wrong.
            self.assertIn(self.crash_in_save(2)[1], [in_pod("late"), in_pod("late", user="33")])

        with self.subTest("a service of the node"):
            self.guest.check("""unit=/sys/fs/cgroup/system.slice/web.service; mkdir -p $unit
                (echo 0 > $unit/cgroup.procs; exec setpriv --reuid 33 doomed fault) || :""")
            self.assertEqual(self.crash_in_save(3)[1], ["crash", NODE, "<NA>", "<NA>", "<NA>", "host", "<NA>", "www-data",
                                                        "/usr/local/bin/doomed", "web.service"])

        status = self.recorder_status()
        self.until(f'curl -sf {status["podIP"]}:9464/metrics | grep -qx "sysdrill_flight_saves_total 3"')
        self.assertEqual([(one["ready"], one["restartCount"]) for one in status["containerStatuses"]], [(True, 0)])
        process = self.guest.check("grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/$(pgrep -x sysdrill)/status").split()
        self.assertEqual(process[1::2], [f"{sum(1 << bit for bit in (2, 19, 38, 39)):016x}", "1", "2"])
