/* What new tables take over from those that they replace, at a rescan or at a file's next section. */
#ifndef SINSP_MODEL_STATE_SUCCESSION_H
#define SINSP_MODEL_STATE_SUCCESSION_H

#include "model/state/tables.h"

/* Threads that go on keep their CPU samples, and open files their identity. A snapshot holds neither. */
void tables_take_over(struct tables *tables, const struct tables *before);

#endif
