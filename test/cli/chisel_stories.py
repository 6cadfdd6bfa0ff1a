"""Made-up captures in sysdig 0.29.3's layout, in which every time and size is known, and a base for chisel tests."""

import json
import socket
import struct

from harness import ROOT, HostTest

START_SECONDS = 1_700_000_000  # 2023-11-14 22:13:20 UTC
MICROSECOND, MILLISECOND, SECOND = 10**3, 10**6, 10**9
EAGAIN, EACCES, ENOENT, ECONNRESET, ECONNREFUSED, EINPROGRESS = -11, -13, -2, -104, -111, -115
O_RDONLY, O_WRONLY, O_CREAT, O_APPEND, O_EXCL, O_TRUNC = 1, 2, 4, 8, 32, 256
POLLIN, POLLOUT = 1, 4
CLONE_THREAD_AND_FILES = 0x2001
HOSTILE = b"\x1b]0;owned\x07\x1b[2J\n\"\\\xff\xc2\x9b$(id)`id`"

# The arguments that chisels need, for those that need any.
REQUIRED_ARGUMENTS = {
    "around": ["around.scap", "evt.type=write"], "fdbytes_by": ["fd.name"], "fdcount_by": ["proc.name"],
    "fdtime_by": ["fd.name"], "fileslower": ["0"], "netlower": ["0"], "scallslower": ["0"], "spy_ip": ["10.0.0.1"],
    "spy_port": ["80"], "slow_requests": ["100"], "file_history": ["/"], "timeline": ["timeline.json"],
    "flamegraph": ["flame.svg"],
    "table_generator": ["proc.name,fd.name Process,File evt.count Events '' 10 none"],
}
STOCK_CHISELS = sorted(path.stem for path in (ROOT / "chisels").glob("*.lua"))


def i64(number):
    return struct.pack("<q", number)


def u32(number):
    return struct.pack("<I", number)


def raw(text):
    return text if isinstance(text, bytes) else text.encode()


def c_text(text):
    return raw(text) + b"\0"


def counted(text):
    return struct.pack("<H", len(raw(text))) + raw(text)


def endpoint(text):
    address, port = text.rsplit(":", 1)
    return socket.inet_aton(address) + struct.pack("<H", int(port))


def tuple_of(source, destination):
    return b"\2" + endpoint(source) + endpoint(destination)


def poll_list(masks):
    return struct.pack("<H", len(masks)) + b"".join(struct.pack("<qH", *entry) for entry in masks.items())


def block(kind, body):
    body += b"\0" * (-len(body) % 4)
    return u32(kind) + u32(len(body) + 12) + body + u32(len(body) + 12)


def sized(entry):
    return u32(len(entry) + 4) + entry


