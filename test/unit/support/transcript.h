/*
 * Snapshots and events as text, one line each, so that tests can state and compare them. Two that differ in
 * any member give different lines. Members that are zero are left out, and a long value is shown by a hash.
 */
#ifndef TEST_SUPPORT_TRANSCRIPT_H
#define TEST_SUPPORT_TRANSCRIPT_H

#include <scap/scap.h>

#include <stdio.h>

struct transcript {
    struct scap_snapshot_visitor visitor;
    FILE *stream;
    char *text;
    size_t size;
};

/* It must not move until it is ended, which gives the text for the caller to free. */
void transcript_begin(struct transcript *transcript);
char *transcript_end(struct transcript *transcript);

void transcript_section(struct transcript *transcript);
void transcript_event(struct transcript *transcript, const struct scap_event *item);

/* A whole capture. A failure adds a line "error: MESSAGE", with FILE for the path. */
char *transcript_of_file(const char *path);

/* Fails the running test at the first line that differs. */
void assert_same_lines(const char *actual, const char *expected);
void assert_has_text(const char *text, const char *part);
void assert_lacks_text(const char *text, const char *part);

#endif
