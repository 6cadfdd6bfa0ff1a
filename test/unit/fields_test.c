/* The values of fields, class by class. */
#include "questions/fields/rows.h"
#include "support/printing.h"
#include "support/script.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define SHELL 5
#define SERVER 7
#define BOXED 9
#define CONTAINER_ID "0123456789ab"
#define FULL_ID CONTAINER_ID "cdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct script *script;

static void describe_threads(void)
{
    script_thread(
        script, &(struct scap_thread){.tid = 1, .sid = 1, .comm = TEXT("init"), .env = TEXT("TERM=linux\0")});
    script_thread(script, &(struct scap_thread){.tid = SHELL,
                                                .ptid = 1,
                                                .vpid = SHELL,
                                                .sid = SHELL,
                                                .pgid = SHELL,
                                                .vpgid = SHELL,
                                                .comm = TEXT("bash"),
                                                .exe = TEXT("-bash"),
                                                .exe_path = TEXT("/bin/bash")});
    script_thread(script,
                  &(struct scap_thread){.tid = SERVER,
                                        .ptid = SHELL,
                                        .vtid = SERVER,
                                        .vpid = SERVER,
                                        .sid = SHELL,
                                        .pgid = SERVER,
                                        .vpgid = SERVER,
                                        .fd_limit = 16,
                                        .comm = TEXT("httpd"),
                                        .exe = TEXT("./httpd"),
                                        .exe_path = TEXT("/srv/httpd"),
                                        .cwd = TEXT("/srv"),
                                        .args = TEXT("-f\0my conf\0"),
                                        .env = TEXT("HOME=/root\0HOMEX=\0"),
                                        .cgroups = TEXT("cpu=/a\0cpuset=/b\0"),
                                        .uid = 33,
                                        .gid = 34,
                                        .login_uid = SCAP_NO_ID,
                                        .vm_rss_kb = 3,
                                        .start_time = SCRIPT_START - 5000,
                                        .facts = SCAP_THREAD_HAS_CAPABILITIES | SCAP_THREAD_HAS_EXE_INODE |
                                                 SCAP_THREAD_HAS_EXE_ORIGIN,
                                        .cap_effective = 1 | 1 << 21 | 1ULL << 50,
                                        .exe_flags = SCAP_EXECVE_FLAGS_EXE_UPPER_LAYER,
                                        .exe_inode = 77,
                                        .exe_ctime = SCRIPT_START - 9000});
    script_thread(script, &(struct scap_thread){.tid = BOXED,
                                                .ptid = 1,
                                                .vpid = 4,
                                                .uid = 33,
                                                .comm = TEXT("check"),
                                                .exe = TEXT("/check"),
                                                .args = TEXT("-q\0"),
                                                .cgroups = TEXT("cpu=/docker/" FULL_ID "\0")});
}

static int set_up(void **state)
{
    (void)state;
    script = script_new();
    script_user(script,
                &(struct scap_user){
                    .uid = 33, .name = TEXT("www"), .home = TEXT("/var/www"), .shell = TEXT("/bin/false")});
    script_group(script, &(struct scap_group){.gid = 34, .name = TEXT("web")});
    describe_threads();
    script_fd(script,
              &(struct scap_fd){.tid = SERVER, .number = 0, .kind = SCAP_FD_PIPE, .name = TEXT("pipe:[1]")});
    script_fd(script, &(struct scap_fd){.tid = SERVER,
                                        .number = 3,
                                        .kind = SCAP_FD_FILE,
                                        .name = TEXT("/srv/index"),
                                        .device = 0x110301,
                                        .inode = 12});
    script_fd(script,
              &(struct scap_fd){.tid = SERVER, .number = 4, .kind = SCAP_FD_DIRECTORY, .name = TEXT("/var")});
    script_fd(script, &(struct scap_fd){.tid = SERVER,
                                        .number = 5,
                                        .kind = SCAP_FD_IPV4,
                                        .protocol = SCAP_PROTOCOL_TCP,
                                        .role = SCAP_ROLE_SERVER,
                                        .source = {{10, 0, 0, 1}, 40000},
                                        .destination = {{10, 0, 0, 2}, 80}});
    script_fd(script,
              &(struct scap_fd){.tid = SERVER, .number = 6, .kind = SCAP_FD_UNIX, .name = TEXT("/dev/log")});
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    script_free(script);
    return 0;
}

static struct sinsp_event *served(unsigned type, const char *params)
{
    return script_event(script, SERVER, type, "%s", params);
}

