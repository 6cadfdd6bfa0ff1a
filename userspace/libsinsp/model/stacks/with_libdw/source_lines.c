#include "source_lines.h"

#include "ground/text/append.h"
#include "symbols.h"

#include <dwarf.h>

#define NESTING_LIMIT 48
#define FILE_NAME_LIMIT 256

struct source_line {
    const char *file; /* NULL if it is unknown */
    uint64_t number;
};

struct inlined_calls {
    Dwarf_Die calls[NESTING_LIMIT]; /* outermost first */
    size_t count;
};

/* Only GCC writes the index of addresses by default. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
        return true;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

/* False if no child of the scope has the address. */
static bool find_inlined_calls(Dwarf_Die *scope, uint64_t address, unsigned depth,
                               struct inlined_calls *found)
{
    Dwarf_Die child;
    if (depth == NESTING_LIMIT || dwarf_child(scope, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace || tag == DW_TAG_structure_type) {
            if (find_inlined_calls(&child, address, depth + 1, found))
                return true;
        } else if (dwarf_haspc(&child, address) > 0) {
            if (tag == DW_TAG_inlined_subroutine)
                found->calls[found->count++] = child;
            find_inlined_calls(&child, address, depth + 1, found);
            return true;
        }
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static struct source_line line_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (!line || dwarf_lineno(line, &number) != 0)
        return (struct source_line){0};
    return (struct source_line){dwarf_linesrc(line, NULL, NULL), (unsigned)number};
}

static struct source_line line_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_line){0};
    return (struct source_line){dwarf_filesrc(files, file, NULL, NULL), number};
}

/* C++ has its namespaces only in the linkage name. In C that is at most an alias. */
static const char *name_of(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *linked = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    return linked && strncmp(linked, "_Z", 2) == 0 ? linked : dwarf_diename(call);
}

static void append_frame(struct sinsp_text *frames, const char *symbol, struct source_line line,
                         const char *place)
{
    if (symbol)
        append_symbol(frames, symbol);
    text_char(frames, '\0');
    if (line.file && line.number) {
        size_t size = strlen(line.file);
        if (size > FILE_NAME_LIMIT)
            sinsp_text_printf(frames, "...%s", line.file + size - FILE_NAME_LIMIT);
        else
            text_string(frames, line.file);
        text_char(frames, ':');
        text_unsigned(frames, line.number);
    }
    text_char(frames, '\0');
    text_bytes(frames, place, strlen(place) + 1);
}

void append_frames_at(struct sinsp_text *frames, Dwarf *dwarf, uint64_t address, const char *symbol,
                      const char *place)
{
    struct source_line line = {0};
    Dwarf_Die unit;
    if (dwarf && find_unit(dwarf, address, &unit)) {
        struct inlined_calls inlined = {.count = 0};
        find_inlined_calls(&unit, address, 0, &inlined);
        line = line_at(&unit, address);
        while (inlined.count--) {
            append_frame(frames, name_of(&inlined.calls[inlined.count]), line, place);
            line = line_of_call(&unit, &inlined.calls[inlined.count]);
        }
    }
    append_frame(frames, symbol, line, place);
}
