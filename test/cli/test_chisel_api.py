"""What the author of a chisel can rely on."""

import socket
import unittest

from chisel_stories import HOSTILE, MILLISECOND, SECOND, START_SECONDS, ChiselTest, Story, web_story

ON_SET_ARG = "function on_set_arg(name, value) print(name .. '=[' .. value .. ']') return true end\n"
COUNT_EVENTS = "local n = 0 function on_event() n = n + 1 end function on_capture_end() print(n) end\n"


def ticks(*milliseconds):
    """A close of one microsecond at each time."""
    story = Story()
    thread = story.thread(7, "ticker")
    for time in milliseconds:
        story.time = time * MILLISECOND
        thread.close(9)
    return story


class ApiTest(ChiselTest):
    def lines(self, source, *words, story=None):
        return self.output(story or web_story(), "-c", self.chisel(source), *words).splitlines()

    def evaluate(self, *expressions, setup="", options=()):
        prints = " ".join(f"print({expression})" for expression in expressions)
        return self.lines(f"{setup} function on_capture_end() {prints} end", *options)

    def failure(self, source, *words):
        return self.refusal(web_story(), "-c", self.chisel(source), *words)


class Callbacks(ApiTest):
    def test_come_in_order_with_their_times(self):
        source = """args = {{name = "word"}}""" + ON_SET_ARG + """
            function on_init() print("init") return true end
            function on_capture_start() print("start") return true end
            function on_event() print(evt.get_num(), evt.get_type(), evt.get_cpuid(), evt.get_ts()) end
            function on_capture_end(...) print(...) end"""
        self.assertEqual(self.lines(source, "x", story=ticks(5)), [
            "word=[x]", "init", "start", f"1\tclose\t0\t{START_SECONDS}\t5000000",
            f"2\tclose\t0\t{START_SECONDS}\t5001000", f"{START_SECONDS}\t5001000\t1000"])

    def test_each_file_gets_init_start_and_end(self):
        source = """function on_init() io.write("i") return true end
            function on_capture_start() io.write("s") return true end
            function on_capture_end() io.write("e") end"""
        self.assertEqual(self.lines(source, "-r", "story.scap"), ["iseise"])

    def test_print_write_and_event_lines_keep_their_order(self):
        source = """function on_init() chisel.set_event_formatter("%evt.dir %evt.type") return true end
            function on_event() io.write("a") print("b") io.stdout:write("c\\n") return evt.get_num() == 1 end"""
        self.assertEqual(self.lines(source, story=ticks(0)), ["ab", "c", "> close", "ab", "c"])

    def test_the_formatter_may_change_with_each_event(self):
        source = """function on_event()
            local n = evt.get_num()
            chisel.set_event_formatter(n == 1 and "" or n == 2 and "default" or n .. ":%evt.num") return true end"""
        lines = self.lines(source, story=ticks(*range(20)))
        self.assertEqual(lines[:2], ["1 22:13:20.000000000 0 ticker (7) > close fd=9 ",
                                     "2 22:13:20.000001000 0 ticker (7) < close res=0 "])
        self.assertEqual(lines[2:], [f"{n}:{n}" for n in range(3, 41)])

    def test_chisels_have_their_own_state_and_filter(self):
        first = self.chisel("function on_init() chisel.set_filter('evt.type=open') return true end " + COUNT_EVENTS, "a")
        second = self.chisel("function on_init() chisel.set_filter('evt.type=open') chisel.set_filter('evt.type=write')"
                             " return true end " + COUNT_EVENTS, "b")
        self.assertEqual(self.output(web_story(), "-c", first, "-c", second, "evt.dir=< and evt.failed=false"), "1\n2\n")

    def test_plain_intervals_skip_empty_periods_and_see_filtered_events(self):
        source = """function on_init() chisel.set_interval_s(1.9) return true end
            function on_interval(s, ns, delta) print(s % 100, ns, delta) return true end"""
        self.assertEqual(self.lines(source, "proc.name=nothing", story=ticks(500, 900, 1200, 4100)),
                         ["1\t200000000\t0", f"4\t100000000\t{2900 * MILLISECOND}"])

    def test_precise_intervals_count_from_the_first_event_and_miss_none(self):
        source = """function on_init() chisel.set_precise_interval_ns(1e9) return true end
            function on_interval(s, ns, delta) print(s % 100, ns, delta) return true end"""
        self.assertEqual(self.lines(source, story=ticks(500, 1200, 4100)),
                         [f"{second}\t500000000\t{SECOND}" for second in range(3)])

    def test_time_fields_work_at_the_end(self):
        setup = "local time function on_init() time = chisel.request_field('evt.time.s') return true end"
        self.assertEqual(self.evaluate("evt.field(time)", setup=setup), ["22:13:21"])

    def test_end_capture_stops_after_the_event_and_succeeds(self):
        source = "function on_event() print('event') sysdig.end_capture() end function on_capture_end() print('end') end"
        self.assertEqual(self.lines(source), ["event", "end"])

    def test_exec_chains(self):
        self.chisel("args = {{name = 'a'}, {name = 'b'}}" + ON_SET_ARG, "last")
        self.chisel("function on_init() chisel.exec('last', 'two words', 3) end", "middle")
        self.assertEqual(self.lines("function on_init() chisel.exec('middle') return true end"),
                         ["a=[two words]", "b=[3]"])

    def test_exec_of_table_generator(self):
        source = """function on_init()
            chisel.exec("table_generator", "proc.name,evt.type", "Who,What", "evt.rawres", "Sum", "evt.type=write",
                "5", "bytes") return true end"""
        self.assertEqual([line.split() for line in self.lines(source)[::2]], [["Sum", "Who", "What"], ["54B", "web", "write"]])

    def test_run_app_runs_once_more(self):
        source = """function on_capture_end()
            sysdig.run_app('-r ' .. sysdig.get_evtsource_name() .. ' -p "got %evt.type" "evt.num = 2"') end"""
        self.assertEqual(self.lines(source), ["got accept"])


