#include "questions/filter/regex.h"

#include "model/handle.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define STEP_LIMIT 50000
#define HEAP_LIMIT_KIB 1024
#define DEPTH_LIMIT 250

/* Bounds the states that the second matcher follows at once, and so its work for each byte. */
#define WORKSPACE_SIZE 2048

struct regex {
    struct sinsp *sinsp;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    bool gave_up;
};

static bool compile(struct regex *regex, struct scap_bytes pattern, size_t *offset, struct scap_error *error)
{
    int problem;
    uint32_t options = PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY |
                       PCRE2_NEVER_UTF | PCRE2_NEVER_BACKSLASH_C;
    regex->code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, options, &problem, offset, NULL);
    if (!regex->code) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(problem, reason, sizeof reason);
        return scap_fail(error, "bad regular expression: %s", (const char *)reason);
    }
    uint32_t back_references = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_BACKREFMAX, &back_references);
    if (back_references)
        return scap_fail(error, "a regular expression cannot have back-references");

    regex->match = pcre2_match_data_create(1, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        return scap_fail(error, "out of memory");
    pcre2_set_match_limit(regex->limits, STEP_LIMIT);
    pcre2_set_heap_limit(regex->limits, HEAP_LIMIT_KIB);
    pcre2_set_depth_limit(regex->limits, DEPTH_LIMIT);
    /* Where there is no JIT, the interpreter takes over by itself. */
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    return true;
}

struct regex *regex_new(struct sinsp *sinsp, struct scap_bytes pattern, size_t *offset,
                        struct scap_error *error)
{
    *offset = 0;
    struct regex *regex = calloc(1, sizeof *regex);
    if (!regex) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    regex->sinsp = sinsp;
    if (compile(regex, pattern, offset, error))
        return regex;
    regex_free(regex);
    return NULL;
}

void regex_free(struct regex *regex)
{
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex);
}

static bool is_answer(int result)
{
    return result >= 0 || result == PCRE2_ERROR_NOMATCH;
}

bool regex_matches(struct regex *regex, struct scap_bytes text)
{
    PCRE2_SPTR subject = (PCRE2_SPTR)(text.size ? text.data : "");
    int result = pcre2_match(regex->code, subject, text.size, 0, 0, regex->match, regex->limits);
    if (!is_answer(result)) {
        /* Backtracking is quick but may explode. This matcher reads the text once. */
        int workspace[WORKSPACE_SIZE];
        result = pcre2_dfa_match(regex->code, subject, text.size, 0, 0, regex->match, regex->limits,
                                 workspace, WORKSPACE_SIZE);
    }
    if (!is_answer(result) && !regex->gave_up) {
        regex->gave_up = true;
        sinsp_notice(
            regex->sinsp,
            "a regular expression needs too much work on a value of %zu bytes, and such values count "
            "as no match; avoid a repeat inside a repeat",
            text.size);
    }
    return result >= 0;
}
