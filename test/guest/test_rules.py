"""Each starter rule and each of Falco's fires on a harmless action, and stays silent on a near miss."""

import json
import re
from collections import defaultdict

from harness import ROOT, GuestTest, reads_shared

# Shows in the stream of alerts where each step starts.
MARKER_RULE = """
- rule: step
  condition: evt.type=chdir and evt.arg.path startswith /step/
  output: "%evt.arg.path %container.name"
  priority: debug
"""

# A process takes its name from the link that it was started through, and its container from its cgroup.
SCENE = r"""
mkdir -p named /root/.ssh /var/lib/dpkg /dev/shm
for name in nginx mysqld sshd sudo dpkg logrotate modprobe systemd; do ln -sf /bin/bash named/$name; done
for name in useradd nc debugfs; do ln -sf /bin/true named/$name; done
ln -sf /usr/bin/socat named/runc
ln -sf /bin/bash named/ls
ln -sf /usr/bin/perl named/ssh
ln -sf /usr/bin/nsenter named/crun
ln -sf /usr/bin/setpriv named/su
touch /root/.ssh/id_test /root/.ssh/id_test.pub

container() {
    id=$(printf "$1%.0s" {1..64})
    mkdir -p /sys/fs/cgroup/docker/$id /var/lib/docker/containers/$id
    echo "{\"Privileged\": $2}" >/var/lib/docker/containers/$id/hostconfig.json
    echo "{\"Name\": \"/box$1\", \"Created\": \"2024-01-01T00:00:00Z\", \"State\": {\"Running\": true},
           \"Config\": {\"Image\": \"$3\",
                      \"Labels\": {\"io.kubernetes.pod.namespace\": \"$4\", \"io.kubernetes.pod.name\": \"pod$1\"}}}" \
        >/var/lib/docker/containers/$id/config.v2.json
}
container a false shop:1 shop
container b true tools:1 kube-system
container c false falcosecurity/falco:1 shop
inside() { (echo $BASHPID >/sys/fs/cgroup/docker/$(printf "$1%.0s" {1..64})/cgroup.procs; shift; exec "$@"); }
step() { cd "/step/$1" 2>/dev/null; }

echo 0 >/proc/self/loginuid
cp /etc/hosts hosts.saved
echo 127.0.0.9 kubernetes.default.svc.cluster.local >>/etc/hosts
ip address add 192.0.2.1/32 dev lo

socat -u UNIX-RECV:/dev/log - >syslog & logger=$!
until [ -S /dev/log ]; do sleep 0.05; done
sysdrill --log-level info -j --syslog --rules marker.yaml --rules rules.yaml -w matches.scap >alerts 2>err & tracer=$!
until grep -qs 'capturing with' err; do kill -0 $tracer || { cat err >&2; exit 1; }; sleep 0.05; done
mkfifo wake
named/nginx -c 'until ((SECONDS > 6)); do sleep 0.2; done; read <wake; : </etc/shadow' & old_server=$!
for box in a b c; do
    until grep -q box$box alerts; do inside $box sh -c 'cd /step/start' 2>/dev/null; sleep 0.1; done
done
"""

END = """
step end
kill $old_server 2>/dev/null
kill -INT $tracer
wait $tracer; status=$?
until grep -q /step/end syslog || ((status)); do sleep 0.05; done
kill $logger
cp hosts.saved /etc/hosts
ip address del 192.0.2.1/32 dev lo
rm -rf /root/.ssh/id_test* /var/lib/docker /{bin,etc,dev,dev/shm,var/lib,var/lib/dpkg,var/log}/probe* /dev/log wake
rmdir /sys/fs/cgroup/docker/*/
exit $status
"""

