/* The paths that a call takes. */
#ifndef SINSP_QUESTIONS_FIELDS_PATHS_H
#define SINSP_QUESTIONS_FIELDS_PATHS_H

#include <scap/base.h>

/* False only if no event of this type has any of the path fields. */
bool type_has_path(unsigned type);

#endif
