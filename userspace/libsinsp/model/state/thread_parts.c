/* What threads share by reference: the program, the cgroups, the descriptor table and the directories. */
#include "model/state/thread_parts.h"

#include "model/state/memory.h"

#define UNKNOWN_NAME "<NA>"

static void program_release(struct tables *tables, struct program *program)
{
    if (program && !--program->references)
        state_free(tables->sinsp, program);
}

static bool programs_equal(const struct program *a, const struct program *b)
{
    return a->facts == b->facts && a->exe_flags == b->exe_flags && a->exe_inode == b->exe_inode &&
           a->exe_ctime == b->exe_ctime && a->exe_mtime == b->exe_mtime && bytes_equal(a->exe, b->exe) &&
           bytes_equal(a->exe_path, b->exe_path) && bytes_equal(a->args, b->args) &&
           (a->env.data == b->env.data ? a->env.size == b->env.size : bytes_equal(a->env, b->env));
}

void thread_set_program(struct tables *tables, struct sinsp_thread *thread, const struct program *program)
{
    if (thread->program && programs_equal(thread->program, program))
        return;
    size_t texts = program->exe.size + program->exe_path.size + program->args.size + program->env.size + 4;
    struct program *copy = state_alloc(tables->sinsp, sizeof *copy + texts);
    if (!copy)
        return;
    char *room = (char *)(copy + 1);
    *copy = *program;
    copy->references = 1;
    copy->exe = store_text(&room, program->exe);
    copy->exe_path = store_text(&room, program->exe_path);
    copy->args = store_list(&room, program->args);
    copy->env = store_list(&room, program->env);
    program_release(tables, thread->program);
    thread->program = copy;
}

void process_share_program(struct tables *tables, struct sinsp_thread *thread)
{
    for (struct sinsp_thread *other = thread->next_in_process; other != thread;
         other = other->next_in_process) {
        thread->program->references++;
        program_release(tables, other->program);
        other->program = thread->program;
    }
    process_changed(tables, thread->process);
}

static void cgroups_release(struct tables *tables, struct cgroups *cgroups)
{
    if (!cgroups || --cgroups->references)
        return;
    container_release(tables->sinsp, cgroups->container);
    state_free(tables->sinsp, cgroups);
}

void thread_set_cgroups(struct tables *tables, struct sinsp_thread *thread, struct scap_bytes list)
{
    if (thread->cgroups && bytes_equal(thread->cgroups->list, list))
        return;
    struct cgroups *cgroups = state_alloc(tables->sinsp, sizeof *cgroups + list.size + 1);
    if (!cgroups)
        return;
    char *room = (char *)(cgroups + 1);
    *cgroups = (struct cgroups){store_list(&room, list), container_of_cgroups(tables->sinsp, list), 1};
    cgroups_release(tables, thread->cgroups);
    thread->cgroups = cgroups;
    thread->container = cgroups->container;
}

static void directories_release(struct tables *tables, struct directories *directories)
{
    if (!directories || --directories->references)
        return;
    state_free(tables->sinsp, directories->storage);
    state_free(tables->sinsp, directories);
}

/* Empty unless it is absolute. */
static struct scap_bytes tidy_directory(struct scap_bytes path)
{
    if (!bytes_start_with(path, bytes_of("/")))
        return bytes_of("");
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

bool directories_set(struct tables *tables, struct directories *directories, struct scap_bytes cwd,
                     struct scap_bytes root)
{
    cwd = tidy_directory(cwd);
    root = tidy_directory(root);
    if (bytes_equal(directories->cwd, cwd) && bytes_equal(directories->root, root))
        return false;
    char *storage = state_alloc(tables->sinsp, cwd.size + 1 + root.size + 1), *room = storage;
    if (!storage)
        return false;
    directories->cwd = store_text(&room, cwd);
    directories->root = store_text(&room, root);
    state_free(tables->sinsp, directories->storage);
    directories->storage = storage;
    return true;
}

static struct directories *directories_new(struct tables *tables, const struct directories *original)
{
    struct directories *directories = state_alloc(tables->sinsp, sizeof *directories);
    if (!directories)
        return NULL;
    *directories = (struct directories){
        .cwd = bytes_of(""), .root = bytes_of(""), .references = 1, .serial = next_serial(tables->sinsp)};
    if (original)
        directories_set(tables, directories, original->cwd, original->root);
    return directories;
}

void thread_share_fds(struct tables *tables, struct sinsp_thread *thread, struct fd_table *fds)
{
    fds->references++;
    fd_table_release(tables, thread->fds);
    thread->fds = fds;
}

void thread_share_directories(struct tables *tables, struct sinsp_thread *thread,
                              struct directories *directories)
{
    directories->references++;
    directories_release(tables, thread->directories);
    thread->directories = directories;
}

void thread_unshare(struct tables *tables, struct sinsp_thread *thread, uint32_t clone_flags)
{
    struct fd_table *fds;
    if ((clone_flags & SCAP_CLONE_FLAGS_CLONE_FILES) && thread->fds->references > 1 &&
        (fds = fd_table_new(tables, thread->fds))) {
        fd_table_release(tables, thread->fds);
        thread->fds = fds;
    }
    struct directories *directories;
    if ((clone_flags & SCAP_CLONE_FLAGS_CLONE_FS) && thread->directories->references > 1 &&
        (directories = directories_new(tables, thread->directories))) {
        directories_release(tables, thread->directories);
        thread->directories = directories;
    }
}

bool thread_inherit_parts(struct tables *tables, struct sinsp_thread *thread,
                          const struct sinsp_thread *model, uint32_t clone_flags)
{
    if (!model) {
        thread_set_comm(thread, bytes_of(UNKNOWN_NAME));
        thread_set_program(tables, thread, &(struct program){.exe = bytes_of(UNKNOWN_NAME)});
        thread_set_cgroups(tables, thread, NO_BYTES);
        thread->fds = fd_table_new(tables, NULL);
        thread->directories = directories_new(tables, NULL);
        return thread->program && thread->cgroups && thread->fds && thread->directories;
    }
    thread_set_comm(thread, model->comm);
    thread->program = model->program;
    thread->program->references++;
    thread->cgroups = model->cgroups;
    thread->cgroups->references++;
    thread->container = model->container;
    thread_share_fds(tables, thread, model->fds);
    thread_share_directories(tables, thread, model->directories);
    thread_unshare(tables, thread, ~clone_flags);
    return true;
}

void thread_release_parts(struct tables *tables, struct sinsp_thread *thread)
{
    program_release(tables, thread->program);
    cgroups_release(tables, thread->cgroups);
    fd_table_release(tables, thread->fds);
    directories_release(tables, thread->directories);
}
