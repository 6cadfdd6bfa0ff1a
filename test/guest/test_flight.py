"""The flight recorder and the budget, live."""

import json
import os
import re

from capturing import CAPTURING, SMALL_PAGES, lines_by_thread
from harness import MAIN_KERNELS, GuestTest, checkout, slow

FLYING = CAPTURING + """
rm -rf saves
told() { until (($(grep -c -- "$2" $1) >= ${3:-1})); do kill -0 $(< ${1%.*}.pid); sleep 0.1; done; }
"""
FIELDS = "*%thread.tid %evt.rawtime %proc.name %evt.dir %evt.type %fd.name latency=%evt.latency %evt.args"
ACTORS = "proc.name in (doomed, stalled_read, head, cat) and syscall.type exists"
RULE = "- {rule: Head ran, condition: evt.type=execve and proc.name=head, output: ran, priority: info}"


def saves_in(text):
    return [record for record in map(json.loads, text.splitlines()) if "file" in record]


class Incidents(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    def calls(self, path, save):
        """The lines of each thread, and the latencies. Nothing runs near the ends of a span."""
        span = f"evt.rawtime>={save['start']} and evt.rawtime<{save['end']}"
        text = self.sysdrill("-r", path, "-p", FIELDS, f"{ACTORS} and {span}").stdout
        return lines_by_thread(re.sub(r"(?m)^(\d+) \d+", r"\1", text)), [int(n) for n in re.findall(r"latency=(\d{9,})", text)]

    def test_each_kind_of_trigger_saves_what_a_plain_recording_has(self):
        self.guest.write("rules.yaml", RULE)
        self.guest.check(FLYING + """
            echo old > old.txt
            capture plain -w plain.scap
            capture flight -j --flight 60 --after 1 -w saves --rules rules.yaml --trigger 'crash: death.cause=crash' \
                --trigger 'slow: evt.latency>300ms and proc.name=stalled_read and evt.type=read'
            ready plain flight
            exec 7< old.txt
            doomed fault || true; told flight.out '"file"' 1
            stalled_read 400000; told flight.out '"file"' 2
            head -c 1 <&7; told flight.out '"file"' 3
            cat <&7; kill -USR1 $(< flight.pid); told flight.out '"file"' 4
            finish plain flight""", timeout=400)
        saves = saves_in(self.guest.read("flight.out").decode())
        self.assertEqual([save["trigger"] for save in saves], ["crash", "slow", "Head ran", "SIGUSR1"])
        self.assertEqual(len(self.guest.check("ls -A saves").split()), 4)
        plain = self.guest.fetch("plain.scap")
        for save, witness in zip(saves, ["doomed", "/dev/ptmx", "head < read /tmp/old.txt", "cat < read /tmp/old.txt"]):
            with self.subTest(save["trigger"]):
                lines, latencies = self.calls(self.guest.fetch(save["file"]), save)
                expected_lines, expected_latencies = self.calls(plain, save)
                self.assertIn(witness, str(lines))
                self.assertEqual(lines, expected_lines)
                if save["trigger"] == "slow":
                    self.assertAlmostEqual(max(latencies), max(expected_latencies), delta=max(latencies) / 10)


@slow
class Busy(GuestTest):
    """Most calls stay undecoded in the window, from CPUs that run at once, and the saves start at checkpoints."""

    costly = True
    kernels = MAIN_KERNELS
    cpus = 3
    fields = "*%thread.tid %proc.name %evt.dir %evt.type %evt.res %fd.name %fd.connected %evt.buflen latency=%evt.latency"

    def test_a_full_window_equals_the_end_of_a_plain_recording(self):
        self.guest.check(FLYING + """
            nginx; redis-server --daemonize yes --save ''; until redis-cli ping; do sleep 0.1; done
            capture plain -w plain.scap --buffer-size 32M
            capture flight -j --flight 600 --after 0 --flight-memory 1M --buffer-size 32M -w saves --trigger 'evt.latency>100s'
            ready plain flight
            ab -q -n 400 -c 10 http://127.0.0.1/ > /dev/null & load=$!
            redis-benchmark -t get -n 2000 -c 5 -q; wait $load
            kill -USR1 $(< flight.pid); told flight.out '"file"'; finish plain flight""", timeout=600)
        [save] = saves_in(self.guest.read("flight.out").decode())
        self.assertTrue(save["shortened"])
        path, plain = self.guest.fetch(save["file"]), self.guest.fetch("plain.scap")
        loaded = "proc.name in (ab, nginx, redis-benchmark, redis-server) and syscall.type exists"

        def lines(capture, margin):
            span = f"evt.rawtime>={save['start'] - margin} and evt.rawtime<={save['end'] + margin}"
            return lines_by_thread(self.sysdrill("-r", capture, "-p", self.fields, f"{loaded} and {span}").stdout)

        # Each capture stamps a call, and reads the wall clock, for itself.
        least, got, most = lines(plain, -10**6), lines(path, 10**12), lines(plain, 10**6)
        self.assertGreater(sum(map(len, got.values())), 4000)
        for tid in {*least, *got}:
            self.assertIn("\n".join(least.get(tid, [])[1:-1]), "\n".join(got.get(tid, [])))
            self.assertIn("\n".join(got.get(tid, [])[1:-1]), "\n".join(most.get(tid, [])))
        times = list(map(int, self.sysdrill("-r", path, "-p", "%evt.rawtime").stdout.split()))
        self.assertEqual(times, sorted(times))

    def test_a_slow_request_triggers(self):
        self.guest.check(FLYING + """
            capture flight -j --flight 60 --after 0 -w saves --trigger 'req.duration>1s and proc.name=curl'; ready flight
            printf 'HTTP/1.0 200 OK\\r\\nContent-Length: 0\\r\\n\\r\\n' > reply
            socat TCP-LISTEN:7000,reuseaddr SYSTEM:'read line; sleep 1.5; cat reply' &
            until curl -s http://127.0.0.1:7000/late; do sleep 0.1; done
            told flight.out '"file"'; finish flight; cp saves/* save.scap""", timeout=400)
        self.assertEqual(self.sysdrill("-r", self.guest.fetch("save.scap"), "-p", "%req.target %req.status",
                                       "req.duration>1s and proc.name=curl").stdout, "/late 200\n")


@slow
class Hardships(GuestTest):
    costly = True
    kernels = MAIN_KERNELS

    def test_names_from_before_the_window_under_a_filter_and_a_full_disk(self):
        self.guest.check(FLYING + """
            mkdir -p saves; mount -t tmpfs -o size=2M small saves; trap 'umount -l saves' EXIT
            capture flight -j --flight 1 --after 0.2 -w saves --trigger 'read: fd.name=/tmp/old.txt and evt.is_io=true' proc.name=head
            ready flight
            echo old > new.txt; mv new.txt old.txt; exec 7< old.txt
            cat /dev/zero > saves/filler || true
            head -c 1 <&7; told flight.err 'No space left'
            rm saves/filler; churn 300; sleep 3
            head -c 1 <&7; told flight.out '"file"'
            finish flight; cp saves/* save.scap; ls -A saves > names""", timeout=400)
        self.assertEqual(len(self.guest.read("names").split()), 1)
        self.assertEqual(self.sysdrill("-r", self.guest.fetch("save.scap"), "-p", "%fd.name %evt.buffer",
                                       "evt.type=read and fd.num=0 and evt.dir=<").stdout, "/tmp/old.txt l\n")

    def test_a_budget_sheds_keeps_state_and_triggers_and_recovers(self):
        self.guest.check(FLYING + """
            capture flight -j --flight 600 --after 0 -w saves --budget 15 \
                --trigger 'evt.type=write and proc.name=head and evt.buffer contains needle'
            ready flight
            measure wall read-write 1000000000 0 & load=$!
            told flight.err 'now leaving out all calls'
            echo needle > haystack; head haystack > found; told flight.out '"file"'
            kill $load; told flight.err 'within its budget again: now leaving out nothing'
            cat haystack; kill -USR1 $(< flight.pid); told flight.out '"file"' 2
            finish flight""", timeout=600)
        during, after = saves_in(self.guest.read("flight.out").decode())
        self.assertEqual(during["shed"], 4)
        result = self.sysdrill("-r", self.guest.fetch(during["file"]), "-p", "%fd.name", "proc.name=head and evt.type=write and evt.dir=<")
        self.assertEqual(result.stdout, "/tmp/found\n")
        self.assertIn("at times left out all calls", result.stderr)
        path = self.guest.fetch(after["file"])
        self.assertEqual(self.sysdrill("-r", path, "-p", "%evt.buffer", "proc.name=cat and fd.name=/tmp/haystack and evt.buflen>0").stdout, "needle.\n")
        self.assertIn("0", self.sysdrill("-r", path, "-D", "-p", "%evt.arg.step", "evt.type=shed").stdout.split())


@slow
class Service(GuestTest):
    image = "services"
    kernels = ["6.1"]
    spoils_guest = True

    def install(self):
        checkout.make("install", f"DESTDIR={self.scratch}", "PREFIX=/usr", "SYSCONFDIR=/etc")
        for path in ["usr/lib/systemd/system/sysdrill-flight.service", "etc/sysdrill/flight.conf"]:
            self.guest.put(self.scratch / path, f"/{path}")
        self.guest.check("ln -s /opt/sysdrill/build/sysdrill /usr/bin/")
        if self.guest.engine == "bpf":
            self.guest.check("rm $(modinfo -n sysdrill)")
        self.guest.start_systemd()

    def run_well(self, script):
        return self.guest.check("""
            set -e
            unit=sysdrill-flight; saves=/var/lib/sysdrill
            trap '[ $? = 0 ] || journalctl -u $unit >&2' EXIT
            saved() { timeout 30 bash -c "until compgen -G '$saves/*-$1.scap' > /dev/null; do sleep 0.5; done"; }
            pid() { systemctl show -P MainPID $unit; }
            """ + script, timeout=600)

    def test_the_installed_unit(self):
        self.install()
        self.assertEqual(self.run_well("systemctl is-enabled $unit || true"), "disabled\n")
        crash = self.run_well("""
            mkdir -m 700 private; chown 33 private
            unshare --net setpriv --reuid 33 socat UNIX-LISTEN:private/socket TCP-LISTEN:70 3> private/log &
            unshare --net setpriv --reuid 33 socat TCP-LISTEN:7000 STDOUT > /dev/null &
            systemctl start $unit
            timeout 6 cat /dev/ptmx || true # a terminal is no slow file
            doomed fault > /dev/null || true; saved crash
            sysdrill -r $saves --info -j; sysdrill -r $saves -p %death.summary death.cause=crash; ls $saves""").splitlines()
        self.assertEqual(json.loads(crash[0])["engine"], self.guest.engine)
        self.assertIn("SIGSEGV", crash[1])
        self.assertEqual(len(crash), 3, crash)

        # The hardening must hide nothing.
        seen, expected = (sorted(self.run_well(f"sysdrill {source} -c lsof proc.name=socat").splitlines()) for source in ("-r $saves", ""))
        self.assertEqual(seen, expected)
        self.assertRegex(str(seen), "/tmp/private/log.*:7000|:7000.*/tmp/private/log")
        self.assertIn("set RestrictSUIDSGID=no", self.run_well("systemd-run -qP -p RestrictSUIDSGID=yes sysdrill -n 1 2>&1"))

        self.assertEqual(self.run_well("""
            before=$(pid); cat /etc/debian_version > /dev/null
            sed -i 's/^--flight 30/--flight 300/' /etc/sysdrill/flight.conf
            echo '--trigger added: proc.name=head and evt.type=execve' >> /etc/sysdrill/flight.conf; systemctl reload $unit
            timeout 60 sh -c "until journalctl -u $unit | grep -q 'are in force'; do sleep 0.2; done"
            echo '--trigger wrong: proc.nam=head' >> /etc/sysdrill/flight.conf; systemctl reload $unit && exit 1
            sed -i '$d' /etc/sysdrill/flight.conf
            head /dev/null; saved added; [ $(pid) = $before ]
            sysdrill -r $saves/*added.scap -p %fd.name 'proc.name=cat and evt.type=openat and fd.name=/etc/debian_version' | uniq"""),
                         "/etc/debian_version\n")

        self.assertEqual(self.run_well("""
            sha256sum $saves/* > sums; before=$(pid); kill -9 $before
            until systemctl -q is-active $unit && [ $(pid) != $before ]; do sleep 0.5; done
            fsfreeze -f /; touch /late & until grep -q "State:.D" /proc/$!/status; do sleep 0.2; done; sleep 6; fsfreeze -u /; saved slow-file
            systemctl stop $unit; sha256sum --quiet -c sums; sysdrill -q -r $saves
            systemctl show -P Result $unit"""), "success\n")


@slow
class Endurance(GuestTest):
    """SYSDRILL_CHURN_SECONDS shortens it."""

    costly = True
    mostly_idle = True
    kernel_arguments = SMALL_PAGES
    kernels = ["6.1"]

    def test_memory_and_descriptors_stay_flat_over_a_hundred_saves(self):
        seconds = int(os.environ.get("SYSDRILL_CHURN_SECONDS", 1800))
        samples = self.guest.check(FLYING + f"""
            nginx; capture flight -j --flight 10 --after 0.2 --flight-memory 2M -W 5 -w saves; ready flight
            pid=$(< flight.pid); began=$SECONDS
            for save in {{1..100}}; do
                churn 20; ab -q -n 20 -c 2 http://127.0.0.1/ > /dev/null
                kill -USR1 $pid
                sleep $((began + save * {seconds} / 100 > SECONDS ? began + save * {seconds} / 100 - SECONDS : 1))
                told flight.out '"file"' $save
                descriptors=(/proc/$pid/fd/*); echo $(awk '/Anonymous/ {{print $2}}' /proc/$pid/smaps_rollup) ${{#descriptors[@]}}
            done
            finish flight; [ $(ls -A saves | wc -l) = 5 ]""", timeout=3 * seconds + 1200)
        memory, descriptors = zip(*(map(int, line.split()) for line in samples.splitlines()))
        self.assertLessEqual(max(memory[75:]), max(memory[10:35]) * 1.05, memory)
        # A scan of /proc may be under way at any one sample.
        self.assertEqual(min(descriptors[75:]), min(descriptors[:25]), descriptors)
