"""The Kubernetes manifests, before a real API server and its DaemonSet controller."""

import shutil

from harness import ROOT, HostTest, slow
from harness.kubernetes import ControlPlane


def node_of(pod):
    choice = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return choice["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]


@slow
class Manifests(HostTest):
    def test_each_linux_node_gets_a_pod_and_a_new_one_when_the_settings_change(self):
        packaging = shutil.copytree(ROOT / "packaging", self.scratch / "packaging")
        settings = packaging / "systemd/flight.conf"
        with ControlPlane() as cluster:
            def settings_by_node():
                texts = {entry["metadata"]["name"]: entry["data"].get("flight.conf")
                         for entry in cluster.objects("configmaps", "sysdrill")}
                return {node_of(pod): texts[volume["configMap"]["name"]] for pod in cluster.objects("pods", "sysdrill")
                        for volume in pod["spec"]["volumes"] if "configMap" in volume}

            for name, system in [("one", "linux"), ("other", "windows"), ("two", "linux")]:
                cluster.add_node(name, system)
            for addition in ["", "--trigger denied: evt.res=EACCES\n"]:
                settings.write_text(settings.read_text() + addition)
                cluster.kubectl("apply", "--validate=strict", f"--kustomize={packaging}")
                cluster.wait_for(lambda: list(settings_by_node().values()).count(settings.read_text()) >= 2)
                self.assertEqual(settings_by_node(), dict.fromkeys(["one", "two"], settings.read_text()))
