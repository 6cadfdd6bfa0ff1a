"""Real servers of every protocol in a guest of the `services` image, requests of every shape, and the servers' logs."""

import re
from typing import NamedTuple

from . import servers
from .guest import Guest


class Logged(NamedTuple):
    method: str
    target: str
    status: str


NGINX = """
user www-data;
pid /run/nginx.pid;
events {}
http {
    log_format plain '$server_protocol $request_method $uri $status $request_length $bytes_sent';
    access_log /tmp/nginx.log plain;
    sendfile on;
    root /srv/www;
    server {
        listen 127.0.0.1:8000;
        listen unix:/run/nginx.sock;
        location /packed { gzip on; gzip_types *; }
        location /upload { proxy_pass http://127.0.0.1:8002; }
        location /broken { return 503; }
    }
    server {
        listen 127.0.0.1:8001 http2;
        location /shop.Cart/Add { add_trailer grpc-status 0; return 200 "reply"; }
        location /shop.Cart/Find { add_trailer grpc-status 5; return 200 "reply"; }
    }
    server { listen 127.0.0.1:8002; return 201; }
}
"""

PSQL = "PGSSLMODE=disable psql -qAt -h 127.0.0.1 -U postgres"
MARIADB = "mariadb -h 127.0.0.1 -u bench bench"

START = f"""
{servers.start_mariadb(50, "--general-log --general-log-file=general.log")}
{servers.START_REDIS}
mkdir -p /srv/www
echo hello > /srv/www/small; seq 3000 > /srv/www/large; seq 9000 > /srv/www/packed
cat > /etc/nginx/nginx.conf <<'END'
{NGINX}
END
nginx
dnsmasq --no-resolv --no-hosts --listen-address=127.0.0.1 --bind-interfaces --local=/test/ --log-queries=extra \\
    --log-facility=/tmp/dnsmasq.log --host-record=db.test,10.0.0.5,fd00::5 --user=root
echo 'nameserver 127.0.0.1' > /tmp/resolv.conf; rm -f /etc/resolv.conf; cp /tmp/resolv.conf /etc
echo 'hosts: files dns' >> /etc/nsswitch.conf
echo 'host all all 127.0.0.1/32 trust' > /etc/postgresql/15/main/pg_hba.conf
install -d -o postgres /run/postgresql; install -o postgres /dev/null /tmp/postgres.log
(cd /; exec setpriv --reuid postgres --regid postgres --init-groups /usr/lib/postgresql/15/bin/postgres -c fsync=off \\
    -c config_file=/etc/postgresql/15/main/postgresql.conf -c listen_addresses=127.0.0.1 -c autovacuum=off \\
    -c log_statement=all -c 'log_line_prefix=%e ' >> /tmp/postgres.log 2>&1) &
{servers.wait_until(f"{PSQL} -c 'create table t (id int primary key, note text)' 2> /dev/null")}
: > /tmp/postgres.log; : > /dev/shm/mysql/general.log; redis-cli config resetstat
"""

