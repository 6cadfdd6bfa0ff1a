/* Rule sets in Falco's YAML. docs/rules.md has the format. Load every file, compile once, then match. */
#ifndef SINSP_RULES_H
#define SINSP_RULES_H

#include <sinsp/plan.h>

struct sinsp_rules;
struct sinsp_rule;

/* Which of the rules that match an event give an alert. */
enum sinsp_rule_matching {
    SINSP_MATCH_ALL,
    SINSP_MATCH_FIRST, /* only the one that was loaded first, as in Falco */
};

struct sinsp_rules_options {
    size_t size;
    const char *min_priority; /* a name such as "warning", in any case: less urgent rules are left out */
    /*
     * Ask the system's resolver for the host names in conditions, as suits a live capture. Otherwise only
     * localhost is known, and a notice names each other host.
     */
    bool resolve_hosts;
    uint64_t matching; /* enum sinsp_rule_matching */
};

/* NULL on failure. Notices go to the handle's `notice`, when compiling ends or loading fails. Free it before
 * its handle. */
SCAP_API struct sinsp_rules *sinsp_rules_new(struct sinsp *sinsp, const struct sinsp_rules_options *options,
                                             struct scap_error *error);
SCAP_API void sinsp_rules_free(struct sinsp_rules *rules);

/* A file, or a folder's YAML files in the order of their names. After a failure the set can only be freed. */
SCAP_API bool sinsp_rules_load(struct sinsp_rules *rules, const char *path, struct scap_error *error);
/* The contents of a file; errors call it `name`. */
SCAP_API bool sinsp_rules_load_bytes(struct sinsp_rules *rules, const char *name, struct scap_bytes contents,
                                     struct scap_error *error);
/* Checks every condition and output, those of disabled rules too. */
SCAP_API bool sinsp_rules_compile(struct sinsp_rules *rules, struct scap_error *error);

enum sinsp_rules_count {
    SINSP_RULES_ENABLED,
    SINSP_RULES_DISABLED, /* by `enabled` or by the minimum priority */
    SINSP_RULES_SKIPPED,  /* for another event source, or for a field that is unknown here */
    SINSP_RULES_MACROS,
    SINSP_RULES_LISTS,
};
SCAP_API size_t sinsp_rules_count(const struct sinsp_rules *rules, enum sinsp_rules_count what);

/* Adds each enabled rule as a reader, which also sees only what passes `filter` (NULL for none). */
SCAP_API void sinsp_rules_plan(struct sinsp_rules *rules, struct sinsp_plan *plan,
                               const struct sinsp_filter *filter);

/* How many rules the event matches. Until the next call, sinsp_rules_matched() gives them in loading order.
 */
SCAP_API size_t sinsp_rules_match(struct sinsp_rules *rules, struct sinsp_event *event);
SCAP_API struct sinsp_rule *sinsp_rules_matched(const struct sinsp_rules *rules, size_t index);

SCAP_API const char *sinsp_rule_name(const struct sinsp_rule *rule);
/* The priority as a syslog severity: 0 for emergency to 7 for debug. */
SCAP_API unsigned sinsp_rule_severity(const struct sinsp_rule *rule);
/* Appends the alert, as a line of text or as Falco's JSON object, with no newline. */
SCAP_API void sinsp_rule_alert(struct sinsp_rule *rule, struct sinsp_event *event, bool json,
                               struct sinsp_text *text);

#endif
