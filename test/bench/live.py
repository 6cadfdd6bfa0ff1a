"""What tracing adds to a workload, in instructions of the whole guest: workload, kernel and tracer."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import mean, median
from typing import Iterator, Mapping, Optional, Sequence

from harness import SHARED, Guest, kernels, payload, servers
from harness.machine import Setup

import modules
from figures import Figure, Invalid, Wanted, driver_count, number

TITLE = "Live, on an emulated Linux {}: instructions added to the whole machine"
# Without autogroups, priorities hold between the sessions of separate commands.
KERNEL_ARGUMENTS = "mitigations=auto noautogroup"
PEER_KERNEL = "6.1"  # sysdig's module builds for no other
FALCO_RULES = SHARED / "rules/falco_rules.yaml"
CAPTURE = "/dev/shm/bench.scap"


@dataclass(frozen=True)
class Workload:
    name: str
    start: str
    runs: Sequence[str]  # the arguments of `measure busy`; the figure is their mean
    count: int
    unit: str


CALLS = 30_000
LOOPS = Workload("calls", "", [f"{loop} {CALLS}" for loop in ("getppid", "read-write", "open-close")], CALLS, "call")
TIGHT_CALLS = 3_000_000  # enough for a budget to act
TIGHT = Workload("tight", "", [f"{loop} {TIGHT_CALLS}" for loop in ("getppid", "read-write")], TIGHT_CALLS, "call")
NGINX = Workload("nginx", servers.start_nginx(4096), [f"run {servers.ab(2000, 100)}"], 2000, "request")
REDIS = Workload("redis", servers.START_REDIS, [f"run {servers.redis_benchmark(10_000)}"], 10_000, "request")
OLTP = Workload("oltp", servers.start_mariadb(10_000), [f"run {servers.oltp(10_000, 200, 8)}"], 200, "transaction")


@dataclass(frozen=True)
class Row:
    workload: Workload
    job: str
    arguments: str
    share: Optional[int] = None  # at most 1/share of what sysdig adds
    kept: Mapping[str, int] = field(default_factory=dict)  # or, by engine, at least this percentage of the throughput
    bpftrace: Optional[str] = None  # a program that asks the same
    beats_bpftrace: bool = False
    sysdig_can_ask: bool = True
    of_floor: bool = False  # `kept` is of the throughput under empty probes

    @property
    def name(self) -> str:
        return f"live/{self.workload.name}/{self.job}"


QUIET_PROCESS = "proc.pid=$(cat quiet.pid)"
FLIGHT = f"--flight 30 --trigger 'death.cause in (crash, oom)' -w {CAPTURE}"
BYTES_BY_PROCESS = """kretprobe:tcp_sendmsg, kretprobe:tcp_recvmsg /(int32)retval > 0/ {
    @bytes[comm, pid] = sum((int32)retval); }"""
SLOW_CALLS = """tracepoint:raw_syscalls:sys_enter { @start[tid] = nsecs; }
    tracepoint:raw_syscalls:sys_exit /@start[tid]/ {
        if (nsecs - @start[tid] > 1000000000) { printf("%s %d\\n", comm, args->id); } delete(@start[tid]); }"""


def busy_rows(job: str, arguments: str, kmod: tuple[int, int], bpf: Optional[tuple[int, int]] = None,
              bpftrace: Optional[str] = None, beats_bpftrace: bool = False, sysdig_can_ask: bool = True) -> list[Row]:
    """Each engine's targets are for nginx and for Redis. An engine with none is not measured."""
    return [Row(server, job, arguments, None, {"kmod": kmod[at], **({"bpf": bpf[at]} if bpf else {})}, bpftrace,
                beats_bpftrace, sysdig_can_ask) for at, server in enumerate((NGINX, REDIS))]


