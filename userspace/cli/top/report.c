#include "report.h"

#include "cells.h"
#include "feed.h"
#include "output.h"

#include <inttypes.h>

#define RAW_RULE "----------------------\n"
#define RAW_NUMBER_WIDTH 10
/* Sysdig Inspect puts a row's key in its place. */
#define KEY_PLACEHOLDER "@#$f1CA^&;"

/* Each sheet is one JSON document. The rows of a list are printed as they come, so none has to be kept. */
struct report {
    struct feed feed;
    struct sinsp_text out, cell;
    bool is_json, has_begun;
    uint64_t seen, printed; /* rows of this sheet */
    int percent;
};

static void append_string(struct sinsp_text *text, const char *before, const char *string)
{
    sinsp_text_printf(text, "%s", before);
    sinsp_text_append_json(text, string, strlen(string));
}

static void append_words(struct sinsp_text *text, const char *key, const struct words *words)
{
    sinsp_text_printf(text, "\"%s\":[", key);
    for (size_t i = 0; i < words->count; i++)
        append_string(text, i ? "," : "", words->items[i]);
    sinsp_text_printf(text, "],");
}

static const char *json_flag(bool flag)
{
    return flag ? "true" : "false";
}

/* Appends the scratch text as a JSON string, and empties it. */
static void append_scratch(struct report *report, const char *before)
{
    sinsp_text_printf(&report->out, "%s", before);
    sinsp_text_append_json(&report->out, report->cell.data, report->cell.size);
    report->cell.size = 0;
}

static void append_raw_row(struct report *report, const struct row *row)
{
    const struct sheet *sheet = &report->feed.sheet;
    if (sheet->view->type >= VIEW_ECHO) {
        cell_append_exact(&report->out, &row->cells[0]);
        return;
    }
    for (unsigned i = 0; i < sheet->view->column_count; i++) {
        if (sheet->view->columns[i].is_hidden)
            continue;
        cell_append(&report->cell, sheet, row, i);
        sinsp_text_append(&report->cell, "", 1);
        sinsp_text_printf(&report->out, "%*s ", cells_are_numbers(sheet, i) ? RAW_NUMBER_WIDTH : 0,
                          report->cell.failed ? "" : report->cell.data);
        report->cell.size = 0;
    }
}

static void append_echo_object(struct report *report, const struct sinsp_value *cells)
{
    static const struct {
        const char *key;
        enum echo_column column;
    } members[] = {{",\"fd\":", ECHO_FD},           {",\"fn\":", ECHO_FD_NAME}, {",\"ft\":", ECHO_FD_TYPE},
                   {",\"l\":", ECHO_SIZE},          {",\"p\":", ECHO_PROCESS},  {",\"ta\":", ECHO_RAW_TIME},
                   {",\"td\":", ECHO_RELATIVE_TIME}};
    struct sinsp_text *scratch = &report->cell;
    bool is_read = !cell_is_absent(&cells[ECHO_DIRECTION]) && cells[ECHO_DIRECTION].bytes.data[0] == 'r';
    append_string(&report->out, "{\"d\":", is_read ? "<" : ">");
    cell_append_exact(scratch, &cells[ECHO_FD]);
    sinsp_text_printf(scratch, "(<");
    cell_append_exact(scratch, &cells[ECHO_FD_TYPE]);
    sinsp_text_printf(scratch, ">");
    cell_append_exact(scratch, &cells[ECHO_FD_NAME]);
    sinsp_text_printf(scratch, ")");
    append_scratch(report, ",\"f\":");
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        cell_append_exact(scratch, &cells[members[i].column]);
        append_scratch(report, members[i].key);
    }
    struct scap_bytes data =
        cell_is_absent(&cells[ECHO_DATA]) ? (struct scap_bytes){"", 0} : cells[ECHO_DATA].bytes;
    size_t skipped = data.size && data.data[0] == '\n';
    sinsp_text_append(scratch, data.data + skipped, data.size - skipped);
    append_scratch(report, ",\"v\":");
    sinsp_text_printf(&report->out, "}");
}