LOAD = rf"""
web=http://127.0.0.1:8000
curl -s $web/small $web/missing "$web/large?page=2" $web/broken > /dev/null
curl -sI $web/large $web/small > /dev/null
curl -s --compressed $web/packed $web/small > /dev/null
curl -s -H 'Expect: 100-continue' --data-binary @/srv/www/large $web/upload/1
curl -s -H 'Transfer-Encoding: chunked' --data-binary @/srv/www/small $web/upload/2
curl -s -H "Cookie: $(seq -s x 1500)" --unix-socket /run/nginx.sock http://shop/small > /dev/null
printf 'GET /%s HTTP/1.1\r\nHost: h\r\n%b\r\n' gone '' small '' broken '' small 'Connection: close\r\n' |
    socat -t 9 - TCP:127.0.0.1:8000,shut-none > /dev/null

nghttp http://127.0.0.1:8001/{{small,missing,small?again}} > /dev/null
curl -s --http2-prior-knowledge http://127.0.0.1:8001/large > /dev/null
nghttp -H 'content-type: application/grpc' -d /srv/www/small http://127.0.0.1:8001/shop.Cart/{{Add,Find}} > /dev/null

printf '%s\n' 'set user:1 ann' 'get user:1' 'get user:2' 'lpush user:1 x' 'auth hunter2' 'rpush list a b c' \
    'lrange list 0 -1' multi 'incr hits' exec "set large $(seq -s , 2000)" 'get large' | redis-cli > /dev/null
redis-cli -3 hgetall nothing > /dev/null
redis-benchmark -q -c 2 -n 32 -P 8 -t ping,set,lpop > /dev/null

{MARIADB} --force > /dev/null 2>&1 <<'END' || true
select * from sbtest1 where id in (1, 2, 3);
select * from nowhere;
update sbtest1 set pad = 'hunter2' where id = 7;
select sleep(1.2), 'planted';
select * from sbtest1;
END
{servers.oltp(50, 2, 1)} --range-size=3 > /dev/null

{PSQL} > /dev/null 2>&1 <<'END'
insert into t values (1, 'hunter2'), (2, $$two$$);
select * from nowhere;
select pg_sleep(1.2), 'planted';
select 1 / (3 - g) from generate_series(1, 5) g;
select g from generate_series(1, 900) g;
copy t from stdin;
3	three
\.
END
printf '%s\n' '\set id 2' 'select note from t where id = :id;' '\startpipeline' 'select 1;' \
    'update t set note = note where id = :id;' '\endpipeline' > /tmp/script.sql
for mode in extended prepared; do
    PGSSLMODE=disable pgbench -n -h 127.0.0.1 -U postgres -M $mode -t 2 -f /tmp/script.sql postgres > /dev/null
done
PGSSLMODE=require psql -qAt -h localhost -U postgres -c '\q'

dig +short @127.0.0.1 db.test A nothing.test A db.test MX > /dev/null
dig +short +tcp +keepopen @127.0.0.1 db.test AAAA absent.test TXT > /dev/null
python3 -c 'import socket; socket.getaddrinfo("db.test", 80)'
"""


def nginx_log(guest: Guest) -> list[list[str]]:
    """The version, method, path, status and bytes each way of each request."""
    return [line.split() for line in guest.check("cat /tmp/nginx.log").splitlines()]


def redis_counters(guest: Guest) -> dict[str, tuple[int, int]]:
    """How often each command was called, and how often it failed."""
    rows = re.findall(r"cmdstat_(\w+)\S*:calls=(\d+).*rejected_calls=(\d+),failed_calls=(\d+)",
                      guest.check("redis-cli info commandstats"))
    return {name.upper(): (int(calls) + int(rejected), int(rejected) + int(failed)) for name, calls, rejected, failed in rows}


def mariadb_log(guest: Guest) -> list[tuple[str, str]]:
    """Each command with its argument."""
    return re.findall(r"\d+ (Connect|Query|Prepare|Execute)\t(.*)", guest.check("tr -d '\\0' < /dev/shm/mysql/general.log"))


def postgres_log(guest: Guest) -> tuple[list[str], list[str]]:
    """The statements, and the codes of the errors."""
    log = guest.check("cat /tmp/postgres.log")
    return re.findall(r"LOG:  (?:statement|execute \S+): (.*)", log), re.findall(r"^(\w{5}) ERROR:", log, re.M)


def dnsmasq_log(guest: Guest) -> list[Logged]:
    log = guest.check("cat /tmp/dnsmasq.log")
    return [Logged(kind, name, "NXDOMAIN" if re.search(rf": {serial} \S+ config \S+ is NXDOMAIN", log) else "NOERROR")
            for serial, kind, name in re.findall(r": (\d+) \S+ query\[(\w+)\] (\S+) from", log)]
