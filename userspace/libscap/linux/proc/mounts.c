#include "mounts.h"

#include "text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* A blank, a newline or a backslash in a word is written as a backslash and three octal digits. */
static const char *take_word(char **line)
{
    char *word = *line ? strsep(line, " \n") : NULL;
    if (!word)
        return "";
    char *to = word;
    for (const char *from = word; *from; from++, to++) {
        *to = *from;
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 3;
        }
    }
    *to = '\0';
    return word;
}

/* ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static struct proc_mount parse_mount(char *line)
{
    struct proc_mount mount;
    take_word(&line);
    take_word(&line);
    mount.device = take_word(&line);
    mount.root = take_word(&line);
    mount.point = take_word(&line);
    while (line && strcmp(take_word(&line), "-") != 0)
        continue;
    mount.type = take_word(&line);
    take_word(&line);
    mount.options = take_word(&line);
    return mount;
}

void proc_each_mount(const char *path, void (*visit)(void *context, const struct proc_mount *mount),
                     void *context)
{
    FILE *file = proc_open_lines(AT_FDCWD, path);
    if (!file)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        struct proc_mount mount = parse_mount(line);
        visit(context, &mount);
    }
    free(line);
    fclose(file);
}
