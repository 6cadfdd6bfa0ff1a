"""A filtered recording keeps out the secrets of the processes that never matched."""

from chisel_stories import Story, c_text, i64, u32
from harness import HostTest


def execute(thread, name, argument, environment):
    thread.call(292, [c_text(name)], [
        i64(0), c_text(name), c_text(argument), i64(thread.tid), i64(thread.tid), i64(1), c_text("/"), i64(1024), i64(0),
        i64(0), u32(0), u32(0), u32(0), c_text(name), b"", c_text(environment), u32(0), i64(1), u32(0)])


class Bystanders(HostTest):
    """Every thread of a story starts with the environment TERM=dumb."""

    def setUp(self):
        story = Story()
        story.event(-1, 272, [c_text('{"container": {"id": "aaaaaaaaaaaa", "type": 0, "env": ["API_KEY=k"]}}')])
        story.thread(1, "init", arguments=["--init-argument"])
        story.thread(2, "idle", parent=1, arguments=["--idle-argument"]).has_file(3, "/idle/file")
        stranger, reader = story.thread(3, "sh", parent=1), story.thread(4, "sh", parent=1).has_file(7, "/inherited")
        execute(stranger, "mysql", "--stranger-argument", "DB_PASSWORD=x")
        stranger.open("/stranger/file", 1, 3)
        execute(reader, "env", "--", "ON_THE_WAY=y")
        execute(reader, "cat", "-n", "READER=z")
        reader.read(7, "text")
        stranger.exit()
        self.source = self.scratch / "source"
        self.source.write_bytes(story.to_bytes())

    def recorded(self, *words):
        for old in self.scratch.glob("out*"):
            old.unlink()
        result = self.sysdrill("-r", self.source, "-w", self.scratch / "out", "-q", *words)
        self.assertEqual(result.status, 0, result)
        return b"".join(path.read_bytes() for path in sorted(self.scratch.glob("out*")))

    def assert_reader_is_whole(self, recording):
        self.assertEqual(self.sysdrill("-r", "-", "-p", "%proc.pname %proc.cmdline %proc.env %fd.name", "evt.type=read",
                                       stdin=recording).stdout, "init cat -n READER=z /inherited\n" * 2)

    def test_a_whole_recording_has_everything(self):
        for words in [[], ["-d", "proc.name=cat"]]:
            for text in [b"DB_PASSWORD=x", b"TERM=dumb", b"API_KEY=k", b"--stranger-argument", b"/idle/file"]:
                self.assertIn(text, self.recorded(*words))

    def test_no_filtered_recording_has_the_environment_of_a_process_that_never_matched(self):
        (self.scratch / "rules.yaml").write_text(
            "- {rule: r, desc: d, condition: evt.type=read and evt.dir exists, output: o, priority: INFO}")
        for words in [["proc.name=cat"], ["evt.type=read"], ["-e", "1", "evt.type=read"], ["--rules", self.scratch / "rules.yaml"]]:
            with self.subTest(words):
                recording = self.recorded(*words)
                for secret in [b"DB_PASSWORD", b"TERM=dumb", b"ON_THE_WAY", b"API_KEY"]:
                    self.assertNotIn(secret, recording)
                self.assert_reader_is_whole(recording)

    def test_a_suppressed_process_keeps_its_environment_too(self):
        self.assertNotIn(b"DB_PASSWORD", self.recorded("-U", "mysql"))

    def test_filtering_again_takes_out_what_the_first_filter_let_in(self):
        self.source.write_bytes(self.recorded("evt.type in (read, open)"))
        self.assertIn(b"DB_PASSWORD", self.source.read_bytes())
        self.assertNotIn(b"DB_PASSWORD", recording := self.recorded("evt.type=read"))
        self.assert_reader_is_whole(recording)

    def test_a_filtered_process_list_has_only_an_ancestors_name(self):
        recording = self.recorded("--filter-proclist", "proc.name=cat")
        for secret in [b"DB_PASSWORD", b"TERM=dumb", b"-argument", b"/idle/file", b"/stranger/file", b"mysql", b"idle"]:
            self.assertNotIn(secret, recording)
        self.assert_reader_is_whole(recording)
