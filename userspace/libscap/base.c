#include <scap/base.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool scap_fail(struct scap_error *error, const char *format, ...)
{
    /* Formatted aside, so that a caller may wrap the message that `error` already holds. */
    struct scap_error fresh;
    va_list values;
    va_start(values, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, values);
    va_end(values);
    if (error)
        *error = fresh;
    return false;
}

bool scap_options_copy(void *options, size_t size, const void *given, struct scap_error *error)
{
    memset(options, 0, size);
    if (!given)
        return true;
    size_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size)
        return scap_fail(error, "the options have no size: set their `size` member to sizeof the struct");
    for (size_t at = size; at < given_size; at++)
        if (((const char *)given)[at])
            return scap_fail(error, "an option is newer than this library (version " SYSDRILL_VERSION
                                    "): upgrade the library");
    memcpy(options, given, given_size < size ? given_size : size);
    return true;
}
