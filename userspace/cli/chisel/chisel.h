/* The chisels of one run. Each call that can fail names the file, line and cause. */
#ifndef CLI_CHISEL_CHISEL_H
#define CLI_CHISEL_CHISEL_H

#include "host.h"

struct chisels;

/* NULL when memory runs out. It borrows the host. Free it before the host's pipeline is closed. */
struct chisels *chisels_new(struct chisel_host *host);
void chisels_free(struct chisels *chisels);

/*
 * Loads the chisel of a -c. `following` holds the words after its name and ends in NULL; `took_word` says
 * whether the first of them was its arguments.
 */
bool chisels_add(struct chisels *chisels, const char *name, char *const *following, bool *took_word,
                 struct scap_error *error);
size_t chisels_count(const struct chisels *chisels);

/* Makes each chisel a consumer. */
bool chisels_join_pipeline(struct chisels *chisels, struct scap_error *error);

/* -cl and -i, on stdout. */
bool chisels_list(struct chisels *chisels, struct scap_error *error);
bool chisels_describe(struct chisels *chisels, const char *name, struct scap_error *error);

#endif
