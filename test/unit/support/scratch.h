/* A temporary folder for one test, and ways to fill it. Any failure ends the program. */
#ifndef TEST_SUPPORT_SCRATCH_H
#define TEST_SUPPORT_SCRATCH_H

#include <scap/base.h>

/* As cmocka's setup and teardown. */
int scratch_create(void **state);
int scratch_remove(void **state);
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_create, scratch_remove)

const char *scratch_root(void);
/* The full path of a name in the folder, whose parents are made. The last few results stay valid. */
const char *scratch_path(const char *format, ...) SCAP_PRINTF(1, 2);

void scratch_write_bytes(const char *path, const void *data, size_t size);
void scratch_write(const char *path, const char *format, ...) SCAP_PRINTF(2, 3);
void scratch_link(const char *path, const char *target);
/* With a NUL after it, for the caller to free. `size` may be NULL. */
char *scratch_read(const char *path, size_t *size);

#endif
