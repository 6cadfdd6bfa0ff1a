#include "help.h"

#include "option_table.h"

#include <stdio.h>

#define HELP_COLUMN 30
#define LINE_WIDTH 100

static const char usage[] = "Usage: sysdrill [OPTION...] [FILTER]\n"
                            "       sysdrill [OPTION...] [FILTER] --run COMMAND [ARGUMENT...]\n"
                            "\n"
                            "Traces system calls, live (as root) or from a capture file.\n";

static const char csysdrill_usage[] = "Usage: csysdrill [OPTION...] [FILTER]\n"
                                      "\n"
                                      "sysdrill --top, with csysdig's meaning for these options:\n";

static const char examples[] =
    "\n"
    "Examples:\n"
    "  sysdrill --top                                   a screen of processes, to drill down from\n"
    "  sysdrill -c topprocs_net                         who is using the network\n"
    "  sysdrill proc.name=nginx and evt.failed=true     what is failing in nginx\n"
    "  sysdrill 'evt.latency>10ms and fd.type=file'     slow file operations\n"
    "  sysdrill -c waits --run curl http://localhost/   where one command's time goes\n"
    "  sysdrill -w out.scap -M 30                       record for 30 seconds\n"
    "  sysdrill -r out.scap -A fd.port=80               read the traffic back as text\n";

static bool is_listed(const struct option_row *row)
{
    return !(row->traits & OPTION_UNLISTED);
}

static bool is_replaced(const struct option_row *row)
{
    const struct option_row *own = csysdrill_options;
    while (own->apply && !(own->letter && own->letter == row->letter) &&
           !(row->name && strcmp(own->name, row->name) == 0))
        own++;
    return own->apply;
}

/* Returns the width printed. */
static int print_spellings(const struct option_row *row)
{
    int width = row->letter ? printf("  -%c%s", row->letter, row->name ? ", " : "") : printf("      ");
    if (row->name)
        width += printf("--%s", row->name);
    if (row->value)
        width += printf(row->traits & OPTION_VALUE_OPTIONAL ? "[=%s]" : " %s", row->value);
    return width;
}

static void print_wrapped(const char *text, int column)
{
    while (*text) {
        int word = (int)strcspn(text, " ");
        if (column + 1 + word > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        int padding = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += printf("%*s%.*s", padding, "", word, text);
        text += word + (text[word] == ' ');
    }
    putchar('\n');
}

static void print_row(const struct option_row *row)
{
    int width = print_spellings(row);
    print_wrapped(row->help, width < HELP_COLUMN - 1 ? width : LINE_WIDTH);
}

void help_print(bool is_csysdrill)
{
    fputs(is_csysdrill ? csysdrill_usage : usage, stdout);
    for (const struct option_row *row = csysdrill_options; is_csysdrill && row->apply; row++)
        print_row(row);
    if (is_csysdrill)
        puts("\nThe others are those of sysdrill --top:");
    for (const struct option_row *row = option_table; row < option_table + option_count; row++) {
        if (!row->apply)
            printf("\n%s:\n", row->help);
        else if (is_listed(row) && !(is_csysdrill && is_replaced(row)))
            print_row(row);
    }
    fputs(is_csysdrill ? "" : examples, stdout);
}

void help_print_rows(void)
{
    const char *heading = "";
    for (const struct option_row *row = option_table; row < option_table + option_count; row++) {
        if (!row->apply)
            heading = row->help;
        else if (is_listed(row))
            printf("%s\t%.1s\t%s\t%s\t%d\t%s\n", heading, &row->letter, row->name ? row->name : "",
                   row->value ? row->value : "", (row->traits & OPTION_VALUE_OPTIONAL) != 0, row->help);
    }
}
