/* The export's schema. It only grows: a column keeps its name, type and meaning. */
#ifndef SINSP_CONSUMERS_EXPORT_COLUMNS_H
#define SINSP_CONSUMERS_EXPORT_COLUMNS_H

#include <sinsp/text.h>

enum export_table {
    EXPORT_EVENTS,
    EXPORT_CONNECTIONS,
    EXPORT_REQUESTS,
    EXPORT_PROCESSES,
    EXPORT_TABLE_COUNT,
};

#define EXPORT_COLUMN_LIMIT 32

struct export_column {
    const char *name;  /* NULL after the last */
    const char *type;  /* in the SQL of both DuckDB and Spark */
    const char *field; /* NULL if the exporter gives the value */
};

struct export_schema {
    const char *name;
    struct export_column columns[EXPORT_COLUMN_LIMIT];
};

extern const struct export_schema export_schemas[EXPORT_TABLE_COUNT];

/* Append the statements that make a view of each table. */
void export_views_for_duckdb(struct sinsp_text *text);
void export_views_for_spark(struct sinsp_text *text);

#endif
