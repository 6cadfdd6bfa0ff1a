/* A cell as text, in csysdig's forms, which scripts and Sysdig Inspect read. */
#ifndef CLI_TOP_CELLS_H
#define CLI_TOP_CELLS_H

#include "sheet.h"

/* Whether the column holds numbers, which are set to the right. */
bool cells_are_numbers(const struct sheet *sheet, unsigned column);
/* Whether those are ids, which have no unit. */
bool cells_are_ids(const struct sheet *sheet, unsigned column);

/* Appends text that is fit for a terminal, with no padding: 3.92K, 498us. */
void cell_append(struct sinsp_text *text, const struct sheet *sheet, const struct row *row, unsigned column);
/* Appends the exact value, and strings as they were traced. */
void cell_append_exact(struct sinsp_text *text, const struct sinsp_value *cell);
void cell_append_json(struct sinsp_text *text, const struct sheet *sheet, const struct row *row,
                      unsigned column);
void duration_append(struct sinsp_text *text, double ns);

#endif
