/* A table, which libsinsp adds up. */
#include "feed.h"

#include <stdlib.h>

struct table {
    struct sinsp_top *top;
    struct sinsp_consumer *consumer;
    int command, name; /* the columns of proc.exeline and proc.name, or -1 */
};

/* Under use_defaults a number that is missing is 0, and text is empty. */
static bool has_default(const struct view *view, enum sinsp_kind kind)
{
    return view->uses_defaults && kind != SINSP_PORT && kind != SINSP_ADDRESS;
}

static int column_of(const struct view *view, const char *field)
{
    for (unsigned i = 0; i < view->column_count; i++)
        if (strcmp(view->columns[i].field, field) == 0)
            return (int)i;
    return -1;
}

static bool open_table(struct feed *feed, struct scap_error *error)
{
    const struct view *view = feed->view;
    struct chisel_host *host = feed->host->chisels;
    struct sinsp_top_column columns[VIEW_COLUMN_LIMIT];
    const struct sinsp_top_column *column_list[VIEW_COLUMN_LIMIT + 1] = {0};
    const char *keys[VIEW_COLUMN_LIMIT + 1] = {0};
    struct sinsp_top_options options = {.size = sizeof options,
                                        .keys = keys,
                                        .filter = *view->filter ? view->filter : NULL,
                                        .columns = column_list,
                                        .row_limit = top_is_live(feed->host) ? LIVE_ROW_LIMIT : 0,
                                        .samples_threads = true};
    for (unsigned i = 0, key_count = 0; i < view->column_count; i++) {
        const struct view_column *column = &view->columns[i];
        struct sinsp_field *field = sinsp_field(host->sinsp, column->field, error);
        if (!field)
            return false;
        feed->sheet.kinds[i] = sinsp_field_kind(field);
        bool is_optional = !column->is_required && has_default(view, feed->sheet.kinds[i]);
        columns[i] = (struct sinsp_top_column){.size = sizeof *columns,
                                               .field = column->field,
                                               .filter = column->filter,
                                               .aggregation = column->aggregation,
                                               .merging = column->merging,
                                               .is_group = column->is_group,
                                               .is_required = !is_optional && !column->is_key,
                                               .is_sampled = column->is_sampled};
        column_list[i] = &columns[i];
        if (column->is_key) {
            options.optional_keys |= (uint32_t)is_optional << key_count;
            keys[key_count++] = column->field;
        }
    }
    struct table *table = feed->state = calloc(1, sizeof *table);
    if (!table)
        return scap_fail(error, "out of memory");
    table->command = column_of(view, "proc.exeline");
    table->name = column_of(view, "proc.name");
    return (table->top = sinsp_top_new(host->sinsp, &options, error)) &&
           (table->consumer = sinsp_pipeline_add_top(host->pipeline, table->top, view->id, NULL, error));
}

static void close_table(struct feed *feed)
{
    struct table *table = feed->state;
    sinsp_consumer_remove(table->consumer);
    sinsp_top_free(table->top);
    free(table);
}

/* A kernel thread has no command line, so on the screen its name stands in, if the view has that. */
static void add_row(void *context, const struct sinsp_value *const *given)
{
    struct feed *feed = context;
    const struct table *table = feed->state;
    const struct sinsp_value *cells[VIEW_COLUMN_LIMIT];
    memcpy(cells, given, feed->view->column_count * sizeof(struct sinsp_value *));
    const struct sinsp_value *command = table->command < 0 ? NULL : cells[table->command];
    if (feed->is_for_screen && command && command->bytes.size <= strlen(" ") && table->name >= 0)
        cells[table->command] = cells[table->name];
    sheet_add(&feed->sheet, cells, feed->view->column_count);
}

static bool collect(struct feed *feed, bool is_final)
{
    struct table *table = feed->state;
    bool is_whole = !is_final || sinsp_top_end_interval(table->top, feed->start_time, feed->end_time);
    feed->left_out = sinsp_top_overflow(table->top);
    return is_whole && sinsp_top_visit_cells(table->top, add_row, feed);
}

static void clear(struct feed *feed)
{
    sinsp_top_clear(((struct table *)feed->state)->top);
}

const struct feed_type TABLE_FEED = {open_table, close_table, .collect = collect, .clear = clear};
