"""Stacks of known code paths, and of Debian's programs beside strace and gdb."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import PurePath

from capturing import CAPTURING
from harness import MAIN_KERNELS, ROOT, GuestTest, payload, servers, slow

SOURCE = (ROOT / "test/guest/programs/leaky.c").read_text().splitlines()
MARKS = "evt.type=getppid and evt.dir='<'"
# `hold COMMAND...` starts a leaky that waits in its scene `hold`, with its pid in $pid. `go` lets it go on.
HOLDING = CAPTURING + """
hold() {
    rm -f gate; mkfifo gate
    "$@" < gate & pid=$!
    exec 7> gate
    until pgrep -x leaky > /dev/null && grep -qs pipe_read /proc/$(pgrep -nx leaky)/stack; do sleep 0.05; done
}
go() { echo >&7; }
"""


def line_of(comment):
    return next(f"leaky.c:{number}" for number, line in enumerate(SOURCE, 1) if f"/* {comment} */" in line)


def own_frames(stack):
    """Without the C library's, at either end."""
    return re.sub(r"^(syscall|open|pipe|read);|;(__libc_start_call_main|start_thread);.*", "", stack)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


class WithRandomAddresses(GuestTest):
    """As on a real host, and unlike an emulated guest, each program is loaded at another address."""

    def setUp(self):
        self.addCleanup(self.guest.run, "sysctl " + self.guest.check("sysctl kernel.randomize_va_space").replace(" ", ""))
        self.guest.check("sysctl kernel.randomize_va_space=2")


class Leaks(WithRandomAddresses):
    dearest = True

    def test_a_leak_without_frame_pointers(self):
        leaks = records(self.guest.check("sysdrill -j -c fd_leaks --run leaky leak"))
        self.assertEqual([(own_frames(leak["evt.stack"]), leak["unclosed"], leak["opened"]) for leak in leaks],
                         [("open_template;render_page;leak;main", 30, 40), ("start_helper;leak;main", 4, 8)])
        self.assertRegex(leaks[0]["evt.stack.lines"], f"open_template at \\S*{line_of('the leak')} ")
        self.assertEqual(leaks[0]["fd.name"], "/etc/passwd")