class Errors(ApiTest):
    def test_name_the_file_the_line_and_the_cause(self):
        for source, cause in {
            "\nlocal x = = 1": "unexpected symbol",
            "function on_event()\nlocal x = nil .. 'a' end": "concatenate",
            "function on_capture_end()\nerror('at the end') end": "at the end",
            "function on_init()\nerror('plain', 0) end": "plain",
            "function on_init()\nerror({}) end": "table",
            "function on_init()\nchisel.request_field('proc.nam') end": "proc.name",
            "function on_init()\nchisel.request_field('fd.ip') end": "fd.ip",
            "function on_init()\nchisel.set_filter('proc.name') end": "set_filter",
            "function on_init()\nchisel.set_event_formatter('%nothing') end": "nothing",
            "function on_init()\nchisel.set_interval_ns(-1) end": "between",
            "function on_init()\nsysdig.get_machine_info() end": "on_capture_start",
            "function on_init()\nsysdig.set_output_format('xml') end": "hexascii",
            "function on_init()\nevt.get_num() end": "no event",
            "function on_init()\nsysdig.udp_send('x') end": "udp_setpeername",
            "function on_init()\nsysdig.udp_setpeername('not an address', 1) end": "not an IP address",
            "function on_event()\nevt.field('proc.name') end": "request_field",
            "function on_event()\nchisel.exec('ps') end": "on_init",
            "function on_event()\nsysdig.get_thread_table('evt.num=1') end": "evt.num",
            "function on_event()\nsysdig.add_ts('soon', '1') end": "soon",
            "require 'common' function on_init()\nlocal x = format_bytes(nil) end": "compare",
        }.items():
            with self.subTest(source):
                message = self.failure(source)
                self.assertIn("mine.lua:2:", message)
                self.assertIn(cause, message)

    def test_a_callback_that_does_not_return_true_ends_the_run(self):
        for name in "on_init", "on_capture_start", "on_interval":
            with self.subTest(name):
                self.assertIn(name, self.failure(f"chisel.set_interval_s(1) function {name}() end"))
        self.assertIn("on_interval", self.failure("chisel.set_interval_s(1)"))

    def test_the_end_callback_runs_after_an_error(self):
        name = self.chisel("function on_event() error('broken') end function on_capture_end() print('end') end")
        result = self.attempt(web_story(), "-c", name)
        self.assertEqual((result.status, result.stdout), (1, "end\n"))

    def test_a_cut_file_still_gives_the_table(self):
        cut = self.scratch / "cut.scap"
        cut.write_bytes(web_story().to_bytes()[:-10])
        result = self.sysdrill("-r", cut, "-j", "-c", "topprocs_net")
        self.assertEqual(result.status, 1)
        self.assertIn('["web","10",20075]', result.stdout)

    def test_an_exec_loop_is_refused(self):
        self.assertIn("32 times", self.failure("function on_init() chisel.exec('mine') end"))

    def test_a_mistyped_name_gets_a_suggestion(self):
        self.assertIn("did you mean topprocs_net", self.refusal(web_story(), "-c", "topproc_net"))

    def test_args_must_exist(self):
        (self.scratch / "bare.lua").write_text("")
        self.assertIn("args = {}", self.refusal(web_story(), "-c", "bare"))


