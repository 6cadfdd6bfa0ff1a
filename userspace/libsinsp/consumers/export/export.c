/* Chooses the rows of each table. */
#include <sinsp/export.h>

#include "consumers/export/partition.h"
#include "consumers/export/rows.h"
#include "ground/folders.h"
#include "pipeline/pipeline.h"

#include <sinsp/conns.h>
#include <sinsp/tables.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* A live file gets its name, and so becomes visible to queries, after this long. */
#define LIVE_FILE_SECONDS 300

#define NUMBER(value) ((struct sinsp_value){SINSP_SIGNED, .number = (int64_t)(value)})
#define TRUTH(value) ((struct sinsp_value){SINSP_BOOL, .number = (value)})
#define BYTES(value) ((struct sinsp_value){SINSP_STRING, .bytes = (value)})
#define TEXT(value) BYTES((value) ? bytes_of(value) : NO_BYTES)
#define ABSENT ((struct sinsp_value){EXPORT_ABSENT, {0}})

static const char *const filters[EXPORT_TABLE_COUNT] = {
    [EXPORT_EVENTS] = "evt.dir=< or evt.type in (signaldeliver, procexit, drop)",
    [EXPORT_REQUESTS] = "evt.type=request",
    [EXPORT_PROCESSES] =
        "death.cause exists or (evt.dir=< and evt.type in (clone, clone3, fork, vfork, execve, execveat) and "
        "evt.rawres=0 and thread.ismain=true)",
};

struct export
{
    struct sinsp_pipeline *pipeline;
    struct sinsp *sinsp;
    struct sinsp_conns *conns;
    struct sinsp_field *error_name, *latency;
    char host[sizeof((struct scap_machine){0}.hostname)];
    uint64_t latest_row; /* the number of the event */
    struct scap_error *error;
    bool has_failed;
    struct table {
        struct sinsp_filter *filter;
        struct row_printer printer;
        struct partition partition;
        bool has_file;
    } tables[EXPORT_TABLE_COUNT];
};

static uint64_t now_of(const struct export *export)
{
    const struct sinsp *sinsp = export->sinsp;
    if (sinsp->last_time)
        return sinsp->last_time;
    return export->pipeline->is_live ? sinsp_clock(sinsp) : sinsp->stream.opening_time;
}

static const char *host_of(const struct export *export)
{
    const struct scap_machine *machine = sinsp_machine(export->sinsp);
    return machine ? machine->hostname : "";
}

static bool add_row(struct export *export, enum export_table which, struct sinsp_event *event,
                    const struct sinsp_value *given, struct scap_error *error)
{
    struct table *table = &export->tables[which];
    if (!partition_enter(&table->partition, export->host, now_of(export), error))
        return false;
    row_print(&table->printer, event, given, &table->partition.rows);
    return table->has_file = true;
}

/* A transfer comes once for each side. Only its first row has what would be wrong to count twice. */
static bool add_event(struct export *export, struct sinsp_event *event, bool is_repeat,
                      struct scap_error *error)
{
    struct sinsp_value given[] = {TRUTH(is_repeat), ABSENT, ABSENT};
    int64_t result;
    if (!is_repeat && event_enter(event))
        given[1] = NUMBER(event_latency(event));
    if (!is_repeat && event_result(event, &result) && result < 0 &&
        !sinsp_field_value(export->error_name, event, &given[2]))
        given[2] = ABSENT;
    return add_row(export, EXPORT_EVENTS, event, given, error);
}

