/* The fields that the kernel can test, and how. */
#ifndef SINSP_QUESTIONS_PLAN_KERNEL_TESTS_H
#define SINSP_QUESTIONS_PLAN_KERNEL_TESTS_H

#include "questions/plan/condition.h"

#define DATAGRAM_CLASSES (SCAP_CLASS_OTHER_IP | SCAP_CLASS_OTHER_SOCKET)
#define SOCKET_CLASSES (SCAP_ANY_CLASS & ~SCAP_CLASS_NOT_SOCKET)

/* The classes of descriptor that a type with SCAP_TYPE_CREATES_FD can make. */
unsigned classes_made_by(const struct scap_type_info *info);

/* A term that holds on every event of the type on which the check, or its negation, might. */
struct term kernel_test_of(const struct check *check, unsigned type, bool negated);

/* The same term as libscap takes it. */
void kernel_clause_of(const struct term *term, struct scap_clause *clause);

#endif