class Arguments(ApiTest):
    OPTIONAL = "args = {{name = 'a', optional = true}, {name = 'b', optional = true}}" + ON_SET_ARG + COUNT_EVENTS
    FILTER = "args = {{name = 'f', argtype = 'filter', optional = true}}" + ON_SET_ARG

    def test_are_split_at_spaces_and_grouped_by_quotes(self):
        for word, values in {"x  y": ["x", "y"], "'x y' `it's`": ["x y", "it's"], "'' y": ["", "y"]}.items():
            with self.subTest(word):
                self.assertEqual(self.lines(self.OPTIONAL, word)[:2], [f"a=[{values[0]}]", f"b=[{values[1]}]"])

    def test_a_filter_is_not_taken_for_an_optional_one(self):
        self.assertEqual(self.lines(self.OPTIONAL, "evt.type=open"), ["4"])
        self.assertEqual(self.lines(self.OPTIONAL, "evt.type", "=", "open"), ["4"])
        self.assertEqual(self.lines(self.OPTIONAL, "out.scap", "evt.type=open"), ["a=[out.scap]", "4"])
        self.assertEqual(self.lines(self.OPTIONAL, "-n", "3"), ["3"])

    def test_a_mistyped_filter_is_refused(self):
        for words in ["proc.nam=curl"], ["not", "proc.nam=curl"], ["(proc.name=a or"], ["fd.nme", "contains", "x"]:
            with self.subTest(words):
                self.assertIn("^", self.failure(self.OPTIONAL, *words))
        self.assertIn("^", self.refusal(web_story(), "-c", "echo_fds", "proc.nam=curl"))
        for name in "echo_fds", "spy_logs", "spy_file", "vmstat", "httptop":
            with self.subTest(name):
                self.assertIn("procname=curl", self.refusal(web_story(), "-c", name, "procname=curl"))

    def test_a_filter_argument_takes_the_next_word_with_or_without_inner_quotes(self):
        for word in "'a=1 and b=2'", "a=1 and b=2":
            self.assertEqual(self.lines(self.FILTER, word), ["f=[a=1 and b=2]"])

    def test_too_few_or_too_many_show_the_usage(self):
        source = "args = {{name = 'a'}, {name = 'b', optional = true}}" + ON_SET_ARG
        self.assertIn("too few arguments; it takes: a [b]", self.failure(source))
        self.assertIn("too many", self.failure(source, "1 2 3"))
        self.assertIn("quote", self.failure(source, "'1"))

    def test_on_set_arg_must_exist_and_accept(self):
        self.assertIn("no on_set_arg", self.failure("args = {{name = 'a'}}", "x"))
        self.assertIn("refused 'x'", self.failure("args = {{name = 'a'}} function on_set_arg() end", "x"))