ROWS = [
    *busy_rows("topprocs_net", "-c topprocs_net", (98, 97), (95, 93), BYTES_BY_PROCESS, beats_bpftrace=True),
    *busy_rows("topfiles_bytes", "-c topfiles_bytes", (98, 97), (95, 93)),
    *busy_rows("requests", "-c requests", (88, 82), (88, 82), sysdig_can_ask=False),
    *busy_rows("screen", "--top", (95, 93), (95, 93), sysdig_can_ask=False),
    *busy_rows("latency", "'evt.latency>1000000000'", (96, 94), (92, 88), SLOW_CALLS),
    *busy_rows("stacks", "--stacks 'evt.latency>1s' 'evt.latency>1s'", (95, 92), (95, 92), sysdig_can_ask=False),
    *busy_rows("waits", "-c waits", (87, 82), (87, 82), sysdig_can_ask=False),
    *busy_rows("write", f"-w {CAPTURE}", (88, 81), (83, 75)),
    *busy_rows("rotate", f"-C 20 -W 3 -w {CAPTURE}", (86, 78)),
    *busy_rows("gzip", f"-z -w {CAPTURE}", (72, 60)),
    *busy_rows("flight", FLIGHT, (91, 85), (85, 78), sysdig_can_ask=False),
    *busy_rows("flight-slow", f"--trigger 'evt.latency>2s' {FLIGHT}", (91, 85), (85, 78), sysdig_can_ask=False),
    *busy_rows("flight-name", f"{FLIGHT} proc.name=sleep", (97, 95), sysdig_can_ask=False),
    *busy_rows("flight-pid", f"{FLIGHT} {QUIET_PROCESS}", (97, 95), sysdig_can_ask=False),
    Row(TIGHT, "budget", f"{FLIGHT} --budget 5", kept={"kmod": 90}, sysdig_can_ask=False, of_floor=True),
    *busy_rows("metrics", "--metrics 9464", (96, 94), (96, 94), sysdig_can_ask=False),
    *busy_rows("starter", f"--rules /{payload.HOME}/rules", (85, 85), (85, 85), sysdig_can_ask=False),
    *busy_rows("falco", "--rules falco.yaml", (85, 85), (85, 85), sysdig_can_ask=False),
    *(Row(server, "pid", QUIET_PROCESS, share=8) for server in (NGINX, REDIS, OLTP)),
    Row(OLTP, "write", f"-w {CAPTURE}", share=4),
    Row(OLTP, "mariadbd", f"-w {CAPTURE} proc.name=mariadbd", share=4),
    Row(LOOPS, "write", f"-w {CAPTURE}", share=4),
    Row(LOOPS, "topprocs_net", "-c topprocs_net", share=10),
    Row(LOOPS, "nothing", "proc.name=nothing", share=10),
    Row(LOOPS, "execve", "evt.type=execve", share=25),
]
NAMES = [row.name for row in ROWS]

UNTRACED = ""
FLOOR = "floor"
# While it is read from the disk, a tracer can be idle for long enough to seem settled.
AWAIT_RINGS = "until grep -qE '/dev/(scap|sysdrill)|bpf-map|perf_event' /proc/$!/maps; do kill -0 $!; sleep 0.1; done"
# A recorder that stays on reuses its memory, and does not pay for the first touch of each page.
FILL_WINDOW = "measure wall getppid 450000 0 > /dev/null; measure settle\n"

# The screen draws in tmux, whose work counts too.
START_TERMINAL = """export TERM=tmux-256color
terminal=$(tmux new-session -dP -F '#{pane_tty}' -x 120 -y 40 'sleep infinity' 2> /dev/null)
"""


def tracer_command(row: Row, subject: str) -> str:
    if subject == "bpftrace":
        return f"bpftrace -e '{row.bpftrace}'"
    return f"{'sysdig' if subject == 'sysdig' else f'sysdrill --engine {subject}'} -v {row.arguments}"


