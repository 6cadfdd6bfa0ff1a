/* Reads the small text files of /proc, which may vanish at any moment, and picks values out of them. */
#ifndef SCAP_LINUX_PROC_TEXT_H
#define SCAP_LINUX_PROC_TEXT_H

#include <scap/base.h>

#include <stdio.h>

/* -1 on failure. */
int proc_open_folder(int parent, const char *path);
int proc_open_numbered_folder(int parent, int64_t number);
/* A folder of the machine, such as "proc", below a root that may be NULL. */
int proc_open_top_folder(const char *root, const char *name);
/* For files of any length, to be read line by line. NULL on failure. */
FILE *proc_open_lines(int folder, const char *path);

/* Up to `capacity` bytes. Returns how many; 0 on failure. */
size_t proc_read(int folder, const char *path, char *buffer, size_t capacity);
/* These two end the text with a NUL, and give an empty one on failure. */
struct scap_bytes proc_read_text(int folder, const char *path, char *buffer, size_t capacity);
struct scap_bytes proc_read_link(int folder, const char *path, char *buffer, size_t capacity);

/* The inode in a link such as "net:[4026531840]"; 0 on failure. */
uint64_t proc_namespace(int task, const char *path);

/* What follows `key` on the first line that starts with it; an empty text if none does. */
const char *proc_value_of(const char *text, const char *key);
/* Skips `skipped` blank-separated words of a line. */
const char *proc_skip_words(const char *text, unsigned skipped);
/* The number that is the line's next word, or `absent`. */
uint64_t proc_number(const char *text, int base, uint64_t absent);

/* Calls `visit` for each entry of a folder that is a number, until it returns false; then false. */
bool proc_each_number(int parent, const char *path, bool (*visit)(void *context, int folder, int64_t number),
                      void *context);

#endif
