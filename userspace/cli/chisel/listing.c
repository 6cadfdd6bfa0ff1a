#include "listing.h"

#include "arguments.h"
#include "output.h"
#include "search.h"

#include <stdlib.h>

#define LINE_WIDTH 79
#define NAME_WIDTH 21

struct entry {
    char *name;
    char *category, *summary; /* NULL for one that is not listed, which still hides later ones of its name */
};

struct catalogue {
    struct chisel_host *host;
    struct entry *entries;
    size_t count;
    bool failed;
};

/* Borrowed from the chisel; `otherwise` if it has none. */
static const char *global_text(struct script *script, const char *name, const char *otherwise)
{
    script_push_global(script, name);
    const char *text = lua_type(script->lua, -1) == LUA_TSTRING ? lua_tostring(script->lua, -1) : otherwise;
    lua_pop(script->lua, 1);
    return text;
}

static bool is_listed(struct script *script)
{
    script_push_global(script, "hidden");
    bool hidden = lua_toboolean(script->lua, -1);
    lua_pop(script->lua, 1);
    return !hidden && global_text(script, "description", NULL) &&
           global_text(script, "short_description", NULL);
}

static void add_entry(void *context, const char *name, const struct search_result *found)
{
    struct catalogue *catalogue = context;
    for (size_t i = 0; i < catalogue->count; i++) {
        if (strcmp(catalogue->entries[i].name, name) == 0)
            return;
    }
    struct entry *entries = realloc(catalogue->entries, (catalogue->count + 1) * sizeof *entries);
    if (entries)
        catalogue->entries = entries;
    char *copy = entries ? strdup(name) : NULL;
    if (!copy) {
        catalogue->failed = true;
        return;
    }
    struct entry *entry = &entries[catalogue->count++];
    *entry = (struct entry){.name = copy};

    struct scap_error ignored;
    struct script *script = script_load(catalogue->host, name, found->path, found->is_stock, &ignored);
    if (script && is_listed(script)) {
        entry->category = strdup(global_text(script, "category", "Misc"));
        entry->summary = strdup(global_text(script, "short_description", ""));
        catalogue->failed |= !entry->category || !entry->summary;
    }
    script_free(script);
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = strcmp(a->category ? a->category : "", b->category ? b->category : "");
    return order ? order : strcmp(a->name, b->name);
}

/* Fills lines with the words, the first line being `indent` columns full already. */
static void append_wrapped(struct sinsp_text *text, const char *words, size_t indent)
{
    static const char blanks[] = " \t\r\n";
    size_t column = indent;
    for (words += strspn(words, blanks); *words; words += strspn(words, blanks)) {
        size_t size = strcspn(words, blanks);
        if (column > indent && column + 1 + size > LINE_WIDTH) {
            sinsp_text_printf(text, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            sinsp_text_append(text, " ", 1);
            column++;
        }
        sinsp_text_append_printable(text, words, size);
        column += size;
        words += size;
    }
    sinsp_text_append(text, "\n", 1);
}

static void append_category(struct sinsp_text *text, const char *category)
{
    size_t start = text->size;
    sinsp_text_printf(text, "Category: ");
    sinsp_text_append_printable(text, category, strlen(category));
    size_t width = text->size - start;
    sinsp_text_append(text, "\n", 1);
    while (width--)
        sinsp_text_append(text, "-", 1);
    sinsp_text_append(text, "\n", 1);
}

static void append_item(struct sinsp_text *text, const char *name, const char *words)
{
    size_t size = strlen(name);
    sinsp_text_append_printable(text, name, size);
    if (size < NAME_WIDTH)
        sinsp_text_printf(text, "%*s", (int)(NAME_WIDTH - size), "");
    else
        sinsp_text_printf(text, "\n%*s", NAME_WIDTH, "");
    append_wrapped(text, words, NAME_WIDTH);
}

static bool print_text(struct sinsp_text *text, struct scap_error *error)
{
    bool is_whole = !text->failed;
    output_text(text);
    sinsp_text_free(text);
    return is_whole || scap_fail(error, "out of memory");
}

bool listing_print_all(struct chisel_host *host, struct scap_error *error)
{
    struct catalogue catalogue = {.host = host};
    search_every_chisel(add_entry, &catalogue);
    if (catalogue.count)
        qsort(catalogue.entries, catalogue.count, sizeof *catalogue.entries, compare_entries);

    struct sinsp_text text = {.failed = catalogue.failed};
    const char *category = NULL;
    for (size_t i = 0; i < catalogue.count && !catalogue.failed; i++) {
        const struct entry *entry = &catalogue.entries[i];
        if (!entry->category)
            continue;
        if (!category || strcmp(category, entry->category) != 0) {
            sinsp_text_append(&text, "\n", 1);
            append_category(&text, entry->category);
        }
        category = entry->category;
        append_item(&text, entry->name, entry->summary);
    }
    sinsp_text_printf(&text, "\n-i NAME describes a chisel, and -c NAME runs it.\n");

    for (size_t i = 0; i < catalogue.count; i++) {
        free(catalogue.entries[i].name);
        free(catalogue.entries[i].category);
        free(catalogue.entries[i].summary);
    }
    free(catalogue.entries);
    return print_text(&text, error);
}

static void append_arguments(struct sinsp_text *text, struct script *script)
{
    struct argument argument;
    sinsp_text_printf(text, "\nArgs:%s\n", argument_declared(script, 0, &argument) ? "" : " none");
    struct sinsp_text label = {0};
    for (size_t i = 0; argument_declared(script, i, &argument); i++) {
        label.size = 0;
        sinsp_text_printf(&label, "[%s] %s%c", argument.type, argument.name, '\0');
        if (!label.failed)
            append_item(text, label.data, argument.description);
    }
    sinsp_text_free(&label);
}

bool listing_print_one(struct chisel_host *host, const char *name, struct scap_error *error)
{
    struct script *script = script_open(host, name, error);
    if (!script)
        return false;
    struct sinsp_text text = {0};
    append_category(&text, global_text(script, "category", "Misc"));
    append_item(&text, name, global_text(script, "short_description", ""));
    sinsp_text_append(&text, "\n", 1);
    append_wrapped(&text, global_text(script, "description", ""), 0);
    sinsp_text_printf(&text, "\nUsage: -c %s", name);
    arguments_append_usage(script, &text);
    sinsp_text_append(&text, "\n", 1);
    append_arguments(&text, script);
    script_free(script);
    return print_text(&text, error);
}