class Thread:
    """Each method is one call, which starts at the story's time and moves that on by `takes`."""

    def __init__(self, story, tid):
        self.story, self.tid, self.descriptors = story, tid, []

    def has(self, fd, kind, payload, inode=None):
        self.descriptors.append(sized(i64(fd) + i64(inode or 1000 + fd) + bytes([kind]) + payload))
        return self

    def has_file(self, fd, path):
        return self.has(fd, 16, u32(3) + counted(path) + u32(0))

    def has_listener(self, fd, address, protocol=2):
        return self.has(fd, 5, endpoint(address) + bytes([protocol]))

    def has_connection(self, fd, client, server, inode):
        (source, source_port), (destination, destination_port) = ((end[:4], end[4:]) for end in map(endpoint, (client, server)))
        return self.has(fd, 3, source + destination + source_port + destination_port + b"\2", inode)

    def has_unix_socket(self, fd, path):
        return self.has(fd, 8, i64(1) + i64(2) + counted(path))

    def call(self, kind, inputs, results, takes=MICROSECOND):
        """Without results it never returns."""
        self.story.event(self.tid, kind, inputs)
        if results is not None:
            self.story.time += takes
            self.story.event(self.tid, kind + 1, results)

    def open(self, path, flags, result, **timing):
        described = [c_text(path), u32(flags), u32(0o644)]
        self.call(2, described, [i64(result), *described, u32(0)], **timing)

    def close(self, fd):
        self.call(4, [i64(fd)], [i64(0)])

    def read(self, fd, data, result=None, **timing):
        self.call(6, [i64(fd), u32(4096)], [i64(len(raw(data)) if result is None else result), raw(data)], **timing)

    def write(self, fd, data, result=None, **timing):
        size = len(raw(data)) if result is None else result
        self.call(8, [i64(fd), u32(max(size, 0))], [i64(size), raw(data)], **timing)

    def sendfile(self, target, source, size, **timing):
        self.call(188, [i64(target), i64(source), i64(0), i64(size)], [i64(size), i64(size)], **timing)

    def connect(self, fd, client, server, result=0, udp=False, **timing):
        self.call(18, [u32(2), u32(2 if udp else 1), u32(0)], [i64(fd)])
        self.call(22, [i64(fd), b"\2" + endpoint(server)], [i64(result), tuple_of(client, server)], **timing)

    def socket_error(self, fd, error):
        self.call(46, [], [i64(0), i64(fd), b"\1", b"\4", b"\1" + i64(error), u32(4)])

    def accept(self, fd, client, server, **timing):
        self.call(246, [], [i64(fd), tuple_of(client, server), b"\0", u32(0), u32(0)], **timing)

    def poll(self, wanted, ready, **timing):
        results = None if ready is None else [i64(len(ready)), poll_list(ready)]
        self.call(80, [poll_list(wanted), i64(1000)], results, **timing)

    def epoll_wait(self, result, **timing):
        self.call(78, [i64(64)], [i64(result)], **timing)

    def sleep(self, takes):
        self.call(134, [i64(takes)], [i64(0)], takes)

    def futex(self, operation, value, **timing):
        self.call(64, [i64(0x1000), struct.pack("<H", operation), i64(value)], [i64(0)], **timing)

    def rename(self, old, new):
        self.call(174, [], [i64(0), c_text(old), c_text(new)])

    def unlink(self, path, result=0):
        self.call(300, [], [i64(result), c_text(path)])

    def chdir(self, path):
        self.call(94, [], [i64(0), c_text(path)])

    def sendto(self, fd, data, source, destination):
        self.call(30, [i64(fd), u32(len(data)), tuple_of(source, destination)], [i64(len(data)), raw(data)])

    def describe(self, name, parent):
        """What a clone and an exec both report, after their results."""
        return [c_text(name), b"", i64(self.tid), i64(self.tid), i64(parent), c_text("/"), i64(1024), i64(0), i64(0),
                u32(0), u32(0), u32(0), c_text(name), b""]

    def spawn(self, tid, name):
        """A child that runs another program."""
        child = Thread(self.story, tid)
        self.story.event(tid, 223, [i64(0), *child.describe("sh", self.tid), u32(0), u32(0), u32(0), i64(tid), i64(tid)])
        child.call(292, [c_text(name)], [i64(0), *child.describe(name, self.tid), b"", u32(0), i64(tid), u32(0)])
        return child

    def sample_cpu(self, ticks):
        self.story.event(self.tid, 234, [i64(ticks), i64(0)])

    def switch_to(self, tid):
        self.story.event(self.tid, 152, [i64(tid), i64(0), i64(0), u32(0), u32(0), u32(0)])

    def exit(self):
        self.story.event(self.tid, 186, [i64(0), i64(0), b"\0", b"\0"])


