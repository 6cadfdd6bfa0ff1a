"""On real programs, each thread's calls, results and --strace lines are those that strace gives in the same run."""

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


EVERYDAY_COMMANDS = """
mkdir -p work/inner && cd work && echo hello > a && cp -p a b && mv b inner/c && ln -s a link && chmod 600 a
ls -l . > list; cat link none; grep -c hello a | sort; touch d; df . ; id; uname -a
timeout 0.2 sleep 5; sh -c 'kill -SEGV $$'
cd .. && rm -r work
"""
MORE_COMMANDS = """
find /etc/apt -name '*.conf' | xargs wc -l; tar -czf etc.tgz /etc/passwd; sed -n 1p /etc/passwd; du -s /etc/apt; date
stat /dev/null; nice -n 1 head -c 9 /dev/zero; dd if=/dev/zero of=zeros count=2 conv=fsync; readlink -f /bin/sh; free
getent hosts localhost; awk 'BEGIN { print 1 }'; flock zeros true; truncate -s 1 zeros; mkfifo fifo; rm fifo zeros
"""
QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
DESCRIPTOR = re.compile(r"(\d+|AT_FDCWD)<((?:->|[^>])*)>")
IP_ADDRESS = re.compile(r"(?:(?<=AF_INET, )|(?<=AF_INET6, ))\[?([\w.:]+)\]?:(\d+)")
CALL = re.compile(r"(\w+)\((.*)\) += (\S+)(?: (E\w+))?(.*)")
CONSTANT = re.compile(r"\b_*[A-Z][A-Z0-9_]+\b")
# The constants that strace takes from what we do not record; docs/strace.md lists the same.
NOT_RECORDED = {
    "clone": "NULL", "futex": "NULL|FUTEX_BITSET_MATCH_ANY", "rt_sigreturn": ".*", "--- SIGALRM": "NULL",
    "ppoll": "NULL", "epoll_pwait": "NULL",
}
# Likewise for quoted data.
DATA_NOT_RECORDED = {"getrandom", "fsetxattr"}


def lines_by_thread(pattern, text):
    threads = defaultdict(list)
    for tid, line in re.findall(pattern, text, re.MULTILINE):
        if not line.endswith("<unfinished ...>"):
            threads[int(tid)].append(re.sub(r" <\d+\.\d{6}>$", "", line.removeprefix("<... resumed> ")))
    return threads


class Line:
    """The facts in a line of either tracer."""

    def __init__(self, text):
        text = IP_ADDRESS.sub(lambda match: f'"{match[1]}" port={match[2]}', text)
        text = re.sub(r"sin6?_port=htons\((\d+)\)", r"port=\1", text)
        text = text.replace("BTRFS_IOC_CLONE or ", "")  # strace gives both names of that number
        self.texts = QUOTED.findall(text)
        text = QUOTED.sub('""', text)
        text = re.sub(r"^(dup[23]\(.*?, \d+)<[^>]*>", r"\1", text)  # we do not name the descriptor that is replaced
        self.files = [(number, name) for number, name in DESCRIPTOR.findall(text) if name.startswith("/")]
        text = re.sub(r"/\*.*?\*/", "", DESCRIPTOR.sub(r"\1", text))
        call = CALL.fullmatch(text)
        self.name = call[1] if call else text.split(" {")[0]
        self.result = call and (call[4] or (call[3] if call[3] == "?" else int(call[3], 8 if self.name == "umask" else 0)))
        self.constants = set(CONSTANT.findall(text))
        self.figures = set(re.findall(r"\b(?:stx?_size|stx?_mode|si_pid|si_status|si_addr|port)=[\w|]+|== \w+", text.replace("stx_", "st_")))


class StraceLines(GuestTest):
    dearest = True

    def test_everyday_commands(self):
        self.assertGreater(len(self.compare(EVERYDAY_COMMANDS)), 55)

    @slow
    def test_more_commands_and_a_server(self):
        self.assertGreater(len(self.compare(MORE_COMMANDS + SERVER)), 75)

    def compare(self, workload):
        """Gives the names of the calls that were compared."""
        self.guest.write("/tmp/workload", workload)
        self.guest.check("rm -f strace.*; sysdrill -w both.scap --run taskset 1 strace -ff -y -o strace bash workload"
                         " < /dev/null > output 2>&1", timeout=300)
        theirs = lines_by_thread(r"^strace\.(\d+):(.*)", self.guest.check("grep '' strace.*"))
        replay = self.sysdrill("-r", self.guest.fetch("/tmp/both.scap"), "--strace")
        ours = lines_by_thread(r"^(\d+)<.*?> (.*)", replay.stdout)
        first = ours[min(theirs)]
        del first[: [line.partition("(")[0] for line in first].index("execve")]

        differences, names = {}, set()
        for tid, wanted in theirs.items():
            for mine, line in zip(self.aligned(ours[tid], wanted), wanted):
                names.add(Line(line).name)
                if what := self.difference(Line(mine), Line(line)):
                    differences[Line(line).name, what] = f"{what}\n  strace {line[:400]}\n    ours {mine[:400]}"
        if differences:
            self.fail("\n" + "\n".join(differences.values()))
        return names

    def aligned(self, lines, wanted):
        """strace is not told of the return from a call during which its thread is killed, nor of a call that this cancels."""
        if len(lines) == len(wanted) + 1 and lines[-2].startswith("syscall_"):
            del lines[-2]
        if len(wanted) > 1 and wanted[-2].endswith("= ?") and not lines[-2].endswith("= ?"):
            lines[-2] = wanted[-2]
        self.assertEqual(len(lines), len(wanted), "\n".join(["ours:", *lines[-6:], "strace:", *wanted[-6:]]))
        return lines

    def difference(self, mine, wanted):
        if (mine.name, mine.result) != (wanted.name, wanted.result):
            return "the name or the result"
        excused = re.compile(NOT_RECORDED.get(mine.name, ""))
        if lacking := {name for name in wanted.constants - mine.constants if not excused.fullmatch(name)}:
            return f"we lack {sorted(lacking)}"
        if surplus := mine.constants - wanted.constants:
            return f"we add {sorted(surplus)}"
        if not wanted.figures <= mine.figures:
            return f"we lack {sorted(wanted.figures - mine.figures)}"
        return self.difference_of_texts(mine, wanted) or self.difference_of_files(mine, wanted)

    def difference_of_texts(self, mine, wanted):
        """strace cuts data at 32 bytes, and we at 80. An octal escape grows to three digits where a digit follows."""
        if mine.name in DATA_NOT_RECORDED:
            return None
        starts = [re.sub(r"\\[0-7]{1,2}$", "", text[:-1]) for text in wanted.texts]
        lacking = [start for start in starts if not any(ours.startswith(start) for ours in mine.texts)]
        return "a path or the data" if lacking else None

    def difference_of_files(self, mine, wanted):
        return None if set(wanted.files) <= set(mine.files) else "a descriptor's path"
