/* The tables that are generated from driver/schema. */
#ifndef SCAP_SCHEMA_TABLES_H
#define SCAP_SCHEMA_TABLES_H

#include <scap/schema.h>

/* A number that is no type has no name. */
extern const struct scap_type_info scap_types[SCAP_TYPE_LIMIT];
extern const char *const scap_category_names[SCAP_CATEGORY_COUNT];
extern const struct scap_flag_set *const scap_flag_sets[]; /* ends with NULL */

#endif
