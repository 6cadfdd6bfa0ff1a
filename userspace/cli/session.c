#include "session.h"

#include "chisel/chisel.h"
#include "output.h"
#include "platform.h"

#include <stdlib.h>

static void show_notice(void *context, const char *message)
{
    (void)context;
    output_message("%s", message);
}

/* Makes the text a C string without counting the NUL in its size. */
static bool terminate(struct sinsp_text *text, struct scap_error *error)
{
    sinsp_text_append(text, "", 1);
    if (text->failed)
        return scap_fail(error, "out of memory");
    text->size--;
    return true;
}

bool session_add_filter(struct session *session, const char *text, struct scap_error *error)
{
    /* Alone first, so that a mistake is shown in the text as it was written. */
    struct sinsp_filter *filter = sinsp_filter_new(session->sinsp, text, error);
    if (!filter)
        return false;

    struct sinsp_text whole = {0};
    if (session->filter)
        sinsp_text_printf(&whole, "(%s) and (%s)", session->filter_text.data, text);
    else
        sinsp_text_append(&whole, text, strlen(text));
    bool complete = terminate(&whole, error);
    if (session->filter || !complete) {
        sinsp_filter_free(filter);
        filter = complete ? sinsp_filter_new(session->sinsp, whole.data, error) : NULL;
    }
    if (!filter) {
        sinsp_text_free(&whole);
        return false;
    }
    sinsp_filter_free(session->filter);
    sinsp_text_free(&session->filter_text);
    session->filter = filter;
    session->filter_text = whole;
    session->plan_stale = true;
    return true;
}

const char *session_filter_text(const struct session *session)
{
    return session->filter ? session->filter_text.data : "";
}

static bool add_filter_words(struct session *session, struct scap_error *error)
{
    const struct words *words = &session->options.filter_words;
    struct sinsp_text text = {0};
    for (size_t i = 0; i < words->count; i++)
        sinsp_text_printf(&text, "%s%s", i ? " " : "", words->items[i]);
    /* An empty word, as from an unset shell variable in quotes, is no filter. */
    bool added = terminate(&text, error) &&
                 (strspn(text.data, " ") == text.size || session_add_filter(session, text.data, error));
    sinsp_text_free(&text);
    return added;
}

static bool add_filter_file(struct session *session, const char *path, struct scap_error *error)
{
    struct sinsp_text text = {0};
    bool added =
        sinsp_filter_read_file(path, &text, error) && terminate(&text, error) &&
        (session_add_filter(session, text.data, error) || scap_fail(error, "%s: %s", path, error->message));
    sinsp_text_free(&text);
    return added;
}

static bool compile_suppression(struct session *session, struct scap_error *error)
{
    const struct words *names = &session->options.suppressed_names;
    if (!names->count)
        return true;
    struct sinsp_text text = {0};
    for (size_t i = 0; i < names->count; i++) {
        sinsp_text_printf(&text, "%s\"", i ? ", " : "not proc.name in (");
        /* Cut as the kernel cuts a name, so that a long one still matches. */
        for (size_t at = 0; names->items[i][at] && at < SCAP_NAME_SIZE - 1; at++)
            sinsp_text_printf(&text, "\\x%02x", (unsigned char)names->items[i][at]);
        sinsp_text_append(&text, "\"", 1);
    }
    sinsp_text_append(&text, ")", 1);
    if (terminate(&text, error))
        session->unsuppressed = sinsp_filter_new(session->sinsp, text.data, error);
    sinsp_text_free(&text);
    return session->unsuppressed != NULL;
}

static bool compile_filters(struct session *session, struct scap_error *error)
{
    const struct words *files = &session->options.filter_files;
    for (size_t i = 0; i < files->count; i++)
        if (!add_filter_file(session, files->items[i], error))
            return false;
    return add_filter_words(session, error) && compile_suppression(session, error);
}

static bool wants_color(const struct session *session)
{
    const char *refusal = getenv("NO_COLOR");
    if (session->options.color != COLOR_AUTO)
        return session->options.color == COLOR_ALWAYS;
    return session->is_terminal && !(refusal && *refusal) && !session->options.json;
}

bool session_open(struct session *session, char *const *words, struct scap_error *error)
{
    *session = (struct session){.is_terminal = platform_is_terminal(stdout)};
    session->sinsp = sinsp_new(NULL, error);
    if (!session->sinsp)
        return false;
    session->chisels = chisels_new(session);
    if (!session->chisels)
        return scap_fail(error, "out of memory");

    struct options *options = &session->options;
    if (!options_parse(options, words, session->chisels, error))
        return false;
    session->color = wants_color(session);
    options->rendering.whole_buffers = options->verbose || options->json || chisels_count(session->chisels);
    options->rendering.notice = show_notice;
    return session_apply_rendering(session, error) && compile_filters(session, error);
}

void session_close(struct session *session)
{
    if (session->chisels)
        chisels_free(session->chisels);
    sinsp_filter_free(session->filter);
    sinsp_filter_free(session->unsuppressed);
    sinsp_text_free(&session->filter_text);
    sinsp_free(session->sinsp);
    options_free(&session->options);
}

bool session_set_snap_length(struct session *session, uint32_t bytes, struct scap_error *error)
{
    struct options *options = &session->options;
    if (bytes > options->snap_length)
        options->snap_length = bytes < SCAP_SNAP_LENGTH_LIMIT ? bytes : SCAP_SNAP_LENGTH_LIMIT;
    return !session->source_name ||
           sinsp_set_snap_length(session->sinsp, (uint32_t)options->snap_length, error);
}

bool session_apply_rendering(struct session *session, struct scap_error *error)
{
    return sinsp_configure(session->sinsp, &session->options.rendering, error);
}

void session_log(const struct session *session, enum log_level level, const char *message)
{
    if (level >= session->options.log_level)
        output_message("%s", message);
}

#define LINE(who, type) "*%evt.num %evt.outputtime %evt.cpu " who " %evt.dir " type " %evt.info"
#define IN_CONTAINER " (%container.id) %proc.name (%thread.tid:%thread.vtid)"
#define BOLD(color, text) "\\e[01;" color "m" text "\\e[00m"

const char *session_default_format(const struct session *session)
{
    if (session->options.line_style == LINE_CONTAINER)
        return LINE("%container.name" IN_CONTAINER, "%evt.type");
    if (session->options.line_style == LINE_KUBERNETES)
        return LINE("%k8s.pod.name" IN_CONTAINER, "%evt.type");
    if (session->color && !session->options.json)
        return LINE(BOLD("32", "%proc.name") " (" BOLD("36", "%proc.pid") ".%thread.tid)",
                    BOLD("34", "%evt.type"));
    if (session->is_terminal)
        return LINE("%proc.name (%proc.pid.%thread.tid)", "%evt.type");
    return LINE("%proc.name (%thread.tid)", "%evt.type");
}

const char *session_format(const struct session *session)
{
    return session->options.format ? session->options.format : session_default_format(session);
}