@slow
class KnownPaths(WithRandomAddresses):
    costly = True

    def marks(self, command, options=""):
        return [own_frames(line) for line in self.guest.check(f"sysdrill {options} -p %evt.stack {MARKS} --run {command}").splitlines()]

    def test_only_the_slow_call_has_a_stack_and_a_replay_is_the_same(self):
        question = "--stacks 'evt.latency>300ms and evt.type=nanosleep' -p '*%evt.num %evt.type|%evt.stack|%evt.kstack'"
        for options in "", "--no-pushdown":
            live = self.guest.check(f"cp $(which leaky) gone; sysdrill {options} {question} --run ./gone slow")
            (_, stack, kernel), = [line.split("|") for line in live.splitlines() if "|<NA>|" not in line]
            self.assertEqual(own_frames(stack), "wait_for_backend;serve")
            self.assertIn("hrtimer_nanosleep;", kernel)
        self.guest.check(f"sysdrill {question} -w slow.scap --run ./gone slow; rm gone")
        self.guest.fetch("slow.scap", self.scratch / "slow.scap")
        replay = self.sysdrill("-r", self.scratch / "slow.scap", "-p", "%evt.stack|%evt.kstack")
        self.assertEqual(replay.stdout, f"{stack}|{kernel}\n")

    def test_a_filter_on_descriptors_chooses_what_a_recording_saves(self):
        stacks = self.guest.check("""sysdrill --stacks 'fd.name=/etc/passwd and evt.type=close and evt.dir=>' -w x.scap --run leaky leak
                                     sysdrill -r x.scap -p '%evt.stack[1]'""").split()
        self.assertEqual((stacks.count("read_settings"), stacks.count("render_page"), len(stacks)), (40, 10, 50))

    def test_the_kernel_stack_is_that_of_proc(self):
        text = self.guest.check(HOLDING + """
            hold leaky hold
            sed 's/.* //; s/[+.].*//' /proc/$pid/stack | paste -sd';'
            capture live --pid $pid -p %evt.kstack evt.type=read
            ready live; go; ended live; cat live.out""")
        expected, ours = text.splitlines()
        self.assertEqual(ours, expected)

    def test_a_crash_of_a_process_that_is_older_than_the_capture(self):
        printed = self.guest.check(HOLDING + f"""
            hold leaky hold crash
            capture live --pid $pid --stacks '' evt.type=signaldeliver or '(' {MARKS} ')'
            ready live; kill -STOP $(< live.pid); go; wait $pid; kill -CONT $(< live.pid); ended live; cat live.out""")
        self.assertRegex(printed, rf"sig=11\S* \n    crash at \S*{line_of('the fault')} .*\n    main ")
        if "x86_64" in self.guest.check("uname -m"):
            self.assertRegex(printed, rf"on_fault .*\n    \[signal\] .*\n    crash at \S*{line_of('the fault')} ")

    def test_a_deep_stack_is_cut_and_says_so(self):
        self.assertRegex(self.marks("leaky deep")[0], r"^mark;(descend;){50,}\[cut\]$")

    def test_the_rate_is_capped_and_a_rare_path_gets_through(self):
        result = self.guest.run(f"sysdrill --stack-rate 20 -p %evt.stack {MARKS} --run leaky storm")
        stacks = [own_frames(line) for line in result.stdout.splitlines()]
        left_out = stacks.count("[left out]")
        self.assertEqual((len(stacks), stacks[-1]), (2001, "mark;rare_path;storm;main"))
        self.assertGreater(left_out, 1900)
        self.assertIn(f"{left_out} of 2001 stacks were left out", result.stderr)

    def test_jit_names_stay_text(self):
        self.assertEqual(self.marks("leaky jit"), ["mark;JS:*checkout <cart>,.[2J;jit;main"])

    def test_another_users_jit_map_is_not_believed(self):
        self.assertEqual(self.marks("sh -c 'touch /tmp/perf-$$.map; chown 33 /tmp/perf-$$.map; exec leaky jit'")[-1],
                         "mark;[unknown];jit;main")

    def test_leaks_of_a_running_process_and_of_a_recording(self):
        live, replay = (records(text)[0] for text in self.guest.check(HOLDING + """
            hold leaky hold leak hold
            capture live -j -c fd_leaks --stacks 'evt.dir=<' -w leak.scap proc.name=leaky
            ready live; go
            until [ $(ls /proc/$pid/fd | wc -l) -ge 37 ] && grep -q pipe_read /proc/$pid/stack; do sleep 0.05; done
            finish live; go; cat live.out; echo =====; sysdrill -r leak.scap -j -c fd_leaks""").split("=====\n"))
        self.assertEqual((live["most"], live["has_ended"], own_frames(live["evt.stack"])),
                         (30, False, "open_template;render_page;leak;main"))
        self.assertEqual({**replay, "age": 0}, {**live, "age": 0})

    def test_a_flight_recorder_keeps_them(self):
        stacks = self.guest.check(f"""
            sysdrill --flight 10 --trigger evt.type=pipe2 -w saves/ --stacks '' --run leaky mark mark mark leak > /dev/null
            sysdrill -r saves -p '%evt.stack[1]' {MARKS}""")
        self.assertEqual(stacks.split(), ["mark"] * 3)

    def test_a_forked_child_that_is_gone_before_its_stack_is_read(self):
        stacks = self.guest.check(CAPTURING + """
            capture live -p %evt.stack evt.type=chdir and evt.dir='<'
            ready live; kill -STOP $(< live.pid)
            bash -c '(cd /etc); true'
            kill -CONT $(< live.pid); finish live; cat live.out""")
        self.assertRegex(stacks, r"^chdir;.*cd_builtin;.*;main;.*;_start\n$")

    def strip(self):
        """Gives the guest a stripped leaky and its debug file. Returns the debug file's path by build id."""
        leaky = payload.programs_folder(self.guest.kernel) / "test/programs/leaky"
        objcopy = "aarch64-linux-gnu-objcopy" if self.guest.architecture == "arm64" else "objcopy"
        for words in (["--only-keep-debug", "--compress-debug-sections", leaky, "leaky.debug"],
                      ["--strip-all", "--add-gnu-debuglink=leaky.debug", leaky, "leaky"]):
            subprocess.run([objcopy, *words], cwd=self.scratch, check=True)
            self.guest.put(self.scratch / words[-1], words[-1])
        build_id = re.search(r"Build ID: (\w+)", self.command("readelf", "-n", leaky).stdout)[1]
        self.guest.check("rm -rf box; mkdir -p box/{bin,tmp}; install leaky box/bin/leaky")
        return f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"

    def test_debug_files(self):
        by_id = self.strip()
        for place, is_named in {
            "true": False, f"install -D leaky.debug {by_id}": True, "cp leaky.debug box/bin": True,
            "install -D leaky.debug /usr/lib/debug/tmp/box/bin/leaky.debug": True,
            "cp $(which churn) box/bin/leaky.debug": False, "mkfifo box/bin/leaky.debug": False,
        }.items():
            with self.subTest(place):
                self.guest.check(place)
                stack, = self.marks("box/bin/leaky mark")
                self.guest.check(f"rm -rf {by_id} /usr/lib/debug/tmp box/bin/leaky.debug")
                self.assertRegex(stack, "^mark;main$" if is_named else r"^(leaky\+0x\w+;){5}leaky\+0x\w+$")

    def test_the_network_is_never_asked(self):
        self.strip()
        calls = self.guest.check(f"""DEBUGINFOD_URLS=http://127.0.0.1:8002 strace -qq -e trace=connect,openat2 -e signal=none \\
                                         sysdrill -p %evt.stack {MARKS} --run box/bin/leaky mark 2>&1""")
        self.assertIn(".build-id", calls)
        self.assertNotIn("AF_INET", calls)

    def test_a_container_with_its_own_debug_file_and_jit_map_and_a_deleted_binary(self):
        by_id = self.strip()
        stack = self.guest.check(HOLDING + f"""
            install -D leaky.debug box{by_id}; mkdir -p root
            hold unshare --mount --pid --fork sh -c '
                mount -t tmpfs none root; cp -a box/* root; cd root; mkdir old; pivot_root . old; exec /bin/leaky hold jit hold'
            rm /proc/$(pgrep -nx leaky)/root/bin/leaky
            capture live --unbuffered -p %evt.stack proc.name=leaky and {MARKS}
            ready live; go
            until [ -s live.out ]; do sleep 0.05; done
            go; finish live; cat live.out""")
        self.assertEqual(own_frames(stack.strip()), "mark;JS:*checkout <cart>,.[2J;jit;main")


