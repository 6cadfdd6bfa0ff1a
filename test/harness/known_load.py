"""Real servers under a load whose amounts are known from the programs themselves, and the answers that must follow."""

import json
import re
import unittest
from typing import Any, Callable, NamedTuple

from . import servers
from .guest import Guest

PAGE_BYTES = 100_000
COPY_BYTES = 3_000_000
REQUEST = "GET /page HTTP/1.0\r\nHost: 127.0.0.1\r\nUser-Agent: ApacheBench/2.3\r\nAccept: */*\r\n\r\n"
REQUESTS_FROM = {"127.0.0.2": 7, "127.0.0.3": 12}
REQUESTS = sum(REQUESTS_FROM.values())
DATABASE_ROWS = 200
DATABASE_CLIENTS = 2
MORE_FILES = 23
STALL_NANOSECONDS = 400_000_000

# The questions that people put to a busy server.
QUESTIONS = {
    "net": "-c topprocs_net",
    "ports": "-c fdbytes_by fd.sport",
    "clients": "-c fdcount_by fd.cip evt.type=accept",
    "file_users": "-c topprocs_file",
    "nginx_files": "-c topfiles_bytes proc.name=nginx",
    "file_counts": "-c fdcount_by proc.name fd.type=file",
    # The program times its read, and not its open. In a slow guest the other tracers' files would fill the table.
    "file_time": "-c topfiles_time evt.is_io=true and proc.name!=sysdrill",
}

PREPARE = f"""
{servers.start_nginx(PAGE_BYTES)}
{servers.start_mariadb(DATABASE_ROWS)}
head -c {COPY_BYTES} /dev/zero > original
cp /usr/bin/tee few
cp /usr/bin/tee many
"""

# A question of its own costs the server the same bytes each time, which two in a row reveal. The client sends its
# pid as text, so it is always process 1.
DATABASE_BYTES = """unshare --pid --fork mariadb --no-defaults -N -S /run/mysqld/mysqld.sock -e "select lpad(sum(variable_value), 12, 0)
    from information_schema.global_status where variable_name in ('bytes_sent', 'bytes_received')" """

LOAD = f"""
set -e
{"; ".join(f"{servers.ab(count, 1, f'-B {address}')}" for address, count in REQUESTS_FROM.items())}
{servers.oltp(DATABASE_ROWS, 4, DATABASE_CLIENTS)}
cp original copy
./few < /dev/null > /dev/null
./many file{{1..{MORE_FILES}}} < /dev/null > /dev/null
stalled_read {STALL_NANOSECONDS // 1000}
"""


class Facts(NamedTuple):
    """What the programs say that they did."""

    http_bytes: int
    log_bytes: int
    database_bytes: int
    stall_limit: int


def start_servers(guest: Guest) -> None:
    guest.check(PREPARE, timeout=300)


def trace_load(guest: Guest, commands: dict[str, str]) -> Facts:
    """Runs the load under all of the commands at once. Each leaves NAME.out in the guest."""
    counts = f"{DATABASE_BYTES}; stat -c %s {servers.ACCESS_LOG}"
    calibration, before, log_before = map(int, guest.check(f"{DATABASE_BYTES}; {counts}").split())
    # The tracers also see each other start, and the rings must hold all of that for a reader that falls behind.
    starts = "".join(f"sysdrill --log-level info --buffer-size 16M {arguments} > {name}.out 2> {name}.err &\n"
                     "tracers+=($!)\n" for name, arguments in commands.items())
    report = guest.check(f"""
        set -m; rm -f *.err
        {starts}
        until [ "$(cat *.err | grep -c 'capturing with')" = {len(commands)} ]; do
            for tracer in ${{tracers[@]}}; do kill -0 $tracer || {{ cat *.err >&2; exit 1; }}; done
            sleep 0.2
        done
        ({LOAD})
        status=$?
        kill -INT ${{tracers[@]}}
        for tracer in ${{tracers[@]}}; do wait $tracer || status=1; done
        ! grep -v 'capturing with' *.err >&2 && exit $status""", timeout=300)
    after, log_after = map(int, guest.check(counts).split())

    def reported(label: str) -> int:
        return sum(map(int, re.findall(rf"{label}: +(\d+)", report)))

    return Facts(http_bytes=reported("Total transferred") + REQUESTS * len(REQUEST), log_bytes=log_after - log_before,
                 database_bytes=after - before - (before - calibration),
                 stall_limit=reported("Stalled for"))


def last_table(output: str) -> dict[str, int]:
    """The values of the last JSON table, summed by the first key."""
    rest, table = output.strip(), None
    while rest:
        table, end = json.JSONDecoder().raw_decode(rest)
        rest = rest[end:].lstrip()
    rows: list[list[Any]] = table["data"] if table else []
    sums: dict[str, int] = {}
    for key, *_, value in rows:
        sums[str(key)] = sums.get(str(key), 0) + value
    return sums


class RightAnswers(unittest.TestCase):
    """A subclass gives the facts, and for each question the -j output from each of its sources."""

    facts: Facts

    def outputs(self, question: str) -> dict[str, str]:
        raise NotImplementedError

    def check(self, question: str, verify: Callable[[dict[str, int]], None]) -> None:
        for source, output in self.outputs(question).items():
            with self.subTest(source):
                verify(last_table(output))

    def expect(self, question: str, table: dict[str, int]) -> None:
        self.check(question, lambda answer: self.assertEqual(answer, table))

    def test_network_bytes_by_process(self) -> None:
        http, database = self.facts.http_bytes, self.facts.database_bytes
        self.assertGreater(http, REQUESTS * PAGE_BYTES)
        self.expect("net", {"nginx": http, "ab": http, "mariadbd": database, "sysbench": database})

    def test_bytes_by_server_port_count_both_ends(self) -> None:
        self.expect("ports", {"80": 2 * self.facts.http_bytes, "3306": 2 * self.facts.database_bytes})

    def test_accepted_connections_by_client(self) -> None:
        self.expect("clients", {**REQUESTS_FROM, "127.0.0.1": DATABASE_CLIENTS})

    def test_file_bytes_by_process(self) -> None:
        served = REQUESTS * PAGE_BYTES + self.facts.log_bytes
        self.check("file_users", lambda answer: self.assertEqual(answer["nginx"], served))
        # cp also reads the headers of its libraries, and a few small system files.
        self.check("file_users", lambda answer: self.assertIn(answer["cp"] - 2 * COPY_BYTES, range(16384)))

    def test_bytes_by_file_include_sendfile(self) -> None:
        self.expect("nginx_files", {servers.PAGE: REQUESTS * PAGE_BYTES, servers.ACCESS_LOG: self.facts.log_bytes})

    def test_files_by_process(self) -> None:
        self.check("file_counts", lambda answer: self.assertEqual(answer["many"] - answer["few"], MORE_FILES))

    def test_time_by_file_finds_the_stalled_read(self) -> None:
        stall = range(STALL_NANOSECONDS, self.facts.stall_limit)
        self.check("file_time", lambda answer: self.assertIn(answer["/dev/ptmx"], stall))
