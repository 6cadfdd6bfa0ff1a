/* Every version of every block, built by hand. */
#include "support/handmade.h"
#include "support/scratch.h"
#include "support/transcript.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define NO_LOGIN " login_uid=4294967295"

static void machine_and_its_alias(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    handmade_put(file, "{488 tz 8z}", 0x201, 4, I64(1024), I64(32768), "box", 125, I64(77), 24);
    handmade_put(file, "{488 tz 8z}", 0x8002ABCD, 2, I64(0), I64(0), "longer", 122, I64(0), 64);
    assert_same_lines(handmade_read(file),
                      "section\n"
                      "machine hostname='box' cpus=4 memory_bytes=1024 max_pid=32768 boot_time=77\n"
                      "machine hostname='longer' cpus=2\n");
}

static void put_thread(struct handmade *file, int version)
{
    handmade_put(file, "888", I64(11), I64(10), I64(1));
    if (version >= 6)
        handmade_put(file, "8", I64(6));
    if (version >= 8)
        handmade_put(file, "8", I64(8));
    handmade_put(file, "ss", "sh", "-sh");
    if (version >= 7)
        handmade_put(file, "s", "/bin/sh");
    handmade_put(file, "ss 8 444", "-c", "/tmp", I64(1024), 1 | 1 << 19 | 1 << 30, 33, 34);
    if (version >= 2)
        handmade_put(file, "444 88", 21, 22, 23, I64(24), I64(25));
    if (version >= 3)
        handmade_put(file, "s", "A=b");
    if (version >= 4)
        handmade_put(file, "88s", I64(41), I64(40), "cpu=/");
    if (version >= 5)
        handmade_put(file, "s", "/jail");
}

static void thread_lists_of_versions_1_to_8(void **state)
{
    (void)state;
    static const struct {
        unsigned type;
        int version;
    } lists[] = {{0x202, 1}, {0x8000ABCD, 1}, {0x207, 2}, {0x8013ABCD, 2}, {0x209, 3}, {0x8014ABCD, 3},
                 {0x210, 4}, {0x211, 5},      {0x212, 6}, {0x213, 7},      {0x214, 8}};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        int version = lists[i].version;
        struct handmade *file = handmade_file();
        handmade_put(file, "{", lists[i].type);
        put_thread(file, version);
        put_thread(file, version);
        handmade_put(file, "}");

        char line[512], expected[1100];
        snprintf(line, sizeof line,
                 "thread tid=11 pid=10 ptid=1 %s sid=%d vpgid=%d pgid=-1 comm='sh' exe='-sh'%s cwd='/tmp'%s "
                 "args='-c'%s%s fd_limit=1024 clone_flags=1 uid=33 gid=34" NO_LOGIN "%s\n",
                 version >= 4 ? "vtid=41 vpid=40" : "vtid=-1 vpid=-1", version >= 6 ? 6 : -1,
                 version >= 8 ? 8 : -1, version >= 7 ? " exe_path='/bin/sh'" : "",
                 version >= 5 ? " root='/jail'" : "", version >= 3 ? " env='A=b'" : "",
                 version >= 4 ? " cgroups='cpu=/'" : "",
                 version >= 2 ? " vm_size_kb=21 vm_rss_kb=22 vm_swap_kb=23 major_faults=24 minor_faults=25"
                              : "");
        snprintf(expected, sizeof expected, "section\n%s%s", line, line);
        assert_same_lines(handmade_read(file), expected);
    }
}

static const char *read_thread_with_tail(int size)
{
    struct handmade *file = handmade_file();
    handmade_put(file, "{[", 0x215);
    put_thread(file, 9);
    size_t end = file->size + (size_t)size;
    if (size > 29)
        handmade_put(file, "84", I64(50), 51);
    handmade_put(file, "41 888 1888 11 8 z", 1000, 1, I64(1), I64(2), I64(3), 1, I64(60), I64(61), I64(62), 1,
                 1, I64(9), 16);
    file->size = end;
    handmade_put(file, "]}");
    return handmade_read(file);
}

