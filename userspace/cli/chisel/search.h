/* Where chisels and their modules are looked for. docs/chisels.md gives the order. */
#ifndef CLI_CHISEL_SEARCH_H
#define CLI_CHISEL_SEARCH_H

#include <sinsp/text.h>

#define SEARCH_PATH_SIZE 4096

struct search_result {
    char path[SEARCH_PATH_SIZE];
    bool is_stock; /* it came with the program */
};

bool search_chisel(const char *name, struct search_result *found, struct scap_error *error);

/* Visits every .lua file in the folders, the current one aside, in search order. */
void search_every_chisel(void (*visit)(void *context, const char *name, const struct search_result *found),
                         void *context);

/* The same, but with the folder of the stock views in place of that of the stock chisels. */
void search_every_view(void (*visit)(void *context, const char *name, const struct search_result *found),
                       void *context);

/* Appends a value for package.path or package.cpath, given Lua's own. */
void search_module_path(const char *lua_default, const char *extension, const char *chisel_path,
                        bool is_stock, struct sinsp_text *text);

#endif
