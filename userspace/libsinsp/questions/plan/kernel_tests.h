/* Turns a check into the test that its field's row says the kernel can make. */
#ifndef SINSP_QUESTIONS_PLAN_KERNEL_TESTS_H
#define SINSP_QUESTIONS_PLAN_KERNEL_TESTS_H

#include "questions/plan/condition.h"

/* A term that holds on every event of the type on which the check, or its negation, might. */
struct term kernel_test_of(const struct check *check, unsigned type, bool negated);

/* The same term as libscap takes it. */
void kernel_clause_of(const struct term *term, struct scap_selection *selection, unsigned index);
/* Whether that clause depends on the containers that have been described so far. */
bool kernel_clause_names_containers(const struct term *term);

/* Whether the check holds for every IP socket, and for no other descriptor. */
bool kernel_test_is_ip_socket(const struct check *check);
/* The same for files, which only the sums can tell from the rest of their class. */
bool kernel_test_is_file(const struct check *check);

#endif