class Story:
    def __init__(self):
        self.time = 0
        self.threads, self.entries, self.events = [], [], []

    def thread(self, tid, name, parent=0, pid=None, arguments=(), container=None):
        cgroups = c_text(f"cpu=/docker/{container * 64}"[:76]) if container else b""
        self.entries.append(sized(b"".join([
            i64(tid), i64(pid or tid), i64(parent), i64(tid), i64(tid), counted(name), counted(name), counted(name),
            counted(b"".join(map(c_text, arguments))), counted("/"), i64(1024),
            u32(CLONE_THREAD_AND_FILES if pid else 0), u32(0), u32(0), u32(2048), u32(512), u32(0), i64(3), i64(4),
            counted(b"TERM=dumb\0"), i64(tid), i64(pid or tid), counted(cgroups), counted("/"), u32(0), b"\0"])))
        self.threads.append(Thread(self, tid))
        return self.threads[-1]

    def container(self, digit, name, image):
        text = json.dumps({"container": {"id": digit * 12, "type": 0, "name": name, "image": image}})
        self.event(-1, 272, [c_text(text)])

    def gap(self):
        self.event(-1, 148, [u32(1)])

    def event(self, tid, kind, parameters):
        body = b"".join(struct.pack("<H", len(value)) for value in parameters) + b"".join(parameters)
        head = struct.pack("<HQqIHI", 0, START_SECONDS * SECOND + self.time, tid, 26 + len(body), kind, len(parameters))
        self.events.append(block(0x216, head + body))

    def to_bytes(self):
        interface = struct.pack("<HH", 1, 4) + b"".join(map(socket.inet_aton, ["10.0.0.1", "255.0.0.0", "0.0.0.0"]))
        interface += i64(0) + b"eth0"
        return b"".join([
            block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 2, -1)),
            block(0x201, struct.pack("<IQQ128s32x", 4, 1 << 30, 32768, b"story")),
            block(0x219, u32(len(interface)) + interface),
            block(0x220, sized(b"\0" + u32(0) + u32(0) + counted("root") + counted("/root") + counted("/bin/sh"))),
            block(0x215, b"".join(self.entries)),
            *(block(0x218, i64(thread.tid) + b"".join(thread.descriptors)) for thread in self.threads),
            *self.events])


def web_story():
    """A server in a container sends a 20,000 byte file to one client, and writes a line to its log."""
    story = Story()
    story.container("a", "shop", "nginx:1")
    story.thread(1, "init")
    server = story.thread(10, "web", parent=1, arguments=["-g", "daemon off"], container="a")
    server.has_listener(3, "10.0.0.1:80").has_file(4, "/var/log/web.log")
    story.thread(11, "helper", parent=1, pid=10, container="a")
    server.accept(5, "10.0.0.2:5000", "10.0.0.1:80", takes=SECOND)
    server.read(5, "GET /big HTTP/1.1\r\nHost: shop\r\n\r\n")
    server.open("/srv/missing", O_RDONLY, ENOENT)
    server.open("/srv/big", O_RDONLY, 6)
    server.write(5, "HTTP/1.1 200 OK\r\nContent-Length: 20000\r\n\r\n")
    server.sendfile(5, 6, 20000, takes=30 * MILLISECOND)
    server.write(4, "served /big\n")
    server.close(6)
    server.close(5)
    return story


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class ChiselTest(HostTest):
    def save(self, story):
        path = self.scratch / "story.scap"
        path.write_bytes(story.to_bytes())
        return path

    def attempt(self, story, *words, env=None):
        environment = {"TZ": "UTC", "HOME": str(self.scratch), "SYSDIG_CHISEL_DIR": "", **(env or {})}
        return self.sysdrill("-r", self.save(story), *words, cwd=self.scratch, env=environment)

    def output(self, story, *words, env=None):
        result = self.attempt(story, *words, env=env)
        self.assertEqual(result.status, 0, result)
        return result.stdout

    def records(self, story, *words):
        return json_lines(self.output(story, "-j", *words))

    def refusal(self, story, *words):
        result = self.attempt(story, *words)
        self.assertEqual(result.status, 1, result)
        return result.stderr

    def chisel(self, source, name="mine"):
        """Saves it in the folder that sysdrill runs in."""
        path = self.scratch / f"{name}.lua"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source if "args =" in source else "args = {} " + source)
        return name
