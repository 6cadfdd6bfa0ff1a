#include "columns.h"

#include "grid.h"
#include "keys.h"
#include "model/handle.h"
#include "questions/fields/field.h"
#include "questions/filter/filter.h"
#include "questions/plan/sums.h"

#include <stdlib.h>

#define SAMPLES "evt.type=procinfo"
/* Live, these bring memory sizes with the samples, so that the calls which change them need not flow. */
#define COUNTERS "evt.type=counters"
/* What resampled_by() knows of. In a file these cost little, and catch what happens between two samples. */
#define CHANGES                                                                                              \
    "evt.type=switch or (evt.dir=< and evt.type in (execve, execveat, clone, clone3, fork, vfork, brk, "     \
    "mmap, mmap2, munmap))"

/* Bit n stands for column n. */
typedef uint32_t column_set;
#define EACH_OF(set, index)                                                                                  \
    for (column_set left_ = (set), index; left_ && (index = (column_set)__builtin_ctz(left_), true);         \
         left_ &= left_ - 1)

struct column {
    struct sinsp_field *field;
    struct sinsp_filter *filter;
    uint8_t aggregation, merging; /* enum sinsp_aggregation */
    enum kernel_sum kernel_sum;
};

struct columns {
    struct sinsp *sinsp;
    struct column all[SINSP_TOP_COLUMN_LIMIT];
    column_set every, required, sampled, peaks, counters, filtered, first_only, of_bytes, of_cpu_time;
    int group; /* -1 for none */
    bool samples_threads;
    struct sinsp_filter *samples, *samples_and_changes;
    /* By type: those that an event may have a value for, and those of them that it adds to a row that exists.
     */
    column_set for_new_row[SCAP_TYPE_LIMIT], for_old_row[SCAP_TYPE_LIMIT];

    struct grid grid;
    struct sinsp_text text; /* scratch */

    /* What the read side of a transfer has counted. */
    uint64_t read_number;
    uint32_t read_row;
    column_set read_columns;

    uint64_t sampled_until; /* the time of the live source's latest round of samples before this interval */
    uint64_t live_span, sampled_span; /* while a live interval is being ended: its length, and its samples' */
};

static bool add_column(struct columns *columns, const struct sinsp_top_column *given,
                       struct scap_error *error)
{
    struct sinsp_top_column wanted;
    unsigned index = columns->grid.width;
    if (index == SINSP_TOP_COLUMN_LIMIT)
        return scap_fail(error, "a table takes at most %d columns", SINSP_TOP_COLUMN_LIMIT);
    if (!scap_options_copy(&wanted, sizeof wanted, given, error))
        return false;
    if (!wanted.field || wanted.aggregation > SINSP_MAX || wanted.merging > SINSP_MAX)
        return scap_fail(error, "a column needs a field, and aggregations of enum sinsp_aggregation");
    struct column *column = &columns->all[columns->grid.width++];
    if (!(column->field = sinsp_field(columns->sinsp, wanted.field, error)) ||
        (wanted.filter && !(column->filter = sinsp_filter_new(columns->sinsp, wanted.filter, error))))
        return false;
    column->aggregation = (uint8_t)wanted.aggregation;
    column->merging = (uint8_t)wanted.merging;
    column->kernel_sum =
        wanted.aggregation == SINSP_SUM ? kernel_sum_for(column->field, column->filter) : SUM_OF_NOTHING;

    column_set bit = 1U << index;
    columns->every |= bit;
    columns->required |= wanted.is_required ? bit : 0;
    columns->sampled |= wanted.is_sampled ? bit : 0;
    columns->peaks |= wanted.is_sampled && wanted.aggregation == SINSP_MAX ? bit : 0;
    columns->counters |= wanted.is_sampled && column->field->row->needs == NEED_COUNTERS ? bit : 0;
    columns->filtered |= wanted.filter ? bit : 0;
    columns->first_only |= wanted.aggregation == SINSP_FIRST ? bit : 0;
    columns->of_bytes |= column->field->row->presence == ON_IO_RESULT ? bit : 0;
    columns->of_cpu_time |= column->field->row->flags & FIELD_HAS_REMAINDER ? bit : 0;
    if (wanted.is_group)
        columns->group = (int)index;
    return true;
}

