"""Drives a full-screen program in tmux, on the host or in a guest."""

import re
import shlex
import time
from typing import Callable

from .guest import Result


class Terminal:
    """`run` runs bash text. When the program ends, the shell prints its status and the terminal's modes."""

    def __init__(self, run: Callable[[str], Result], socket: str, command: str, columns: int = 80,
                 lines: int = 24, patience: float = 30) -> None:
        self.run, self.socket, self.patience = run, socket, patience
        script = (f"before=$(stty -g); trap : INT; LC_ALL=C.UTF-8 {command}; status=$?; "
                  '[ $(stty -g) = $before ] && echo "status $status, modes restored"; sleep 600')
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(lines), "bash", "-c", script)

    def tmux(self, *words: str) -> str:
        result = self.run(shlex.join(["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words]))
        assert result.status == 0, result
        return result.stdout

    def close(self) -> None:
        self.tmux("kill-server")

    def text(self, with_colors: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *["-e"] * with_colors)

    def wait_for(self, pattern: str) -> str:
        """Gives the screen once it matches. ^ and $ are the ends of a line."""
        start = time.monotonic()
        while not re.search(pattern, text := self.text(), re.M):
            assert time.monotonic() < start + self.patience, f"the screen never matched {pattern!r}:\n{text}"
            time.sleep(0.01 + (time.monotonic() - start) / 10)
        return text

    def press(self, *keys: str, until: str) -> str:
        """Keys have tmux's names, and any other word is typed."""
        self.tmux("send-keys", *keys)
        return self.wait_for(until)

    def drag(self, start: tuple[int, int], end: tuple[int, int], until: str, times: int = 1) -> str:
        """Places are (column, line), from 0."""
        is_sgr = self.tmux("display-message", "-p", "#{mouse_sgr_flag}") == "1\n"
        report = ""
        for (column, line), is_press in (start, True), (end, False):
            if is_sgr:
                report += f"\x1b[<0;{column + 1};{line + 1}{'M' if is_press else 'm'}"
            else:
                report += f"\x1b[M{' ' if is_press else '#'}{chr(33 + column)}{chr(33 + line)}"
        return self.press("-l", report * times, until=until)

    def click(self, column: int, line: int, until: str, times: int = 1) -> str:
        return self.drag((column, line), (column, line), until, times)
