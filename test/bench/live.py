"""What tracing adds to a workload, in instructions of the whole guest: workload, kernel and tracer."""

from dataclasses import dataclass
from statistics import mean, median
from typing import Iterator, Optional, Sequence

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
    rounds: int = 1  # the figure is their median


CALLS = 30_000
LOOPS = Workload("calls", "", [f"{loop} {CALLS}" for loop in ("getppid", "read-write", "open-close")], CALLS, "call", 3)
NGINX = Workload("nginx", servers.start_nginx(615), [f"run {servers.ab(2000, 100)}"], 2000, "request", 7)
REDIS = Workload("redis", servers.START_REDIS, [f"run {servers.redis_benchmark(10_000)}"], 10_000, "request", 5)
OLTP = Workload("oltp", servers.start_mariadb(10_000), [f"run {servers.oltp(10_000, 200, 8)}"], 200, "transaction", 5)


@dataclass(frozen=True)
class Row:
    workload: Workload
    job: str
    arguments: str
    share: Optional[int] = None  # at most 1/share of what sysdig adds
    kept: Optional[int] = None  # or at least this percentage of the throughput

    @property
    def name(self) -> str:
        return f"live/{self.workload.name}/{self.job}"


QUIET_PROCESS = "proc.pid=$(cat quiet.pid)"
ROWS = [
    Row(LOOPS, "write", f"-w {CAPTURE}", share=4),
    Row(LOOPS, "topprocs_net", "-c topprocs_net", share=10),
    Row(LOOPS, "nothing", "proc.name=nothing", share=10),
    Row(LOOPS, "execve", "evt.type=execve", share=25),
    *(Row(server, "write", f"-w {CAPTURE}", share=4) for server in (NGINX, REDIS, OLTP)),
    *(Row(server, "pid", QUIET_PROCESS, share=8) for server in (NGINX, REDIS, OLTP)),
    Row(OLTP, "mariadbd", f"-w {CAPTURE} proc.name=mariadbd", share=4),
    *(Row(server, "starter", f"--rules /{payload.HOME}/rules", kept=85) for server in (NGINX, REDIS)),
    *(Row(server, "falco", "--rules falco.yaml", kept=85) for server in (NGINX, REDIS)),
]
NAMES = [row.name for row in ROWS]

UNTRACED = ""
FLOOR = "floor"
# While it is read from the disk, a tracer can be idle for long enough to seem settled.
AWAIT_RINGS = "until grep -qE '/dev/(scap|sysdrill)|bpf-map' /proc/$!/maps; do kill -0 $!; sleep 0.1; done"


def tracer_command(row: Row, subject: str) -> str:
    return f"{'sysdig' if subject == 'sysdig' else f'sysdrill --engine {subject}'} -v {row.arguments}"


def run_once(guest: Guest, workload: Workload, tracer: str) -> list[float]:
    """Instructions per unit of work, for each of the workload's runs."""
    script = "".join(f"measure busy {run} 2> client.log || {{ cat client.log >&2; exit 1; }}\n"
                     for run in workload.runs)
    if tracer == FLOOR:
        script = f"insmod floor.ko\n{script}rmmod floor"
    elif tracer != UNTRACED:
        script = (f"set -m; nice -n -20 {tracer} > /dev/null &\ntrap 'kill -KILL $! 2> /dev/null; rm -f {CAPTURE}' EXIT\n"
                  f"{AWAIT_RINGS}\nmeasure settle\n{script}kill -INT $!; wait $!; trap - EXIT; rm -f {CAPTURE}")
    result = guest.run(f"set -e\n{script}", timeout=1800)
    if result.status != 0 or guest.kernel_warnings():
        raise Invalid(f"`{tracer}` failed, or the kernel warned: {result}")
    if tracer not in (UNTRACED, FLOOR):
        if drops := driver_count("Drops", result.stderr):
            raise Invalid(f"`{tracer}` dropped {drops} events")
        if tracer.endswith(CAPTURE) and driver_count("Events", result.stderr) < 2 * workload.count * len(workload.runs):
            raise Invalid(f"`{tracer}` did not see the whole workload: {result.stderr}")
    return [int(line) / workload.count for line in result.stdout.split()]


