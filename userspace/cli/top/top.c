#include "top.h"

#include "feed.h"
#include "report.h"
#include "screen.h"

#define OPENING_VIEW "procs"

static const struct view *first_view(struct views *views, const struct top_settings *settings,
                                     struct scap_error *error)
{
    const struct view *view = views_find(views, settings->view ? settings->view : OPENING_VIEW, error);
    if (!view || !settings->sorting_column || view_shown_column(view, settings->sorting_column) >= 0)
        return view;
    scap_fail(error, "--sortingcol is past the last column of the view %s: count them from 1", view->id);
    return NULL;
}

bool top_run(struct top_host *host, struct scap_error *error)
{
    struct views views = {.host = host->chisels};
    const struct view *view = first_view(&views, host->settings, error);
    bool is_printed = host->settings->raw || host->chisels->display->json;
    bool succeeded =
        view && (is_printed ? report_view(host, view, error) : screen_run(host, &views, view, error));
    views_free(&views);
    return succeeded;
}

bool top_explain(struct top_host *host, struct sinsp_text *text, struct scap_error *error)
{
    struct views views = {.host = host->chisels};
    struct feed feed = {.host = host, .view = first_view(&views, host->settings, error)};
    bool explained =
        feed.view && feed_open(&feed, error) && sinsp_pipeline_explain(host->chisels->pipeline, text, error);
    feed_close(&feed);
    views_free(&views);
    return explained;
}

bool top_list_views(struct chisel_host *host, struct scap_error *error)
{
    struct views views = {.host = host};
    views_load_all(&views);
    report_catalogue(&views);
    bool has_any = views.first != NULL;
    views_free(&views);
    return has_any || scap_fail(error, "there are no views: the stock ones belong in chisels/views");
}