static void thread_tails_of_every_size(void **state)
{
    (void)state;
    assert_has_text(read_thread_with_tail(0),
                    "fd_limit=1024 clone_flags=1 uid=33 gid=34" NO_LOGIN " vm_size");
    assert_has_text(read_thread_with_tail(4),
                    "fd_limit=1024 clone_flags=1 uid=33 gid=34 login_uid=1000 vm_size");
    assert_has_text(read_thread_with_tail(5),
                    "facts=2 clone_flags=1 exe_flags=1 uid=33 gid=34 login_uid=1000 vm_size");
    assert_has_text(read_thread_with_tail(29), "facts=3 ");
    assert_has_text(read_thread_with_tail(29),
                    "minor_faults=25 cap_inheritable=1 cap_permitted=2 cap_effective=3\n");
    assert_has_text(read_thread_with_tail(66),
                    "facts=31 clone_flags=1 exe_flags=3 uid=33 gid=34 login_uid=1000 tty=51");
    assert_has_text(read_thread_with_tail(66),
                    "exe_inode=60 exe_ctime=61 exe_mtime=62 pidns_start_time=50\n");
    assert_has_text(read_thread_with_tail(67), "exe_flags=7 ");
    assert_has_text(read_thread_with_tail(68), "exe_flags=15 ");
    assert_has_text(read_thread_with_tail(75), " pgid=-1 ");
    assert_has_text(read_thread_with_tail(76), " pgid=9 ");
    assert_has_text(read_thread_with_tail(90), " pgid=9 ");
    assert_lacks_text(read_thread_with_tail(90), "error");
}

static void descriptors_of_every_kind(void **state)
{
    (void)state;
    static const uint8_t one[16] = {10, 0, 0, 1}, two[16] = {10, 0, 0, 2}, six[16] = {[15] = 1};
    struct handmade *file = handmade_file();
    handmade_put(file, "{8", 0x218, I64(7));
    handmade_put(file, "[881]", I64(1), I64(0), 0);
    handmade_put(file, "[881 s]", I64(2), I64(5), 1, "/old");
    handmade_put(file, "[881 bb221]", I64(3), I64(0), 3, one, 4, two, 4, 5000, 80, 2);
    handmade_put(file, "[881 bb221]", I64(4), I64(0), 4, six, 16, six, 16, 5001, 53, 3);
    handmade_put(file, "[881 b21]", I64(5), I64(0), 5, one, 4, 80, 2);
    handmade_put(file, "[881 b21]", I64(6), I64(0), 6, six, 16, 443, 2);
    handmade_put(file, "[881 88s]", I64(7), I64(0), 8, I64(1), I64(2), "/run/s");
    handmade_put(file, "[881 4s]", I64(8), I64(0), 16, 3, "/a");
    handmade_put(file, "[881 4s4 z]", I64(9), I64(0), 16, 4097, "/b", 0x801, 9);
    handmade_put(file, "[881 s]", I64(10), I64(0), 20, "memory");
    handmade_put(file, "[881 z]}", I64(11), I64(0), 99, 13);
    handmade_put(file, "{8 881 4s 881 s}", 0x203, I64(8), I64(1), I64(0), 16, 1, "/v1", I64(2), I64(0), 2,
                 "/dir");
    handmade_put(file, "{8 881 s} {8}", 0x8001ABCD, I64(9), I64(1), I64(0), 7, "pipe", 0x218, I64(10));
    assert_same_lines(handmade_read(file),
                      "section\n"
                      "fd tid=7 number=1\n"
                      "fd tid=7 number=2 kind=16 name='/old' inode=5\n"
                      "fd tid=7 number=3 kind=3 protocol=2 source.address=10.0.0.1 source.port=5000 "
                      "destination.address=10.0.0.2 destination.port=80\n"
                      "fd tid=7 number=4 kind=4 protocol=3 source.address=::1 source.port=5001 "
                      "destination.address=::1 destination.port=53\n"
                      "fd tid=7 number=5 kind=5 protocol=2 source.address=10.0.0.1 source.port=80\n"
                      "fd tid=7 number=6 kind=6 protocol=2 source.address=::1 source.port=443\n"
                      "fd tid=7 number=7 kind=8 name='/run/s' unix_source=1 unix_destination=2\n"
                      "fd tid=7 number=8 kind=16 name='/a' open_flags=3\n"
                      "fd tid=7 number=9 kind=16 name='/b' close_on_exec=1 open_flags=4097 device=2049\n"
                      "fd tid=7 number=10 kind=20 name='memory'\n"
                      "fd tid=7 number=11 kind=10\n"
                      "fd tid=8 number=1 kind=16 name='/v1' open_flags=1\n"
                      "fd tid=8 number=2 kind=2 name='/dir'\n"
                      "fd tid=9 number=1 kind=7 name='pipe'\n");
}