class Values(ApiTest):
    def fields(self, names, *words, story=None):
        prints = " ".join(f"show(evt.field(chisel.request_field('{name}')))" for name in names)
        source = f"""local function show(value) print(type(value), (tostring(value):gsub("%c", "^"))) end
            function on_event() {prints} end"""
        return [tuple(line.split("\t")) for line in self.lines(source, *words, story=story)]

    def test_have_their_types(self):
        expected = {
            "fd.sport": ("number", "80"), "fd.cip": ("string", "10.0.0.2"), "fd.is_server": ("boolean", "true"),
            "evt.latency": ("number", "1000"), "evt.arg.res": ("string", "33"), "evt.rawarg.res": ("number", "33"),
            "evt.time": ("string", "22:13:21.000001000"), "proc.aname[1]": ("string", "init"),
            "syslog.message": ("nil", "nil"), "evt.buffer": ("string", "GET /big HTTP/1.1..Host: shop...."),
            "evt.rawarg.data": ("string", "GET /big HTTP/1.1^^Host: shop^^^^"),
        }
        self.assertEqual(dict(zip(expected, self.fields(expected, "evt.type=read and evt.dir=<"))), expected)

    def test_a_nil_handle_gives_nil_and_handles_are_shared(self):
        self.assertEqual(self.evaluate("evt.field(nil)", "chisel.request_field('fd.num') == early",
                                       setup="early = chisel.request_field('fd.num')"), ["nil", "true"])

    def test_traced_names_arrive_printable(self):
        story = Story()
        story.thread(7, HOSTILE[:15], arguments=[HOSTILE]).open(b"/" + HOSTILE, 1, 3)
        source = """require "common" function on_event()
            for _, name in ipairs({"proc.name", "proc.args", "fd.name", "evt.rawarg.name", "evt.args"}) do
                print(evt.field(chisel.request_field(name)))
            end
            print(json.encode(sysdig.get_thread_table())) end"""
        result = self.attempt(story, "-c", self.chisel(source), "evt.dir=<")
        self.assertRegex(result.stdout_bytes, rb"\A([ -~]*owned[ -~]*\n){6}\Z")

    def test_the_buffer_mode_can_be_set_unless_the_user_has(self):
        source = """function on_init() sysdig.set_output_format("base64") return true end
            function on_event() print(evt.field(chisel.request_field("evt.buffer"))) end"""
        words = "evt.dir=< and evt.type=write and fd.num=4"
        self.assertEqual(self.lines(source, words), ["c2VydmVkIC9iaWcK"])
        self.assertEqual(self.lines(source, "-A", words)[1], "served /big")


class Run(ApiTest):
    def test_facts(self):
        facts = {
            "sysdig.is_live()": "false", "sysdig.is_tty()": "false", "sysdig.get_terminal_info().width": "-1",
            "sysdig.is_print_container_data()": "false", "sysdig.get_output_format()": "normal",
            "sysdig.get_filter()": "", "sysdig.get_evtsource_name():match('story.scap$')": "story.scap",
            "sysdig.get_machine_info().hostname": "story", "sysdig.get_machine_info().num_cpus": "4",
            "sysdig.get_machine_info().memory_size_bytes": str(1 << 30), "sysdig.get_machine_info().max_pid": "32768",
            "sysdig.get_firstevent_ts()": "1700000000000000000", "sysdig.get_lastevent_ts()": "1700000001030007000",
            "sysdig.get_read_progress()": "100", "sysdig.make_ts(1700000000, 1)": "1700000000000000001",
            "sysdig.add_ts('1700000000000000001', '2')": "1700000000000000003",
            "sysdig.subtract_ts('1700000000000000003', '1700000000000000001')": "2",
            "sysdig.set_snaplen(100000)": "", "sysdig.set_fatfile_dump_mode(true)": "",
        }
        self.assertEqual(dict(zip(facts, self.evaluate(*facts))), facts)

    def test_options_show(self):
        self.assertEqual(self.evaluate("sysdig.get_output_format()", "sysdig.is_print_container_data()",
                                       "sysdig.get_filter()", options=["-j", "-A", "-pc", "fd.num=5"]),
                         ["json", "true", "fd.num=5"])

    def test_a_global_filter_adds_to_the_command_lines(self):
        source = "function on_init() sysdig.set_filter('evt.type=open') return true end " + COUNT_EVENTS
        self.assertEqual(self.lines(source, "evt.dir=<"), ["2"])

    def test_the_log_shows_only_under_debug(self):
        name = self.chisel("function on_init() sysdig.log('a note', 'info') return true end")
        self.assertNotIn("a note", self.attempt(web_story(), "-c", name).stderr)
        self.assertIn("a note", self.attempt(web_story(), "-D", "-c", name).stderr)

    def test_udp_reaches_its_destination(self):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as collector:
            collector.bind(("127.0.0.1", 0))
            collector.settimeout(60)
            self.evaluate(f"sysdig.udp_setpeername('127.0.0.1', '{collector.getsockname()[1]}')",
                          "sysdig.udp_send('a\\0b')")
            self.assertEqual(collector.recv(100), b"a\0b")


