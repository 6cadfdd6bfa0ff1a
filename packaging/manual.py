#!/usr/bin/env python3
"""manual.py VERSION turns the rows of `sysdrill --list-options`, on standard input, into the manual page."""

import sys

HEAD = r""".TH SYSDRILL 1 "" "sysdrill {version}"
.SH NAME
sysdrill, csysdrill \- trace, record and analyse Linux system calls
.SH SYNOPSIS
.B sysdrill
.RI [ OPTION "...] [" FILTER ]
.br
.B sysdrill
.RI [ OPTION "...] [" FILTER ]
.B \-\-run
.IR COMMAND " [" ARGUMENT ...]
.br
.B csysdrill
.RI [ OPTION "...] [" FILTER ]
.SH DESCRIPTION
.B sysdrill
shows what processes ask of the kernel, with the file, connection, user and container behind each call.
It prints events, records them in a capture file, summarises them with Lua scripts called chisels,
or matches them against rules.
It takes the commands, captures and chisels of
.BR sysdig (8).
Live capture needs root.
.PP
The words that are not options make a filter, such as
.BR "proc.name=nginx and evt.latency>10ms" .
.B sysdrill \-l
lists the fields.
.PP
.B csysdrill
is
.BR "sysdrill \-\-top" ,
with csysdig's meaning for four options:
.B \-v
is the view,
.B \-d
the delay, and
.B \-\-from
and
.B \-\-to
count rows.
.SH OPTIONS
"""

TAIL = r""".SH EXAMPLES
.TP
.B sysdrill \-c topprocs_net
Rank processes by network traffic.
.TP
.B sysdrill evt.failed=true \-\-run make
Show the calls that fail in one command and its descendants.
.TP
.B sysdrill \-w out.scap \-M 30 proc.name=nginx
Record nginx for 30 seconds.
.SH SEE ALSO
The manual is in
.I share/doc/sysdrill
under the installation prefix.
Its page
.I cli.md
has the environment variables and exit statuses.
.PP
.BR strace (1),
.BR lsof (8),
.BR tcpdump (8)
"""


def escape(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def paragraph(letter: str, name: str, value: str, optional: str, description: str) -> str:
    spellings = ", ".join(rf"\fB{escape(dashes + word)}\fR" for dashes, word in (("-", letter), ("--", name)) if word)
    if value:
        spellings += rf"[=\fI{escape(value)}\fR]" if optional == "1" else rf" \fI{escape(value)}\fR"
    return f".TP\n{spellings}\n\\&{escape(description)}\n"


def main() -> None:
    page = [HEAD.format(version=sys.argv[1])]
    section = ""
    for row in sys.stdin:
        heading, *option = row.rstrip("\n").split("\t")
        if heading != section:
            page.append(f".SS {heading}\n")
            section = heading
        page.append(paragraph(*option))
    if not section:
        sys.exit("manual.py: there are no options on standard input")
    sys.stdout.write("".join([*page, TAIL]))


if __name__ == "__main__":
    main()
