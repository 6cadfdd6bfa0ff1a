"""
The values in which we differ from sysdig on purpose. Each rule recognises one narrowly, where it can by evidence
from sysdig's own output, and has a row of the same title in docs/compatibility.md.
"""

import re
from collections import defaultdict

from pairing import ABSENT

RULES = defaultdict(list)
TITLES = set()

ARGUMENT_FIELDS = ["evt.args", "evt.info", "evt.arg[0]", "evt.arg[1]", "evt.arg[4]"]
NAME_FIELDS = ["fd.name", "fd.containername", "evt.arg.fd", *ARGUMENT_FIELDS]
END_FIELDS = [f"fd.{end}{part}" for end in "cslr" for part in ("ip", "port", "proto")]
SIDE_FIELDS = [field for field in END_FIELDS if field[3] in "lr"]
DESCRIPTOR_FIELDS = ["fd.num", "fd.uid", "fd.type", "fd.typechar", "fd.name", "fd.containername", "fd.directory",
                     "fd.containerdirectory", "fd.filename", "fd.name_changed", "fd.dev", "fd.dev.major",
                     "fd.dev.minor", "fd.l4proto", "fd.sockfamily", "fd.is_server", "fd.connected", *END_FIELDS]
ANY_FIELD = "*"
NO_PEER = "->0.0.0.0:0"  # how a tuple ends after a connect to AF_UNSPEC


def difference(title, *fields):
    def register(rule):
        TITLES.add(title)
        for field in fields:
            RULES[field].append((title, rule))
        return rule

    return register


def explain(event, field, theirs, ours):
    """The title of the known difference that these two texts show, or None."""
    for title, rule in RULES[field] + RULES[ANY_FIELD]:
        if rule(event, field, theirs, ours):
            return title
    return None


@difference("Control characters", ANY_FIELD)
def control_characters(event, field, theirs, ours):
    # Its /proc scan leaves the line's end on the name of a unix socket.
    has_stray_newline = field == "fdlist.names" and theirs.replace("\n", "") == ours
    return has_stray_newline or re.sub(r"[\x00-\x1f\x7f]", ".", theirs) == ours


# Events

@difference("Latency without an enter", "evt.latency", "evt.latency.s", "evt.latency.ns", "evt.latency.human",
            "evt.latency.quantized", "evt.outputtime-td")
def latency_without_enter(event, field, theirs, ours):
    has_no_enter = event.type == "switch" or event.theirs["evt.latency"] == "0"
    return has_no_enter and ours in ("0", "000000000", "0.000000000", "0ns", ABSENT)


@difference("evt.rawarg.size", "evt.rawarg.size")
def raw_size(event, field, theirs, ours):
    return theirs == ABSENT and ours == event.theirs["evt.arg.size"]


@difference("evt.latency.quantized", "evt.latency.quantized")
def quantized(event, field, theirs, ours):
    return theirs == "1" and ours == str(len(event.theirs["evt.latency"]))


@difference("syscall.type", "syscall.type")
def not_a_call(event, field, theirs, ours):
    return theirs in ("procexit", "signaldeliver", "container") and ours == ABSENT


@difference("evt.is_wait", "evt.is_wait", "evt.wait_latency")
def undecoded_wait(event, field, theirs, ours):
    is_waiting = event.theirs["evt.category"] in ("wait", "sleep") and not event.theirs["evt.args"]
    return is_waiting and (theirs, ours) in (("false", "true"), (ABSENT, event.theirs["evt.latency"]))


@difference("-t a", "evt.outputtime-ta")
def unpadded_fraction(event, field, theirs, ours):
    seconds, fraction = theirs.split(".")
    return ours == f"{seconds}.{fraction:0>9}" and ours.replace(".", "") == event.theirs["evt.rawtime"]


