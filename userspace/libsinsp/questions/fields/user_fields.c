#include "questions/fields/rows.h"

static uint32_t id_of(const struct sinsp_field *field, const struct sinsp_thread *thread)
{
    return field->row->variant ? thread->login_uid : thread->uid;
}

static const struct scap_user *user_of(const struct sinsp_field *field, const struct sinsp_event *event)
{
    const struct sinsp_thread *thread = event->thread;
    return thread ? thread_user(event->sinsp, thread, id_of(field, thread)) : NULL;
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

/* An id that has no entry goes by its digits, so that its events are still printed and can be matched. */
static bool give_name(struct sinsp_field *field, const struct sinsp_event *event, struct sinsp_value *value,
                      uint32_t id, struct scap_bytes name)
{
    /* Some writers record an id that they could not look up under this name. */
    if (name.size && !bytes_equal(name, bytes_of("<NA>")))
        return give_bytes(field, value, name);
    if (id == SCAP_NO_ID || event->sinsp->options.exclude_users)
        return false;
    if (id == 0)
        return give_string(field, value, "root");
    field->scratch.size = 0;
    text_signed(&field->scratch, id);
    return give_bytes(field, value, text_since(&field->scratch, 0));
}

EXTRACTOR(user_name)
{
    const struct scap_user *user = user_of(field, event);
    return event->thread &&
           give_name(field, event, value, id_of(field, event->thread), user ? user->name : NO_BYTES);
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
    return thread && give_name(field, event, value, thread->gid, group ? group->name : NO_BYTES);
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
    .about = "Names come from the passwd and group files of the process's container, or of the host. An id "
             "that they lack is root if it is 0, and otherwise its digits.",
    ROWS_OF(ROWS),
    .needs = NEED_CREDENTIALS,
    .flags = FIELD_OF_TABLES,
};
