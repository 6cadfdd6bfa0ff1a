/*
 * Is built against a release's headers and run with today's libraries, on the fixture of one download by
 * curl. It uses only what the first release has, and checks its own answers.
 */
#include <scap/writer.h>
#include <sinsp/field.h>
#include <sinsp/recorder.h>
#include <sinsp/rules.h>
#include <sinsp/tables.h>
#include <sinsp/top.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define BATCH 7
#define HOSTS_OPENED "evt.type=openat and evt.dir=< and fd.name=/etc/hosts"
#define RULES "- {rule: Hosts, condition: " HOSTS_OPENED ", output: '%fd.name', priority: warning}"
#define CHECK(condition) check(condition, #condition)

static struct scap_error error;

static void check(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "not so: %s\n%s\n", condition, error.message);
    exit(1);
}

static bool is_text(struct scap_bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

/* A copy that ends where its memory does, so that a library that goes past the released size faults. */
static void *fenced(const void *value, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (size / page + 1) * page;
    char *memory = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + room, page, PROT_NONE) == 0);
    return memcpy(memory + room - size, value, size);
}

#define FENCED(type, ...) ((struct type *)fenced(&(struct type){__VA_ARGS__}, sizeof(struct type)))
#define SIZED(type, ...) FENCED(type, .size = sizeof(struct type), __VA_ARGS__)

static bool is_open_of_hosts(const struct scap_event *event)
{
    if (event->type != SCAP_OPENAT_EXIT)
        return false;
    const struct scap_type_info *info = scap_type_info(event->type);
    CHECK(info->effect == SCAP_EFFECT_OPEN && strcmp(info->name, "openat") == 0);
    CHECK(strcmp(scap_category_name(info->category), scap_category_name(SCAP_CATEGORY_FILE)) == 0);
    CHECK(scap_param_index(info, SCAP_P_name) == SCAP_OPENAT_EXIT_name);
    CHECK(info->params[SCAP_OPENAT_EXIT_name].type == SCAP_FSRELPATH);
    const char *name = scap_event_param(event, SCAP_OPENAT_EXIT_name).data;
    if (!name || strcmp(name, "/etc/hosts") != 0)
        return false;
    int64_t flags;
    CHECK(scap_event_integer(event, scap_param_index(info, SCAP_P_flags), &flags));
    CHECK((flags & SCAP_FILE_FLAGS_O_CLOEXEC) &&
          (flags & SCAP_FILE_FLAGS_O_RDWR) == SCAP_FILE_FLAGS_O_RDONLY);
    return true;
}

static bool count_root(void *count, const struct scap_user *user)
{
    *(unsigned *)count += user->uid == 0 && is_text(user->name, "root");
    return true;
}

static void read_with_libscap(const char *path)
{
    struct scap *scap = scap_open_file(path, &error);
    CHECK(scap && scap_start(scap, &error));
    struct scap_event *events = fenced((struct scap_event[BATCH]){0}, BATCH * sizeof *events);
    unsigned roots = 0, opens = 0;
    size_t count;
    CHECK(scap_next(scap, events, BATCH, &count, &error) == SCAP_SNAPSHOT);
    CHECK(scap_snapshot(scap, SIZED(scap_snapshot_visitor, .context = &roots, .user = count_root), &error));
    enum scap_status status;
    while ((status = scap_next(scap, events, BATCH, &count, &error)) == SCAP_EVENTS)
        for (size_t i = 0; i < count; i++)
            opens += is_open_of_hosts(&events[i]);
    CHECK(status == SCAP_END && roots == 1 && opens == 1);
    struct scap_stats *stats = SIZED(scap_stats, .dropped = 1);
    scap_stats(scap, stats);
    CHECK(strcmp(stats->engine, "file") == 0 && stats->dropped == 0);
    scap_close(scap);
}

static void check_state(struct sinsp *sinsp, struct sinsp_event *event)
{
    struct scap_thread *thread = FENCED(scap_thread, 0);
    CHECK(sinsp_describe_thread(event, thread, sizeof *thread));
    CHECK(is_text(thread->comm, "curl") && thread->tid == sinsp_event_raw(event)->tid && thread->uid == 0);
    struct scap_fd *fd = FENCED(scap_fd, 0);
    CHECK(sinsp_describe_fd(event, fd, sizeof *fd));
    CHECK(fd->kind == SCAP_FD_FILE && is_text(fd->name, "/etc/hosts") && fd->close_on_exec);
    struct sinsp_value *value = FENCED(sinsp_value, 0);
    CHECK(sinsp_field_value(sinsp_field(sinsp, "fd.filename", &error), event, value));
    CHECK(value->kind == SINSP_STRING && is_text(value->bytes, "hosts"));
}

static void check_alert(struct sinsp_rules *rules, struct sinsp_event *event)
{
    struct sinsp_text *text = FENCED(sinsp_text, 0);
    sinsp_rule_alert(sinsp_rules_matched(rules, 0), event, false, text);
    CHECK(is_text((struct scap_bytes){text->data, text->size}, "1798281269.893250248: Warning /etc/hosts"));
    sinsp_text_free(text);
}

static void count_row(void *count, const struct sinsp_top_row *row)
{
    *(unsigned *)count += is_text(row->keys[0], "curl") && row->value == 1;
}

static void copy_with_libsinsp(const char *path, const char *copy)
{
    struct sinsp *sinsp = sinsp_new(SIZED(sinsp_options, .time_mode = SINSP_TIME_EPOCH), &error);
    CHECK(sinsp && sinsp_open_file(sinsp, path, &error) && sinsp_start(sinsp, &error));
    struct sinsp_rules *rules =
        sinsp_rules_new(sinsp, SIZED(sinsp_rules_options, .min_priority = "notice"), &error);
    CHECK(rules && sinsp_rules_load_bytes(rules, "rules", (struct scap_bytes){RULES, strlen(RULES)}, &error));
    CHECK(sinsp_rules_compile(rules, &error) && sinsp_rules_count(rules, SINSP_RULES_ENABLED) == 1);
    const char *const keys[] = {"proc.name", NULL};
    struct sinsp_top *top = sinsp_top_new(
        sinsp, SIZED(sinsp_top_options, .keys = keys, .sum = "evt.count", .filter = HOSTS_OPENED), &error);
    struct sinsp_recorder *recorder = sinsp_recorder_new(
        sinsp, SIZED(sinsp_recorder_options, .path = copy, .compression = SCAP_GZIP), &error);
    CHECK(top && recorder);

    unsigned alerts = 0, rows = 0;
    struct sinsp_event *event;
    while (sinsp_next(sinsp, &event, &error) == SCAP_EVENTS) {
        sinsp_top_event(top, event);
        CHECK(sinsp_recorder_event(recorder, event, true, &error));
        if (!sinsp_rules_match(rules, event))
            continue;
        alerts++;
        check_alert(rules, event);
        check_state(sinsp, event);
    }
    CHECK(sinsp_top_visit(top, 0, count_row, &rows) && rows == 1 && alerts == 1);
    CHECK(sinsp_recorder_close(recorder, &error));
    sinsp_top_free(top);
    sinsp_rules_free(rules);
    sinsp_free(sinsp);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    read_with_libscap(argv[1]);
    copy_with_libsinsp(argv[1], argv[2]);
    read_with_libscap(argv[2]);
    puts("all is as it was");
    return 0;
}
