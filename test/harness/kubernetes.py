"""A real Kubernetes control plane of the test's own, on loopback, which has no nodes and runs nothing."""

import json
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Callable

from . import cache, conda

PATIENCE_SECONDS = 600


def programs() -> Path:
    return conda.programs("kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34", "etcd")


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
    return ports


class ControlPlane(ExitStack):
    """etcd, the API server, and the controllers that turn a DaemonSet into pods."""

    def __enter__(self) -> "ControlPlane":
        self.programs = programs()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="sysdrill-cluster-")))
        self.config = self.folder / "kubeconfig"
        self.servers: list["subprocess.Popen[bytes]"] = []
        try:
            self.start_servers()
        except BaseException:
            self.close()
            raise
        return self

    def start(self, name: str, *arguments: str) -> None:
        log = self.enter_context(open(self.folder / f"{name}.log", "w"))
        server = self.enter_context(subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", str(self.programs / name), *arguments], cwd=self.folder,
            env={"HOME": str(self.folder)}, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        self.callback(server.kill)
        self.servers.append(server)

    def start_servers(self) -> None:
        store, peers, api = free_ports(3)
        token = secrets.token_hex()
        (self.folder / "tokens").write_text(f"{token},tester,1,system:masters\n")
        cache.run(["openssl", "genrsa", "-out", self.folder / "key", "2048"])
        self.config.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "own",
            "clusters": [{"name": "own", "cluster": {"server": f"https://127.0.0.1:{api}",
                                                     "certificate-authority": "apiserver.crt"}}],
            "users": [{"name": "tester", "user": {"token": token}}],
            "contexts": [{"name": "own", "context": {"cluster": "own", "user": "tester"}}]}))
        self.start("etcd", "--unsafe-no-fsync", f"--listen-peer-urls=http://127.0.0.1:{peers}",
                   f"--listen-client-urls=http://127.0.0.1:{store}", f"--advertise-client-urls=http://127.0.0.1:{store}")
        # Unless a namespace asks for more, its pods get the baseline level, as in a hardened cluster.
        (self.folder / "admission").write_text(json.dumps({
            "apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration",
            "plugins": [{"name": "PodSecurity", "configuration": {
                "apiVersion": "pod-security.admission.config.k8s.io/v1", "kind": "PodSecurityConfiguration",
                "defaults": {"enforce": "baseline"}}}]}))
        self.start("kube-apiserver", f"--etcd-servers=http://127.0.0.1:{store}", "--bind-address=127.0.0.1",
                   "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", f"--secure-port={api}",
                   "--cert-dir=.", "--token-auth-file=tokens", "--authorization-mode=RBAC",
                   "--admission-control-config-file=admission", "--service-cluster-ip-range=10.96.0.0/24",
                   "--service-account-issuer=own", "--service-account-key-file=key",
                   "--service-account-signing-key-file=key")
        self.wait_for(lambda: self.try_kubectl("get", "--raw=/readyz").returncode == 0)
        self.start("kube-controller-manager", f"--kubeconfig={self.config}", "--secure-port=0", "--leader-elect=false",
                   "--controllers=daemonset,serviceaccount", "--flex-volume-plugin-dir=plugins")

    def wait_for(self, attempt: Callable[[], Any]) -> Any:
        """Gives the first result that is true."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := attempt()):
            if time.monotonic() > deadline or any(server.poll() is not None for server in self.servers):
                logs = "".join(f"--- {log.name}\n{log.read_text()[-3000:]}" for log in self.folder.glob("*.log"))
                raise AssertionError(f"the control plane ended, or took too long:\n{logs}")
            time.sleep(2)
        return result

    def try_kubectl(self, *words: str, stdin: str = "") -> "subprocess.CompletedProcess[str]":
        return subprocess.run([self.programs / "kubectl", f"--kubeconfig={self.config}", *words], input=stdin,
                              env={"HOME": str(self.folder)}, capture_output=True, text=True)

    def kubectl(self, *words: str, stdin: str = "") -> str:
        """It must succeed with no warning."""
        done = self.try_kubectl(*words, stdin=stdin)
        if done.returncode != 0 or done.stderr:
            raise AssertionError(f"kubectl {' '.join(words)}:\n{done.stderr}")
        return done.stdout

    def objects(self, kind: str, namespace: str) -> Any:
        return json.loads(self.kubectl("get", kind, f"--namespace={namespace}", "--output=json"))["items"]

    def add_node(self, name: str, system: str = "linux") -> None:
        """Only its record. It is tainted, as a node of the control plane is."""
        self.kubectl("create", "--filename=-", stdin=json.dumps({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {"kubernetes.io/os": system}},
            "spec": {"taints": [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]}}))
