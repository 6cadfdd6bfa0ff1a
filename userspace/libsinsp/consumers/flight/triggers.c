#include "consumers/flight/triggers.h"

#include "ground/bytes.h"
#include "questions/plan/plan.h"

#include <stdlib.h>

#define TRIGGER_LIMIT 64
#define HOUR (3600 * SCAP_NS_PER_SECOND)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* No filter starts with a word and a colon, since a field's name has a dot. */
static bool compile(struct trigger *trigger, struct sinsp *sinsp, const char *text, struct scap_error *error)
{
    size_t name_size = strspn(text, NAME_CHARACTERS);
    bool is_named = name_size && text[name_size] == ':';
    trigger->text = strdup(text);
    trigger->name = strdup(text);
    if (!trigger->text || !trigger->name)
        return scap_fail(error, "out of memory");
    if (is_named) {
        trigger->name[name_size] = '\0';
        text += name_size + 1;
    }
    trigger->filter = sinsp_filter_new(sinsp, text + strspn(text, " "), error);
    return trigger->filter || scap_fail(error, "in %s%s: %s", is_named ? "the trigger " : "a trigger",
                                        is_named ? trigger->name : "", error->message);
}

bool triggers_compile(struct triggers *triggers, struct sinsp *sinsp, const char *const *texts,
                      struct scap_error *error)
{
    *triggers = (struct triggers){calloc(TRIGGER_LIMIT, sizeof *triggers->items), 0};
    if (!triggers->items)
        return scap_fail(error, "out of memory");
    for (; texts && *texts; texts++) {
        if (triggers->count == TRIGGER_LIMIT)
            return scap_fail(error, "there can be at most %d triggers: join some with `or`, or use rules",
                             TRIGGER_LIMIT);
        if (!compile(&triggers->items[triggers->count++], sinsp, *texts, error))
            return false;
    }
    return true;
}

void triggers_declare(const struct triggers *triggers, struct sinsp_plan *plan)
{
    struct sinsp_reader *reader;
    for (size_t i = 0; i < triggers->count && (reader = sinsp_plan_reader(plan, "a trigger")); i++) {
        sinsp_reader_filter(reader, triggers->items[i].filter);
        sinsp_reader_skip_internal(reader);
        sinsp_reader_never_shed(reader);
        reader->only_triggers = true;
    }
}

void triggers_free(struct triggers *triggers)
{
    for (size_t i = 0; i < triggers->count; i++) {
        sinsp_filter_free(triggers->items[i].filter);
        free(triggers->items[i].text);
        free(triggers->items[i].name);
    }
    free(triggers->items);
    *triggers = (struct triggers){0};
}

struct allowance {
    uint64_t paid_until;
    bool is_spent;
    char name[];
};

static struct allowance *allowance_of(struct text_map *allowances, const char *name)
{
    struct allowance *allowance = text_map_get(allowances, bytes_of(name));
    size_t name_size = strlen(name) + 1;
    if (allowance || !(allowance = calloc(1, sizeof *allowance + name_size)))
        return allowance;
    memcpy(allowance->name, name, name_size);
    if (text_map_put(allowances, bytes_of(allowance->name), allowance))
        return allowance;
    free(allowance);
    return NULL;
}

enum allowance_verdict allowances_take(struct text_map *allowances, const char *name, uint64_t now,
                                       uint64_t per_hour)
{
    struct allowance *allowance = allowance_of(allowances, name);
    if (!allowance)
        return STILL_SPENT;
    uint64_t paid_until = (allowance->paid_until > now ? allowance->paid_until : now) + HOUR / per_hour;
    bool was_spent = allowance->is_spent;
    allowance->is_spent = paid_until > now + HOUR;
    if (allowance->is_spent)
        return was_spent ? STILL_SPENT : NEWLY_SPENT;
    allowance->paid_until = paid_until;
    return ALLOWED;
}

void allowances_clear(struct text_map *allowances)
{
    const struct text_entry *entry;
    for (size_t cursor = 0; (entry = text_map_next(allowances, &cursor));)
        free(entry->value);
    text_map_free(allowances);
}
