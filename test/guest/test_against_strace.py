"""On real programs, each thread's calls and results are those that strace sees in the same run."""

import errno
import json
import re
from collections import defaultdict

from harness import GuestTest, slow

FILE_TOOLS = """
mkdir -p copy && tar -C /etc -cf - passwd group | tar -C copy -xf - && rm -r copy
cat /no/such/file
exit 0
"""
SERVER = """
redis-server --port 7379 --save '' &
until curl -s -o /dev/null telnet://127.0.0.1:7379 <<< QUIT; do sleep 0.2; done
redis-cli -p 7379 shutdown nosave
wait
"""
OUR_NAMES = {"pread64": "pread", "pwrite64": "pwrite", "prlimit64": "prlimit", "rt_sigreturn": "sigreturn"}
RESTARTS = {"ERESTARTSYS": 512, "ERESTARTNOINTR": 513, "ERESTARTNOHAND": 514, "ERESTART_RESTARTBLOCK": 516}
STRACE_LINE = re.compile(r"strace\.(\d+):(\w+)\((.*)\) += (\S+)(?: (E\w+))?")


def calls_of_strace(text):
    """By thread: the name, raw arguments and result of each call that returned."""
    threads = defaultdict(list)
    for match in filter(None, map(STRACE_LINE.match, text.splitlines())):
        tid, name, arguments, result, error = match.groups()
        if error or result != "?":
            result = -(RESTARTS.get(error) or getattr(errno, error)) if error else int(result, 0)
            raw = re.findall(r"\b(?:0x\w+|0)\b", arguments)
            threads[int(tid)].append((OUR_NAMES.get(name, name), raw, result))
    return threads


def calls_of_ours(text):
    """The same, with the arguments only of the calls that are shown raw."""
    threads, entered = defaultdict(list), {}
    for event in map(json.loads, text.splitlines()):
        tid, params = event["thread.tid"], event["evt.params"] or {}
        if event["evt.dir"] == ">":
            entered[tid] = params
        elif tid in entered:
            raw = [value for name, value in entered.pop(tid).items() if re.fullmatch(r"arg\d", name)]
            result = next(value for name, value in params.items() if name not in ("ID", "nativeID"))
            threads[tid].append((event["evt.type"], raw, result))
    return threads


class AgainstStrace(GuestTest):
    def test_a_shell_and_file_tools(self):
        self.compare(FILE_TOOLS)

    @slow
    def test_a_threaded_server_and_its_clients(self):
        self.compare(SERVER)

    def compare(self, workload):
        self.guest.write("/tmp/workload", workload)
        # On one CPU, a stop for strace need not wake another emulated one.
        traced = "taskset 1 strace -ff -e raw=all -o strace bash workload"
        self.guest.check(f"rm -f strace.*; sysdrill -w both.scap --run {traced}", timeout=300)
        theirs = calls_of_strace(self.guest.check("grep '' strace.*"))
        replay = self.sysdrill("-r", self.guest.fetch("/tmp/both.scap"), "-j", "-p",
                               "*%thread.tid %evt.dir %evt.type %evt.params",
                               "not evt.type in (switch, signaldeliver, procexit)")
        ours = calls_of_ours(replay.stdout)

        # Until it runs the command, the first thread is strace's own.
        first = ours[min(theirs)]
        del first[: [name for name, _, _ in first].index("execve")]
        self.assertGreater(len(theirs), 5)
        self.assertGreater(len({name for calls in theirs.values() for name, _, _ in calls}), 40)
        for tid, wanted in theirs.items():
            # A thread that is killed in a call returns from it, but strace is not told.
            self.assertIn(len(ours[tid]) - len(wanted), (0, 1), f"thread {tid}: {ours[tid][-3:]}")
            for at, (mine, (name, arguments, result)) in enumerate(zip(ours[tid], wanted)):
                raw = [int(value, 0) for value in arguments] if mine[1] else []
                self.assertEqual(mine, (name, raw, result), f"call {at} of thread {tid}")
