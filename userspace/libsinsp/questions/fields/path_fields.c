#include "questions/fields/paths.h"

#include "questions/fields/io.h"
#include "questions/fields/rows.h"

#define PATH_COUNT_LIMIT 2

enum path_choice {
    PATH_ONLY,
    PATH_FIRST,
    PATH_SECOND,
    PATH_RAW = 1 << 2,
};

/* The parameters that hold a call's paths, each with that of its directory descriptor, or NULL. */
struct call_paths {
    size_t count;
    const struct scap_param_info *paths[PATH_COUNT_LIMIT], *bases[PATH_COUNT_LIMIT];
};

static bool holds_path(const struct scap_type_info *info, unsigned index, const struct scap_param_info *base)
{
    const struct scap_param_info *param = &info->params[index];
    unsigned name = param->name_id;
    if (param->type == SCAP_FSPATH || param->type == SCAP_FSRELPATH)
        return !param->unlisted || name == SCAP_P_filename;
    if (param->type != SCAP_CHARBUF || info->effect == SCAP_EFFECT_GETCWD)
        return false;
    return name == SCAP_P_path || name == SCAP_P_oldpath || name == SCAP_P_newpath || name == SCAP_P_target ||
           name == SCAP_P_dev || (name == SCAP_P_name && base);
}

static struct call_paths paths_in(const struct scap_type_info *info)
{
    struct call_paths found = {0};
    for (unsigned i = 0; i < info->param_count && found.count < PATH_COUNT_LIMIT; i++) {
        const struct scap_param_info *param = &info->params[i], *base = NULL;
        /* The superseded types do not name a path's directory, but always put it just before. */
        if (param->dirfd_param != SCAP_NO_PARAM)
            base = &info->params[param->dirfd_param];
        else if (param->type == SCAP_CHARBUF && i && param[-1].type == SCAP_FD &&
                 info->category == SCAP_CATEGORY_FILE)
            base = &param[-1];
        if (!holds_path(info, i, base))
            continue;
        found.paths[found.count] = param;
        found.bases[found.count++] = base;
    }
    return found;
}

/* An exit's own, or else its enter's. */
static struct call_paths paths_of_call(unsigned type)
{
    struct call_paths found = paths_in(scap_type_info(type));
    const struct scap_type_info *enter = scap_type_is_exit(type) ? scap_type_info(type - 1) : NULL;
    return found.count || !enter ? found : paths_in(enter);
}

static bool changes_open_file(unsigned type)
{
    return type == SCAP_FCHMOD_EXIT || type == SCAP_FCHOWN_EXIT;
}

bool type_has_path(unsigned type)
{
    return changes_open_file(type) || paths_of_call(type).count;
}

static struct scap_bytes resolved_path(struct sinsp_event *event, const struct call_paths *found,
                                       size_t which)
{
    struct scap_bytes path = event_named_text(event, found->paths[which]->name_id);
    int64_t dirfd = LINUX_AT_FDCWD;
    if (!path.data)
        return NO_BYTES;
    struct scap_bytes base =
        event_named_text(event, which + 1 < found->count ? SCAP_P_old_base : SCAP_P_base);
    if (base.size)
        return path_join(base, path, &field_store(event)->path);
    if (found->bases[which] && !event_named_integer(event, found->bases[which]->name_id, &dirfd))
        dirfd = -1;
    return path_resolve(event->thread, dirfd, path, &field_store(event)->path);
}

/* What a symbolic link points at is relative to the link, not to its maker. */
static bool append_link_target(struct sinsp_event *event, struct sinsp_text *text,
                               const struct call_paths *found)
{
    struct scap_bytes target = event_named_text(event, SCAP_P_target);
    size_t start = text->size;
    if (!target.data || bytes_start_with(target, bytes_of("/")))
        return append_value(text, resolved_path(event, found, 0));
    if (!append_value(text, resolved_path(event, found, 1)))
        return false;
    text_string(text, "/../");
    append_value(text, target);
    struct scap_bytes whole =
        path_resolve(NULL, LINUX_AT_FDCWD, text_since(text, start), &field_store(event)->path);
    text->size = start;
    return append_value(text, whole);
}

static bool append_resolved(struct sinsp_event *event, struct sinsp_text *text,
                            const struct call_paths *found, size_t which)
{
    unsigned name = found->paths[which]->name_id, effect = event->info->effect;
    int64_t result;
    if (name == SCAP_P_target && found->count == 2)
        return append_link_target(event, text, found);
    /* What is mounted need not be a path at all, as with tmpfs. */
    if (name == SCAP_P_dev)
        return append_value(text, event_named_text(event, name));
    if (effect == SCAP_EFFECT_OPEN && event_fd(event))
        return append_value(text, fd_name(event->fd));
    /* The base of the path has just been replaced by the path. */
    if (effect == SCAP_EFFECT_CHDIR && event_result(event, &result) && result == 0)
        return append_value(
            text, path_resolve(event->thread, LINUX_AT_FDCWD, bytes_of(""), &field_store(event)->path));
    return append_value(text, resolved_path(event, found, which));
}

