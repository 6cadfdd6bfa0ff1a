std = "luajit"
max_line_length = 110

-- A chisel defines its description and callbacks as globals, which the host reads.
read_globals = { "sysdig", "chisel", "evt", "sysdrill" }
allow_defined_top = true
ignore = { "131" }