static void results_and_categories(void **state)
{
    (void)state;
    const char *format =
        "*%evt.res %evt.rawres %evt.failed %evt.category %evt.count.error.file %evt.count.error.net";
    assert_string_equal(printed(served(SCAP_READ_ENTER, "fd=5|size=1"), format),
                        "<NA> <NA> false net <NA> <NA>");
    assert_string_equal(printed(served(SCAP_READ_EXIT, "res=-11|data="), format),
                        "EAGAIN -11 true net <NA> 1");
    assert_string_equal(printed(served(SCAP_OPEN_EXIT, "fd=-2|name=x"), format),
                        "ENOENT -2 true file 1 <NA>");
    assert_string_equal(printed(served(SCAP_READ_EXIT, "res=0|data=|fd=0"), format),
                        "SUCCESS 0 false ipc <NA> <NA>");
    assert_string_equal(
        printed(served(SCAP_ACCEPT4_EXIT, "fd=-4"), "%evt.type %evt.type.is.accept %evt.type.is.open"),
        "accept4 1 0");
}

static void latency_and_clocks(void **state)
{
    (void)state;
    served(SCAP_NANOSLEEP_ENTER, "interval=1");
    script_wait(script, 2 * SCAP_NS_PER_SECOND);
    struct sinsp_event *event = served(SCAP_NANOSLEEP_EXIT, "res=0");
    assert_string_equal(
        printed(event, "%evt.latency %evt.latency.s %evt.latency.ns %evt.latency.human %evt.wait_latency"),
        "2000001000 2 000001000 2.00s 2000001000");
    assert_string_equal(printed(event, "%evt.rawtime.s %evt.rawtime.ns %evt.reltime %evt.time.iso8601"),
                        "1700000002 000001000 2000001000 2023-11-14T22:13:22.000001000+0000");
}

static void processes_and_their_relatives(void **state)
{
    (void)state;
    struct sinsp_event *event = script_bare(script, SERVER, SCAP_GETUID_ENTER);
    assert_string_equal(
        printed(event, "%proc.cmdline|%proc.exeline|%proc.args[1]|%proc.cmdnargs|%proc.cmdlenargs|%proc.cwd"),
        "httpd -f my conf|./httpd -f my conf|my conf|2|9|/srv/");
    assert_string_equal(
        printed(event, "*%proc.env|%proc.env[HOME]|%proc.env[HOMEX]|%proc.env[HOM]|%proc.aenv[TERM]"),
        "HOME=/root HOMEX=|/root||<NA>|linux");
    assert_string_equal(printed(event, "*%proc.ppid %proc.pname %proc.pcmdline %proc.aname[2] %proc.apid[0] "
                                       "%proc.aname[3] %proc.loginshellid"),
                        "5 bash bash init 7 <NA> 5");
    assert_string_equal(printed(event, "%proc.sname %proc.sid.exepath %proc.is_sid_leader %proc.vpgid.name "
                                       "%proc.is_vpgid_leader %proc.pgid"),
                        "bash /bin/bash false httpd true 7");
    assert_string_equal(printed(event, "*%proc.fdopencount %proc.fdusage %proc.stdin.type %proc.stdin.name "
                                       "%proc.stdout.type %fd.types[5]"),
                        "5 31.2 pipe pipe:[1] <NA> (ipv4)");
    assert_string_equal(
        printed(event,
                "*%proc.duration %proc.ppid.duration %proc.exe_ino %proc.exe_ino.ctime_duration_proc_start "
                "%proc.is_exe_upper_layer %proc.is_exe_from_memfd"),
        "5000 <NA> 77 4000 true false");
    assert_string_equal(
        printed(event,
                "%thread.cgroups|%thread.cgroup.cpu|%thread.cap_effective|%thread.vmrss.b|%thread.nametid"),
        "cpu=/a cpuset=/b|/a|CAP_CHOWN CAP_SYS_ADMIN CAP_50|3072|httpd7");
    assert_string_equal(
        printed(event, "*%user.name %user.homedir %user.shell %user.loginuid %user.loginname %group.name"),
        "www /var/www /bin/false -1 <NA> web");
}