def run_once(guest: Guest, workload: Workload, tracer: str) -> list[float]:
    """Instructions per unit of work, for each of the workload's runs."""
    script = "".join(f"measure busy {run} 2> client.log || {{ cat client.log >&2; exit 1; }}\n"
                     for run in workload.runs)
    if tracer == FLOOR:
        script = f"insmod floor.ko\n{script}rmmod floor"
    elif tracer != UNTRACED:
        if tracer.endswith(FLIGHT):
            script = FILL_WINDOW + script
        start, output = (START_TERMINAL, "<> $terminal >&0") if "--top" in tracer else ("", "> /dev/null")
        script = (f"{start}set -m; nice -n -20 {tracer} {output} &\ntrap 'kill -KILL $! 2> /dev/null; rm -rf {CAPTURE}*' EXIT\n"
                  f"{AWAIT_RINGS}\nmeasure settle\n{script}kill -INT $!; wait $!; trap - EXIT; rm -rf {CAPTURE}*")
    result = guest.run(f"set -e\n{script}", timeout=1800)
    if result.status != 0 or guest.kernel_warnings():
        raise Invalid(f"`{tracer}` failed, or the kernel warned: {result}")
    if tracer.startswith("sysd"):
        if drops := driver_count("Drops", result.stderr):
            raise Invalid(f"`{tracer}` dropped {drops} events")
        if tracer.endswith(CAPTURE) and driver_count("Events", result.stderr) < 2 * workload.count * len(workload.runs):
            raise Invalid(f"`{tracer}` did not see the whole workload: {result.stderr}")
    return [int(line) / workload.count for line in result.stdout.split()]


def count_calls(guest: Guest, workload: Workload) -> float:
    """The system calls in a unit of work, by the kernel's own count. This run also warms the caches."""
    if workload.unit == "call":
        return 1
    statistics = guest.check(f"""
        set -e
        cd /sys/kernel/tracing
        echo > trace
        echo 1 > events/raw_syscalls/sys_enter/enable
        measure busy {workload.runs[0]} > /dev/null
        echo 0 > events/raw_syscalls/sys_enter/enable
        grep -E '^(entries|overrun):' per_cpu/cpu0/stats""", timeout=1800)
    return sum(int(line.split()[1]) for line in statistics.splitlines()) / workload.count


class Costs:
    """A workload's cost under each tracer. Each round starts further along them, so drift hits all alike."""

    def __init__(self, guest: Guest, workload: Workload, tracers: Sequence[str], rounds: int) -> None:
        guest.end_processes()
        guest.check(f"sleep infinity & echo $! > quiet.pid\n{workload.start}", timeout=1800)
        self.calls = count_calls(guest, workload)
        self.rounds: dict[str, list[list[float]]] = {tracer: [] for tracer in (UNTRACED, FLOOR, *tracers)}
        self.faults: dict[str, Invalid] = {}
        order = list(self.rounds)
        for done in range(rounds):
            start = done * len(order) // rounds
            for tracer in order[start:] + order[:start]:
                try:
                    if tracer not in self.faults:
                        self.rounds[tracer].append(run_once(guest, workload, tracer))
                except Invalid as fault:
                    self.faults[tracer] = fault

    def has(self, tracer: str) -> bool:
        return tracer in self.rounds and tracer not in self.faults

    def each(self, tracer: str) -> list[float]:
        if tracer in self.faults:
            raise self.faults[tracer]
        return [median(run) for run in zip(*self.rounds[tracer])]

    def added(self, tracer: str) -> float:
        return mean(self.each(tracer)) - mean(self.each(UNTRACED))

    def noise(self) -> float:
        """Half the spread of the untraced rounds."""
        rounds = [mean(runs) for runs in self.rounds[UNTRACED]]
        return (max(rounds) - min(rounds)) / 2

    def kept(self, tracer: str) -> float:
        return 100 * mean(self.each(UNTRACED)) / mean(self.each(tracer))

    def detail(self, tracer: str) -> str:
        if len(self.each(tracer)) == 1:
            return f"keeps {self.kept(tracer):.1f}%"
        return "loops " + " ".join(number(cost - plain) for cost, plain in zip(self.each(tracer), self.each(UNTRACED)))


