/* What every interface of libscap and libsinsp shares: errors and borrowed bytes. */
#ifndef SCAP_BASE_H
#define SCAP_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a public function. Everything else is hidden in the shared libraries. */
#ifdef _WIN32
#define SCAP_API
#define SCAP_PRINTF(format_at, values_at) __attribute__((format(gnu_printf, format_at, values_at)))
#else
#define SCAP_API __attribute__((visibility("default")))
#define SCAP_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#endif

#define SCAP_LIKELY(condition) __builtin_expect(!!(condition), 1)

#define SCAP_NS_PER_SECOND 1000000000ULL

/* Filled by a call that fails: the cause and the remedy, possibly on several lines, with no final newline. */
struct scap_error {
    char message[2048];
};

/* Sets the message and returns false, so that a failing function can end with `return scap_fail(...)`. */
SCAP_API bool scap_fail(struct scap_error *error, const char *format, ...) SCAP_PRINTF(2, 3);

/* Bytes that someone else owns. They need not end in a NUL. `data` is NULL for "no value". */
struct scap_bytes {
    const char *data;
    size_t size;
};

/*
 * Option structs start with their own size and zero means default, so they can grow. This copies `given`
 * (NULL for all defaults) into a struct of today's size, and refuses non-zero bytes that it does not know.
 */
SCAP_API bool scap_options_copy(void *options, size_t size, const void *given, struct scap_error *error);

#endif