static void what_a_capture_lacks_is_absent(void **state)
{
    (void)state;
    assert_string_equal(
        printed(script_bare(script, SHELL, SCAP_GETUID_ENTER),
                "*%thread.cap_effective %proc.exe_ino %proc.is_exe_from_memfd %proc.pid.ts %container.image"),
        "<NA> <NA> <NA> <NA> <NA>");
    assert_string_equal(printed(served(SCAP_OPEN_EXIT, "fd=9|name=x|flags=6|mode=0"),
                                "*%fd.ino %fd.is_upper_layer %evt.is_open_create"),
                        "<NA> <NA> <NA>");
}

static void descriptors(void **state)
{
    (void)state;
    const char *file = "*%fd.num %fd.type %fd.typechar %fd.name %fd.directory %fd.filename %fd.sip";
    assert_string_equal(printed(served(SCAP_FSTAT_ENTER, "fd=3"), file),
                        "3 file f /srv/index /srv index <NA>");
    assert_string_equal(printed(served(SCAP_FSTAT_ENTER, "fd=4"), file), "4 directory d /var /var <NA> <NA>");
    assert_string_equal(printed(served(SCAP_FSTAT_ENTER, "fd=99"), file), "99 <NA> o <NA> <NA> <NA> <NA>");
    assert_string_equal(
        printed(served(SCAP_OPEN_EXIT, "fd=9|name=../top|flags=1"), "%fd.directory %fd.nameraw"), "/ ../top");
    assert_string_equal(printed(served(SCAP_FSTAT_ENTER, "fd=3"),
                                "%fd.dev %fd.dev.major %fd.dev.minor %fd.ino %fd.uid %fd.containername"),
                        "110301 259 257 12 73 :/srv/index");
    assert_string_equal(
        printed(served(SCAP_FSTAT_ENTER, "fd=5"),
                "*%fd.cip %fd.sip %fd.lport %fd.rport %fd.l4proto %fd.sockfamily %fd.is_server %fd.sip.name"),
        "10.0.0.1 10.0.0.2 80 40000 tcp ip true <NA>");
    assert_string_equal(
        printed(served(SCAP_POLL_ENTER,
                       "fds=\\x02\\0\\x05\\0\\0\\0\\0\\0\\0\\0\\x01\\0\\x03\\0\\0\\0\\0\\0\\0\\0\\x01\\0"),
                "%fdlist.nums %fdlist.names %fdlist.cips %fdlist.sports"),
        "5,3 10.0.0.1:40000->10.0.0.2:80,/srv/index 10.0.0.1 80");
}

static void a_transfer_counts_for_both_descriptors(void **state)
{
    (void)state;
    const char *format = "*%evt.is_io %evt.io_dir %fd.num %evt.io_bytes %evt.buflen.file.in "
                         "%evt.buflen.net.out %evt.buflen.net.in";
    struct sinsp_event *event = served(SCAP_SENDFILE_EXIT, "res=615|offset=0|out_fd=5|in_fd=3|size=999");
    assert_string_equal(printed(event, format), "true write 5 615 615 615 <NA>");
    sinsp_event_view(event, SINSP_SIDE_READ);
    assert_string_equal(printed(event, format), "true read 3 615 615 <NA> <NA>");
    sinsp_event_view(event, SINSP_SIDE_WRITE);
    assert_string_equal(printed(event, format), "true write 5 615 <NA> 615 <NA>");
    assert_string_equal(printed(served(SCAP_SPLICE_EXIT, "res=7|fd_in=5|fd_out=0"), format),
                        "true read 5 7 <NA> <NA> 7");
    assert_string_equal(printed(served(SCAP_SENDMMSG_EXIT, "res=2|fd=5|size=64"), format),
                        "true write 5 64 <NA> 64 <NA>");
}

static void opens(void **state)
{
    (void)state;
    const char *format = "%evt.is_open_read %evt.is_open_write %evt.is_open_exec %evt.is_open_create";
    assert_string_equal(printed(served(SCAP_OPEN_ENTER, "name=x|flags=3"), format),
                        "false false false false");
    assert_string_equal(printed(served(SCAP_OPEN_EXIT, "fd=-2|name=x|flags=3"), format),
                        "true true false false");
    assert_string_equal(
        printed(served(SCAP_OPEN_EXIT, "fd=9|name=x|flags=16390|mode=0755|dev=1|ino=1"), format),
        "false true true true");
    assert_string_equal(printed(served(SCAP_OPEN_EXIT, "fd=9|name=x|flags=6|mode=0644|dev=1|ino=1"), format),
                        "false true false false");
}