@difference("Time that steps back", "evt.deltatime", "evt.deltatime.s", "evt.deltatime.ns", "evt.outputtime-tD")
def wrapped_delta(event, field, theirs, ours):
    has_wrapped = theirs.startswith("18446744") if field.endswith("-tD") else int(event.theirs["evt.deltatime"]) >> 63
    return has_wrapped and float(ours) == 0


@difference("Errors", "evt.res")
def unnamed_error(event, field, theirs, ours):
    return event.type == "setpgid" and (theirs, ours) == ("-13", "EACCES")


@difference("creat", "evt.is_open_write")
def creat_writes(event, field, theirs, ours):
    return event.type == "creat" and event.is_exit and ours == "true"


@difference("sendfile", "evt.is_io", "evt.is_io_write", "evt.io_dir", "evt.buflen.in", "evt.buflen.file",
            "evt.buflen.file.in")
def sendfile(event, field, theirs, ours):
    counted = (("false", "true"), (ABSENT, "write"), (ABSENT, event.parameter("res")))
    return event.type == "sendfile" and (theirs, ours) in counted


# Descriptors

@difference("Device numbers", "fd.dev", "fd.dev.major", "fd.dev.minor")
def device_never_captured(event, field, theirs, ours):
    key = (event.theirs["fd.name"], event.theirs["fd.dev"])
    return ours == "0" and key not in event.history.opened_devices


@difference("Socket options", *DESCRIPTOR_FIELDS, "evt.count.error.net", "evt.count.error.other")
def socket_option(event, field, theirs, ours):
    return (event.type in ("setsockopt", "getsockopt") and event.theirs["fd.num"] == "-1"
            and re.sub(r"\(.*", "", event.parameter("fd") or "") == event.ours["fd.num"]
            and f">{event.ours['fd.name']})" in event.theirs["evt.args"])


@difference("Directory of an unknown descriptor", "fd.directory", "fd.containerdirectory")
def directory_of_unknown(event, field, theirs, ours):
    return event.theirs["fd.type"] == ABSENT and event.theirs["fd.directory"] == "/" and ours == ABSENT


@difference("Directory of a relative name", "fd.directory", "fd.containerdirectory", "fd.filename")
def directory_of_relative(event, field, theirs, ours):
    name = event.theirs["fd.name"]
    return "/" not in name and theirs.endswith("/") and ours == (name if field == "fd.filename" else theirs[:-1])


@difference("Doubled slashes", "fd.name", "fd.directory", "fd.containername", "fd.containerdirectory")
def doubled_slash(event, field, theirs, ours):
    return (event.parameter("name") or "").startswith("//") and theirs.replace("//", "/", 1) == ours


@difference("Name after a failed accept", "fd.name", "fd.containername")
def failed_accept(event, field, theirs, ours):
    return event.type == "accept" and event.theirs["evt.res"] != "SUCCESS" and theirs == ours + "NULL"


@difference("Local and remote ends", "fd.is_server", *SIDE_FIELDS)
def which_end_is_local(event, field, theirs, ours):
    held = (event.theirs["proc.pid"], event.theirs["fd.name"])
    if held in event.history.accepted:
        local, remote = "s", "c"
    elif held in event.history.connected or event.theirs["fd.sport"] == ABSENT:
        local, remote = "c", "s"
    else:
        return False
    if field == "fd.is_server":
        return ours == ("true" if local == "s" else "false")
    return ours == event.theirs["fd." + (local if field[3] == "l" else remote) + field[4:]]


@difference("Ports that a socket lacks", "fd.cport", "fd.cproto", "fd.sproto")
def port_of_no_connection(event, field, theirs, ours):
    if field == "fd.sproto":
        return theirs == "" and ours == event.theirs["fd.sport"]
    return event.theirs["fd.cip"] == ours == ABSENT


@difference("fd.connected", "fd.connected")
def connected(event, field, theirs, ours):
    name = event.theirs["fd.name"]
    if ours == "true":
        return event.theirs["fd.type"] == "unix" and not name and event.theirs["fd.num"] in event.history.paired
    has_no_peer = (event.history.last_tuple(event.theirs) or NO_PEER).endswith(NO_PEER)
    is_unconnected_datagram = event.theirs["fd.l4proto"] == "udp" and has_no_peer
    return name in event.history.pending or is_unconnected_datagram