static bool may_have_value(const struct column *column, unsigned type)
{
    if (type == SCAP_NETBYTES_ENTER && column->filter)
        return column->kernel_sum;
    return field_may_exist(column->field, type) &&
           (!column->filter || expr_verdict(column->filter->root, type) != VERDICT_NEVER);
}

/* The sampled columns that an event of this type is likely to have changed. */
static column_set resampled_by(const struct columns *columns, unsigned type)
{
    unsigned effect = scap_type_info(type)->effect;
    if (type == SCAP_PROCINFO_ENTER || effect == SCAP_EFFECT_EXEC)
        return columns->sampled;
    bool is_switch = type == SCAP_SWITCH_ENTER || type == SCAP_SWITCH_146_ENTER;
    return is_switch || effect == SCAP_EFFECT_MEMORY || effect == SCAP_EFFECT_CLONE ? columns->peaks : 0;
}

static bool set_up(struct columns *columns, const struct sinsp_top_options *options, struct scap_error *error)
{
    for (const struct sinsp_top_column *const *each = options->columns; *each; each++)
        if (!add_column(columns, *each, error))
            return false;
    if (!columns->every)
        return scap_fail(error, "the table's list of columns is empty");
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        if (!scap_type_info(type))
            continue;
        for (unsigned i = 0; i < columns->grid.width; i++)
            columns->for_new_row[type] |= may_have_value(&columns->all[i], type) ? 1U << i : 0;
        columns->for_old_row[type] =
            columns->for_new_row[type] & (~columns->sampled | resampled_by(columns, type));
    }
    bool is_limited = options->row_limit && options->row_limit < SINSP_TOP_ENTRY_LIMIT;
    columns->grid.row_limit = is_limited ? (uint32_t)options->row_limit : SINSP_TOP_ENTRY_LIMIT;
    columns->samples_threads = options->samples_threads;
    return (columns->samples = sinsp_filter_new(
                columns->sinsp, columns->counters ? SAMPLES " or " COUNTERS : SAMPLES, error)) &&
           (columns->samples_and_changes = sinsp_filter_new(columns->sinsp, SAMPLES " or " CHANGES, error));
}

struct columns *columns_new(struct sinsp *sinsp, const struct sinsp_top_options *options,
                            struct scap_error *error)
{
    struct columns *columns = calloc(1, sizeof *columns);
    if (!columns) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    columns->sinsp = sinsp;
    columns->group = -1;
    if (set_up(columns, options, error))
        return columns;
    columns_free(columns);
    return NULL;
}

void columns_free(struct columns *columns)
{
    if (!columns)
        return;
    for (unsigned i = 0; i < columns->grid.width; i++)
        sinsp_filter_free(columns->all[i].filter);
    sinsp_filter_free(columns->samples);
    sinsp_filter_free(columns->samples_and_changes);
    sinsp_text_free(&columns->text);
    grid_free(&columns->grid);
    free(columns);
}

static void declare_set(const struct columns *columns, column_set set, struct sinsp_reader *reader)
{
    EACH_OF (set, i)
        sinsp_reader_field(reader, columns->all[i].field);
}

void columns_declare_fields(const struct columns *columns, struct sinsp_reader *reader)
{
    declare_set(columns, columns->every, reader);
    if (columns->filtered)
        sinsp_reader_anything(reader);
}

static struct sinsp_reader *add_reader(const struct columns *columns, const struct column_readers *readers,
                                       const struct sinsp_filter *filter, column_set set)
{
    struct sinsp_reader *reader = sinsp_plan_reader(readers->plan, readers->name);
    sinsp_reader_filter(reader, readers->filter);
    sinsp_reader_filter(reader, filter);
    for (unsigned i = 0; i < readers->key_count; i++)
        sinsp_reader_field(reader, readers->keys[i]);
    declare_set(columns, set, reader);
    return reader;
}

/* Whether an event that no column's filter passes could only make a row that a sample makes anyway. */
static bool samples_make_every_row(const struct columns *columns, const struct column_readers *readers)
{
    bool holds = columns->samples_threads && filter_is_steady(readers->pipeline_filter) &&
                 filter_is_steady(readers->filter);
    for (unsigned i = 0; i < readers->key_count; i++)
        holds = holds && field_is_steady(readers->keys[i]);
    EACH_OF (columns->every & ~columns->filtered & ~columns->sampled, i)
        holds = holds && columns->first_only >> i & 1 && field_is_steady(columns->all[i].field);
    return holds;
}

