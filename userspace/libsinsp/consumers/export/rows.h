/* Prints a table's rows as flat JSON objects. A column that has no value is left out. */
#ifndef SINSP_CONSUMERS_EXPORT_ROWS_H
#define SINSP_CONSUMERS_EXPORT_ROWS_H

#include "consumers/export/columns.h"
#include "questions/format/clock.h"

#include <sinsp/plan.h>

#define PRINTED_THREADS 256
/* The kind of a value that the exporter does not have. */
#define EXPORT_ABSENT SINSP_VARYING

struct row_printer {
    struct printed_column {
        struct sinsp_field *field;
        char key[32]; /* with a comma before it and a colon after */
        size_t key_size;
        bool is_time;
    } columns[EXPORT_COLUMN_LIMIT];
    size_t count;
    size_t first_of_thread; /* the columns from here on depend on the thread alone */
    struct printed_thread {
        uint64_t generation;
        struct sinsp_text text;
    } threads[PRINTED_THREADS];
    struct clock_cache clock;
};

bool row_printer_init(struct row_printer *printer, struct sinsp *sinsp, const struct export_schema *schema,
                      struct scap_error *error);
void row_printer_free(struct row_printer *printer);
void row_printer_declare(const struct row_printer *printer, struct sinsp_reader *reader);

/* `given` has the values of the columns that have no field, in order. `event` may be NULL if none has. */
void row_print(struct row_printer *printer, struct sinsp_event *event, const struct sinsp_value *given,
               struct sinsp_text *text);

#endif
