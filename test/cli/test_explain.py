"""--explain shows the selection that a live capture would give the kernel, so these test the planner too."""

import re

from harness import HostTest


class Explain(HostTest):
    def plan(self, *words):
        """{call: {"enter": ..., "exit": ..., "data": ..., "why": ...}} for the calls that are named."""
        result = self.sysdrill("--explain", *words)
        self.assertEqual((result.status, result.stderr), (0, ""))
        calls = {}
        for paragraph in result.stdout.split("\n\n")[:-1]:
            names, body = paragraph.split("\n    ", 1)
            choices = {"why": ""}
            for key, text in re.findall(r"(\w+): +(.*)", re.sub(r",\n +", ", ", body)):
                for each in ("enter", "exit") if key == "call" else (key,):
                    choices[each] = choices.get(each, "") + text
            calls.update(dict.fromkeys(["others"] if "other calls" in names else names.split(), choices))
        return calls

    def test_a_type_alone_needs_no_descriptors(self):
        plan = self.plan("evt.type=execve")
        self.assertEqual((plan["execve"]["enter"], plan["execve"]["exit"]), ("always", "always"))
        self.assertFalse({"read", "openat", "close", "others"} & plan.keys())

    def test_a_name_is_tested_in_the_kernel_while_descriptors_come_from_everyone(self):
        plan = self.plan("proc.name=nginx")
        self.assertEqual(plan["read"]["exit"], "if the name is nginx")
        self.assertEqual(plan["read"]["data"], "if the name is nginx")
        self.assertEqual(plan["openat"]["enter"], "if the name is nginx")
        self.assertEqual(plan["openat"]["exit"], "if the name is nginx, or if it succeeded")
        self.assertIn("to keep track of descriptors, for evt.info", plan["openat"]["why"])

    def test_a_pid_narrows_the_descriptors_too(self):
        plan = self.plan("proc.pid in (7, 9)")
        self.assertEqual(plan["openat"]["exit"], "if the pid is 7 or 9")
        self.assertEqual(plan["close"]["exit"], "if the pid is 7 or 9")
        self.assertEqual(plan["sendto"]["exit"], "if the pid is 7 or 9, or if it can change a descriptor and the "
                                                 "descriptor is an IP datagram socket or a local datagram socket")
        self.assertIn("to keep track of shared datagram sockets", plan["sendto"]["why"])

    def test_what_nobody_reads_is_not_asked_for(self):
        plan = self.plan("-p", "%evt.rawres", "evt.type=read and evt.dir=<")
        self.assertEqual([plan["read"][key] for key in ("enter", "exit", "data")], ["never", "always", "never"])
        self.assertNotIn("close", plan)

    def test_a_latency_needs_the_enter_whatever_the_outcome(self):
        read = self.plan("-p", "%evt.latency", "evt.type=read and evt.failed=true and user.uid=5")["read"]
        self.assertEqual((read["enter"], read["exit"]), ("if the uid is 5", "if the uid is 5 and it failed"))

    def test_a_duration_is_stated_only_where_and_as_the_kernel_tests_it(self):
        plan = self.plan("-p", "%evt.type", "evt.type in (futex, epoll_ctl, nanosleep, execve) and evt.latency>=900 or "
                                            "evt.type=getpid and evt.latency>=500 or evt.type=getuid and (evt.latency>=500 or evt.dir=>)")
        self.assertEqual({name: plan[name]["exit"] for name in
                          ("futex", "epoll_ctl", "getpid", "nanosleep", "execve", "getuid")},
                         {**dict.fromkeys(("futex", "epoll_ctl", "getpid"), "if the call takes at least 500 ns"),
                          **dict.fromkeys(("nanosleep", "execve", "getuid"), "always")})

    def test_the_time_of_a_line_needs_the_enter_only_if_it_is_a_latency(self):
        for mode, expected in [("h", "never"), ("D", "never"), ("d", "always")]:
            plan = self.plan("-t", mode, "-p", "%evt.outputtime", "evt.type=read and evt.dir=<")
            self.assertEqual(plan["read"]["enter"], expected, mode)

    def test_the_kernel_adds_up_network_bytes_by_thread(self):
        for more, tests in [([], ""), (["-pc"], ""), (["proc.name=a"], "the name is a and ")]:
            text = self.sysdrill("--explain", "-c", "topprocs_net", *more).stdout
            self.assertIn(f"netbytes\n    sum:    if {tests}the descriptor is an IP socket\n", text)
            self.assertFalse({"read", "sendfile", "accept", "close"} & self.plan("-c", "topprocs_net", *more).keys())

    def test_a_table_that_tests_the_thread_too_is_added_up_in_the_kernel(self):
        self.assertIn("netbytes\n    sum:    if the container is not host and the descriptor is an IP socket\n",
                      self.sysdrill("--explain", "-c", "topcontainers_net").stdout)

    def test_the_kernel_adds_up_nothing_where_single_calls_matter(self):
        for more in (["fd.port=80"], ["fd.type=ipv4"], ["evt.type=read"], ["proc.cwd=/"], ["evt.type=netbytes"],
                     ["-c", "topfiles_bytes"], ["-n", "5"], ["-w", "/dev/null"], ["--no-pushdown"]):
            self.assertNotIn("netbytes", self.plan("-c", "topprocs_net", *more), more)

    def test_network_totals_take_only_ip_sockets_and_no_data(self):
        plan = self.plan("-v", "-c", "topconns")
        self.assertEqual([plan["read"][key] for key in ("enter", "data")], ["never", "never"])
        self.assertRegex(plan["read"]["exit"], r"^if (it succeeded and )?the descriptor is an IP socket$")
        self.assertIn("sendfile", plan)
        self.assertFalse({"openat", "chdir"} & plan.keys())

    def test_each_kind_of_test(self):
        for condition, expected in [
            ("thread.tid=3", "if the tid is 3"),
            ("not proc.name in (a, b)", "if the name is not a or b"),
            ("not proc.name!=a", "if the name is a"),
            ("container.id!=host", "if the container is not host"),
            ("evt.res=EAGAIN", "if it failed"),
            ("not evt.rawres<0", "if it succeeded"),
            ("evt.rawres>-5", "always"),
            ("fd.ip=10.0.0.1", "if the descriptor is an IP socket"),
            ("fd.sport in (80, 443)", "if a port of a TCP socket is 80 or 443 and the descriptor is an IP socket"),
            ("fd.type=file or fd.l4proto=tcp", "if the descriptor is a TCP socket or anything but a socket"),
            ("not fd.type=file", "always"),
            ("proc.name=a or fd.name contains x", "always"),
            ("not (proc.name=a and fd.name contains x)", "always"),
            ("not (proc.name=a or fd.name contains x)", "if the name is not a"),
            ('proc.name="<NA>"', "always"),
            ("proc.name=a and evt.deltatime>0", "always"),
        ]:
            with self.subTest(condition):
                plan = self.plan("-p", "%evt.type", f"evt.type in (read, write) and ({condition})")
                self.assertEqual((plan.get("read") or plan["others"])["exit"], expected)

    def test_too_many_alternatives_widen_and_never_narrow(self):
        condition = " or ".join(f"(proc.name=p{n} and user.uid={n})" for n in range(40))
        self.assertEqual(self.plan("-p", "%evt.type", f"evt.type=read and ({condition})")["read"]["exit"], "always")

    def test_it_can_be_turned_off(self):
        self.assertIn("Left in the kernel: 0 of", self.sysdrill("--explain", "--no-pushdown", "evt.type=read").stdout)