static void interfaces_users_and_groups(void **state)
{
    (void)state;
    static const uint8_t six[16] = {[15] = 1};
    struct handmade *file = handmade_file();
    handmade_put(file, "{(22 444 8t)", 0x219, 1, 2, 0x0100007f, 0xff, 0, I64(100), "lo");
    handmade_put(file, "(22 z) (22 bzz t)}", 9, 0, 7, 4, 3, six, 16, 16, 16, "lo6");
    handmade_put(file, "{22 444 t 22 bzz 8t}", 0x205, 3, 1, 0x0200000a, 0, 0xff00000a, "a", 2, 1, six, 16, 16,
                 16, I64(5), "b");
    handmade_put(file, "{22 444 t}", 0x8011ABCD, 3, 1, 0, 0, 0, "c");
    handmade_put(file, "{[1 44sss z] [1 z] [1 4s]}", 0x220, 0, 5, 6, "eve", "/home", "/bin/sh", 3, 7, 5, 1, 6,
                 "staff");
    handmade_put(file, "{1 44sss} {1 4s}", 0x206, 0, 1, 1, "a", "", "", 0x8012ABCD, 1, 2, "b");
    assert_same_lines(handmade_read(file),
                      "section\n"
                      "interface name='lo' address=127.0.0.1 netmask=255.0.0.0 link_speed=100\n"
                      "interface name='lo6' is_ipv6=1 address=::1\n"
                      "interface name='a' address=10.0.0.2 broadcast=10.0.0.255\n"
                      "interface name='b' is_ipv6=1 address=::1 link_speed=5\n"
                      "interface name='c'\n"
                      "user uid=5 gid=6 name='eve' home='/home' shell='/bin/sh'\n"
                      "group gid=6 name='staff'\n"
                      "user uid=1 gid=1 name='a' home='' shell=''\n"
                      "group gid=2 name='b'\n");
}

static void interface_list_as_sysdig_damages_it(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    handmade_put(file, "{", 0x219);
    for (int i = 1; i <= 3; i++)
        handmade_put(file, "(22 444 8t)", 1, 3, i, 0, 0, I64(0), "eth");
    handmade_put(file, "}");
    file->data[file->block_start + 4] -= 12;
    file->data[file->size - 4] -= 12;
    handmade_close(file, 3);
    assert_same_lines(handmade_read(file), "section\n"
                                           "interface name='eth' address=1.0.0.0\n"
                                           "interface name='eth' address=2.0.0.0\n"
                                           "interface name='eth' address=3.0.0.0\n"
                                           "close type=4 fd=3\n");
}