def count_calls(guest: Guest, workload: Workload) -> float:
    """The system calls in a unit of work, by the kernel's own count. This run also warms the caches."""
    if workload is LOOPS:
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

    def __init__(self, guest: Guest, workload: Workload, tracers: Sequence[str]) -> None:
        guest.end_processes()
        guest.check(f"sleep infinity & echo $! > quiet.pid\n{workload.start}", timeout=1800)
        self.calls = count_calls(guest, workload)
        self.rounds: dict[str, list[list[float]]] = {tracer: [] for tracer in (UNTRACED, FLOOR, *tracers)}
        self.faults: dict[str, Invalid] = {}
        order = list(self.rounds)
        for done in range(workload.rounds):
            start = done * len(order) // workload.rounds
            for tracer in order[start:] + order[:start]:
                try:
                    if tracer not in self.faults:
                        self.rounds[tracer].append(run_once(guest, workload, tracer))
                except Invalid as fault:
                    self.faults[tracer] = fault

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
    """The shares are the module's targets; eBPF's is to stay near the module."""
    tracer, peer_tracer, module = (tracer_command(row, subject) for subject in (engine, "sysdig", "kmod"))
    added = costs.added(tracer)
    peer = costs.added(peer_tracer) if peer_tracer in costs.rounds else None
    words, limits = [costs.detail(tracer)], []
    if peer is not None and added > costs.noise():
        words.append(f"1/{peer / added:.1f} of sysdig's")
    if row.kept:
        limits.append(mean(costs.each(UNTRACED)) * (100 / row.kept - 1))
        words.append(f"at least {row.kept}%")
    elif engine == "kmod" and peer is not None and row.share:
        limits.append(peer / row.share)
        words.append(f"at most 1/{row.share}")
    if engine == "bpf" and module in costs.rounds and module not in costs.faults:
        limits.append(max(1.5 * costs.added(module), costs.added(module) + 250 * costs.calls))
        words.append(f"at most {number(limits[-1])}, from the module's")
    met = added <= min(limits) if limits else None
    if limits and abs(added - min(limits)) < costs.noise():
        words.append(f"too close to call, with noise of {number(costs.noise())}")
        met = None
    return Figure(row.name, engine, added, f"/{row.workload.unit}", peer, "; ".join(words), met)


def measure_workload(guest: Guest, rows: Sequence[Row], engines: Sequence[str], with_peer: bool) -> Iterator[Figure]:
    workload = rows[0].workload
    tracers = [tracer_command(row, subject) for row in rows
               for subject in (["sysdig"] if with_peer and row.share else []) + list(engines)]
    costs = Costs(guest, workload, tracers)
    name, unit = f"live/{workload.name}", f"/{workload.unit}"
    yield Figure(name, "untraced", mean(costs.each(UNTRACED)), unit,
                 verdict=f"in all {' '.join(map(number, costs.each(UNTRACED)))}; {number(costs.calls)} calls each")
    yield Figure(name, FLOOR, costs.added(FLOOR), unit, verdict=f"two empty probes; {costs.detail(FLOOR)}")
    for row in rows:
        for engine in engines:
            try:
                yield judge(row, engine, costs)
            except Invalid as fault:
                yield Figure(row.name, engine, float("nan"), unit, verdict=f"not counted: {fault}", met=False)


def measure(wanted: Wanted, engines: Sequence[str], with_peer: bool, kernel_name: str) -> Iterator[Figure]:
    rows = [row for row in ROWS if wanted(row.name)]
    kernel = kernels.get(kernel_name)
    payload.build(kernel_name)
    setup = Setup(kernel_name, icount=True, kernel_arguments=KERNEL_ARGUMENTS, lifetime=4 * 3600)
    with Guest.boot(setup, "kmod") as guest:
        guest.put(modules.floor(kernel), "floor.ko")
        if with_peer:
            guest.put(modules.peer(kernel), "scap.ko")
            guest.check("insmod scap.ko")
        if FALCO_RULES.exists():
            guest.put(FALCO_RULES, "falco.yaml")
        for workload in (LOOPS, NGINX, REDIS, OLTP):
            if chosen := [row for row in rows if row.workload is workload]:
                yield from measure_workload(guest, chosen, engines, with_peer)
