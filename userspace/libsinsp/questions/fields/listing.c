/* The references of fields and of event types, for a terminal and as Markdown. */
#include "questions/fields/rows.h"

#include <stdlib.h>

#define LINE_WIDTH 100
#define HELP_COLUMN 30

static const char *const KIND_NAMES[] = {
    [SINSP_BOOL] = "bool",       [SINSP_SIGNED] = "integer",    [SINSP_UNSIGNED] = "integer",
    [SINSP_PORT] = "port",       [SINSP_DURATION] = "duration", [SINSP_TIME] = "time",
    [SINSP_REAL] = "real",       [SINSP_STRING] = "text",       [SINSP_BUFFER] = "bytes",
    [SINSP_ADDRESS] = "address", [SINSP_LIST] = "list",         [SINSP_VARYING] = "varies",
};

static const char *const ARGUMENT_FORMS[] = {
    [ARGUMENT_NONE] = "",           [ARGUMENT_ANCESTOR] = "[N]", [ARGUMENT_INDEX] = "[N]",
    [ARGUMENT_WORD] = ".NAME",      [ARGUMENT_KEY] = "[KEY]",    [ARGUMENT_OPTIONAL_KEY] = "[NAME]",
    [ARGUMENT_VARIABLE] = "[NAME]", [ARGUMENT_MOUNT] = "[N]",    [ARGUMENT_PARAM] = ".NAME",
    [ARGUMENT_TYPE] = ".NAME",      [ARGUMENT_TIME] = "[T]",
};

static bool argument_is_optional(unsigned argument)
{
    return argument == ARGUMENT_ANCESTOR || argument == ARGUMENT_INDEX || argument == ARGUMENT_OPTIONAL_KEY ||
           argument == ARGUMENT_VARIABLE;
}

/* The row's help, with its type if asked for and with how it may be written. */
static void describe(const struct field_row *row, bool with_type, struct sinsp_text *help)
{
    help->size = 0;
    if (with_type)
        sinsp_text_printf(help, "(%s) ", KIND_NAMES[row->kind]);
    text_string(help, row->help);
    if (row->argument)
        sinsp_text_printf(help, " %s %s%s.", argument_is_optional(row->argument) ? "Also" : "Write",
                          row->name, ARGUMENT_FORMS[row->argument]);
    if (row->flags & FIELD_FILTER_ONLY)
        text_string(help, " Filters only.");
}

/* Starts at `column` of a line that is `used` wide so far, and ends the last line. */
static void append_wrapped(struct sinsp_text *text, struct scap_bytes words, size_t used, size_t column)
{
    struct scap_bytes word;
    for (bool first = true; bytes_next_item(&words, ' ', &word); first = false) {
        if (first ? used && used >= column : used + 1 + word.size > LINE_WIDTH) {
            text_char(text, '\n');
            used = 0;
        }
        size_t spaces = used < column ? column - used : used != 0;
        sinsp_text_printf(text, "%*s%.*s", (int)spaces, "", (int)word.size, word.data);
        used += spaces + word.size;
    }
    text_char(text, '\n');
}

static void append_markdown(struct sinsp_text *text, struct scap_bytes prose)
{
    for (size_t i = 0; i < prose.size; i++) {
        if (strchr("<[|*", prose.data[i]))
            text_char(text, '\\');
        text_char(text, prose.data[i]);
    }
}

static void list_class_heading(const struct field_class *class, enum sinsp_listing style,
                               struct sinsp_text *text)
{
    if (style == SINSP_LIST_MARKDOWN) {
        sinsp_text_printf(text, "## %s\n\n", class->title);
        append_markdown(text, bytes_of(class->about));
        text_string(text, "\n\n| Field | Type | Meaning |\n|---|---|---|\n");
    } else {
        sinsp_text_printf(text, "-- %s --\n", class->title);
        append_wrapped(text, bytes_of(class->about), 0, 0);
        text_char(text, '\n');
    }
}

