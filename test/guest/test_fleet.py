"""Live metrics with a real Prometheus, and the manual's queries on the exports of several machines."""

import json
import os
import re
import shutil
from collections import Counter

from capturing import CAPTURING
from harness import MAIN_KERNELS, ROOT, Guest, GuestTest, conda, servers, slow

# `shown` gives a sample's value, and `send` has a process named sender move a million bytes.
SERVING = CAPTURING + """
shown() { curl -s 127.0.0.1:9464/metrics | awk -v name="$1" '$1 == name { print $2 }'; }
cp $(which socat) sender
socat -u TCP-LISTEN:7000,reuseaddr,fork /dev/null &
send() { head -c 1000000 /dev/zero | ./sender -u - TCP:127.0.0.1:7000,retry=50,interval=0.1; }
"""
SENT = 'sysdrill_network_bytes_total{process="sender"}'


class Metrics(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    def test_bytes_are_served_on_loopback_past_clients_that_never_read(self):
        address, first, second, drops, clash = self.guest.check(SERVING + f"""
            capture served --metrics 9464; ready served
            ss -Hltn sport = 9464 | awk '{{ print $4 }}'
            exec 7<> /dev/tcp/127.0.0.1/9464 8<> /dev/tcp/127.0.0.1/9464
            printf 'GET /met' >&7; printf 'GET /metrics HTTP/1.1\\r\\nHost: here\\r\\n\\r\\n' >&8
            for total in 1000000 2000000; do
                send
                until [ 0$(shown '{SENT}') -ge $total ]; do sleep 0.2; done
                shown '{SENT}'
            done
            shown sysdrill_dropped_events_total
            curl -sf 127.0.0.1:9464/healthz > /dev/null
            sysdrill --metrics 9464 2>&1 || true
            finish served""").splitlines()
        self.assertEqual((address, first, second, drops), ("127.0.0.1:9464", "1000000", "2000000", "0"))
        self.assertIn("Address already in use", clash)


@slow
class Prometheus(GuestTest):
    costly = True
    kernels = MAIN_KERNELS
    image = "services"

    def test_it_scrapes_every_metric_and_accepts_the_alerts(self):
        self.guest.put(ROOT / "packaging/prometheus/alerts.yaml", "/tmp/alerts.yaml")
        self.guest.check(SERVING + servers.start_nginx(4096) + f"""
            promtool check rules alerts.yaml
            capture served --metrics 9464 --metrics-of bytes,errors,waits,requests --metrics-by process,unit,container,pod \\
                --flight 1 -w saves/
            ready served
            echo '{{global: {{scrape_interval: 2s}}, rule_files: [alerts.yaml],
                   scrape_configs: [{{job_name: sysdrill, static_configs: [{{targets: ["127.0.0.1:9464"]}}]}}]}}' > prometheus.yaml
            prometheus --config.file=prometheus.yaml --storage.tsdb.path=data --web.listen-address=127.0.0.1:9090 2> log &
            send; {servers.ab(50, 5)} > /dev/null; kill -USR1 $(< served.pid)
            ask() {{ curl -s 127.0.0.1:9090/api/v1/query --data-urlencode "query=$1"; }}
            until ask 'sysdrill_flight_saves_total > 0' | grep -q '"value"'; do sleep 1; done
            curl -s 127.0.0.1:9464/metrics | promtool check metrics
            ask '{SENT}' > sent.json
            ask 'sysdrill_request_duration_seconds_count{{process="nginx"}}' > requests.json
            finish served""", timeout=600)
        values = [json.loads(self.guest.check(f"cat {name}.json"))["data"]["result"][0]["value"][1] for name in ("sent", "requests")]
        self.assertEqual(values, ["1000000", "50"])


@slow
class QueryEngines(GuestTest):
    """Each host is a boot of its own, which exports live while it records."""

    kernels = ("6.1",)
    engines = ("kmod",)
    HOSTS = ("web1", "web2", "web3")

    def run_host(self, index, host):
        with Guest.boot(self.guest_setup("6.1"), "kmod") as guest:
            guest.check(CAPTURING + servers.start_nginx(1000 * (index + 1)) + f"""
                echo {host} > /proc/sys/kernel/hostname
                capture both --export fleet -w all.scap; ready both
                {servers.ab(20 * (index + 1), 4)} > /dev/null; curl -so /dev/null 127.0.0.1/missing
                sh -c 'kill -TERM $$' || true
                finish both; tar cf fleet.tar fleet""")
            self.command("tar", "xf", guest.fetch("fleet.tar"), "-C", self.scratch)
            guest.fetch("all.scap", self.scratch / host)

    def chisel(self, host, *words):
        return [json.loads(line) for line in self.sysdrill("-r", self.scratch / host, "-j", "-c", *words).stdout.splitlines()]

    def answers_of_chisels(self):
        """The rows that each of the manual's queries should give."""
        moved, failed, connections, requests, deaths = Counter(), Counter(), Counter(), [], []
        for host in self.HOSTS:
            for totals, name in [(moved, "topprocs_net"), (failed, "topprocs_errors")]:
                for row in self.chisel(host, name)[-1]["data"]:
                    totals[host, row[0]] += row[-1]
            requests += [(host, row["req.proto"], row["req.target"], row["count"], row["failed"], row["longest"])
                         for row in self.chisel(host, "requests") if row["req.side"] == "server"]
            connections.update((host, row["proc.name"], row["server"].split(":")[-1])
                               for row in self.chisel(host, "conns") if row["role"] == "client")
            deaths += [(host, row["proc.name"], row["death.cause"]) for row in self.chisel(host, "deaths")]
        moved, failed, connections = ([(*key, total) for key, total in totals.items()] for totals in (moved, failed, connections))
        return [sorted("\t".join(map(str, row)) for row in rows) for rows in (moved, failed, requests, connections, deaths)]

    def test_duckdb_and_spark_give_the_chisels_answers_and_make_parquet(self):
        folder, tools = self.scratch / "fleet", conda.programs("duckdb-cli", "pyspark", "openjdk=17")
        for index, host in enumerate(self.HOSTS):
            self.run_host(index, host)
        queries, *to_parquet = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/export.md").read_text(), re.S)
        queries = re.sub(r"--.*", "", queries).replace(";", "; SELECT 'end';")
        engines = [([tools / "duckdb", "-init", "duckdb.sql", "-list", "-separator", "\t", "-noheader", "-c"], "'parquet/*/*/*.parquet'"),
                   ([tools / "spark-sql", "--conf", "spark.ui.enabled=false", "--define", f"export={folder}", "-i", "spark.sql", "-S", "-e"], "saved")]
        environment = {"PATH": f"{tools}:{os.environ['PATH']}", "JAVA_HOME": str(tools.parent / "lib/jvm"), "SPARK_LOCAL_IP": "127.0.0.1"}
        expected = self.answers_of_chisels()
        self.assertTrue(all(expected))
        for (command, saved), copying in zip(engines, to_parquet):
            with self.subTest(command[0].name):
                shutil.rmtree(folder / "parquet", ignore_errors=True)
                result = self.command(*command, f"{queries} {copying} SELECT count(*) FROM events; SELECT count(*) FROM {saved};",
                                      cwd=folder, env=environment, timeout=900)
                self.assertEqual(result.status, 0, result)
                *answers, counts = result.stdout.split("end\n")
                self.assertEqual([sorted(answer.splitlines()) for answer in answers], expected)
                self.assertEqual(counts.split()[-1], counts.split()[-2])
