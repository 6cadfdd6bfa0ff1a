#include "consumers/export/columns.h"

#define TIME "TIMESTAMP"
#define NUMBER "BIGINT"
#define TEXT "STRING"
#define TRUTH "BOOLEAN"

/* clang-format off */
#define ENDS \
    {"client_ip", TEXT, "fd.cip"}, {"client_port", NUMBER, "fd.cport"}, \
    {"server_ip", TEXT, "fd.sip"}, {"server_port", NUMBER, "fd.sport"}
/* These come last, where they are printed once for each thread. */
#define WHO \
    {"pid", NUMBER, "proc.pid"}, {"process", TEXT, "proc.name"}, {"user_name", TEXT, "user.name"}, \
    {"unit", TEXT, "proc.unit"}, {"container_id", TEXT, "container.id"}, {"container", TEXT, "container.name"}, \
    {"namespace", TEXT, "k8s.ns.name"}, {"pod", TEXT, "k8s.pod.name"}

const struct export_schema export_schemas[EXPORT_TABLE_COUNT] = {
    [EXPORT_EVENTS] = {"events", {
        {"time", TIME, "evt.rawtime"}, {"type", TEXT, "evt.type"}, {"is_repeat", TRUTH, NULL},
        {"latency_ns", NUMBER, NULL}, {"error", TEXT, NULL}, {"result", NUMBER, "evt.rawres"},
        {"is_uring", TRUTH, "evt.is_uring"}, {"direction", TEXT, "evt.io_dir"}, {"bytes", NUMBER, "evt.io_bytes"},
        {"fd", NUMBER, "fd.num"}, {"fd_type", TEXT, "fd.type"}, {"fd_name", TEXT, "fd.name"},
        {"path", TEXT, "fs.path.name"}, ENDS, {"args", TEXT, "evt.args"}, {"tid", NUMBER, "thread.tid"}, WHO}},
    [EXPORT_CONNECTIONS] = {"connections", {
        {"time", TIME, NULL}, {"duration_ns", NUMBER, NULL}, {"protocol", TEXT, NULL}, {"side", TEXT, NULL},
        {"client_ip", TEXT, NULL}, {"client_port", NUMBER, NULL}, {"server_ip", TEXT, NULL},
        {"server_port", NUMBER, NULL}, {"received", NUMBER, NULL}, {"sent", NUMBER, NULL}, {"outcome", TEXT, NULL},
        {"error", TEXT, NULL}, {"was_open", TRUTH, NULL}, {"is_open", TRUTH, NULL}, {"pid", NUMBER, NULL},
        {"process", TEXT, NULL}, {"container_id", TEXT, NULL}, {"container", TEXT, NULL}}},
    [EXPORT_REQUESTS] = {"requests", {
        {"time", TIME, "req.start"}, {"duration_ns", NUMBER, "req.duration"}, {"protocol", TEXT, "req.proto"},
        {"side", TEXT, "req.side"}, {"method", TEXT, "req.method"}, {"target", TEXT, "req.target"},
        {"status", TEXT, "req.status"}, {"failed", TRUTH, "req.failed"},
        {"request_bytes", NUMBER, "req.request_bytes"}, {"reply_bytes", NUMBER, "req.reply_bytes"}, ENDS,
        {"tid", NUMBER, "thread.tid"}, WHO}},
    [EXPORT_PROCESSES] = {"processes", {
        {"time", TIME, NULL}, {"change", TEXT, NULL}, {"exit_status", NUMBER, "death.status"},
        {"exit_signal", TEXT, "death.signal"}, {"exit_cause", TEXT, "death.cause"}, {"started", TIME, "proc.pid.ts"},
        {"ppid", NUMBER, "proc.ppid"}, {"exe", TEXT, "proc.exepath"}, {"command", TEXT, "proc.cmdline"},
        {"cwd", TEXT, "proc.cwd"}, {"uid", NUMBER, "user.uid"}, {"image", TEXT, "container.image"}, WHO}},
};
/* clang-format on */

/* `quote` stands around each type, after `between`. */
static void list_columns(struct sinsp_text *text, const struct export_schema *schema, const char *between,
                         const char *quote)
{
    for (const struct export_column *column = schema->columns; column->name; column++)
        sinsp_text_printf(text, "%s\n    %s%s%s%s%s", column == schema->columns ? "" : ",", column->name,
                          between, quote, column->type, quote);
}

void export_views_for_duckdb(struct sinsp_text *text)
{
    sinsp_text_printf(text, "-- In this folder: duckdb -init duckdb.sql\n");
    for (const struct export_schema *schema = export_schemas; schema < export_schemas + EXPORT_TABLE_COUNT;
         schema++) {
        sinsp_text_printf(text,
                          "CREATE OR REPLACE VIEW %s AS FROM read_json('%s/*/*/*.jsonl.zst', format = "
                          "'newline_delimited',\n"
                          "  hive_partitioning = true, hive_types = {host: STRING, day: DATE}, columns = {",
                          schema->name, schema->name);
        list_columns(text, schema, ": ", "'");
        sinsp_text_printf(text, "});\n");
    }
}

void export_views_for_spark(struct sinsp_text *text)
{
    sinsp_text_printf(text, "-- spark-sql --define export=THIS_FOLDER -i spark.sql\n");
    for (const struct export_schema *schema = export_schemas; schema < export_schemas + EXPORT_TABLE_COUNT;
         schema++) {
        sinsp_text_printf(text, "CREATE OR REPLACE TEMPORARY VIEW %s (", schema->name);
        list_columns(text, schema, " ", "");
        sinsp_text_printf(text,
                          ",\n    host STRING,\n    day DATE) USING json OPTIONS (path '${export}/%s');\n",
                          schema->name);
    }
}