static void paths(void **state)
{
    (void)state;
    const char *format = "*%fs.path.name %fs.path.nameraw %fs.path.source %fs.path.target %evt.abspath";
    assert_string_equal(printed(served(SCAP_STAT_EXIT, "res=-2|path=a"), format), "/srv/a a <NA> <NA> <NA>");
    assert_string_equal(printed(served(SCAP_OPENAT_EXIT, "fd=-2|dirfd=4|name=a"), format),
                        "/var/a a <NA> <NA> /var/a");
    assert_string_equal(printed(served(SCAP_UNLINKAT_EXIT, "res=0|dirfd=99|name=a"), "%fs.path.name"),
                        "<UNKNOWN>/a");
    assert_string_equal(
        printed(served(SCAP_RENAMEAT_EXIT, "res=0|olddirfd=4|oldpath=a|newdirfd=-100|newpath=b"), format),
        "<NA> <NA> /var/a /srv/b /var/a");
    assert_string_equal(printed(served(SCAP_SYMLINK_EXIT, "res=0|target=../a|linkpath=/etc/x/b"), format),
                        "<NA> <NA> /etc/a /etc/x/b <NA>");
    assert_string_equal(printed(served(SCAP_FCHMOD_EXIT, "res=0|fd=3"), "%fs.path.name"), "/srv/index");
    assert_string_equal(printed(served(SCAP_CHDIR_EXIT, "res=0|path=logs"), "%fs.path.name"), "/srv/logs");
}

static void syslog_messages(void **state)
{
    (void)state;
    const char *format =
        "*%evt.is_syslog %syslog.facility %syslog.facility.str %syslog.severity.str %evt.info";
    assert_string_equal(printed(served(SCAP_WRITE_EXIT, "res=9|data=<86>hi\\x1b|fd=6"), format),
                        "true 10 authpriv info syslog sev=info msg=hi.");
    assert_string_equal(
        printed(served(SCAP_WRITE_EXIT, "res=2|data=<8|fd=6"), "*%evt.is_syslog %syslog.message"),
        "true <NA>");
    assert_string_equal(
        printed(served(SCAP_WRITE_EXIT, "res=9|data=<86>hi|fd=3"), "*%evt.is_syslog %syslog.message"),
        "false <NA>");
}

static void containers_and_pods(void **state)
{
    (void)state;
    assert_string_equal(printed(script_bare(script, SERVER, SCAP_GETUID_ENTER),
                                "*%container.id %container.name %k8s.pod.name"),
                        "host host <NA>");
    assert_string_equal(
        printed(script_bare(script, BOXED, SCAP_GETUID_ENTER), "*%container.id %container.name %user.name"),
        CONTAINER_ID " <NA> 33");
    script_event(script, -1, SCAP_CONTAINER_ENTER, "json=%s",
                 "{\"container\":{\"id\":\"" CONTAINER_ID
                 "\",\"type\":0,\"name\":\"web\",\"image\":\"nginx:1\",\"imagerepo\":\"nginx\","
                 "\"privileged\":true,\"ip\":\"172.17.0.2\",\"created_time\":1699999999,\"Healthcheck\":{"
                 "\"Test\":[\"CMD\",\"/check\",\"-q\"]},"
                 "\"Mounts\":[{\"Source\":\"/home/a\",\"Destination\":\"/"
                 "data\",\"Mode\":\"ro\",\"RW\":false,\"Propagation\":\"rprivate\"}],"
                 "\"pod_sandbox_labels\":{\"app\":\"shop\",\"io.kubernetes.pod.uid\":\"u1\"},"
                 "\"labels\":{\"io.kubernetes.pod.name\":\"web-0\",\"io.kubernetes.pod.namespace\":\"prod\","
                 "\"tier\":\"front\"}}}");
    struct sinsp_event *event = script_bare(script, BOXED, SCAP_GETUID_ENTER);
    assert_string_equal(printed(event, "%container.name %container.type %container.image.repository "
                                       "%container.privileged %container.ip %container.start_ts"),
                        "web docker nginx true 172.17.0.2 1699999999000000000");
    assert_string_equal(printed(event, "*%container.mounts %container.mount.dest[/home/*] "
                                       "%container.mount.source[/data] %container.mount[1]"),
                        "/home/a:/data:ro:false:rprivate /data /home/a <NA>");
    assert_string_equal(
        printed(event, "%container.healthcheck|%proc.is_container_healthcheck|%container.liveness_probe"),
        "/check -q|true|NONE");
    assert_string_equal(printed(event, "%k8s.pod.name %k8s.ns.name %k8s.pod.uid %k8s.pod.label.app "
                                       "%k8s.pod.labels %container.label[tier]"),
                        "web-0 prod u1 shop app:shop front");
}

