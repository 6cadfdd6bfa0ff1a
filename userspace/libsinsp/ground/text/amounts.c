#include "ground/text/amounts.h"

#include "ground/text/append.h"

struct unit {
    uint64_t from, size; /* it serves amounts from `from` on */
    const char *name;
};

/* `unit` is the greatest of a list that ends with a `from` of 0. */
static void text_amount(struct sinsp_text *text, uint64_t amount, const struct unit *unit)
{
    while (amount < unit->from)
        unit++;
    uint64_t whole = amount / unit->size, tenths = amount % unit->size * 10 / unit->size;
    text_unsigned(text, whole);
    if (tenths && whole < 10) {
        text_char(text, '.');
        text_unsigned(text, tenths);
    }
    text_char(text, ' ');
    text_string(text, unit->name);
}

void text_size(struct sinsp_text *text, uint64_t bytes)
{
    static const struct unit units[] = {
        {1ULL << 40, 1ULL << 40, "TiB"},
        {1 << 30, 1 << 30, "GiB"},
        {1 << 20, 1 << 20, "MiB"},
        {1 << 10, 1 << 10, "KiB"},
        {0, 1, "B"},
    };
    text_amount(text, bytes, units);
}

void text_duration(struct sinsp_text *text, uint64_t ns)
{
#define SECOND SCAP_NS_PER_SECOND
    static const struct unit units[] = {
        {SECOND * 86400 * 2, SECOND * 86400, "days"},
        {SECOND * 3600 * 2, SECOND * 3600, "h"},
        {SECOND * 60 * 2, SECOND * 60, "min"},
        {SECOND, SECOND, "s"},
        {1000000, 1000000, "ms"},
        {0, 1000, "us"},
    };
    text_amount(text, ns, units);
}
