#include "transcript.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define SHOWN_LIMIT 120
#define BATCH_SIZE 64

static void put_number(FILE *stream, const char *name, int64_t value)
{
    if (value)
        fprintf(stream, " %s=%" PRId64, name, value);
}

static void put_bytes(FILE *stream, struct scap_bytes value)
{
    if (value.size > SHOWN_LIMIT) {
        uint32_t hash = 2166136261u;
        for (size_t i = 0; i < value.size; i++)
            hash = (hash ^ (uint8_t)value.data[i]) * 16777619u;
        fprintf(stream, "<%zu:%08x>", value.size, hash);
        return;
    }
    char text[3 * SHOWN_LIMIT], *end = text;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = (uint8_t)value.data[i];
        bool is_plain = byte >= ' ' && byte < 0x7f && byte != '%' && byte != '\'';
        *end++ = (char)(is_plain ? byte : '%');
        for (int shift = 4; !is_plain && shift >= 0; shift -= 4)
            *end++ = "0123456789abcdef"[byte >> shift & 0xf];
    }
    fprintf(stream, "'%.*s'", (int)(end - text), text);
}

static void put_text(FILE *stream, const char *name, struct scap_bytes value)
{
    if (!value.data)
        return;
    fprintf(stream, " %s=", name);
    put_bytes(stream, value);
}

static void put_address(FILE *stream, const char *name, const uint8_t address[16])
{
    static const uint8_t zeros[16];
    char text[INET6_ADDRSTRLEN];
    int family = memcmp(address + 4, zeros, sizeof zeros - 4) ? AF_INET6 : AF_INET;
    if (memcmp(address, zeros, sizeof zeros) != 0)
        fprintf(stream, " %s=%s", name, inet_ntop(family, address, text, sizeof text));
}

#define NUMBER(member) put_number(stream, #member, (int64_t)item->member)
#define TEXT(member) put_text(stream, #member, item->member)
#define ADDRESS(member) put_address(stream, #member, item->member)

static FILE *begin_line(void *context, const char *kind)
{
    FILE *stream = ((struct transcript *)context)->stream;
    fputs(kind, stream);
    return stream;
}

static bool end_line(FILE *stream)
{
    return fputc('\n', stream) != EOF;
}

static bool put_machine(void *context, const struct scap_machine *item)
{
    FILE *stream = begin_line(context, "machine");
    put_text(stream, "hostname", (struct scap_bytes){item->hostname, strlen(item->hostname)});
    NUMBER(cpus), NUMBER(memory_bytes), NUMBER(max_pid), NUMBER(boot_time);
    return end_line(stream);
}

static bool put_interface(void *context, const struct scap_interface *item)
{
    FILE *stream = begin_line(context, "interface");
    TEXT(name), NUMBER(is_ipv6), ADDRESS(address), ADDRESS(netmask), ADDRESS(broadcast), NUMBER(link_speed);
    return end_line(stream);
}

static bool put_user(void *context, const struct scap_user *item)
{
    FILE *stream = begin_line(context, "user");
    NUMBER(uid), NUMBER(gid), TEXT(name), TEXT(home), TEXT(shell);
    return end_line(stream);
}

static bool put_group(void *context, const struct scap_group *item)
{
    FILE *stream = begin_line(context, "group");
    NUMBER(gid), TEXT(name);
    return end_line(stream);
}

static bool put_thread(void *context, const struct scap_thread *item)
{
    FILE *stream = begin_line(context, "thread");
    NUMBER(tid), NUMBER(pid), NUMBER(ptid), NUMBER(vtid), NUMBER(vpid), NUMBER(sid), NUMBER(vpgid),
        NUMBER(pgid);
    TEXT(comm), TEXT(exe), TEXT(exe_path), TEXT(cwd), TEXT(root), TEXT(args), TEXT(env), TEXT(cgroups);
    NUMBER(fd_limit), NUMBER(facts), NUMBER(clone_flags), NUMBER(exe_flags);
    NUMBER(uid), NUMBER(gid), NUMBER(login_uid), NUMBER(tty);
    NUMBER(vm_size_kb), NUMBER(vm_rss_kb), NUMBER(vm_swap_kb), NUMBER(major_faults), NUMBER(minor_faults);
    NUMBER(cap_inheritable), NUMBER(cap_permitted), NUMBER(cap_effective);
    NUMBER(exe_inode), NUMBER(exe_ctime), NUMBER(exe_mtime), NUMBER(start_time), NUMBER(pidns_start_time);
    NUMBER(fd_table_id), NUMBER(directories_id), NUMBER(exec_time), NUMBER(marks);
    return end_line(stream);
}