bool columns_declare(struct columns *columns, const struct column_readers *readers)
{
    columns->read_number = 0; /* event numbers start again with each source */
    column_set unfiltered = columns->every & ~columns->filtered;
    EACH_OF (columns->filtered, i) {
        const struct column *column = &columns->all[i];
        struct sinsp_reader *reader =
            add_reader(columns, readers, column->filter, 1U << i | (unfiltered & ~columns->sampled));
        if (column->kernel_sum)
            reader_adds_up(reader, column->field, column->filter);
    }
    bool is_narrow = samples_make_every_row(columns, readers);
    const struct sinsp_filter *narrow = readers->is_live ? columns->samples : columns->samples_and_changes;
    add_reader(columns, readers, is_narrow ? narrow : NULL,
               is_narrow ? unfiltered & ~columns->counters : unfiltered);
    return is_narrow || columns->of_cpu_time;
}

/* Live, the source's next sample holds the time since its last. Only an interval without one is estimated. */
static bool live_remainder(const struct columns *columns, struct sinsp_field *field,
                           struct sinsp_event *event, struct sinsp_value *value)
{
    struct scap_event raw = *event->raw;
    struct sinsp_event later = *event;
    raw.time = event->thread->cpu.latest.time + (columns->sampled_span ? 0 : columns->live_span);
    later.raw = &raw;
    return sinsp_field_value(field, &later, value);
}

static bool read_value(struct columns *columns, unsigned index, struct sinsp_event *event,
                       struct sinsp_value *value)
{
    const struct column *column = &columns->all[index];
    if (event->raw->type == SCAP_NETBYTES_ENTER && column->kernel_sum) { /* it has tested the descriptor */
        *value = (struct sinsp_value){SINSP_UNSIGNED, .number = kernel_sum_amount(column->kernel_sum, event)};
        return kernel_sum_passes(filter_expr(column->filter), event);
    }
    if (column->filter && !sinsp_filter_matches(column->filter, event))
        return false;
    if (columns->live_span && columns->of_cpu_time >> index & 1)
        return live_remainder(columns, column->field, event, value);
    if (!sinsp_field_value(column->field, event, value))
        return false;
    bool is_named_port = value->kind == SINSP_PORT && columns->sinsp->options.resolve_ports;
    if (!is_named_port &&
        (is_integer(value->kind) || value->kind == SINSP_REAL || value->kind == SINSP_STRING))
        return true;
    columns->text.size = 0;
    sinsp_field_text(column->field, event, &columns->text);
    *value = (struct sinsp_value){SINSP_STRING, .bytes = {columns->text.data, columns->text.size}};
    return true;
}

/* A sample that was never taken repeats the percentages of the last real one, and must not weigh in again. */
static bool repeats_a_sample(const struct column *column, const struct sinsp_event *event)
{
    return event->marks & EVENT_OF_TABLES && column->field->row->presence == ON_PROCINFO &&
           column->field->kind == SINSP_REAL;
}

bool columns_count(struct columns *columns, const struct sinsp_text *key, struct sinsp_event *event)
{
    struct sinsp_value value;
    /* sysdig's files have samples of kernel threads, which are in no table. */
    if (event->raw->type == SCAP_COUNTERS_ENTER ||
        (event->raw->type == SCAP_PROCINFO_ENTER && !event->thread))
        return true;
    EACH_OF (columns->required, i)
        if (!sinsp_field_value(columns->all[i].field, event, &value))
            return true;
    uint32_t rows_before = columns->grid.rows.count, row = grid_find(&columns->grid, key);
    if (row == KEY_SET_ABSENT)
        return false;

    column_set wanted = (row < rows_before ? columns->for_old_row : columns->for_new_row)[event->raw->type];
    column_set counted = 0;
    /* Where both sides of a transfer lead to one row, it is one call, but its bytes are read and written. */
    if (event->marks & EVENT_WRITE_SIDE && columns->read_number == event->number && columns->read_row == row)
        wanted &= ~columns->read_columns | columns->of_bytes;
    struct cell *cells = grid_row(&columns->grid, row);
    EACH_OF (wanted, i) {
        if (cells[i].has_value && (columns->first_only >> i & 1 || repeats_a_sample(&columns->all[i], event)))
            continue;
        if (!read_value(columns, i, event, &value))
            continue;
        grid_fold(&columns->grid, &cells[i], columns->all[i].aggregation, &value);
        counted |= 1U << i;
    }
    if (event->marks & EVENT_READ_SIDE) {
        columns->read_number = event->number;
        columns->read_row = row;
        columns->read_columns = counted;
    }
    return true;
}