@slow
class Overlays(WithRandomAddresses):
    costly = True
    kernels = ("5.10", "6.1", "6.12", "6.12-rt", "7.x", "arm64")  # the checking kernel has no overlayfs

    def test_a_command_in_a_container_on_an_overlay_that_is_gone_before_its_stack_is_read(self):
        stack = self.guest.check(HOLDING + f"""
            group=/sys/fs/cgroup/docker/{"5" * 64}
            rm -rf lower; mkdir -p lower/{{app,old}} layers root $group; cp $(which leaky) lower/app; cp $(which leaky) lower/app/command
            inside() {{ echo 0 > $group/cgroup.procs; exec "$@"; }}
            hold inside unshare --mount --pid --fork sh -ec '
                mount -t tmpfs none layers; mkdir layers/upper layers/work
                mount -t overlay -o lowerdir=lower,upperdir=layers/upper,workdir=layers/work none root
                cd root; pivot_root . old; exec /app/leaky hold'
            capture live --unbuffered -p %evt.stack proc.name=command and {MARKS}
            ready live; kill -STOP $(< live.pid)
            (inside nsenter --target $(pgrep -nx leaky) --mount --pid /app/command mark)
            kill -CONT $(< live.pid); until [ -s live.out ]; do sleep 0.05; done
            go; wait $pid; rmdir $group; finish live; cat live.out""")
        self.assertEqual(own_frames(stack.strip()), "mark;main")


PYTHON_CLIENT = "import socket; s = socket.create_connection(('127.0.0.1', 80)); s.sendall(b'GET /page\\r\\n'); s.recv(99)"
FRAME = re.compile(r"    (?:(?P<name>.*?)(?: at (?P<source>\S+))? \()?(?P<binary>/\S+)\+0x(?P<address>\w+)\)?")
PYTHON_BASE = 0x400000  # strace gives offsets in the file, which differ from addresses only in such a fixed program
GDB_FRAMES = """
frame = gdb.newest_frame()
while frame:
    if frame.type() != gdb.TAILCALL_FRAME:
        place = frame.find_sal()
        print("frame", frame.name(), f"{place.symtab.filename}:{place.line}" if place.symtab else None)
    frame = frame.older()
"""


