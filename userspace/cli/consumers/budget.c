/* --budget. Without the option, it only measures the cost. */
#include "consumers.h"

bool add_budget(struct session *session, struct scap_error *error)
{
    if (!options_are_live(&session->options))
        return true;
    if ((session->budget = sinsp_pipeline_add_budget(session->pipeline, error)))
        sinsp_budget_set(session->budget, session->options.budget);
    return session->budget != NULL;
}
