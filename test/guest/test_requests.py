"""Requests against real servers, whose own logs and counters are the reference."""

import json
import re
from collections import Counter

from capturing import CAPTURING
from harness import MAIN_KERNELS, SYSDRILL, GuestTest, request_load, servers, slow

FIELDS = ("*%proc.name %fd.sport %req.proto %req.side %req.method %req.target %req.status %req.failed %req.duration "
          "%req.request_bytes %req.reply_bytes")
EVERY_REQUEST = f"-j -p '{FIELDS}' evt.type=request"


def records(text):
    return [{name.split(".")[1]: value for name, value in json.loads(line).items()} for line in text.splitlines()]


def shape(statement):
    """Its words, less any literals."""
    return re.findall(r"[a-z_]\w*", re.sub(r"'[^']*'|\$\$.*?\$\$", "", statement).lower())


@slow
class Servers(GuestTest):
    costly = True
    kernels = MAIN_KERNELS
    image, memory_mib, kernels, spoils_guest = "services", 1024, ["6.1", "6.12"], True

    @classmethod
    def setUpClass(cls):
        cls.guest.check(request_load.START, timeout=900)
        cls.guest.check(f"""{CAPTURING}
            capture live -s 16384 {EVERY_REQUEST}; capture table -c requests 'time 0'; capture whole -s 16384 -w whole.scap
            capture slow -c slow_requests 1000
            ready live table whole slow
            {request_load.LOAD}
            finish live table whole slow""", timeout=900)
        cls.live = records(cls.guest.check("cat live.out"))
        cls.recording = cls.guest.fetch("whole.scap")

    def sides(self, protocol):
        return [[each for each in self.live if (each["proto"], each["side"]) == (protocol, side)] for side in ("server", "client")]

    def test_http1_equals_the_access_log_to_the_byte(self):
        logged = [line[1:] for line in request_load.nginx_log(self.guest) if line[0].startswith("HTTP/1")]
        self.assertEqual(len(logged), 17)
        for ours in self.sides("http"):
            self.assertCountEqual([[each["method"], each["target"], each["status"]] for each in ours], [line[:3] for line in logged])
            self.assertCountEqual([each["reply_bytes"] for each in ours], [int(line[4]) for line in logged])

    def test_http2_and_grpc(self):
        grpc = {"/shop.Cart/Add": "OK", "/shop.Cart/Find": "NOT_FOUND"}
        logged = [(method, path, grpc.get(path, status))
                  for version, method, path, status, *_ in request_load.nginx_log(self.guest) if version == "HTTP/2.0"]
        self.assertEqual(len(logged), 6)
        for ours in self.sides("http2"):
            self.assertCountEqual([(each["method"], each["target"], each["status"]) for each in ours], logged)

    def test_redis_equals_its_counters(self):
        counters = request_load.redis_counters(self.guest)
        for ours in self.sides("redis"):
            calls, failures = Counter(each["method"] for each in ours), Counter(each["method"] for each in ours if each["failed"])
            del calls["CONFIG"]
            self.assertEqual({name: (count, failures[name]) for name, count in calls.items()},
                             {name: counts for name, counts in counters.items() if name != "CONFIG"})
            self.assertIn(("GET", "user:2", "nil"), [(each["method"], each["target"], each["status"]) for each in ours])

    def test_mariadb_equals_its_general_log(self):
        logged = request_load.mariadb_log(self.guest)
        for ours in self.sides("mysql"):
            self.assertEqual(sum(each["method"] == "LOGIN" for each in ours), sum(kind == "Connect" for kind, _ in logged))
            self.assertCountEqual([(each["method"] == "PREPARE", shape(each["target"])) for each in ours if each["method"] != "LOGIN"],
                                  [(kind == "Prepare", shape(text)) for kind, text in logged if kind != "Connect"])
            self.assertEqual([(each["target"], each["status"]) for each in ours if each["status"] != "OK"],
                             [("select * from nowhere", "1146")])

    def test_postgres_equals_its_log(self):
        statements, errors = request_load.postgres_log(self.guest)
        for ours in self.sides("postgres"):
            self.assertCountEqual([shape(each["target"]) for each in ours if each["method"] not in ("LOGIN", "PREPARE")],
                                  map(shape, statements))
            self.assertEqual([each["status"] for each in ours if each["status"] != "OK"], errors)
        self.assertEqual(errors, ["42P01", "22012"])

    def test_dns_equals_dnsmasq_s_log(self):
        logged = request_load.dnsmasq_log(self.guest)
        self.assertEqual(len(logged), 7)
        for ours in self.sides("dns"):
            self.assertCountEqual([(each["method"], each["target"], each["status"]) for each in ours], logged)

    def test_the_planted_queries_are_the_slow_ones(self):
        served = [each["target"] for each in self.live if each["side"] == "server" and each["method"] == "SELECT" and
                  each["duration"] >= 1.2e9]
        self.assertEqual(served, ["select sleep(?), ?", "select pg_sleep(?), ?"])
        for text in served:
            self.assertIn(text, self.guest.check("cat slow.out"))

    def test_no_literal_or_password_is_shown(self):
        self.assertNotIn("hunter2", self.guest.check("cat live.out table.out slow.out"))

    def test_encrypted_connections_are_named(self):
        self.assertRegex(self.guest.check("cat table.out"), r"Encrypted.*\n.*\n +1 postgres +tls +5432 +localhost\n +1 psql +tls")
        self.assertIn("2 encrypted connections", self.guest.check("cat live.err"))

    def test_a_recording_gives_the_same(self):
        replayed = records(self.command(SYSDRILL, "-r", self.recording, "-j", "-p", FIELDS, "evt.type=request").stdout)
        self.assertCountEqual(*([{**each, "duration": 0} for each in requests] for requests in (replayed, self.live)))


class Live(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    @classmethod
    def setUpClass(cls):
        cls.guest.check(servers.start_nginx(100_000))
        cls.guest.check(rf"""{CAPTURING}
            mkdir saves
            socat TCP-LISTEN:7005,bind=127.0.0.1,reuseaddr SYSTEM:'head -1 > /dev/null; sleep 1.1' &
            capture log -c httplog proc.name=curl or proc.name=nginx
            capture flight --flight 30 --after 0 -w saves/ --trigger 'req.duration>1s and req.side=client'
            ready log flight
            printf 'GET /%s HTTP/1.1\r\nHost: h\r\n%b\r\n' missing '' page 'Connection: close\r\n' |
                socat -t 9 - TCP:127.0.0.1:80,shut-none > /dev/null
            curl -s http://127.0.0.1:7005/hang || true
            finish log flight""")

    def test_pipelined_and_unanswered_requests(self):
        self.assertEqual(re.findall(r"(\S) method=GET url=(\S+) response_code=(\w+)", self.guest.check("cat log.out")),
                         [("<", "h/missing", "404"), ("<", "h/page", "200"), (">", "127.0.0.1:7005/hang", "none")])

    def test_a_slow_request_is_a_trigger(self):
        saved = self.guest.check("sysdrill -r saves -p '%req.target %req.status' 'req.duration>1s and req.side=client'")
        self.assertEqual(saved, "/hang none\n")
