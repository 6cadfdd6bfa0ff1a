#include "questions/format/flags.h"

#include "ground/text/append.h"

static void render_enum(struct sinsp_text *text, const struct scap_flag_set *set, uint32_t value)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->flags[i].value == value) {
            text_string(text, set->flags[i].name);
            return;
        }
    }
}

static void render_bits(struct sinsp_text *text, const struct scap_flag_set *set, uint32_t value,
                        bool with_newer)
{
    size_t start = text->size;
    uint32_t left = value;
    for (size_t i = 0; i < set->count; i++) {
        const struct scap_flag *flag = &set->flags[i];
        if (flag->value ? (left & flag->value) != flag->value : value != 0)
            continue;
        left &= ~flag->value;
        if (flag->newer && !with_newer)
            continue;
        if (text->size > start)
            text_char(text, '|');
        text_string(text, flag->name);
        if (flag->value == value)
            break;
    }
    char *at = left && text->size > start ? text_reserve(text, TEXT_NUMBER_ROOM) : NULL;
    if (at)
        text_commit(text, put_lower_hex(put_string(at, "|0x"), left));
}

void flags_render(struct sinsp_text *text, const struct scap_flag_set *set, uint32_t value, bool with_newer)
{
    if (set->is_enum)
        render_enum(text, set, value);
    else
        render_bits(text, set, value, with_newer);
}

void flags_render_cached(struct flag_cache *cache, struct sinsp_text *text, const struct scap_flag_set *set,
                         uint32_t value)
{
    uint64_t hash = ((uint64_t)(uintptr_t)set << 16 ^ value) * 0x9e3779b97f4a7c15ULL;
    struct cached_flags *entry = &cache->entries[hash >> (64 - FLAG_CACHE_BITS)];
    if (entry->set == set && entry->value == value) {
        text_bytes(text, entry->text, entry->size);
        return;
    }
    size_t start = text->size;
    flags_render(text, set, value, false);
    struct scap_bytes names = text_since(text, start);
    if (names.size > sizeof entry->text || text->failed)
        return;
    *entry = (struct cached_flags){.set = set, .value = value, .size = (uint32_t)names.size};
    memcpy(entry->text, names.data, names.size);
}
