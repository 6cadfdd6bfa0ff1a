#include "symbols.h"

#include "ground/bytes.h"
#include "ground/text/append.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define NAME_LIMIT 256
#define MANGLED_LIMIT 1024
#define RUST_HASH_SIZE 19 /* "::h" and 16 digits */

struct symbol {
    uint64_t start;
    uint32_t size, name_at;
    uint32_t rank; /* among those with the same start, the lowest is shown */
};

void symbols_add(struct symbols *symbols, uint64_t start, uint64_t size, struct scap_bytes name,
                 bool is_local)
{
    name = bytes_before(name, '@'); /* a version follows */
    if (!size || !name.size || name.size > MANGLED_LIMIT)
        return;
    struct symbol symbol = {start, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX,
                            (uint32_t)symbols->names.size, (uint32_t)name.size};
    symbol.rank += (2U * is_local + (name.data[0] == '_')) * MANGLED_LIMIT;
    text_bytes(&symbols->names, name.data, name.size);
    text_char(&symbols->names, '\0');
    if (!symbols->names.failed)
        text_bytes(&symbols->entries, (const char *)&symbol, sizeof symbol);
}

static size_t count_of(const struct symbols *symbols)
{
    return symbols->entries.size / sizeof(struct symbol);
}

/* The best name for an address comes last. */
static int compare(const void *left_symbol, const void *right_symbol)
{
    const struct symbol *left = left_symbol, *right = right_symbol;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    if (left->rank != right->rank)
        return left->rank > right->rank ? -1 : 1;
    return left->name_at > right->name_at ? -1 : 1;
}

void symbols_sort(struct symbols *symbols)
{
    if (count_of(symbols))
        qsort(symbols->entries.data, count_of(symbols), sizeof(struct symbol), compare);
}

const char *symbols_find(const struct symbols *symbols, uint64_t address)
{
    const struct symbol *all = (const void *)symbols->entries.data;
    size_t low = 0, high = count_of(symbols);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || address - all[low - 1].start >= all[low - 1].size)
        return NULL;
    return symbols->names.data + all[low - 1].name_at;
}

void symbols_free(struct symbols *symbols)
{
    sinsp_text_free(&symbols->entries);
    sinsp_text_free(&symbols->names);
}

void append_frame_name(struct sinsp_text *text, struct scap_bytes name)
{
    size_t start = text->size;
    text_bytes(text, name.data, name.size < NAME_LIMIT ? name.size : NAME_LIMIT);
    if (name.size > NAME_LIMIT)
        text_string(text, "...");
    for (size_t at = start; at < text->size; at++)
        if (text->data[at] == ';')
            text->data[at] = ',';
}

static char *(*demangle)(const char *name, char *room, size_t *size, int *status);

/* Linking it would slow every start, for the few runs that meet C++ or Rust. */
static void load_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    *(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
}

/* The compiler gives these to the copies and parts that it makes of a function. Go's names have dots too. */
static bool is_suffix(const char *text)
{
    static const char *const words[] = {".cold", ".constprop", ".isra", ".llvm", ".lto_priv", ".part"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        size_t size = strlen(words[i]);
        if (strncmp(text, words[i], size) == 0)
            return text[size] ? text[size] == '.' && isdigit((unsigned char)text[size + 1]) : i == 0;
    }
    return false;
}

static size_t size_without_suffix(const char *symbol)
{
    const char *dot = strchrnul(symbol, '.');
    while (*dot && !is_suffix(dot))
        dot = strchrnul(dot + 1, '.');
    return (size_t)(dot - symbol);
}

static size_t size_without_parameters(const char *name)
{
    size_t size = strlen(name);
    if (size > RUST_HASH_SIZE && strncmp(name + size - RUST_HASH_SIZE, "::h", 3) == 0 &&
        strspn(name + size - RUST_HASH_SIZE + 3, "0123456789abcdef") == RUST_HASH_SIZE - 3)
        return size - RUST_HASH_SIZE;
    const char *at = strrchr(name, ')');
    if (!at || strchr(at, ':')) /* as in "(anonymous namespace)::name" */
        return size;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth)
            return (size_t)(at - name);
    }
    return size;
}

void append_symbol(struct sinsp_text *text, const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct scap_bytes name = {symbol, size_without_suffix(symbol)};
    char *plain = NULL;
    if (bytes_start_with(name, bytes_of("_Z")) && name.size <= MANGLED_LIMIT) {
        char mangled[MANGLED_LIMIT + 1];
        *put_bytes(mangled, name.data, name.size) = '\0';
        pthread_once(&once, load_demangler);
        plain = demangle ? demangle(mangled, NULL, NULL, NULL) : NULL;
    }
    append_frame_name(text, plain ? (struct scap_bytes){plain, size_without_parameters(plain)} : name);
    free(plain);
}