class Tables(ApiTest):
    def table(self, call):
        source = f"require 'common' function on_event() print(json.encode({call})) sysdig.end_capture() end"
        return self.records(web_story(), "-c", self.chisel(source), "evt.type=read")[0]

    def test_a_thread(self):
        thread = self.table("sysdig.get_thread_table()[10]")
        del thread["fdtable"], thread["flags"]
        self.assertEqual(thread, {
            "tid": 10, "pid": 10, "ptid": 1, "fdlimit": 1024, "uid": 0, "gid": 0, "nchilds": 1, "vmsize_kb": 2048,
            "vmrss_kb": 512, "vmswap_kb": 0, "pfmajor": 3, "pfminor": 4, "comm": "web", "exe": "web",
            "username": "root", "clone_ts": "0", "args": ["-g", "daemon off"], "env": ["TERM=dumb"]})

    def test_descriptors_which_threads_share(self):
        self.assertEqual(self.table("{unpack(sysdig.get_thread_table()[11].fdtable, 3, 5)}"), [
            {"name": "10.0.0.1:80", "type": "ipv4", "sip": "10.0.0.1", "sport": 80, "is_server": True, "l4proto": "tcp"},
            {"name": "/var/log/web.log", "type": "file"},
            {"name": "10.0.0.2:5000->10.0.0.1:80", "type": "ipv4", "sip": "10.0.0.1", "sport": 80, "cip": "10.0.0.2",
             "cport": 5000, "is_server": True, "l4proto": "tcp"}])

    def test_filters_and_reductions(self):
        self.assertEqual(self.table("sysdig.get_thread_table('proc.name=init')[1].comm"), "init")
        self.assertIsNone(self.table("sysdig.get_thread_table('fd.num=4')[1]"))
        self.assertEqual(self.table("sysdig.get_thread_table('fd.num=4')[10].fdtable[5] == nil"), True)
        self.assertEqual(self.table("sysdig.get_thread_table_nofds('fd.num=4')[10].fdtable"), [])
        self.assertEqual(self.table("sysdig.get_thread_table_barebone()[10].fdtable[4]"), [])
        self.assertEqual(self.table("sysdig.get_thread_table_barebone_nofds()[11]"), {"tid": 11, "pid": 10, "fdtable": []})

    def test_containers(self):
        self.assertEqual(self.table("sysdig.get_container_table()"),
                         [{"id": "a" * 12, "name": "shop", "image": "nginx:1", "type": "docker"}])