static void list_row(const struct field_row *row, enum sinsp_listing style, struct sinsp_text *help,
                     struct sinsp_text *text)
{
    describe(row, style == SINSP_LIST_WITH_TYPES, help);
    if (style == SINSP_LIST_MARKDOWN) {
        sinsp_text_printf(text, "| `%s` | %s | ", row->name, KIND_NAMES[row->kind]);
        append_markdown(text, text_since(help, 0));
        text_string(text, " |\n");
    } else {
        text_string(text, row->name);
        append_wrapped(text, text_since(help, 0), strlen(row->name), HELP_COLUMN);
    }
}

void sinsp_list_fields(enum sinsp_listing style, struct sinsp_text *text)
{
    struct sinsp_text help = {0};
    for (const struct field_class *const *class = FIELD_CLASSES; *class; class ++) {
        if (class != FIELD_CLASSES)
            text_char(text, '\n');
        list_class_heading(*class, style, text);
        for (size_t i = 0; i < (*class)->count; i++)
            if (style == SINSP_LIST_MARKDOWN || !((*class)->rows[i].flags & FIELD_UNLISTED))
                list_row(&(*class)->rows[i], style, &help, text);
    }
    text->failed |= help.failed;
    sinsp_text_free(&help);
}

/* Of the types that share a name, the one that is captured today comes first, and else the newest. */
static int by_name_then_use(const void *one_type, const void *other_type)
{
    unsigned one = *(const unsigned *)one_type, other = *(const unsigned *)other_type;
    const struct scap_type_info *one_info = scap_type_info(one), *other_info = scap_type_info(other);
    int order = strcmp(one_info->name, other_info->name);
    if (!order)
        order = (other_info->flags & SCAP_TYPE_LIVE) - (one_info->flags & SCAP_TYPE_LIVE);
    if (!order)
        order = (one >= SCAP_GENERIC_BASE) - (other >= SCAP_GENERIC_BASE);
    return order ? order : (int)other - (int)one;
}

static void list_params(const struct scap_type_info *info, bool with_repeats, struct sinsp_text *text)
{
    size_t start = text->size;
    for (size_t i = 0; info && i < info->param_count; i++) {
        const struct scap_param_info *param = &info->params[i];
        bool identifies_call = param->name_id == SCAP_P_ID || param->name_id == SCAP_P_nativeID;
        if (identifies_call || (!with_repeats && param->enter_param != SCAP_NO_PARAM))
            continue;
        sinsp_text_printf(text, "%s%s %s", text->size > start ? ", " : "", scap_param_type_name(param->type),
                          param->name);
    }
}

static void list_event(unsigned enter_type, enum sinsp_listing style, struct sinsp_text *text)
{
    const struct scap_type_info *enter = scap_type_info(enter_type), *exit = scap_type_info(enter_type + 1);
    if (style == SINSP_LIST_MARKDOWN) {
        sinsp_text_printf(text, "| `%s` | %s | ", enter->name, scap_category_name(enter->category));
        list_params(enter, false, text);
        text_string(text, " | ");
        list_params(exit, false, text);
        text_string(text, " |\n");
        return;
    }
    sinsp_text_printf(text, "> %s(", enter->name);
    list_params(enter, true, text);
    text_string(text, ")\n");
    if (!exit || !(exit->flags & SCAP_TYPE_SYSCALL))
        return;
    sinsp_text_printf(text, "< %s(", exit->name);
    list_params(exit, true, text);
    text_string(text, ")\n");
}

void sinsp_list_events(enum sinsp_listing style, struct sinsp_text *text)
{
    unsigned enters[SCAP_TYPE_LIMIT / 2];
    size_t count = 0;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type += 2)
        if (scap_type_info(type))
            enters[count++] = type;
    qsort(enters, count, sizeof *enters, by_name_then_use);
    if (style == SINSP_LIST_MARKDOWN)
        text_string(text,
                    "| Event | Category | Enter | Exit, besides repeats of the enter |\n|---|---|---|---|\n");
    for (size_t i = 0; i < count; i++)
        if (!i || strcmp(scap_type_info(enters[i])->name, scap_type_info(enters[i - 1])->name) != 0)
            list_event(enters[i], style, text);
}
