"""--strace on a live capture: where its lines go, and what it asks of the kernel."""

from capturing import CAPTURING
from harness import MAIN_KERNELS, GuestTest, slow


@slow
class LiveLines(GuestTest):
    costly = True
    kernels = MAIN_KERNELS

    def test_under_run_the_lines_go_to_stderr_and_the_command_keeps_its_output(self):
        result = self.guest.run("sysdrill --strace --run sh -c 'echo hello; exit 3'")
        self.assertEqual((result.status, result.stdout), (3, "hello\n"))
        self.assertRegex(result.stderr, r'^\d+<sh> execve\("/usr/bin/sh", \["sh", "-c", ')
        self.assertRegex(result.stderr, r'<sh> write\(1<.*>, "hello\\n", 6\) = 6 <0\.\d{6}>\n')
        self.assertRegex(result.stderr, r"exit_group\(3\) = \?\n\d+<sh> \+\+\+ exited with 3 \+\+\+\n$")

    def test_with_a_file_the_command_keeps_both_streams_and_inherits_nothing(self):
        result = self.guest.run("sysdrill --strace -o lines --run sh -c 'ls -l /proc/$$/fd; kill $$'")
        self.assertEqual((result.status, result.stderr), (143, ""))
        self.assertIn(" 1 -> ", result.stdout)
        self.assertNotIn("lines", result.stdout)
        self.assertRegex(self.guest.check("tail -n 2 lines"), r"--- SIGTERM .* ---\n.* killed by SIGTERM \+\+\+\n")

    def test_a_blocked_call_shows_while_it_blocks(self):
        lines = self.guest.check(CAPTURING + """
            rm -f pipe; mkfifo pipe; exec 7<> pipe
            capture blocked --strace proc.name=head and fd.name=/tmp/pipe; ready blocked
            head -c 3 pipe > /dev/null & reader=$!
            until grep -q 'read.*unfinished' blocked.out; do sleep 0.1; done
            echo hi >&7; wait $reader; finish blocked; grep read blocked.out""").splitlines()
        self.assertRegex(lines[0], r"^\d+<head> read\(3</tmp/pipe>, \?, 3\) <unfinished \.\.\.>$")
        self.assertRegex(lines[1], r'^\d+<head> <\.\.\. resumed> read\(3</tmp/pipe>, "hi\\n", 3\) = 3 <\d')
        self.assertEqual(len(lines), 2)

    def test_a_call_that_was_blocked_before_the_capture_is_unfinished(self):
        lines = self.guest.check(CAPTURING + """
            rm -f pipe; mkfifo pipe; exec 7<> pipe
            head -c 3 pipe > /dev/null & reader=$!
            until grep -q pipe_read /proc/$reader/wchan; do sleep 0.1; done
            capture hung --strace --pid $reader; ready hung
            timeout 20 sh -c 'until grep -q unfinished hung.out; do sleep 0.1; done'
            echo hi >&7; ended hung; cat hung.out""").splitlines()
        self.assertRegex(lines[0], r"^\d+<head> read\(3</tmp/pipe>, \?, 3\) <unfinished \.\.\.>$")
        self.assertRegex(lines[1], r'^\d+<head> <\.\.\. resumed> read\(3</tmp/pipe>, "hi\\n", 3\) = 3 <\d')

    def test_a_filter_changes_no_line(self):
        """Neither the exits of the writes nor the opens pass it."""
        self.guest.check("echo text > target; ln -sf target link")
        lines = self.guest.check("""sysdrill --strace -o - 'evt.type=read or (evt.type=write and evt.dir=>)' \\
            --run sh -c 'read line < /tmp/link; echo > /dev/null; sleep 0.3'""")
        self.assertIn('read(0</tmp/target>, "t", 1) = 1', lines)
        self.assertNotIn("write(", lines)
