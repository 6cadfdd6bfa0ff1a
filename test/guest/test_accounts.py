"""The names of users and groups follow the files of each container and of the host, live and in a replay."""

from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest, lengthy

FORMAT = "*%proc.args %user.name %group.name"
FILTER = "evt.type=execve and evt.dir=< and proc.name=lodger and proc.cmdnargs=1"

# `root DIGIT` makes a folder and a cgroup that looks like Docker's. `box DIGIT ID LABEL` runs a lodger in both, and
# `host ID LABEL` one outside, until the capture has printed its line.
BOXES = CAPTURING + r"""
root() {
    mkdir -p root$1/etc /sys/fs/cgroup/docker/$(printf "$1%.0s" {1..64})
    cp $(command -v lodger) root$1/lodger
}
box() {
    local digit=$1
    shift
    (echo 0 > /sys/fs/cgroup/docker/$(printf "$digit%.0s" {1..64})/cgroup.procs; exec lodger root$digit "$@") &
    shown "$2"
}
host() { cp $(command -v lodger) /lodger; lodger / "$@" & shown "$2"; }
shown() {
    until grep -q "^$1 " live.out; do kill -0 $! $(< live.pid); sleep 0.05; done
    kill $!
    wait $! || true
}
"""


@lengthy
class Accounts(GuestTest):
    kernels = MAIN_KERNELS
    dearest = True

    def check(self, before, during, expected):
        self.guest.check(f"""{BOXES}
            rm -rf root?; cp /etc/passwd /etc/group .; trap 'cp passwd group /etc' EXIT
            {before}
            capture live --unbuffered -p '{FORMAT}' '{FILTER}'; capture whole -w whole.scap
            capture narrow -w narrow.scap evt.type=execve; ready live whole narrow
            {during}
            finish live whole narrow""", timeout=300)
        self.assertEqual(self.guest.read("live.out").decode().splitlines(), expected)
        whole, copy = self.guest.fetch("whole.scap"), self.scratch / "copy.scap"
        self.sysdrill("-r", whole, "-w", copy, FILTER)
        for capture in (whole, self.guest.fetch("narrow.scap"), copy):
            self.assertEqual(self.sysdrill("-r", capture, "-p", FORMAT, FILTER).stdout.splitlines(), expected)

    def test_names_are_those_of_the_files_at_the_time(self):
        self.check(r"""
            root 1; root 2
            printf 'boss:x:0:0::/:/bin/sh\nadmin:x:33:33::/:/bin/sh\r\nalias:x:33:33::/:/bin/sh\n' > root1/etc/passwd
            printf 'staff:x:33:%s\n' $(seq -s , 5000) > root1/etc/group""", """
            box 1 0 own-root; box 1 33 own-user; box 1 34 no-entry; box 2 0 no-file; box 2 33 not-the-hosts
            echo late:x:34:34::/:/bin/sh >> root1/etc/passwd; box 1 34 added
            sed -i '/^boss/d; s/^admin/chief/' root1/etc/passwd; box 1 33 renamed; box 1 0 removed
            root a; cp root1/etc/* roota/etc; box a 33 mapped 70000
            host 4321 unknown; useradd -u 4321 -U guest; host 4321 known; userdel guest; host 4321 forgotten""",
            ["own-root boss root", "own-user admin staff", "no-entry 34 34", "no-file root root",
             "not-the-hosts 33 33", "added late 34", "renamed chief staff", "removed root root", "mapped chief staff",
             "unknown 4321 4321", "known guest guest", "forgotten 4321 4321"])

    def test_odd_files_give_digits_and_never_the_hosts_names(self):
        self.check("""
            for digit in 3 4 5 6 7; do root $digit; done
            ln -s /etc/passwd root3/etc/passwd; ln -s ../../../../etc/group root3/etc/group
            mkfifo root4/etc/passwd; mknod root4/etc/group c 1 5
            echo big:x:33:33::/:/bin/sh > root5/etc/passwd; truncate -s 5M root5/etc/passwd; mkdir root5/etc/group
            echo linked:x:33:33::/:/bin/sh > root6/users; ln -s /users root6/etc/passwd""", """
            box 3 33 links-out; box 4 33 special; box 5 33 huge; box 6 33 link-in""",
            ["links-out 33 33", "special 33 33", "huge 33 33", "link-in linked 33"])

    def test_a_mount_that_never_answers_does_not_stop_the_events(self):
        """Nobody reads the FUSE device, and closing it at the end frees whoever waits."""
        self.check("""
            root 8; root 9; echo fine:x:33:33::/:/bin/sh > root9/etc/passwd
            modprobe fuse; exec 7<> /dev/fuse
            mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0,allow_other dead root8/etc""", """
            box 8 33 stuck; box 8 0 still-stuck; box 9 33 other; umount -fl root8/etc""",
            ["stuck 33 33", "still-stuck root root", "other fine 33"])
