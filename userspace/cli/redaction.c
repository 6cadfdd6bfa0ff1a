#include "redaction.h"

#include "platform.h"

#include <sinsp/redaction.h>

#include <errno.h>

#define SECRETS (SINSP_PAYLOADS | SINSP_ENVIRONMENTS | SINSP_ARGUMENTS)
#define SHORTEST_KEY 8

/* A kind's name, or a beginning of it that no other has. */
static unsigned kinds_named(const char *word, size_t size)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } others[] = {
        {"all", SECRETS | SINSP_KINDS_WITH_STAND_INS}, {"default", SECRETS}, {"args", SINSP_ARGUMENTS}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (size == strlen(others[i].name) && !strncmp(word, others[i].name, size))
            return others[i].kinds;
    unsigned kinds = 0;
    for (unsigned bit = 0; sinsp_sensitive_name(bit); bit++)
        kinds |= (unsigned)!strncmp(sinsp_sensitive_name(bit), word, size) << bit;
    return kinds & (kinds - 1) ? 0 : kinds;
}

bool redaction_choose(struct option_use *use)
{
    for (const char *at = use->value ? use->value : "default";; at++) {
        at += strspn(at, " ");
        size_t size = strcspn(at, ", ");
        unsigned kinds = kinds_named(at, size);
        if (!kinds)
            return scap_fail(use->error,
                             "--redact does not know '%.*s': list some of payloads, environments, arguments, "
                             "paths, addresses and names, or give all",
                             (int)size, at);
        use->options->recording.redaction |= kinds;
        if (!*(at += size))
            return true;
    }
}

bool redaction_read_key(struct option_use *use)
{
    struct options *options = use->options;
    FILE *file = fopen(use->value, "rb");
    if (!file)
        return scap_fail(use->error, "cannot read the key %s: %s", use->value, strerror(errno));
    size_t size = fread(options->redaction_key, 1, sizeof options->redaction_key, file);
    bool is_longer = fgetc(file) != EOF;
    fclose(file);
    /* So that a key means the same however an editor ended its line. */
    while (size && (options->redaction_key[size - 1] == '\n' || options->redaction_key[size - 1] == '\r'))
        size--;
    options->recording.redaction_key = (struct scap_bytes){options->redaction_key, size};
    return (size >= SHORTEST_KEY && !is_longer) ||
           scap_fail(use->error, "the key in %s must have %d to %zu bytes: try head -c 32 /dev/urandom",
                     use->value, SHORTEST_KEY, sizeof options->redaction_key);
}

bool redaction_settle(struct options *options, struct scap_error *error)
{
    struct sinsp_recorder_options *recording = &options->recording;
    bool has_stand_ins = recording->redaction & SINSP_KINDS_WITH_STAND_INS;
    if (recording->redaction && !recording->path)
        return scap_fail(error, "--redact changes what a recording holds: add -w FILE");
    if (recording->redaction_key.size && !has_stand_ins)
        return scap_fail(error,
                         "--redact-key is for stand-ins: add paths, addresses or names to --redact=LIST");
    if (!has_stand_ins || recording->redaction_key.size)
        return true;
    recording->redaction_key = (struct scap_bytes){options->redaction_key, PLATFORM_RANDOM_SIZE};
    return platform_random(options->redaction_key) ||
           scap_fail(error, "the system gives no random numbers for the stand-ins: use --redact-key FILE");
}
