#include "consumers/rules/priority.h"

#include "questions/filter/ascii.h"
#include "questions/filter/scanner.h"

#define SEVERITY_INFORMATIONAL 6

static const char *const names[] = {"Emergency", "Alert",  "Critical",      "Error",
                                    "Warning",   "Notice", "Informational", "Debug"};

const char *priority_name(unsigned severity)
{
    return names[severity];
}

bool priority_parse(struct scap_bytes name, unsigned *severity, struct scap_error *error)
{
    name = bytes_trimmed(name);
    for (*severity = 0; *severity <= SEVERITY_DEBUG; ++*severity)
        if (bytes_equal_in_any_case(name, bytes_of(names[*severity])) ||
            (*severity == SEVERITY_INFORMATIONAL && bytes_equal_in_any_case(name, bytes_of("info"))))
            return true;
    return scap_fail(
        error,
        "\"%.*s\" is no priority; use emergency, alert, critical, error, warning, notice, info or "
        "debug",
        SHOWN(name));
}