def judge(row: Row, engine: str, costs: Costs) -> Figure:
    """The shares are the module's targets. On those rows eBPF's is to stay near the module."""
    tracer, peer_tracer, module, script = (tracer_command(row, subject) for subject in (engine, "sysdig", "kmod", "bpftrace"))
    added = costs.added(tracer)
    peer = costs.added(peer_tracer) if costs.has(peer_tracer) else None
    words, limits = [costs.detail(tracer)], []
    if peer is not None and added > costs.noise():
        words.append(f"1/{peer / added:.1f} of sysdig's")
    if row.of_floor:
        limits.append(mean(costs.each(FLOOR)) * 100 / row.kept[engine] - mean(costs.each(UNTRACED)))
        shares = " ".join(f"{100 * floor / cost:.1f}%" for floor, cost in zip(costs.each(FLOOR), costs.each(tracer)))
        words.append(f"keep {shares} of the floor's speed; at least {row.kept[engine]}%")
    elif row.kept:
        limits.append(mean(costs.each(UNTRACED)) * (100 / row.kept[engine] - 1))
        words.append(f"at least {row.kept[engine]}%")
        if engine == "kmod" and row.beats_bpftrace and costs.has(script):
            limits.append(costs.added(script))
            words.append("ahead of bpftrace")
    elif engine == "kmod" and peer is not None and row.share:
        limits.append(peer / row.share)
        words.append(f"at most 1/{row.share}")
    elif engine == "bpf" and costs.has(module):
        limits.append(max(1.5 * costs.added(module), costs.added(module) + 250 * costs.calls))
        words.append(f"at most {number(limits[-1])}, from the module's")
    met = added <= min(limits) if limits else None
    if limits and abs(added - min(limits)) < costs.noise():
        words.append(f"too close to call, with noise of {number(costs.noise())}")
        met = None
    return Figure(row.name, engine, added, f"/{row.workload.unit}", peer, "; ".join(words), met)


@dataclass(frozen=True)
class Run:
    engines: Sequence[str]
    with_peers: bool
    kernel: str
    rounds: int  # a figure is their median

    def subjects(self, row: Row) -> list[str]:
        peers = ["sysdig"] * row.sysdig_can_ask + ["bpftrace"] * bool(row.bpftrace) if self.with_peers else []
        return [engine for engine in self.engines if engine in row.kept or not row.kept] + peers


def figures_of(guest: Guest, rows: Sequence[Row], run: Run) -> Iterator[Figure]:
    workload = rows[0].workload
    costs = Costs(guest, workload, [tracer_command(row, subject) for row in rows for subject in run.subjects(row)], run.rounds)
    name, unit = f"live/{workload.name}", f"/{workload.unit}"
    yield Figure(name, "untraced", mean(costs.each(UNTRACED)), unit,
                 verdict=f"in all {' '.join(map(number, costs.each(UNTRACED)))}; {number(costs.calls)} calls each; "
                         f"noise {number(costs.noise())}")
    yield Figure(name, FLOOR, costs.added(FLOOR), unit, verdict=f"two empty probes; {costs.detail(FLOOR)}")
    for row in rows:
        for subject in run.subjects(row):
            tracer = tracer_command(row, subject)
            try:
                if subject in run.engines:
                    yield judge(row, subject, costs)
                else:
                    yield Figure(row.name, subject, costs.added(tracer), unit, verdict=costs.detail(tracer))
            except Invalid as fault:
                yield Figure(row.name, subject, float("nan"), unit, verdict=f"not counted: {fault}",
                             met=False if subject in run.engines else None)


def measure(wanted: Wanted, run: Run) -> Iterator[Figure]:
    """Each workload has a guest to itself. They count instructions, so running at once does not disturb them."""
    kernel = kernels.get(run.kernel)
    payload.build(run.kernel)
    files = {"floor.ko": modules.floor(kernel), **({"scap.ko": modules.peer(kernel)} if run.with_peers else {}),
             **({"falco.yaml": FALCO_RULES} if FALCO_RULES.exists() else {})}
    setup = Setup(run.kernel, icount=True, kernel_arguments=KERNEL_ARGUMENTS, lifetime=4 * 3600,
                  image="bench" if run.with_peers else "base")

    def in_a_guest(rows: Sequence[Row]) -> list[Figure]:
        with Guest.boot(setup, "kmod") as guest:
            for name, path in files.items():
                guest.put(path, name)
            if run.with_peers:
                guest.check("insmod scap.ko")
            return list(figures_of(guest, rows, run))

    groups = [[row for row in ROWS if row.workload is workload and wanted(row.name)] for workload in (NGINX, REDIS, OLTP, LOOPS, TIGHT)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for figures in pool.map(in_a_guest, filter(None, groups)):
            yield from figures