class Modules(ApiTest):
    def test_common(self):
        results = {
            "extend_string('abc', 5) .. extend_string('abcdef', 3) .. '|'": "abc  ab |",
            "table.concat(split('a,,b,', ','), '|')": "a||b|", "table.concat(split('a1b22c', '%d+'), '|')": "a|b|c",
            "starts_with('abc', 'ab'), ends_with('abc', ''), ends_with('abc', '.')": "true\ttrue\tfalse",
            "format_bytes(1024), format_bytes(1025), format_bytes(5 * 2^30)": "1024B\t1.00KB\t5.00G",
            "format_time_interval(1109e6), format_time_interval(37.9e6), format_time_interval(4139e3)": "1.10s\t37ms\t4.13ms",
            "format_time_interval(407900), format_time_interval(3079), format_time_interval(999)": "407us\t3.07us\t999ns",
            "ts_to_str(12, 34), ONE_S_IN_NS, ONE_MS_IN_NS, ONE_US_IN_NS": "12000000034\t1000000000\t1000000\t1000",
            "pairs_top_by_val({b = 2, a = 2, c = 1}, 1, function(t, x, y) return t[x] > t[y] end)()": "a\t2",
            "parse_numeric_input('1.5', 'n')": "1.5", "#concattable({1}, {2, 3})": "3",
            "typeof(copytable(setmetatable({}, {_NAME = 'Point'}))), typeof(1)": "Point\tnumber",
            "st({1, k = {'v'}}, 't', true)": 't = { 1 = 1, k = { 1 = "v", }, }',
            "json.decode('{\"a\":[7]}').a[1], json == require 'dkjson'": "7\ttrue",
        }
        self.assertEqual(dict(zip(results, self.evaluate(*results, setup="require 'common'"))), results)
        self.assertIn("size must be a number", self.failure("require 'common' parse_numeric_input('x', 'size')"))

    def test_print_sorted_table(self):
        source = """require "common" function on_capture_end()
            print_sorted_table({["b\\1\\1y\\1\\1z"] = 5e8, ["a\\1\\1y\\1\\1z"] = 5e8, ["c\\1\\1y\\1\\1z"] = 1}, 1, 2, 1e9, {
                key_fld = {"k", "l", "m"}, key_desc = {"K", "L", "M"}, value_fld = "v", value_desc = "V",
                value_units = "timepct", top_number = 2, output_format = sysdig.get_output_format()}) end"""
        self.assertEqual(self.lines(source), [f"{'V':20}{'K':20}{'L':20}{'M':20}", "-" * 80,
                                              f"{'50.00%':20}{'a':20}{'y':20}z", f"{'50.00%':20}{'b':20}{'y':20}z"])
        table, = self.records(web_story(), "-c", "mine")
        self.assertEqual((table["ts"], table["data"][0]), ("1000000002", ["a", "y", "z", 5e8]))
        self.assertEqual([(column["name"], column["is_key"]) for column in table["info"]],
                         [("k", True), ("l", True), ("m", True), ("v", False)])

    def test_print_sorted_table_with_one_string_for_its_key(self):
        source = """require "common" function on_capture_end()
            print_sorted_table({a = 5}, 1, 2, 1e9, {key_fld = "k", key_desc = "K", value_fld = "v", value_desc = "V",
                value_units = "none", top_number = 0, output_format = sysdig.get_output_format()}) end"""
        self.assertEqual(self.lines(source), [f"{'V':20}{'K':20}", "-" * 80, f"{'5':20}a"])
        table, = self.records(web_story(), "-c", "mine")
        self.assertEqual(table["info"][0], {"name": "k", "desc": "K", "is_key": True})

    def test_statsd(self):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as collector:
            collector.bind(("127.0.0.1", 0))
            collector.settimeout(60)
            self.lines(f"""local client = require "statsd" {{port = {collector.getsockname()[1]}, namespace = "app"}}
                client:gauge("a", 1.5) client:counter("b", 2) client:increment("c") client:decrement("d", 3)
                client:timer("e", 4) client:histogram("f", 5) client:meter("g:1|c\\nh", 6)""")
            self.assertEqual([collector.recv(100).decode() for _ in range(7)], [
                "app.a:1.5|g", "app.b:2|c", "app.c:1|c", "app.d:-3|c", "app.e:4|ms", "app.f:5|h", "app.g_1_c_h:6|m"])

    def test_ansiterminal(self):
        source = """local t = require "ansiterminal" print(t.red)
            t.enable_color(true) print(t.red .. t.onwhite .. t.reset) t.enable_color(false) print(t.red)
            t.clearscreen() t.moveto(1, 2) t.moveup(3) t.clearline() t.hidecursor() t.showcursor() t.setfgcol(4)
            t.setbgcol(5)"""
        self.assertEqual([line.replace("\x1b[", "<") for line in self.lines(source)],
                         ["nil", "<31m<47m<0m", "", "<2J<1;2H<3F<2K<?25l<?25h<38;5;4m<48;5;5m"])

    def test_http(self):
        source = """require "http" function on_init() http_init() return true end
            function on_event() run_http_parser(evt, function(t)
                print(t.request.method, t.request.url, t.response.code, t.response.length, t.dir, t.container,
                    t.response.ts >= t.request.ts, evt.field(datetime_field))
            end) end
            print(parse_request("GET /a HTTP/1.1..Host: b.c..Accept: d").url,
                parse_response("HTTP/1.1 404 No..Content-Length: 12....").length)"""
        self.assertEqual(self.lines(source), [
            "b.c/a\t12", "GET\tshop/big\t200\t20000\t<\tshop\ttrue\t2023-11-14 22:13:21.000004000"])

    def test_a_user_of_http_may_replace_its_filter_and_read_the_response(self):
        source = """require "http" function on_init() http_init() chisel.set_filter("fd.port=%d") return true end
            function on_event() run_http_parser(evt, function()
                print(evt.field(buffer_field):sub(1, 12), evt.field(dir_field))
            end) end"""
        self.assertEqual([self.lines(source % port) for port in (80, 81)], [["HTTP/1.1 200\twrite"], []])

    def test_a_c_module_loads(self):
        if self.attempt(web_story(), "-c", self.chisel("assert(package.searchpath('cjson', package.cpath))")).status:
            raise unittest.SkipTest("lua-cjson is not installed")
        self.assertEqual(self.evaluate("require('cjson').encode({1, 'a'})"), ['[1,"a"]'])