static bool put_fd(void *context, const struct scap_fd *item)
{
    FILE *stream = begin_line(context, "fd");
    NUMBER(tid), NUMBER(number), NUMBER(kind), TEXT(name), NUMBER(protocol), NUMBER(role);
    ADDRESS(source.address), NUMBER(source.port), ADDRESS(destination.address), NUMBER(destination.port);
    NUMBER(close_on_exec), NUMBER(open_flags), NUMBER(inode), NUMBER(device);
    NUMBER(unix_source), NUMBER(unix_destination), NUMBER(identity), TEXT(raw_name), NUMBER(marks);
    return end_line(stream);
}

void transcript_begin(struct transcript *transcript)
{
    transcript->visitor = (struct scap_snapshot_visitor){
        sizeof transcript->visitor,
        transcript,
        put_machine,
        put_interface,
        put_user,
        put_group,
        put_thread,
        put_fd,
    };
    transcript->stream = open_memstream(&transcript->text, &transcript->size);
}

char *transcript_end(struct transcript *transcript)
{
    fclose(transcript->stream);
    return transcript->text;
}

void transcript_section(struct transcript *transcript)
{
    end_line(begin_line(transcript, "section"));
}

/*
 * Parameters go by name, and an empty one shows only if it is last, so a line outlives additions to the
 * schema.
 */
void transcript_event(struct transcript *transcript, const struct scap_event *item)
{
    const struct scap_type_info *info = scap_type_info(item->type);
    FILE *stream = begin_line(transcript, info->name);
    NUMBER(type), NUMBER(time), NUMBER(tid), NUMBER(cpu), NUMBER(flags);
    size_t size = item->param_count * (item->flags & SCAP_EVENT_WIDE ? sizeof(uint32_t) : sizeof(uint16_t));
    if (item->param_count > info->param_count)
        abort();
    for (unsigned i = 0; i < item->param_count; i++) {
        struct scap_bytes value = scap_event_param(item, i);
        bool is_cut = i < 32 && (item->truncated >> i & 1);
        int64_t number;
        size += value.size;
        if (!value.size && !is_cut && i + 1 < item->param_count)
            continue;
        fprintf(stream, " %s%s=", info->params[i].name, is_cut ? "(cut)" : "");
        if (scap_event_integer(item, i, &number))
            fprintf(stream, "%" PRId64, number);
        else
            put_bytes(stream, value);
    }
    if (size != item->params_size)
        abort();
    end_line(stream);
}

static void put_error(struct transcript *transcript, const char *message, const char *path)
{
    fputs("error: ", transcript->stream);
    for (const char *at; (at = strstr(message, path)); message = at + strlen(path))
        fprintf(transcript->stream, "%.*sFILE", (int)(at - message), message);
    fprintf(transcript->stream, "%s\n", message);
}

char *transcript_of_file(const char *path)
{
    struct transcript transcript;
    transcript_begin(&transcript);
    struct scap_error error;
    struct scap *scap = scap_open_file(path, &error);
    enum scap_status status = scap ? SCAP_IDLE : SCAP_ERROR;
    while (status != SCAP_END && status != SCAP_ERROR) {
        struct scap_event events[BATCH_SIZE];
        size_t count;
        status = scap_next(scap, events, BATCH_SIZE, &count, &error);
        for (size_t i = 0; i < count; i++)
            transcript_event(&transcript, &events[i]);
        if (status != SCAP_SNAPSHOT)
            continue;
        transcript_section(&transcript);
        if (!scap_snapshot(scap, &transcript.visitor, &error))
            status = SCAP_ERROR;
    }
    if (status == SCAP_ERROR)
        put_error(&transcript, error.message, path);
    scap_close(scap);
    return transcript_end(&transcript);
}

void assert_same_lines(const char *actual, const char *expected)
{
    for (int line = 1; *actual || *expected; line++) {
        size_t size = strcspn(actual, "\n"), expected_size = strcspn(expected, "\n");
        if (size != expected_size || memcmp(actual, expected, size) != 0 || actual[size] != expected[size]) {
            fprintf(stderr, "got:      %.*s\nexpected: %.*s\n", (int)size, actual, (int)expected_size,
                    expected);
            fail_msg("line %d differs", line);
        }
        actual += size + (actual[size] != '\0');
        expected += expected_size + (expected[expected_size] != '\0');
    }
}

void assert_has_text(const char *text, const char *part)
{
    if (strstr(text, part))
        return;
    fprintf(stderr, "%.8000s\n", text);
    fail_msg("missing: %s", part);
}

void assert_lacks_text(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("present: %.300s", strstr(text, part));
}