BUILDER(chosen_path)
{
    unsigned type = event->raw->type, choice = field->row->variant & ~(unsigned)PATH_RAW;
    if (!scap_type_is_exit(type))
        return false;
    if (changes_open_file(type))
        return choice == PATH_ONLY && event_fd(event) && append_value(text, fd_name(event->fd));
    struct call_paths found = paths_of_call(type);
    if (found.count != (choice == PATH_ONLY ? 1 : 2))
        return false;
    size_t which = choice == PATH_SECOND;
    if (field->row->variant & PATH_RAW)
        return append_value(text, event_named_text(event, found.paths[which]->name_id));
    return append_resolved(event, text, &found, which);
}

/* On the event that carries the path last: the exit, but for the superseded types. */
BUILDER(path_at_directory)
{
    unsigned type = event->raw->type;
    const struct scap_type_info *exit = scap_type_is_exit(type) ? NULL : scap_type_info(type + 1);
    struct call_paths found = paths_in(event->info);
    if (!found.count || (exit && paths_in(exit).count))
        return false;
    size_t which = field->row->variant == PATH_SECOND || !found.bases[0] ? found.count - 1 : 0;
    return found.bases[which] && append_value(text, resolved_path(event, &found, which));
}

BUILDER(file_acted_on)
{
    if (!scap_type_is_exit(event->raw->type))
        return false;
    struct call_paths found = paths_of_call(event->raw->type);
    /* An empty path stands for the descriptor beside it, as when fstat() calls newfstatat. */
    if (found.count && event_named_text(event, found.paths[found.count - 1]->name_id).size) {
        const struct sinsp_fd *opened = event->info->effect == SCAP_EFFECT_OPEN ? event_open_fd(event) : NULL;
        return (!opened || fd_is_on_disk(opened)) && append_resolved(event, text, &found, found.count - 1);
    }
    struct sinsp_fd *fd = event_open_fd(event);
    return fd && fd_is_on_disk(fd) && append_value(text, fd_name(fd));
}

#define RESOLVED(choice) .variant = (choice), .needs = NEED_FDS | NEED_FD_TABLE | NEED_CWD
#define RAW(choice) .variant = (choice) | PATH_RAW

static const struct field_row ROWS[] = {
    BUILT_FIELD("fs.path.name", EVENT, chosen_path,
                "The absolute path, on the exit of any call that takes one path, successful or not.",
                RESOLVED(PATH_ONLY)),
    BUILT_FIELD("fs.path.nameraw", EVENT, chosen_path, "The same as the caller wrote it.", RAW(PATH_ONLY),
                .needs = NEED_FDS),
    BUILT_FIELD("fs.path.source", EVENT, chosen_path,
                "The first path of a call that takes two, such as rename, link, symlink and mount.",
                RESOLVED(PATH_FIRST)),
    BUILT_FIELD("fs.path.sourceraw", EVENT, chosen_path, "The same as the caller wrote it.", RAW(PATH_FIRST)),
    BUILT_FIELD("fs.path.target", EVENT, chosen_path, "The second path of such a call.",
                RESOLVED(PATH_SECOND)),
    BUILT_FIELD("fs.path.targetraw", EVENT, chosen_path, "The same as the caller wrote it.",
                RAW(PATH_SECOND)),
    BUILT_FIELD(
        "fs.file", EVENT, file_acted_on,
        "On an exit, the file or directory that the call acts on: its last path, or else its descriptor's.",
        RESOLVED(PATH_ONLY), .presence = ON_EXIT),
    BUILT_FIELD("evt.abspath", EVENT, path_at_directory,
                "The absolute path, only for calls that take a directory descriptor, such as unlinkat.",
                RESOLVED(PATH_FIRST)),
    BUILT_FIELD("evt.abspath.src", EVENT, path_at_directory, "The first of two such paths.",
                RESOLVED(PATH_FIRST)),
    BUILT_FIELD("evt.abspath.dst", EVENT, path_at_directory, "The second of two such paths.",
                RESOLVED(PATH_SECOND)),
};

const struct field_class PATH_FIELDS = {
    .title = "Paths",
    .about = "A path is joined to its directory by its text alone. If that is not known, it starts "
             "with " UNKNOWN_BASE ".",
    ROWS_OF(ROWS),
    .presence = ON_PATH,
};