@difference("A second connect", *NAME_FIELDS, *END_FIELDS, "fd.name_changed")
def reconnected(event, field, theirs, ours):
    if field == "fd.name_changed" and str(event) == "libs-test_ipv6_client.scap #238 <sendto":
        return ours == "true"  # back to the first peer, which sysdig never left
    return event.theirs["fd.name"] != event.ours["fd.name"] == event.history.last_tuple(event.theirs)


@difference("Close-on-exec", "proc.fdopencount", "proc.fdusage")
def closed_by_exec(event, field, theirs, ours):
    return event.theirs["proc.pid"] in event.history.executed and float(ours) < float(theirs)


@difference("Close-on-exec", *DESCRIPTOR_FIELDS, *NAME_FIELDS, "evt.category", "evt.count.error.file",
            "evt.count.error.other")
def used_after_exec(event, field, theirs, ours):
    # The kernel answers the next of these calls with EBADF.
    return (event.capture, event.theirs["evt.num"]) in {("sysflow-namespaces-setns.scap", "3369"),
                                                        ("sysflow-namespaces-setns.scap", "3370")}


# Processes

@difference("What an exec or clone reports", "proc.cwd", "proc.vpid")
def reported_by_event(event, field, theirs, ours):
    if field == "proc.cwd":
        return theirs == "" and ours.rstrip("/") in event.history.working_directories
    return theirs == ABSENT and any(f" vpid={ours}(" in birth for birth in event.history.births.values())


@difference("Threads", "proc.nchilds", "proc.duration", "proc.pname", "proc.pcmdline")
def of_the_process(event, field, theirs, ours):
    if event.theirs["thread.tid"] == event.theirs["proc.pid"]:
        return False
    if field == "proc.nchilds":
        return theirs == "0" and int(ours) == int(event.theirs["proc.nthreads"]) - 1
    if field == "proc.duration":
        return ours == ABSENT or int(ours) > int(theirs)
    contradicts_itself = event.theirs["proc.pname"] != event.theirs["proc.aname[1]"]
    return contradicts_itself and ours.split(" ")[0] == event.ours["proc.aname[1]"]


@difference("A thread's first tick", "thread.cpu", "thread.cpu.user", "thread.cpu.system")
def first_tick(event, field, theirs, ours):
    user, system = (float(event.parameter(name)) for name in ("cpu_usr", "cpu_sys"))
    return float(theirs) < float(ours) and (float(ours) - float(theirs)) in (user, system, user + system)


@difference("Counters of a new thread", "thread.pfminor", "thread.pfmajor", "proc.vmrss", "proc.vmsize", "thread.vmrss",
            "thread.vmrss.b", "thread.vmsize", "thread.vmsize.b")
def counters_after_clone(event, field, theirs, ours):
    name = {"pfminor": "pgft_min", "pfmajor": "pgft_maj", "vmrss": "vm_rss", "vmsize": "vm_size"}[field.split(".")[1]]
    reported = event.history.birth_parameter(event.theirs, name)
    return reported and int(ours) == int(reported) * (1024 if field.endswith(".b") else 1)


@difference("Sessions and process groups", "proc.sid", "proc.sname", "proc.vpgid")
def sessions_and_groups(event, field, theirs, ours):
    if field == "proc.vpgid":
        return ours in event.history.groups_made
    is_contained = event.theirs["container.id"] != "host"
    return is_contained and event.theirs["proc.sid"] == "1" and event.ours["proc.sid"] in event.history.sessions_made


@difference("CLONE_PARENT", "proc.ppid")
def clone_parent(event, field, theirs, ours):
    birth = event.history.births.get(event.theirs["proc.pid"], "")
    return "(CLONE_PARENT)" in birth and f" ptid={ours}(" in birth