class Search(ApiTest):
    def test_places_come_in_order(self):
        places = ["second", "first", ".", "chisels", ".chisels"]
        for place in places:
            self.chisel(f"print('{place}')", f"{place}/topconns")
        for place in places:
            self.assertEqual(self.output(web_story(), "-c", "topconns", env={"SYSDIG_CHISEL_DIR": "first;;second"}),
                             place + "\n")
            (self.scratch / place / "topconns.lua").unlink()
        self.assertIn("19.60KB", self.output(web_story(), "-c", "topconns"))

    def test_a_path_works_with_or_without_its_extension_and_finds_modules_beside_it(self):
        self.chisel("print('found')", "far/helper")
        self.chisel("require 'helper'", "far/away")
        for name in "far/away", "far/away.lua", str(self.scratch / "far/away"):
            self.assertEqual(self.output(web_story(), "-c", name), "found\n")

    def test_stock_chisels_take_no_module_from_the_current_folder(self):
        self.chisel("error('planted')", "sysdrill/top")
        self.chisel("error('planted')", "common")
        self.assertIn("19.60KB", self.output(web_story(), "-c", "topconns", "-c", "lscontainers"))

    def test_a_file_with_a_bom_and_crlf_loads(self):
        (self.scratch / "saved.lua").write_bytes(b"\xef\xbb\xbfargs = {}\r\nprint('\xc3\xa9')\r\n")
        self.assertEqual(self.output(web_story(), "-c", "saved"), "é\n")

    def test_listings(self):
        described = "description = 'At length.' short_description = 'In short' category = 'Mine' "
        self.chisel(described + "args = {{name = 'n', description = 'A count.', argtype = 'int', optional = true}}",
                    ".chisels/shown")
        self.chisel(described + "hidden = true", ".chisels/secret")
        self.chisel("error('broken')", ".chisels/broken")
        self.chisel(described, "here")
        listing = self.output(web_story(), "-cl")
        self.assertRegex(listing, r"Category: Mine\n-+\nshown +In short\n\n")
        self.assertEqual(listing.count("\ntopprocs_net "), 1)
        self.assertNotIn("table_generator", listing)
        self.assertRegex(self.output(web_story(), "-i", "shown"), r"(?s)At length.*-c shown \[n\].*\[int\] n +A count")
        self.refusal(web_story(), "-i", "absent")
