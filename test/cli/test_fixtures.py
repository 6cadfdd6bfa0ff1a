"""Recordings made by earlier builds still give the right answers."""

import json

from harness import FIXTURES, HostTest, known_load


class Recordings(HostTest, known_load.RightAnswers):
    name = "servers-0.1"
    facts = known_load.Facts(**json.loads((FIXTURES / f"{name}.json").read_text()))

    def outputs(self, question):
        result = self.sysdrill("-r", FIXTURES / f"{self.name}.scap.zst", "-j", *known_load.QUESTIONS[question].split())
        self.assertEqual(result.status, 0, result)
        return {self.name: result.stdout}