static bool on_event(void *context, struct sinsp_event *event, struct scap_error *error)
{
    struct export *export = context;
    if (sinsp_filter_matches(export->tables[EXPORT_REQUESTS].filter, event))
        return add_row(export, EXPORT_REQUESTS, event, NULL, error);
    if (sinsp_filter_matches(export->tables[EXPORT_PROCESSES].filter, event)) {
        const char *change = event->info->effect == SCAP_EFFECT_CLONE  ? "fork"
                             : event->info->effect == SCAP_EFFECT_EXEC ? "exec"
                                                                       : "exit";
        if (!add_row(export, EXPORT_PROCESSES, event,
                     (struct sinsp_value[]){NUMBER(event->raw->time), TEXT(change)}, error))
            return false;
    }
    if (!sinsp_filter_matches(export->tables[EXPORT_EVENTS].filter, event))
        return true;
    bool is_repeat = export->latest_row == event->number;
    export->latest_row = event->number;
    return add_event(export, event, is_repeat, error);
}

static bool on_connection(void *context, const struct sinsp_connection *connection, struct scap_error *error)
{
    const struct sinsp_value given[] = {
        NUMBER(connection->start),         NUMBER(connection->duration),
        TEXT(connection->protocol),        BYTES(bytes_of(connection->is_server ? "server" : "client")),
        BYTES(connection->client_address), NUMBER(connection->client_port),
        BYTES(connection->server_address), NUMBER(connection->server_port),
        NUMBER(connection->received),      NUMBER(connection->sent),
        TEXT(connection->outcome),         TEXT(connection->error),
        TRUTH(connection->was_open),       TRUTH(connection->is_open),
        NUMBER(connection->pid),           BYTES(connection->process),
        BYTES(connection->container_id),   BYTES(connection->container_name),
    };
    return add_row(context, EXPORT_CONNECTIONS, NULL, given, error);
}

static enum sinsp_intake declare(void *context, struct sinsp_plan *plan)
{
    struct export *export = context;
    for (struct table *table = export->tables; table < export->tables + EXPORT_TABLE_COUNT; table++) {
        if (!table->filter)
            continue;
        struct sinsp_reader *reader = sinsp_plan_reader(plan, "the export");
        sinsp_reader_filter(reader, table->filter);
        row_printer_declare(&table->printer, reader);
        if (table == &export->tables[EXPORT_EVENTS])
            sinsp_reader_field(reader, export->latency);
    }
    return SINSP_EACH_SIDE;
}

static bool add_running_process(void *context, struct sinsp_event *row)
{
    struct export *export = context;
    const struct sinsp_value given[] = {NUMBER(now_of(export)), BYTES(bytes_of("running"))};
    struct sinsp_filter *filter = export->pipeline->filter;
    if (row->thread->tid == row->thread->process->pid && (!filter || sinsp_filter_matches(filter, row)))
        export->has_failed = !add_row(export, EXPORT_PROCESSES, row, given, export->error);
    return !export->has_failed;
}

static bool finish_files(struct export *export, struct scap_error *error)
{
    bool are_whole = true;
    for (struct table *table = export->tables; table < export->tables + EXPORT_TABLE_COUNT; table++)
        are_whole &= partition_finish(&table->partition, are_whole ? error : NULL);
    return are_whole;
}

static bool on_start(void *context, struct scap_error *error)
{
    struct export *export = context;
    snprintf(export->host, sizeof export->host, "%s", host_of(export));
    export->latest_row = 0;
    export->error = error;
    export->has_failed = false;
    return (sinsp_each_thread(export->sinsp, add_running_process, export) ||
            scap_fail(error, "out of memory")) &&
           !export->has_failed;
}

/* A recording of several files may hold those of several hosts. */
static bool on_new_tables(void *context, struct scap_error *error)
{
    struct export *export = context;
    return strcmp(export->host, host_of(export)) == 0 ||
           (finish_files(export, error) && on_start(export, error));
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    struct export *export = context;
    (void)is_idle;
    for (struct table *table = export->tables;
         export->pipeline->is_live && table < export->tables + EXPORT_TABLE_COUNT; table++)
        if (sinsp_clock(export->sinsp) >
                table->partition.first_time + LIVE_FILE_SECONDS * SCAP_NS_PER_SECOND &&
            !partition_finish(&table->partition, error))
            return false;
    return true;
}

