#include "summary.h"

#include <sinsp/sinsp.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define ROW_LIMIT 100
#define RULE "----------------------\n"

struct row {
    const char *name;
    bool is_exit;
    uint64_t count;
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : a->is_exit - b->is_exit;
}

void summary_print(const struct summary *summary)
{
    struct row rows[SCAP_TYPE_LIMIT];
    size_t count = 0;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        if (!summary->counts[type])
            continue;
        /* Several types can share a name, as the versions of execve do. */
        struct row row = {scap_type_info(type)->name, scap_type_is_exit(type), 0};
        size_t at = 0;
        while (at < count && (rows[at].is_exit != row.is_exit || strcmp(rows[at].name, row.name) != 0))
            at++;
        if (at == count)
            rows[count++] = row;
        rows[at].count += summary->counts[type];
    }
    qsort(rows, count, sizeof rows[0], compare_rows);

    printf(RULE "%-16s#Calls\n" RULE, "Event");
    for (size_t i = 0; i < count && i < ROW_LIMIT; i++)
        printf("%c %-16.16s%" PRIu64 "\n", rows[i].is_exit ? '<' : '>', rows[i].name, rows[i].count);
}