static uint64_t latest_round(struct sinsp *sinsp)
{
    struct scap_stats stats = {.size = sizeof stats};
    sinsp_stats(sinsp, &stats);
    return stats.sampled_until ? stats.sampled_until : sinsp_first_time(sinsp);
}

bool columns_begin_sampling(struct columns *columns, uint64_t start, uint64_t end)
{
    uint64_t round = latest_round(columns->sinsp);
    if (sinsp_is_live(columns->sinsp) && end > start) {
        columns->live_span = end - start;
        columns->sampled_span = round > columns->sampled_until ? round - columns->sampled_until : 0;
    }
    return columns->samples_threads;
}

/* The samples of a live interval cover whole seconds, and so are scaled to its length. */
void columns_end_sampling(struct columns *columns)
{
    for (uint32_t row = 0; columns->sampled_span && row < columns->grid.rows.count; row++) {
        double scale = (double)columns->live_span / (double)columns->sampled_span;
        struct cell *cells = grid_row(&columns->grid, row);
        EACH_OF (columns->of_cpu_time, i)
            cells[i].number = (int64_t)((double)cells[i].number * scale);
    }
    columns->live_span = columns->sampled_span = 0;
}

static bool merge_rows(const struct columns *columns, struct grid *groups)
{
    const struct grid *grid = &columns->grid;
    struct sinsp_text key = {0};
    bool has_room = true;
    for (uint32_t row = 0; row < grid->rows.count && has_room; row++) {
        const struct cell *cells = grid_row(grid, row);
        struct sinsp_value value;
        key.size = 0;
        if (grid_value(grid, &cells[columns->group], SINSP_FIRST, &value))
            append_value(&key, &value);
        else
            append_word(&key, UINT64_MAX);
        uint32_t group = key.failed ? KEY_SET_ABSENT : grid_find(groups, &key);
        has_room = group != KEY_SET_ABSENT;
        for (unsigned i = 0; i < grid->width && has_room; i++)
            if (grid_value(grid, &cells[i], columns->all[i].aggregation, &value))
                grid_fold(groups, &grid_row(groups, group)[i], columns->all[i].merging, &value);
    }
    sinsp_text_free(&key);
    return has_room;
}

bool columns_visit(const struct columns *columns, sinsp_cells_visitor *visit, void *context)
{
    struct grid groups = {.width = columns->grid.width, .row_limit = columns->grid.row_limit};
    bool is_grouped = columns->group >= 0;
    const struct grid *grid = is_grouped ? &groups : &columns->grid;
    bool is_whole =
        (!is_grouped || merge_rows(columns, &groups)) && !columns->grid.texts.failed && !groups.texts.failed;
    for (uint32_t row = 0; is_whole && row < grid->rows.count; row++) {
        struct sinsp_value values[SINSP_TOP_COLUMN_LIMIT];
        const struct sinsp_value *cells[SINSP_TOP_COLUMN_LIMIT];
        for (unsigned i = 0; i < grid->width; i++) {
            unsigned how = is_grouped ? columns->all[i].merging : columns->all[i].aggregation;
            cells[i] = grid_value(grid, &grid_row(grid, row)[i], how, &values[i]) ? &values[i] : NULL;
        }
        visit(context, cells);
    }
    grid_free(&groups);
    return is_whole;
}

void columns_clear(struct columns *columns)
{
    grid_clear(&columns->grid);
    columns->sampled_until = sinsp_is_live(columns->sinsp) ? latest_round(columns->sinsp) : 0;
    columns->read_number = 0;
}
