/* A pipeline's settings, and its list of consumers. */
#include "pipeline/pipeline.h"

#include <stdlib.h>

struct sinsp_pipeline *sinsp_pipeline_new(struct sinsp *sinsp, struct scap_error *error)
{
    struct sinsp_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (pipeline)
        pipeline->sinsp = sinsp;
    else
        scap_fail(error, "out of memory");
    return pipeline;
}

bool sinsp_pipeline_close(struct sinsp_pipeline *pipeline, struct scap_error *error)
{
    if (!pipeline)
        return true;
    bool closed = true;
    pipeline_forget_plan(pipeline);
    for (struct sinsp_consumer *consumer; (consumer = pipeline->consumers); free(consumer)) {
        pipeline->consumers = consumer->next;
        struct scap_error later_error;
        if (consumer->calls.close && !consumer->calls.close(consumer->context, closed ? error : &later_error))
            closed = false;
    }
    sinsp_filter_free(pipeline->filter);
    sinsp_filter_free(pipeline->unsuppressed);
    sinsp_text_free(&pipeline->filter_text);
    free(pipeline);
    return closed;
}

/* Ends the text with a NUL first. */
static struct sinsp_filter *compile(struct sinsp *sinsp, struct sinsp_text *text, struct scap_error *error)
{
    sinsp_text_append(text, "", 1);
    if (!text->failed)
        return sinsp_filter_new(sinsp, text->data, error);
    scap_fail(error, "out of memory");
    return NULL;
}

static struct sinsp_filter *filter_without(struct sinsp *sinsp, const char *const *names,
                                           struct scap_error *error)
{
    struct sinsp_text text = {0};
    for (const char *const *name = names; *name; name++) {
        sinsp_text_printf(&text, "%s\"", name == names ? "not proc.name in (" : ", ");
        /* Cut as the kernel cuts a name, so that a long one still matches. */
        for (size_t at = 0; (*name)[at] && at < SCAP_NAME_SIZE - 1; at++)
            sinsp_text_printf(&text, "\\x%02x", (unsigned char)(*name)[at]);
        sinsp_text_append(&text, "\"", 1);
    }
    sinsp_text_append(&text, ")", 1);
    struct sinsp_filter *filter = compile(sinsp, &text, error);
    sinsp_text_free(&text);
    return filter;
}

bool sinsp_pipeline_configure(struct sinsp_pipeline *pipeline, const struct sinsp_pipeline_options *given,
                              struct scap_error *error)
{
    struct sinsp_pipeline_options options;
    if (!scap_options_copy(&options, sizeof options, given, error))
        return false;
    struct sinsp_filter *unsuppressed = NULL;
    if (options.suppressed_names && *options.suppressed_names &&
        !(unsuppressed = filter_without(pipeline->sinsp, options.suppressed_names, error)))
        return false;
    sinsp_filter_free(pipeline->unsuppressed);
    pipeline->unsuppressed = unsuppressed;
    pipeline->options = options;
    return true;
}

/* NULL is no filter. */
static bool set_filter(struct sinsp_pipeline *pipeline, const char *text, struct scap_error *error)
{
    struct sinsp_text copy = {0};
    struct sinsp_filter *filter = NULL;
    if (text) {
        sinsp_text_append(&copy, text, strlen(text));
        if (!(filter = compile(pipeline->sinsp, &copy, error))) {
            sinsp_text_free(&copy);
            return false;
        }
    }
    sinsp_filter_free(pipeline->filter);
    sinsp_text_free(&pipeline->filter_text);
    pipeline->filter = filter;
    pipeline->filter_text = copy;
    pipeline->filter_changes++;
    sinsp_pipeline_replan(pipeline);
    return true;
}

