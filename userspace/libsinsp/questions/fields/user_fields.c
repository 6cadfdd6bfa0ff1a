#include "questions/fields/rows.h"

static const struct scap_user *user_of(const struct sinsp_field *field, const struct sinsp_event *event)
{
    const struct sinsp_thread *thread = event->thread;
    return thread ? thread_user(event->sinsp, thread, field->row->variant ? thread->login_uid : thread->uid)
                  : NULL;
}

EXTRACTOR(uid)
{
    return event->thread && give_number(field, value, event->thread->uid);
}

EXTRACTOR(login_uid)
{
    const struct sinsp_thread *thread = event->thread;
    return thread &&
           give_number(field, value, thread->login_uid == SCAP_NO_ID ? -1 : (int64_t)thread->login_uid);
}

EXTRACTOR(user_name)
{
    const struct scap_user *user = user_of(field, event);
    /* Some writers record a user whom they could not look up under this name. */
    return user && !bytes_equal(user->name, bytes_of("<NA>")) && give_bytes(field, value, user->name);
}

EXTRACTOR(home)
{
    const struct scap_user *user = user_of(field, event);
    return user && give_bytes(field, value, user->home);
}

EXTRACTOR(shell)
{
    const struct scap_user *user = user_of(field, event);
    return user && give_bytes(field, value, user->shell);
}

EXTRACTOR(gid)
{
    return event->thread && give_number(field, value, event->thread->gid);
}

EXTRACTOR(group_name)
{
    const struct sinsp_thread *thread = event->thread;
    const struct scap_group *group = thread ? thread_group(event->sinsp, thread, thread->gid) : NULL;
    return group && give_bytes(field, value, group->name);
}

static const struct field_row ROWS[] = {
    FIELD("user.uid", UNSIGNED, THREAD, uid, "The effective user id; 4294967295 if it is not known.",
          .kernel_test = KERNEL_UID),
    FIELD("user.name", STRING, THREAD, user_name, "That user's name."),
    FIELD("user.homedir", STRING, THREAD, home, "That user's home directory."),
    FIELD("user.shell", STRING, THREAD, shell, "That user's shell."),
    FIELD("user.loginuid", SIGNED, THREAD, login_uid,
          "The id of the user who logged in, which su and sudo leave alone; -1 if there is none."),
    FIELD("user.loginname", STRING, THREAD, user_name, "That user's name.", .variant = true),
    FIELD("group.gid", UNSIGNED, THREAD, gid, "The effective group id; 4294967295 if it is not known."),
    FIELD("group.name", STRING, THREAD, group_name, "That group's name."),
};

const struct field_class USER_FIELDS = {
    .title = "Users",
    .about = "Names come from the capture. The ids of a container are never given the host's names.",
    ROWS_OF(ROWS),
    .needs = NEED_CREDENTIALS,
    .flags = FIELD_OF_TABLES,
};