# By rule: an action that it is about, and a near miss.
STARTER_STEPS = {
    "Write below a binary directory": (": >/bin/probe", "named/dpkg -c ': >/bin/probe'; : </bin/probe"),
    "Binary directory changed": ("mv /bin/probe /bin/probe2", "rm /bin/absent"),
    "Write below /etc": (": >/etc/probe", ": >/tmp/etc; : </etc/probe"),
    "Write to the package database": (": >/var/lib/dpkg/probe", ": >/var/lib/probe"),
    "Sensitive file read": (": </etc/shadow", "named/sudo -c ': </etc/shadow'; : </etc/passwd"),
    "Private SSH key read": (": </root/.ssh/id_test", ": </root/.ssh/id_test.pub"),
    "File created in /dev": (": >/dev/probe", ": >/dev/null; : >/dev/probe; : >/dev/shm/probe"),
    "Log file removed": (": >/var/log/probe; rm /var/log/probe",
                         ": >/var/log/probe; named/logrotate -c 'rm /var/log/probe; :'"),
    "Set-user-ID bit set": (": >bits; chmod u+s bits", "chmod 1755 bits"),
    "Shell started by a web server": ("named/nginx -c 'sh -c :; :'", "named/nginx -c '/bin/true; :'"),
    "Program started by a database": ("named/mysqld -c '/bin/true; :'", "named/mysqld -c 'named/mysqld -c :; :'"),
    "Shell run by a service account": ("setpriv --reuid 33 sh -c :", "setpriv --reuid 33 true"),
    "Shell in a container": ("inside a timeout 60 sh -c :", "timeout 60 sh -c :; inside a timeout 60 true"),
    "Unexpected setuid": ("perl -e 'syscall 105, 1'", "named/su --reuid 1 true"),
    "Namespace entered": ("nsenter --uts=/proc/self/ns/uts true", "named/crun --uts=/proc/self/ns/uts true"),
    "User management command": ("named/useradd", "named/dpkg -c 'named/useradd; :'"),
    "Kernel module loaded by hand": ("perl -e 'syscall 313, -1, 0, 0'",
                                     "perl -e '$0 = q(modprobe); syscall 313, -1, 0, 0'"),
    "Network traffic from a system binary": ("named/ls -c ': <>/dev/udp/127.0.0.1/9'",
                                             "named/ls -c ': <>/dev/udp/127.0.0.1/53'; : <>/dev/udp/127.0.0.1/9"),
}

SSH_TO_SELF = ("named/ssh -MSocket -e '$to = sockaddr_in(%d, inet_aton(q(192.0.2.1))); socket L, 2, 1, 0; bind L, $to; "
               "listen L, 1; socket C, 2, 1, 0; connect C, $to'")
FROM_MEMORY = ("perl -e '$n = q(x); $fd = syscall 319, $n, 0; system qq(cat /bin/true >/proc/$$/fd/$fd); "
               "exec qq(%s)'")

FALCO_STEPS = {
    "Directory traversal monitored file read": ("timeout 60 cat /tmp/../tmp/../etc/passwd",
                                                "timeout 60 cat /tmp/../etc/passwd"),
    "Read sensitive file untrusted": ("cat /etc/shadow", "cat /etc/passwd; : </etc/shadow"),
    "Run shell untrusted": ("timeout 60 " * 5 + "named/nginx -c 'sh -c :; :'",
                            "named/nginx -c 'sh -c whoami; :'"),
    "System user interactive": ("named/sshd -c 'setpriv --reuid 33 true; :'", "named/sshd -c '/bin/true; :'"),
    "Terminal shell in container": ("inside a named/runc -u 'EXEC:sh -c true,pty,setsid,ctty' -",
                                    "inside a named/runc -u 'EXEC:sh -c true' -"),
    "Contact K8S API Server From Container": ("inside a bash -c ': <>/dev/udp/127.0.0.9/443'",
                                              "inside b bash -c ': <>/dev/udp/127.0.0.9/443'"),
    "Netcat Remote Code Execution in Container": ("inside a named/nc -e x", "inside a named/nc -l x"),
    "Search Private Keys or Passwords": ("grep 'BEGIN RSA PRIVATE' /dev/null", "grep 'BEGIN RSA PUBLIC' /dev/null"),
    "Clear Log Activities": (": >/var/log/probe", ": >>/var/log/probe"),
    "Remove Bulk Data from Disk": ("shred --version", "rm --version"),
    "Create Symlink Over Sensitive Files": ("ln -s /etc/shadow link1", "ln -s /etc/passwd link2"),
    "Create Hardlink Over Sensitive Files": ("ln /etc/shadow /etc/probe1", "ln /etc/passwd /etc/probe2"),
    "Packet socket created in container": ("inside a perl -e 'socket S, 17, 3, 0'",
                                           "inside a perl -e 'socket S, 2, 2, 0'"),
    "Redirect STDOUT/STDIN to Network Connection in Container": (
        "inside a bash -c 'exec >/dev/udp/127.0.0.1/9'", "inside a bash -c 'exec 7>/dev/udp/127.0.0.1/9 >/dev/null'"),
    "Linux Kernel Module Injection Detected": ("inside a perl -e 'syscall 313, -1, 0, 0'",
                                               "inside a setpriv --reuid 33 perl -e 'syscall 313, -1, 0, 0'"),
    "Debugfs Launched in Privileged Container": ("inside b named/debugfs", "inside a named/debugfs"),
    "Detect release_agent File Container Escapes": ("inside a sh -c ': >release_agent'",
                                                    "inside a sh -c ': <release_agent'"),
    "PTRACE attached to process": ("perl -e 'syscall 101, 16, -1, 0, 0'", "perl -e 'syscall 101, 17, -1, 0, 0'"),
    "PTRACE anti-debug attempt": ("perl -e 'syscall 101, 0, 0, 0, 0'", "perl -e 'syscall 101, 7, -1, 0, 0'"),
    "Find AWS Credentials": ("grep aws_access_key_id /dev/null", "grep aws_region /dev/null"),
    "Execution from /dev/shm": ("ln -s /bin/true /dev/shm/probe; /dev/shm/probe", "inside c /dev/shm/probe"),
    "Disallowed SSH Connection Non Standard Port": (SSH_TO_SELF % 4444, SSH_TO_SELF % 2222),
    "Fileless execution via memfd_create": (FROM_MEMORY % "/proc/self/fd/$fd", FROM_MEMORY % "/bin/true"),
    "Drop and execute new binary in container": (
        "mkdir -p low up work top; cp /bin/true low/old; modprobe overlay; "
        "mount -t overlay -o lowerdir=low,upperdir=up,workdir=work none top; cp /bin/true top/new; inside a top/new",
        "inside a top/old; umount top"),
    "Read sensitive file trusted after startup": ("echo >wake; wait $old_server", "named/nginx -c ': </etc/shadow'"),
}