@slow
class DebianPrograms(WithRandomAddresses):
    costly = True
    image = "services"
    kernels = MAIN_KERNELS

    def beside_strace(self, calls, command, meanwhile=""):
        """Both trace the same run. Returns how many stacks they agreed on."""
        self.guest.check(CAPTURING + f"""
            capture ours --stack-rate 100000 -p '%proc.name %thread.tid %evt.type%evt.stack.lines' \\
                'evt.type in ({calls}) and evt.dir=> and proc.name!=strace' \\
                --run strace -qq -f -k -e signal=none -e trace={calls} -o theirs.out {command}
            {meanwhile}
            ended ours""", timeout=600)
        ours, theirs = defaultdict(list), defaultdict(list)
        for line in self.guest.read("ours.out").decode().splitlines():
            if not line.startswith(" "):
                ours[line.split()[1]].append(stack := [line.split()[2]])
            else:
                self.assertRegex(line, FRAME)
                name, address = PurePath(FRAME.match(line)["binary"]).name, int(FRAME.match(line)["address"], 16)
                place = name, address - PYTHON_BASE * name.startswith("python")
                if place != stack[-1] or not FRAME.match(line)["source"]:  # strace has no frames for inlined functions
                    stack.append(place)
        for line in self.guest.read("theirs.out").decode().splitlines():
            if call := re.match(r"(\d+) +(?:<\.\.\. )?(\w+)(?!.*<unfinished)", line):
                theirs[call[1]].append(stack := [call[2]])
            elif frame := re.match(r" > \S*/([^/(]+)\(.*\[0x(\w+)\]", line):
                stack.append((frame[1], int(frame[2], 16)))
        self.assertEqual(ours, theirs)
        return sum(map(len, ours.values()))

    def test_frames_equal_those_of_strace(self):
        self.guest.check(servers.start_nginx(100))
        self.assertGreater(self.beside_strace("openat,connect,sendto,recvfrom", "curl -so /dev/null localhost/page"), 30)
        self.assertGreater(self.beside_strace("openat,connect,sendto,recvfrom", f'python3 -c "{PYTHON_CLIENT}"'), 20)
        self.guest.check(f"nginx -s stop; {servers.wait_until('[ ! -e /run/nginx.pid ]')}")
        serve = f"{servers.wait_until('curl -sfo /dev/null 127.0.0.1/page')}; nginx -s quit"
        self.assertGreater(self.beside_strace("openat,accept4,recvfrom,writev,sendfile", "nginx -g 'daemon off;'", serve), 20)

    def test_a_stripped_go_program(self):
        stacks = self.guest.check("sysdrill -p %evt.stack evt.type=write and evt.dir='<' --run prometheus --version 2>&1")
        self.assertRegex(stacks, r";syscall\.write;internal/poll\.\(\*FD\)\.Write;.*;main\.main;runtime\.main;runtime\.goexit\n")

    def test_a_call_from_the_vdso(self):
        lines = self.guest.check("""sysdrill -p %evt.stack.lines evt.type=clock_gettime and evt.dir='<' \\
                                        --run python3 -c 'import time; time.process_time(); time.sleep(5)'""")
        self.assertRegex(lines, r"^\n    .*\[vdso\]\+0x\w+\)?\n(    .*\n)*    Py_BytesMain ")

    def test_functions_and_lines_equal_those_of_gdb(self):
        self.guest.write("frames.py", GDB_FRAMES)
        self.guest.check(CAPTURING + f"""
            python3 -c 'import os, threading; lock = threading.Lock(); lock.acquire(); os.mkdir("locked"); lock.acquire()' & pid=$!
            {servers.wait_until("[ -d locked ] && grep -q futex /proc/$pid/wchan")}
            capture ours --pid $pid -n 1 -p %evt.stack.lines evt.type=futex and evt.dir='<'
            ready ours
            gdb -q -nx -batch -p $pid -ex 'set backtrace past-main' -x frames.py > gdb.out 2>&1
            ended ours; kill $pid""", timeout=600)
        ours = [FRAME.match(line) for line in self.guest.read("ours.out").decode().splitlines() if line]
        theirs = [line.split()[1:] for line in self.guest.read("gdb.out").decode().splitlines() if line.startswith("frame ")]
        self.assertEqual([PurePath(frame["source"] or "None").name for frame in ours],
                         [PurePath(source).name for _, source in theirs])
        # Where gdb has debug information it gives a function's name in the source, and we the one that callers use.
        self.assertEqual([str(frame["name"]) for frame in ours if not frame["source"]],
                         [name for name, source in theirs if source == "None"])
        self.assertIn("_PyEval_EvalFrameDefault", [frame["name"] for frame in ours])
        self.assertGreaterEqual(sum(bool(frame["source"]) for frame in ours), 4)