/* A view of a table with no file at all is an error, so each gets at least an empty one. */
static bool on_end(void *context, uint64_t now, struct sinsp_event *row, struct scap_error *error)
{
    struct export *export = context;
    (void)now, (void)row;
    for (struct table *table = export->tables; table < export->tables + EXPORT_TABLE_COUNT; table++)
        if (!table->has_file &&
            !(table->has_file = partition_enter(&table->partition, export->host, now_of(export), error)))
            return false;
    return finish_files(export, error);
}

static bool write_views(const char *folder, const char *name, void (*spell)(struct sinsp_text *),
                        struct scap_error *error)
{
    struct sinsp_text path = {0}, views = {0};
    sinsp_text_printf(&path, "%s/%s%c", folder, name, '\0');
    spell(&views);
    FILE *file = path.failed || views.failed ? NULL : fopen(path.data, "wb");
    bool is_written = file && fwrite(views.data, views.size, 1, file) == 1;
    is_written &= file && fclose(file) == 0;
    if (!is_written)
        scap_fail(error, "cannot write %s in %s: %s", name, folder, strerror(errno));
    sinsp_text_free(&path);
    sinsp_text_free(&views);
    return is_written;
}

static bool on_prepare(void *context, struct scap_error *error)
{
    const struct export *export = context;
    const char *folder = export->tables[0].partition.folder;
    return make_folders(folder, error) && write_views(folder, "duckdb.sql", export_views_for_duckdb, error) &&
           write_views(folder, "spark.sql", export_views_for_spark, error);
}

static bool on_close(void *context, struct scap_error *error)
{
    struct export *export = context;
    (void)error;
    sinsp_conns_free(export->conns);
    for (struct table *table = export->tables; table < export->tables + EXPORT_TABLE_COUNT; table++) {
        sinsp_filter_free(table->filter);
        row_printer_free(&table->printer);
        partition_free(&table->partition);
    }
    free(export);
    return true;
}

static bool set_up(struct export *export, const char *folder, struct scap_error *error)
{
    for (size_t i = 0; i < EXPORT_TABLE_COUNT; i++) {
        struct table *table = &export->tables[i];
        table->partition = (struct partition){.folder = folder, .table = export_schemas[i].name};
        if ((filters[i] && !(table->filter = sinsp_filter_new(export->sinsp, filters[i], error))) ||
            !row_printer_init(&table->printer, export->sinsp, &export_schemas[i], error))
            return false;
    }
    const struct sinsp_conns_options options = {
        .size = sizeof options, .name = "the export", .on_connection = on_connection, .context = export};
    return (export->error_name = sinsp_field(export->sinsp, "evt.res", error)) &&
           (export->latency = sinsp_field(export->sinsp, "evt.latency", error)) &&
           (export->conns = sinsp_conns_new(export->pipeline, &options, NULL, error));
}

bool sinsp_pipeline_add_export(struct sinsp_pipeline *pipeline, const char *folder, struct scap_error *error)
{
    /* The first is closed before the consumer of connections, which it owns. The second ends after that one.
     */
    static const struct sinsp_consumer_calls owning = {sizeof owning, .close = on_close};
    static const struct sinsp_consumer_calls writing = {
        sizeof writing,    .prepare = on_prepare, .declare = declare,          .start = on_start,
        .event = on_event, .flush = on_flush,     .new_tables = on_new_tables, .end = on_end};
    if (!*folder)
        return scap_fail(error, "the export's folder has an empty name: give one");
    struct export *export = calloc(1, sizeof *export);
    if (!export || !sinsp_pipeline_add(pipeline, &owning, export, NULL, error)) {
        free(export);
        return scap_fail(error, "out of memory");
    }
    export->pipeline = pipeline;
    export->sinsp = pipeline->sinsp;
    return set_up(export, folder, error) && sinsp_pipeline_add(pipeline, &writing, export, NULL, error);
}
