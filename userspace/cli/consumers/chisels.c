/* -c */
#include "chisel/chisel.h"
#include "consumers.h"

bool add_chisels(struct session *session, struct scap_error *error)
{
    return chisels_join_pipeline(session->chisels, error);
}