bool sinsp_pipeline_add_filter(struct sinsp_pipeline *pipeline, const char *text, struct scap_error *error)
{
    struct sinsp_text whole = {0};
    if (pipeline->filter) {
        /* Alone first, so that a mistake is shown in the text as it was written. */
        struct sinsp_filter *alone = sinsp_filter_new(pipeline->sinsp, text, error);
        if (!alone)
            return false;
        sinsp_filter_free(alone);
        sinsp_text_printf(&whole, "(%s) and (%s)", pipeline->filter_text.data, text);
    } else {
        sinsp_text_append(&whole, text, strlen(text));
    }
    sinsp_text_append(&whole, "", 1);
    bool added = whole.failed ? scap_fail(error, "out of memory") : set_filter(pipeline, whole.data, error);
    sinsp_text_free(&whole);
    return added;
}

bool sinsp_pipeline_replace_filter(struct sinsp_pipeline *pipeline, const char *text,
                                   struct scap_error *error)
{
    return set_filter(pipeline, *text ? text : NULL, error);
}

const char *sinsp_pipeline_filter_text(const struct sinsp_pipeline *pipeline)
{
    return pipeline->filter ? pipeline->filter_text.data : "";
}

bool sinsp_pipeline_ask_snap_length(struct sinsp_pipeline *pipeline, uint32_t bytes, struct scap_error *error)
{
    pipeline->has_snap_length = true;
    if (bytes > pipeline->snap_length)
        pipeline->snap_length = bytes < SCAP_SNAP_LENGTH_LIMIT ? bytes : SCAP_SNAP_LENGTH_LIMIT;
    return !pipeline->source || sinsp_set_snap_length(pipeline->sinsp, pipeline->snap_length, error);
}

void sinsp_pipeline_stop(struct sinsp_pipeline *pipeline)
{
    pipeline->is_stopping = true;
    interrupt_stream(pipeline->sinsp);
}

bool sinsp_pipeline_is_stopping(const struct sinsp_pipeline *pipeline)
{
    return pipeline->is_stopping;
}

void sinsp_pipeline_replan(struct sinsp_pipeline *pipeline)
{
    pipeline->must_replan = true;
    interrupt_stream(pipeline->sinsp);
}

void sinsp_pipeline_mark(struct sinsp_pipeline *pipeline)
{
    pipeline->findings |= FOUND_MARKED;
}

const char *sinsp_pipeline_source(const struct sinsp_pipeline *pipeline)
{
    return pipeline->source;
}

void sinsp_pipeline_counts(const struct sinsp_pipeline *pipeline, uint64_t *accepted, uint64_t *suppressed)
{
    *accepted = pipeline->accepted + pipeline->sinsp->stream.packed_count;
    *suppressed = pipeline->suppressed;
}

static struct sinsp_consumer **link_to(struct sinsp_pipeline *pipeline, const struct sinsp_consumer *consumer)
{
    struct sinsp_consumer **link = &pipeline->consumers;
    while (*link && *link != consumer)
        link = &(*link)->next;
    return link;
}

struct sinsp_consumer *sinsp_pipeline_add(struct sinsp_pipeline *pipeline,
                                          const struct sinsp_consumer_calls *calls, void *context,
                                          struct sinsp_consumer *before, struct scap_error *error)
{
    struct sinsp_consumer added = {.context = context, .pipeline = pipeline, .timer = UINT64_MAX};
    if (!scap_options_copy(&added.calls, sizeof added.calls, calls, error))
        return NULL;
    struct sinsp_consumer *consumer = malloc(sizeof *consumer);
    if (!consumer) {
        scap_fail(error, "out of memory");
        return NULL;
    }
    struct sinsp_consumer **link = link_to(pipeline, before);
    added.next = *link;
    *consumer = added;
    *link = consumer;
    sinsp_pipeline_replan(pipeline);
    return consumer;
}

void sinsp_consumer_remove(struct sinsp_consumer *consumer)
{
    if (!consumer)
        return;
    *link_to(consumer->pipeline, consumer) = consumer->next;
    sinsp_pipeline_replan(consumer->pipeline);
    free(consumer);
}

void sinsp_consumer_set_timer(struct sinsp_consumer *consumer, uint64_t time)
{
    consumer->timer = time;
    consumer->pipeline->clock.window_span = 0;
    interrupt_stream(consumer->pipeline->sinsp);
}
