"""Bash text that starts real servers in a guest, and loads them. The tests and the benchmark share it."""

PAGE = "/srv/www/page"
ACCESS_LOG = "/var/log/nginx/access.log"


def wait_until(condition: str) -> str:
    return f"until {condition}; do sleep 0.1; done"


def start_nginx(page_bytes: int) -> str:
    """One worker, which sends PAGE with sendfile."""
    return f"""
set -e
mkdir -p /srv/www
yes sysdrill | head -c {page_bytes} > {PAGE}
cat > /etc/nginx/nginx.conf <<END
user www-data;
pid /run/nginx.pid;
events {{}}
http {{
    sendfile on;
    access_log {ACCESS_LOG};
    server {{ listen 127.0.0.1:80; root /srv/www; }}
}}
END
nginx
{wait_until("curl -sfo /dev/null http://127.0.0.1/page")}
"""


def ab(requests: int, clients: int, options: str = "") -> str:
    return f"ab -q {options} -c {clients} -n {requests} http://127.0.0.1/page"


START_REDIS = f"""
redis-server --bind 127.0.0.1 --save '' > /dev/null &
{wait_until("redis-cli ping > /dev/null 2>&1")}
"""


def redis_benchmark(requests: int) -> str:
    return f"redis-benchmark -q -t get -n {requests}"


def sysbench(rows: int) -> str:
    return (f"sysbench oltp_read_write --mysql-host=127.0.0.1 --mysql-user=bench --mysql-db=bench "
            f"--table-size={rows} --rand-seed=1")


def start_mariadb(rows: int, options: str = "") -> str:
    """A new database in memory. It needs no system tables, because it checks no grants."""
    return f"""
set -e
install -d -o mysql /dev/shm/mysql /dev/shm/mysql/bench /run/mysqld
mariadbd --no-defaults --user=mysql --datadir=/dev/shm/mysql --bind-address=127.0.0.1 --skip-grant-tables \\
    --skip-name-resolve --innodb-log-file-size=16M --innodb-buffer-pool-size=32M --innodb-use-native-aio=0 \\
    --innodb-stats-persistent=0 {options} --socket=/run/mysqld/mysqld.sock > /var/log/mariadb.log 2>&1 &
{wait_until("grep -q 'ready for connections' /var/log/mariadb.log || ! kill -0 $!")}
{sysbench(rows)} prepare > /dev/null || {{ cat /var/log/mariadb.log; exit 1; }}
"""


def oltp(rows: int, transactions: int, threads: int) -> str:
    return f"{sysbench(rows)} --threads={threads} --events={transactions} --time=0 run"