static void append_json_row(struct report *report, const struct row *row)
{
    const struct sheet *sheet = &report->feed.sheet;
    const struct view *view = sheet->view;
    if (view->type == VIEW_DIG) {
        sinsp_text_append_json(&report->out, row->cells[0].bytes.data, row->cells[0].bytes.size);
        return;
    }
    if (view->type == VIEW_ECHO) {
        append_echo_object(report, row->cells);
        return;
    }
    const char *before = "{\"d\":[";
    for (unsigned i = 0; i < view->column_count; i++) {
        if (view->columns[i].is_hidden)
            continue;
        sinsp_text_printf(&report->out, "%s", before);
        cell_append_json(&report->out, sheet, row, i);
        before = ",";
    }
    if (view_key_column(view) >= 0)
        cell_append_exact(&report->cell, &row->cells[view_key_column(view)]);
    else
        sinsp_text_printf(&report->cell, "%" PRIu64, report->seen);
    append_scratch(report, "],\"k\":");
    sinsp_text_printf(&report->out, "}");
}

static void begin_sheet(struct report *report)
{
    if (!report->has_begun && report->is_json)
        sinsp_text_printf(&report->out, "{\"slices\": [\n{\"progress\": 0},\n");
    else if (!report->has_begun && !view_lists_events(report->feed.view))
        sinsp_text_printf(&report->out, RAW_RULE);
    report->has_begun = true;
}

static void print_rows(struct report *report)
{
    const struct top_settings *settings = report->feed.host->settings;
    struct sheet *sheet = &report->feed.sheet;
    for (size_t i = 0; i < sheet->count; i++) {
        if (report->seen++ < settings->first_row || (settings->row_end && report->seen > settings->row_end))
            continue;
        begin_sheet(report);
        if (report->is_json) {
            sinsp_text_printf(&report->out, report->printed ? ",\n" : "{\"progress\": 100, \"data\": [\n");
            append_json_row(report, sheet->rows[i]);
        } else {
            append_raw_row(report, sheet->rows[i]);
            sinsp_text_append(&report->out, "\n", 1);
        }
        report->printed++;
        output_text(&report->out);
    }
    sheet_drop_first(sheet, sheet->count);
}

static void append_legend(struct sinsp_text *text, const struct sheet *sheet)
{
    static const char *const types[] = {
        [SINSP_BOOL] = "BOOL",        [SINSP_SIGNED] = "INT64",   [SINSP_UNSIGNED] = "UINT64",
        [SINSP_PORT] = "PORT",        [SINSP_TIME] = "ABSTIME",   [SINSP_REAL] = "DOUBLE",
        [SINSP_DURATION] = "RELTIME", [SINSP_ADDRESS] = "IPADDR", [SINSP_VARYING] = NULL};
    const char *before = "\"legend\":[{\"name\":";
    for (unsigned i = 0; i < sheet->view->column_count; i++) {
        const struct view_column *column = &sheet->view->columns[i];
        enum sinsp_kind kind = column->rate == RATE_PERCENT ? SINSP_REAL : sheet->kinds[i];
        bool is_decimal = kind == SINSP_PORT || (cells_are_numbers(sheet, i) && kind != SINSP_REAL);
        if (column->is_hidden)
            continue;
        append_string(text, before, column->name);
        sinsp_text_printf(text, ",\"size\":%d,\"type\":\"%s\",\"format\":\"%s\"}", column->width,
                          types[kind] ? types[kind] : "CHARBUF",
                          cells_are_ids(sheet, i) ? "ID"
                          : is_decimal            ? "DEC"
                                                  : "NA");
        before = ",{\"name\":";
    }
    sinsp_text_printf(text, "],");
}

static void append_template(struct report *report, const char *before, bool with_own_filter)
{
    const struct view *view = report->feed.view;
    const char *filter = sinsp_pipeline_filter_text(report->feed.host->chisels->pipeline);
    if (*filter)
        sinsp_text_printf(&report->cell, "(%s) and ", filter);
    if (*view->filter && with_own_filter)
        sinsp_text_printf(&report->cell, "(%s) and ", view->filter);
    sinsp_text_printf(&report->cell, "%s=\"%s\"", view->columns[view_key_column(view)].filter_field,
                      KEY_PLACEHOLDER);
    append_scratch(report, before);
}

static void append_info(struct report *report, unsigned sorting_column)
{
    const struct view *view = report->feed.view;
    struct sinsp_text *out = &report->out;
    int key = view_key_column(view), place = 1;
    for (unsigned i = 0; i < sorting_column; i++)
        place += !view->columns[i].is_hidden;
    sinsp_text_printf(out, ", \"info\": {");
    append_words(out, "appliesTo", &view->applies_to);
    append_legend(out, &report->feed.sheet);
    sinsp_text_printf(out, "\"sortingCol\":%d,\"canDrillDown\":%s", place, json_flag(key >= 0));
    if (key >= 0) {
        append_string(out, ",\"drillDownKeyField\":", view->columns[key].field);
        append_template(report, ",\"filterTemplate\":", view->propagates_filter);
        append_template(report, ",\"filterTemplateF\":", true);
    }
    sinsp_text_printf(out, "}");
}

