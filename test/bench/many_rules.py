"""A seeded set of varied rules. Every other one is on read, write or open, with contains or glob."""

import random
import sys
from collections.abc import Callable

SYLLABLES = [start + vowel for start in "bcdfghklmnprstvwz" for vowel in "aeiou"]
FOLDERS = ["/etc", "/var/log", "/var/lib", "/var/www", "/usr/lib", "/usr/share", "/usr/bin", "/home", "/opt", "/tmp",
           "/root", "/run", "/proc", "/dev/shm"]
ENDINGS = [".conf", ".key", ".pem", ".so", ".log", ".sh", ".php", ".db", ".html", ".sock"]
PAYLOAD_STARTS = ["GET /", "POST /", "SELECT ", "DROP ", "User-Agent: ", "password=", "Host: ", "key:", ""]
# The bench capture's own programs are among these, so that tests of the process do not rule everything out.
PROGRAMS = ["nginx", "redis-server", "mariadbd", "ab", "tar", "find", "sh", "bash", "curl", "python3", "java", "sshd"]
PRIORITIES = ["DEBUG", "INFO", "NOTICE", "WARNING", "ERROR", "CRITICAL"]

HEADING = """\
- macro: opened
  condition: evt.type in (open, openat, openat2)
- macro: reading
  condition: evt.type in (read, pread, readv, recvfrom)
- macro: writing
  condition: evt.type in (write, pwrite, writev, sendto)
- macro: started
  condition: evt.type in (execve, execveat) and evt.failed=false
"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def one_of(self, *makers: Callable[[], str]) -> str:
        return self.rng.choice(makers)()

    def word(self) -> str:
        return "".join(self.rng.choices(SYLLABLES, k=self.rng.randint(3, 5)))

    def programs(self) -> str:
        names = [self.rng.choice(PROGRAMS) if self.rng.random() < 0.15 else self.word()
                 for _ in range(self.rng.randint(1, 6))]
        return ", ".join(names)

    def path_test(self, field: str) -> str:
        folder, ending, word = self.rng.choice(FOLDERS), self.rng.choice(ENDINGS), self.word()
        return self.rng.choice([
            f"{field} contains {word}", f"{field} contains /{word}{ending}", f"{field} contains {folder}/{word}",
            f'{field} glob "{folder}/*/{word}*"', f'{field} glob "*/{word}?*{ending}"',
            f'{field} glob "{folder}/*{word[:4]}[0-9]*{ending}"',
        ])

    def payload_test(self) -> str:
        return f'evt.buffer contains "{self.rng.choice(PAYLOAD_STARTS)}{self.word()}"'

    def process_test(self) -> str:
        return self.one_of(
            lambda: f"proc.name in ({self.programs()})",
            lambda: f"not proc.name in ({self.programs()})",
            lambda: f"not proc.pname in ({self.programs()})",
            lambda: f"not proc.cmdline contains {self.word()}",
            lambda: f'not proc.exepath glob "/opt/{self.word()}/*"',
            lambda: f"not proc.aname in ({self.programs()})",
            lambda: f"user.uid != {self.rng.randrange(2000)}",
            lambda: f"container.id != {self.rng.getrandbits(48):012x}",
        )

    def io_rule(self) -> str:
        calls = self.rng.choice(["reading", "writing", "(reading or writing)"])
        mode = self.rng.choice(["evt.is_open_read=true", "evt.is_open_write=true", "evt.failed=true", "fd.num>=0"])
        return self.one_of(
            lambda: f"opened and {mode} and {self.path_test('fd.name')}",
            lambda: f"opened and ({self.path_test('fd.name')} or {self.path_test('fd.name')})",
            lambda: f"{calls} and {self.path_test('fd.name')}",
            lambda: f"{calls} and evt.rawres > {self.rng.randrange(4096)} and {self.path_test('fd.name')}",
            lambda: f"{calls} and {self.payload_test()}",
            lambda: f"{calls} and fd.type in (ipv4, ipv6) and {self.payload_test()}",
        )

    def other_rule(self) -> str:
        port, network = self.rng.randrange(10000, 30000), f"10.{self.rng.randrange(256)}.0.0/16"
        return self.one_of(
            lambda: f"started and proc.name in ({self.word()}, {self.word()})",
            lambda: f"started and proc.args icontains {self.word()}",
            lambda: f'started and proc.cmdline regex ".*{self.word()}[0-9]+.*"',
            lambda: f"evt.type in (connect, accept) and (fd.sport={port} or fd.net={network})",
            lambda: f"evt.type in (bind, listen) and fd.sport in ({port}, {port + 1})",
            lambda: f"evt.type in (unlink, unlinkat, mkdir, rmdir) and {self.path_test('fs.path.name')}",
            lambda: f"evt.type in (rename, renameat) and fs.path.target endswith {self.word()}",
            lambda: f"evt.type in (setuid, setns, ptrace, mount) and proc.exepath startswith /opt/{self.word()}",
            lambda: f"evt.type in (kill, tgkill) and evt.arg.sig=SIGKILL and proc.pname={self.word()}",
            lambda: f"evt.type in (futex, epoll_wait, close) and evt.latency > {self.rng.randint(100, 999)}s",
        )

    def rule(self, number: int) -> str:
        tests = [self.io_rule() if number % 2 else self.other_rule()]
        tests += [self.process_test() for _ in range(self.rng.randint(0, 2))]
        return (f"- rule: Rule {number}\n"
                f"  condition: {' and '.join(tests)!r}\n"
                f"  output: Rule {number} | file=%fd.name command=%proc.cmdline user=%user.name\n"
                f"  priority: {self.rng.choice(PRIORITIES)}\n")


def rules(count: int, seed: int = 1) -> str:
    generator = Generator(seed)
    return HEADING + "".join(generator.rule(number) for number in range(count))


if __name__ == "__main__":
    sys.stdout.write(rules(int(sys.argv[1]) if len(sys.argv) > 1 else 1000))
