#include "chisel.h"

#include "arguments.h"
#include "callbacks.h"
#include "listing.h"

#include <stdlib.h>

#define CHISEL_LIMIT 64

struct chisels {
    struct chisel_host *host;
    size_t count;
    struct script *scripts[CHISEL_LIMIT];
};

struct chisels *chisels_new(struct chisel_host *host)
{
    struct chisels *chisels = calloc(1, sizeof *chisels);
    if (chisels)
        chisels->host = host;
    return chisels;
}

void chisels_free(struct chisels *chisels)
{
    if (!chisels)
        return;
    for (size_t i = 0; i < chisels->count; i++) {
        struct sinsp_consumer *consumer = chisels->scripts[i]->consumer;
        script_free(chisels->scripts[i]);
        sinsp_consumer_remove(consumer);
    }
    free(chisels);
}

size_t chisels_count(const struct chisels *chisels)
{
    return chisels->count;
}

bool chisels_add(struct chisels *chisels, const char *name, char *const *following, bool *took_word,
                 struct scap_error *error)
{
    if (chisels->count == CHISEL_LIMIT)
        return scap_fail(error, "at most %d chisels can run at once", CHISEL_LIMIT);
    struct script *script = script_open(chisels->host, name, error);
    if (!script)
        return false;
    chisels->scripts[chisels->count++] = script;
    return arguments_take(script, following, took_word, error) && arguments_check(script, error);
}

bool chisels_list(struct chisels *chisels, struct scap_error *error)
{
    return listing_print_all(chisels->host, error);
}

bool chisels_describe(struct chisels *chisels, const char *name, struct scap_error *error)
{
    return listing_print_one(chisels->host, name, error);
}

bool chisels_join_pipeline(struct chisels *chisels, struct scap_error *error)
{
    for (size_t i = 0; i < chisels->count; i++)
        if (!callbacks_join_pipeline(&chisels->scripts[i], error))
            return false;
    return true;
}