static void print_sheet(void *context)
{
    struct report *report = context;
    const struct view *view = report->feed.view;
    uint64_t chosen = report->feed.host->settings->sorting_column;
    unsigned column = chosen ? (unsigned)view_shown_column(view, chosen) : view_sorting_column(view);
    if (!view_lists_events(view))
        sheet_sort(&report->feed.sheet, column, false);
    print_rows(report);
    begin_sheet(report);
    if (report->is_json) {
        const char *no_rows =
            view->type >= VIEW_ECHO ? "{\"progress\": 100, \"data\": []" : "{\"progress\": 100";
        sinsp_text_printf(&report->out, "%s, \"count\": %" PRIu64, report->printed ? "]" : no_rows,
                          report->printed);
        if (view->type < VIEW_ECHO)
            append_info(report, column);
        sinsp_text_printf(&report->out, "}\n]}\n");
    } else if (view->type < VIEW_ECHO) {
        sinsp_text_printf(&report->out, RAW_RULE);
    }
    output_text(&report->out);
    if (report->feed.left_out)
        output_message("the table was full, and %" PRIu64 " events are left out of it: add a filter",
                       report->feed.left_out);
    report->has_begun = !report->is_json;
    report->seen = report->printed = 0;
}

static bool on_flush(void *context, bool is_idle, struct scap_error *error)
{
    struct report *report = context;
    (void)is_idle, (void)error;
    if (view_lists_events(report->feed.view))
        print_rows(report);
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(report->feed.host->chisels->sinsp, &stats);
    if (report->is_json && !report->printed && (int)stats.progress > report->percent &&
        stats.progress < 100) {
        begin_sheet(report);
        report->percent = (int)stats.progress;
        sinsp_text_printf(&report->out, "{\"progress\": %d},\n", report->percent);
        output_text(&report->out);
    }
    return true;
}

bool report_view(struct top_host *host, const struct view *view, struct scap_error *error)
{
    static const struct sinsp_consumer_calls calls = {sizeof calls, .flush = on_flush};
    struct report report = {.feed = {.host = host, .view = view, .on_sheet = print_sheet, .context = &report},
                            .is_json = host->chisels->display->json};
    struct sinsp_consumer *consumer = NULL;
    bool succeeded = feed_open(&report.feed, error) &&
                     (consumer = sinsp_pipeline_add(host->chisels->pipeline, &calls, &report, NULL, error)) &&
                     host->read(host->context, error);
    sinsp_consumer_remove(consumer);
    feed_close(&report.feed);
    sinsp_text_free(&report.out);
    sinsp_text_free(&report.cell);
    return succeeded;
}

static void append_description(struct sinsp_text *text, const struct view *view)
{
    append_string(text, "{\"id\":", view->id);
    append_string(text, ",\"name\":", view->name);
    append_string(text, ",\"description\":", view->description);
    append_string(text, ",\"filter\":", view->filter);
    append_string(text, ",\"drilldownTarget\":", view->target);
    sinsp_text_printf(text, ",");
    append_words(text, "tags", &view->tags);
    append_words(text, "tips", &view->tips);
    append_words(text, "appliesTo", &view->applies_to);
    sinsp_text_printf(text, "\"isRoot\":%s,\"canDrillDown\":%s}", json_flag(view->is_root),
                      json_flag(view_key_column(view) >= 0 && view->type != VIEW_SPECTROGRAM));
}

void report_catalogue(const struct views *views)
{
    struct sinsp_text text = {0};
    bool is_json = views->host->display->json;
    const char *before = "\n";
    sinsp_text_append(&text, "[", is_json);
    for (const struct view *view = views->first; view; view = view->next) {
        if (!view_is_offered(views, view))
            continue;
        if (is_json) {
            sinsp_text_printf(&text, "%s", before);
            append_description(&text, view);
            before = ",\n";
        } else {
            sinsp_text_printf(&text, "%-23s %s\n", view->id, view->name);
        }
    }
    sinsp_text_printf(&text, "%s", is_json ? "\n]\n" : "");
    output_text(&text);
    sinsp_text_free(&text);
}
