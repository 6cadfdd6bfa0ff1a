/* Flag values as names. */
#ifndef SINSP_QUESTIONS_FORMAT_FLAGS_H
#define SINSP_QUESTIONS_FORMAT_FLAGS_H

#include <scap/schema.h>
#include <sinsp/text.h>

#define FLAG_CACHE_BITS 7

/* Programs use few values, over and over. Start with all zero. */
struct flag_cache {
    struct cached_flags {
        const struct scap_flag_set *set;
        uint32_t value;
        uint32_t size;
        char text[112];
    } entries[1 << FLAG_CACHE_BITS];
};

/*
 * Appends the names with bars between them, and after them any bits without a name as one hex number. Appends
 * nothing if there is no name at all. The names that sysdig 0.29.3 lacks are left out unless `with_newer`.
 */
void flags_render(struct sinsp_text *text, const struct scap_flag_set *set, uint32_t value, bool with_newer);

/* The same without the newer names, and quicker. */
void flags_render_cached(struct flag_cache *cache, struct sinsp_text *text, const struct scap_flag_set *set,
                         uint32_t value);

#endif
