"""--strace and -o, on made-up captures and on those of a release."""

import re

from chisel_stories import ENOENT, HOSTILE, MILLISECOND, O_RDONLY, POLLIN, SECOND, ChiselTest, Story, i64, web_story


def story_of_two():
    story = Story()
    return story, story.thread(10, "web").has_file(3, "/log"), story.thread(20, "db").has_file(4, "/data")


class Lines(ChiselTest):
    def lines(self, story, *words):
        return self.output(story, "--strace", *words).splitlines()

    def test_each_call_is_one_line(self):
        self.assertEqual(self.lines(web_story(), "fd.name startswith /srv and evt.type in (open, close)"), [
            '10<web> open("/srv/missing", O_RDONLY) = -1 ENOENT <0.000001>',
            '10<web> open("/srv/big", O_RDONLY) = 6</srv/big> <0.000001>',
            "10<web> close(6</srv/big>) = 0 <0.000001>",
        ])

    def test_a_call_that_blocks_is_unfinished_before_what_follows_and_then_resumed(self):
        story, web, db = story_of_two()
        web.call(6, [i64(3), b"\x08\0\0\0"], None)
        story.time += 50 * MILLISECOND
        db.write(4, "a")
        story.time += SECOND
        db.write(4, "b")
        story.event(10, 7, [i64(2), b"hi"])
        self.assertEqual(self.lines(story), [
            '20<db> write(4</data>, "a", 1) = 1 <0.000001>',
            "10<web> read(3</log>, ?, 8) <unfinished ...>",
            '20<db> write(4</data>, "b", 1) = 1 <0.000001>',
            '10<web> <... resumed> read(3</log>, "hi", 8) = 2 <1.050002>',
        ])

    def test_a_call_that_never_returns_is_unfinished_at_the_end(self):
        story, web, _ = story_of_two()
        web.poll({3: POLLIN}, None)
        self.assertEqual(self.lines(story), ["10<web> poll([{fd=3</log>, events=POLLIN}], 1, 1000) <unfinished ...>"])

    def test_a_call_whose_exit_fails_the_filter_is_not_taken_for_blocked(self):
        story, web, db = story_of_two()
        web.write(3, "a")
        story.time += SECOND
        db.write(4, "b")
        self.assertEqual(self.lines(story, "evt.dir=>"), [])

    def test_many_threads_block_and_resume(self):
        story = Story()
        threads = [story.thread(tid, "worker") for tid in range(100, 400)]
        for thread in threads:
            thread.sleep(0)
            thread.call(134, [i64(SECOND)], None)
        story.time += SECOND
        for thread in reversed(threads):
            story.event(thread.tid, 135, [i64(0)])
        lines = self.lines(story)
        self.assertEqual([int(line[:3]) for line in lines if line.endswith("<unfinished ...>")], list(range(100, 400)))
        self.assertEqual(sum("<... resumed>" in line for line in lines), 300)
        self.assertEqual(len(lines), 900)

    def test_traced_text_stays_text(self):
        story = Story()
        thread = story.thread(10, HOSTILE[:15]).has_file(3, HOSTILE)
        thread.write(3, b'\x1b[2J"\\\n\x007')
        thread.open(HOSTILE, O_RDONLY, ENOENT)
        lines = self.lines(story)
        self.assertEqual(len(lines), 2)
        self.assertRegex("".join(lines), r"^[ -~]+$")
        self.assertIn(r'"\33[2J\"\\\n\0007"', lines[0])

    def test_options_choose_the_start_of_the_line_and_the_form_of_data(self):
        def line(*words):
            return self.lines(web_story(), *words, "fd.num=4")[0]

        self.assertRegex(line("-t", "r"), r"^1\.030\d+ 10<web> write\(")
        self.assertRegex(line("-pc"), r"^shop 10<web> write\(")
        self.assertRegex(line("-p", "[%proc.pid]"), r"^\[10\] write\(")
        self.assertIn(r'"\x73\x65\x72', line("-x"))

    def test_every_call_of_a_released_capture_has_a_line(self):
        capture = self.fixture("shell")
        lines = self.sysdrill("-r", capture, "--strace", "evt.type!=clone and evt.type!=vfork").stdout.splitlines()
        exits = self.sysdrill("-r", capture, "evt.dir=< and evt.type!=clone and evt.type!=vfork").stdout.splitlines()
        self.assertGreater(len(exits), 1000)
        self.assertEqual(sum(bool(re.search(r"\) = (?!\?$)", line)) for line in lines), len(exits))

    def test_it_prints_beside_a_recording(self):
        self.assertEqual(self.lines(web_story(), "-w", "copy.scap"), self.lines(web_story()))
        self.assertEqual(self.sysdrill("-r", self.scratch / "copy.scap", env={"TZ": "UTC"}).stdout, self.output(web_story()))

    def test_options_that_contradict_it_are_refused(self):
        self.assertIn("evt.call", self.refusal(web_story(), "--strace", "-j"))
        self.assertIn("give only one", self.refusal(web_story(), "--strace", "-q"))
        self.assertIn("give -w a file", self.refusal(web_story(), "--strace", "-w", "-"))


class OutputFile(ChiselTest):
    def test_it_takes_whatever_is_printed(self):
        mine = self.chisel('function on_event() print("a") io.write("b") io.stdout:write("c") return true end')
        file = self.scratch / "out"
        for words in ([], ["-j"], ["--strace"], ["-q", "-S"], ["-c", "topfiles_bytes"], ["-c", mine], ["--info"], ["-L"]):
            with self.subTest(words):
                printed = self.output(web_story(), *words)
                self.assertEqual(self.output(web_story(), *words, "-o", "out"), "")
                self.assertEqual(file.read_text(), printed)
                self.assertTrue(printed)
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.output(web_story(), "-o", "-"), self.output(web_story()))

    def test_a_mistake_spares_the_file(self):
        (self.scratch / "out").write_text("kept")
        for words in (["nonsense=1"], ["-p", "%nonsense"], ["-c", "nonsense"], ["-w", "out"], ["-w", "-"]):
            self.refusal(web_story(), "-o", "out", *words)
            self.assertEqual((self.scratch / "out").read_text(), "kept", words)

    def test_it_never_replaces_an_input(self):
        self.assertIn("would destroy the input", self.refusal(web_story(), "-o", "story.scap"))
        self.assertEqual((self.scratch / "story.scap").read_bytes(), web_story().to_bytes())

    def test_a_file_that_cannot_be_written_is_an_error(self):
        self.assertIn("cannot write to no/out: No such file", self.refusal(web_story(), "-o", "no/out"))
        self.assertIn("No space left", self.refusal(web_story(), "-o", "/dev/full"))