@difference("A parent that was never seen", "proc.pname", "proc.pcmdline", "proc.aname[1]", "user.loginuid",
            "user.loginname", "evt.args", "evt.info")
def invented_parent(event, field, theirs, ours):
    # Both captures begin with the birth of a child of runc, which is in neither table.
    if event.capture not in ("sysflow-mpm-event-full_capture.scap", "sysflow-mpm-preforked-full_capture.scap"):
        return False
    if field.startswith("user."):
        return (theirs, ours) in (("0", "-1"), ("root", ABSENT))
    if field.startswith("proc."):
        return theirs.startswith("runc:[0:PARENT]") and ours == ABSENT
    return re.sub(r"( ptid=\d+)\(runc:\[0:PARENT\]\)", r"\1", theirs) == ours


@difference("What a capture lacks", "proc.sname", "proc.is_exe_writable")
def never_captured(event, field, theirs, ours):
    if field == "proc.sname":
        return event.theirs["proc.sid"] == "-1" and ours == ABSENT
    # The exit-only files were saved from older ones, and hold these flags as an empty parameter.
    return (not event.history.has_exe_flags or event.capture.startswith("exit-only")) and ours == ABSENT


# Users and containers

IDS_OF_NAMES = {"user.name": "user.uid", "user.loginname": "user.loginuid", "group.name": "group.gid"}


def goes_by_its_id(event, field, ours):
    return field in IDS_OF_NAMES and ours == re.sub("^0$", "root", event.ours[IDS_OF_NAMES[field]])


@difference("Ids with no name", *IDS_OF_NAMES)
def nameless_id(event, field, theirs, ours):
    return theirs in (ABSENT, "") and goes_by_its_id(event, field, ours)


@difference("User names in containers", "user.name", "user.homedir", "user.shell", "user.loginname", "group.name",
            *ARGUMENT_FIELDS)
def host_names_in_container(event, field, theirs, ours):
    if field in ("evt.args", "evt.info"):
        return event.theirs["container.id"] != "host" and re.sub(r"(id=\d+)\(\w+\)", rf"\1({ABSENT})", theirs) == ours
    names_an_id = field not in ARGUMENT_FIELDS or re.fullmatch(r"[gs]et\w*[ug]id", event.type)
    return event.theirs["container.id"] != "host" and names_an_id and (
        ours == ABSENT or goes_by_its_id(event, field, ours))


@difference("Ids on a container event", "proc.ppid", "proc.vpid", "thread.vtid", "thread.ismain", "user.uid",
            "user.loginuid", "group.gid")
def ids_of_no_process(event, field, theirs, ours):
    return event.type == "container" and ours in ("0", "-1", "false", ABSENT)


@difference("What a capture lacks", "container.privileged", "container.mounts", "container.healthcheck",
            "container.liveness_probe", "container.readiness_probe")
def never_described(event, field, theirs, ours):
    return event.theirs["container.image"] == ours == ABSENT and theirs in ("false", "", "NONE")


@difference("What a capture lacks", "container.id", "container.name", "container.type")
def unknown_thread(event, field, theirs, ours):
    return theirs == "host" and event.theirs["proc.name"] == ours == ABSENT


@difference("container.healthcheck", "container.healthcheck")
def health_check(event, field, theirs, ours):
    is_in_container_event = event.capture.startswith("sysflow-objectstore") and ours.endswith("/usr/bin/healthcheck.sh")
    return theirs == "NONE" and is_in_container_event


@difference("group.gid", "group.gid")
def gid_read_too_wide(event, field, theirs, ours):
    return int(theirs) >> 32 and int(theirs) & 0xffffffff == int(ours)


@difference("Newer process tables", "user.loginuid", "user.loginname", "proc.tty")
def misread_process_entry(event, field, theirs, ours):
    return event.capture in ("libs-sample.scap", "exit-only-httpd.scap", "exit-only-tcp.scap")
