std = "luajit"
max_line_length = 120

-- A chisel defines its description and callbacks as globals, which the host reads.
read_globals = { "sysdig", "chisel", "evt", "sysdrill" }
allow_defined_top = true
ignore = { "131" }

-- Chisels written for sysdig expect these modules to define globals.
files["chisels/lib/http.lua"] = { allow_defined = true }