static void events_in_every_block_type(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    handmade_put(file, "{2 8842 22 8t}", 0x204, 1, I64(5), I64(9), 36, 7, 8, 2, I64(2), "hi");
    handmade_put(file, "{2 8842}", 0x8010ABCD, 0, I64(4), I64(-1), 22, 4);
    handmade_put(file, "{24 8842 2 8}", 0x208, 0, 1, I64(0), I64(0), 32, 4, 8, I64(3));
    handmade_put(file, "{24 88424 2 8}", 0x217, 0, 2, I64(0), I64(0), 36, 4, 1, 8, I64(4));
    handmade_put(file, "{2 88424 4 t}", 0x221, 0, I64(0), I64(0), 32, 324, 1, 2, "{}");
    handmade_put(file, "{24 88424 4 z}", 0x222, 0, 1, I64(0), I64(0), 100030, 324, 1, 100000, 100000);
    handmade_put(file, "{2 88424 2 8}", 0x221, 0, I64(0), I64(0), 36, 4, 1, 8, I64(5));
    /* Version 1 writers made the length of a notification three too long. */
    handmade_put(file, "{2 8842 22 tt}", 0x204, 0, I64(0), I64(0), 33, 280, 2, 2, "id", "hi");
    assert_same_lines(handmade_read(file), "section\n"
                                           "read type=7 time=5 tid=9 cpu=1 res=2 data='hi'\n"
                                           "close type=4 time=4 tid=-1\n"
                                           "close type=4 flags=1 fd=3\n"
                                           "close type=4 fd=4\n"
                                           "container type=324 flags=4 json='{}'\n"
                                           "container type=324 flags=5 json=<100000:f1a1b645>\n"
                                           "close type=4 fd=5\n"
                                           "notification type=280 id='id' desc='hi'\n");
}

static void generic_events_get_a_type_of_their_own(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    handmade_put(file, "{2 88424 22 22}", 0x216, 0, I64(0), I64(0), 34, 0, 2, 2, 2, 16, 39);
    handmade_put(file, "{2 88424 2 2}", 0x216, 0, I64(0), I64(0), 30, 1, 1, 2, 16);
    handmade_put(file, "{2 8842 2 2}", 0x204, 0, I64(0), I64(0), 26, 1, 2, 16);
    handmade_put(file, "{2 88424 2 2}", 0x216, 0, I64(0), I64(0), 30, 1, 1, 2, 60000);
    handmade_put(file, "{2 88424}", 0x216, 0, I64(0), I64(0), 26, 0, 0);
    assert_same_lines(handmade_read(file), "section\n"
                                           "getpid type=544 ID=16 nativeID=39\n"
                                           "getpid type=545 ID=16\n"
                                           "getpid type=545 ID=16\n"
                                           "<unknown> type=513 ID=60000\n"
                                           "<unknown> type=512\n");
}

static void what_later_writers_add_is_skipped(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    handmade_put(file, "{z}", 0x999, 100000);
    handmade_put(file, "{2 88424 2222 2288}", 0x216, 0, I64(0), I64(0), 54, 0, 4, 2, 2, 8, 8, 16, 39, I64(1),
                 I64(2));
    handmade_put(file, "{2 88424 22 88}", 0x216, 0, I64(0), I64(0), 46, 4, 2, 8, 8, I64(3), I64(99));
    handmade_put(file, "{2 88424} {2 88424}", 0x216, 0, I64(0), I64(0), 26, 500, 0, 0x216, 0, I64(0), I64(0),
                 26, 544, 0);
    handmade_put(file, "{2 88424}", 0x216, 0, I64(0), I64(0), 26, 268, 0);
    handmade_put(file, "{z} {1 4s}", 0x999, 8, 0x206, 1, 2, "late");
    handmade_close(file, 4);
    assert_same_lines(handmade_read(file),
                      "section\ngetpid type=544 ID=16 nativeID=39\nclose type=4 fd=3\nclose type=4 fd=4\n");
}

static void comments_and_sections(void **state)
{
    (void)state;
    struct handmade *file = handmade_empty();
    handmade_put(file, "{4 22 8 22t 22}", 0x0A0D0D0A, 0x1A2B3C4D, 1, 0, I64(-1), 1, 4, "note", 0, 0);
    handmade_put(file, "{2 88424 2 8 z 22t 22}", 0x216, 0, I64(0), I64(0), 36, 4, 1, 8, I64(1), 2, 1, 4,
                 "look", 0, 0);
    handmade_section(file);
    handmade_section(file);
    handmade_close(file, 2);
    assert_same_lines(handmade_read(file),
                      "section\nclose type=4 fd=1\nsection\nsection\nclose type=4 fd=2\n");
}