class Scenario:
    """Runs every step in one capture."""

    architectures = ("amd64",)
    kernels = ("6.12",)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.guest.put(cls.rules_file(), "rules.yaml")
        cls.guest.write("marker.yaml", MARKER_RULE)
        script = SCENE
        for number, actions in enumerate(cls.steps.values()):
            for kind, action in zip(("hit", "miss"), actions):
                script += f"step {kind}{number}; {{ {action}; }} >/dev/null 2>>steps.err\n"
        cls.guest.check(script + END, timeout=600)
        cls.lines = cls.guest.read("alerts").decode().splitlines()
        cls.alerts = defaultdict(list)
        step = None
        for alert in map(json.loads, cls.lines):
            if alert["rule"] == "step":
                step = alert["output_fields"]["evt.arg.path"].removeprefix("/step/")
            else:
                cls.alerts[step].append(alert)

    def fired(self, step):
        return [alert["rule"] for alert in self.alerts[step]]

    def test_every_rule_has_its_steps(self):
        self.assertCountEqual(re.findall(r"^- rule: (.*)", self.rules_file().read_text(), re.M), self.steps)

    def test_each_rule_fires_on_its_action(self):
        silent = [rule for number, rule in enumerate(self.steps) if rule not in self.fired(f"hit{number}")]
        self.assertEqual(silent, [], self.guest.read("steps.err"))

    def test_each_rule_is_silent_on_its_near_miss(self):
        self.assertEqual([rule for number, rule in enumerate(self.steps) if rule in self.fired(f"miss{number}")], [])

    def test_the_saved_events_give_the_same_alerts(self):
        options = ["--rules", self.guest.fetch("marker.yaml"), "--rules", self.rules_file()]
        replay = self.sysdrill("-r", self.guest.fetch("matches.scap"), "-j", *options, env={"TZ": "UTC"})
        # A replay looks up no host.
        live = [line for line in self.lines if "Contact K8S API Server" not in line]
        self.assertEqual(replay.stdout.splitlines(), live, replay.stderr)


class StarterRules(Scenario, GuestTest):
    steps = STARTER_STEPS

    @classmethod
    def rules_file(cls):
        return ROOT / "rules/starter.yaml"

    def test_a_call_gives_one_alert(self):
        self.assertEqual(self.fired("hit0"), ["Write below a binary directory"])

    def test_syslog_gets_each_alert_at_its_severity(self):
        messages = re.findall(r'<(\d+)>[^{]*sysdrill[^{]*{.*?"priority":"(\w+)"', self.guest.read("syslog").decode())
        self.assertEqual(len(messages), len(self.lines))
        self.assertEqual({(int(code) % 8, priority) for code, priority in messages},
                         {(3, "Error"), (4, "Warning"), (5, "Notice"), (7, "Debug")})


@reads_shared
class FalcoRules(Scenario, GuestTest):
    steps = FALCO_STEPS

    @classmethod
    def rules_file(cls):
        return cls.shared("rules/falco_rules.yaml")

    def test_every_output_field_has_a_value_in_some_alert(self):
        fields = [item for alerts in self.alerts.values() for alert in alerts for item in alert["output_fields"].items()]
        never_set = {name for name, _ in fields} - {name for name, value in fields if value not in (None, "")}
        self.assertEqual(never_set, set())