static struct sinsp_field *any_use_of(const struct field_row *row)
{
    static const char *const arguments[] = {
        [ARGUMENT_WORD] = ".cpu", [ARGUMENT_KEY] = ".app",   [ARGUMENT_MOUNT] = "[0]",
        [ARGUMENT_PARAM] = ".fd", [ARGUMENT_TYPE] = ".open", [ARGUMENT_TIME] = "[1]"};
    char text[128];
    size_t used;
    snprintf(text, sizeof text, "%s%s", row->name, arguments[row->argument] ? arguments[row->argument] : "");
    struct sinsp_field *field = field_parse(script_handle(script), bytes_of(text), &used, NULL);
    assert_non_null(field);
    assert_string_equal(field->row->help, row->help);
    return field;
}

/* An event of the type whose integers are all 3, a known descriptor, and whose other values are a short text.
 */
static struct sinsp_event *sample_of(unsigned type)
{
    static uint8_t params[SCAP_PARAM_LIMIT * 10];
    const struct scap_type_info *info = scap_type_info(type);
    size_t size = info->param_count * sizeof(uint16_t);
    for (size_t i = 0; i < info->param_count; i++) {
        uint16_t length = info->params[i].size ? info->params[i].size : 2;
        uint64_t value = info->params[i].size ? 3 : 'x';
        memcpy(params + i * sizeof length, &length, sizeof length);
        memcpy(params + size, &value, length);
        size += length;
    }
    return script_raw(script, &(struct scap_event){.time = SCRIPT_START,
                                                   .tid = SERVER,
                                                   .type = (uint16_t)type,
                                                   .params = params,
                                                   .params_size = (uint32_t)size,
                                                   .param_count = info->param_count});
}

static void check_promises(struct sinsp_field *field, struct sinsp_event *event)
{
    unsigned type = event->raw->type;
    struct sinsp_value actual, promised;
    bool exists = field->row->extract(field, event, &actual);
    if (exists && !field_may_exist(field, type))
        fail_msg("%s is on type %u, which is said not to have it", field->text, type);
    if (!field_type_value(field, type, &promised))
        return;
    if (!exists || (actual.kind == SINSP_STRING ? !bytes_equal(actual.bytes, promised.bytes)
                                                : actual.number != promised.number))
        fail_msg("%s on type %u is not what the type promises", field->text, type);
}

/* Filters and push-down drop whole types on the strength of these two. */
static void what_a_type_promises_is_true(void **state)
{
    (void)state;
    struct sinsp_field *fields[512];
    size_t count = 0;
    for (const struct field_class *const *class = FIELD_CLASSES; *class; class ++)
        for (size_t i = 0; i < (*class)->count; i++)
            fields[count++] = any_use_of(&(*class)->rows[i]);
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        struct sinsp_event *event = scap_type_info(type) ? sample_of(type) : NULL;
        for (size_t i = 0; event && i < count; i++)
            check_promises(fields[i], event);
    }
}

static void the_public_lookup_takes_exactly_one_field(void **state)
{
    (void)state;
    struct sinsp *sinsp = script_handle(script);
    struct scap_error error;
    assert_non_null(sinsp_field(sinsp, "evt.deltatime", &error));
    assert_ptr_equal(sinsp_field(sinsp, "evt.deltatime", &error),
                     sinsp_field(sinsp, "evt.deltatime", &error));
    assert_null(sinsp_field(sinsp, "proc.names", &error));
    assert_string_equal(error.message, "unknown field 'proc.names': did you mean 'proc.name'?");
    assert_null(sinsp_field(sinsp, "proc.name x", &error));
    assert_null(sinsp_field(sinsp, "fd.port", &error));
    assert_null(sinsp_field(sinsp, "fd.port", &error));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(results_and_categories),
        TEST(latency_and_clocks),
        TEST(processes_and_their_relatives),
        TEST(what_a_capture_lacks_is_absent),
        TEST(descriptors),
        TEST(a_transfer_counts_for_both_descriptors),
        TEST(opens),
        TEST(paths),
        TEST(syslog_messages),
        TEST(containers_and_pods),
        TEST(what_a_type_promises_is_true),
        TEST(the_public_lookup_takes_exactly_one_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
