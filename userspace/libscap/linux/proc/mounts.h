/* The mounts that a process sees. */
#ifndef SCAP_LINUX_PROC_MOUNTS_H
#define SCAP_LINUX_PROC_MOUNTS_H

struct proc_mount {
    const char *device; /* MAJOR:MINOR */
    const char *root;   /* the folder of the file system that is mounted */
    const char *point;
    const char *type;
    const char *options; /* of the file system, with commas between them */
};

/* `path` is a mountinfo file. A mount comes after those that it hides. */
void proc_each_mount(const char *path, void (*visit)(void *context, const struct proc_mount *mount),
                     void *context);

#endif