/* A comment, then an extension: `format_count` empty parameters of the format, and one of our own. */
static void put_extended_close(struct handmade *file, int type, int format_count, int truncated)
{
    handmade_put(file, "{2 88424 2 8 z", 0x216, 0, I64(0), I64(0), 36, 4, 1, 8, I64(1), 2);
    handmade_put(file, "22t 22", 1, 4, "note", 0x8053, 10 + 2 * (format_count + 1) + 4);
    handmade_put(file, "2 1111 4 z2 4}", type, 8, 0, format_count, 1, truncated, 2 * format_count, 4, 77);
}

static void put_private_block(struct handmade *file, int version)
{
    handmade_put(file, "{t4}", 0x80534452, "sysdrill", version);
}

static void own_parameters_stay_put_as_the_format_grows(void **state)
{
    (void)state;
    /*
     * The format gives an openat enter four. These are files from when it had three, and from when it has
     * six.
     */
    struct handmade *file = handmade_file();
    put_private_block(file, 1);
    put_extended_close(file, SCAP_OPENAT_ENTER, 4, 1 << 4);
    put_extended_close(file, SCAP_OPENAT_ENTER, 3, 1 << 3);
    put_extended_close(file, SCAP_OPENAT_ENTER, 6, 1 << 6 | 1 << 4);
    put_extended_close(file, 510, 4, 0);
    assert_same_lines(handmade_read(file), "section\n"
                                           "openat type=306 flags=8 other_flags(cut)=77\n"
                                           "openat type=306 flags=8 other_flags(cut)=77\n"
                                           "openat type=306 flags=8 other_flags(cut)=77\n"
                                           "close type=4 fd=1\n");
}

static void options_are_ours_only_after_our_block(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    put_private_block(file, 1);
    handmade_section(file);
    handmade_put(file, "{t4}", 0x80534452, "stranger", 1);
    put_extended_close(file, SCAP_OPENAT_ENTER, 4, 0);
    assert_same_lines(handmade_read(file), "section\nsection\nclose type=4 fd=1\n");

    file = handmade_file();
    put_private_block(file, 2);
    assert_has_text(handmade_read(file),
                    "a later sysdrill wrote it, with version 2 of the extension: upgrade");
}

static void amendments_of_a_later_release_are_skipped(void **state)
{
    (void)state;
    struct handmade *file = handmade_file();
    handmade_put(file, "{[1 4s] [1 4s]}", 0x220, 1, 1, "a", 1, 2, "b");
    handmade_put(file, "{t4 1144t 1144t", 0x80534452, "sysdrill", 1, 9, 0, 0, 4, "kind", 3, 200, 0, 6,
                 "member");
    handmade_put(file, "1144t}", 3, 0, 1, 4, "long");
    assert_same_lines(handmade_read(file), "section\ngroup gid=1 name='a'\ngroup gid=2 name='long'\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(machine_and_its_alias),
        cmocka_unit_test(thread_lists_of_versions_1_to_8),
        cmocka_unit_test(thread_tails_of_every_size),
        cmocka_unit_test(descriptors_of_every_kind),
        cmocka_unit_test(interfaces_users_and_groups),
        cmocka_unit_test(interface_list_as_sysdig_damages_it),
        cmocka_unit_test(events_in_every_block_type),
        cmocka_unit_test(generic_events_get_a_type_of_their_own),
        cmocka_unit_test(what_later_writers_add_is_skipped),
        cmocka_unit_test(comments_and_sections),
        cmocka_unit_test(own_parameters_stay_put_as_the_format_grows),
        cmocka_unit_test(options_are_ours_only_after_our_block),
        cmocka_unit_test(amendments_of_a_later_release_are_skipped),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
