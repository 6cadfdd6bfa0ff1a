/* A chisel as a consumer: the pipeline's calls become on_init(), on_event() and the rest. */
#ifndef CLI_CHISEL_CALLBACKS_H
#define CLI_CHISEL_CALLBACKS_H

#include "script.h"

/* It keeps `place`, where chisel.exec() puts another script. */
bool callbacks_join_pipeline(struct script **place, struct scap_error *error);

#endif
