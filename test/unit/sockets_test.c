/* The names, roles and connections of sockets. */
#include "support/machine.h"

#include <sinsp/filter.h>

enum {
    STREAM = 1,
    DATAGRAM = 2,
};

static void makes_socket(int family, int type)
{
    EXIT(SHELL, SOCKET, "fd=3|domain=%d|type=%d|proto=0", family, type);
}

static const struct sinsp_fd *the_socket(void)
{
    return fd_table_get(thread_of(SHELL)->fds, 3);
}

static void starts_connecting(void)
{
    makes_socket(2, STREAM);
    assert_shows(EXIT(SHELL, CONNECT, "res=-115|tuple=10.0.0.1:40000->10.0.0.2:80|fd=3"),
                 "%fd.name %fd.name_changed", "10.0.0.1:40000->10.0.0.2:80 true");
    assert_int_equal(the_socket()->connection, FD_PENDING);
}

static void asks_for_error(const char *bytes)
{
    EXIT(SHELL, GETSOCKOPT, "res=0|fd=3|level=%u|optname=%u|val=\\x01%s", SCAP_SOCKOPT_LEVELS_SOL_SOCKET,
         SCAP_SOCKOPT_OPTIONS_SO_ERROR, bytes);
}

static void a_nonblocking_connect_is_pending_until_something_settles_it(void **state)
{
    (void)state;
    starts_connecting();
    asks_for_error("\\0\\0\\0\\0\\0\\0\\0\\0");
    assert_int_equal(the_socket()->connection, FD_CONNECTED);
    starts_connecting();
    asks_for_error("\\x91\\xff\\xff\\xff\\xff\\xff\\xff\\xff");
    assert_int_equal(the_socket()->connection, FD_REFUSED);
    starts_connecting();
    EXIT(SHELL, WRITE, "res=-11|fd=3");
    assert_int_equal(the_socket()->connection, FD_PENDING);
    EXIT(SHELL, WRITE, "res=5|fd=3");
    assert_int_equal(the_socket()->connection, FD_CONNECTED);
    starts_connecting();
    EXIT(SHELL, RECVFROM, "res=-111|fd=3");
    assert_int_equal(the_socket()->connection, FD_REFUSED);
    assert_int_equal(script_handle(machine)->tables->pending_connects, 0);
}

static void a_restarted_call_changes_state_once(void **state)
{
    (void)state;
    makes_socket(2, STREAM);
    assert_shows(EXIT(SHELL, CONNECT, "res=-512|tuple=10.0.0.1:40000->10.0.0.2:80|fd=3"), "%evt.res",
                 "ERESTARTSYS");
    assert_shows(EXIT(SHELL, CONNECT, "res=0|tuple=10.0.0.1:40000->10.0.0.2:80|fd=3"),
                 "%fd.connected %fd.name_changed", "true false");
    EXIT(SHELL, ACCEPT, "fd=-512");
    EXIT(SHELL, CLONE, "res=-513");
    assert_thread(SHELL, "%proc.fdopencount", "2");
    assert_int_equal(script_handle(machine)->tables->threads.count, 2);
}

static void a_server_names_its_listener_and_its_clients(void **state)
{
    (void)state;
    makes_socket(10, STREAM);
    assert_shows(EXIT(SHELL, BIND, "res=0|addr=[::]:80|fd=3"), "%fd.name %fd.sport", ":::80 80");
    assert_shows(EXIT(SHELL, ACCEPT, "fd=4|tuple=[2001:db8::1]:5000->[2001:db8::2]:80"),
                 "%fd.type %fd.cip %fd.sport", "ipv6 2001:db8::1 80");
    assert_shows(EXIT(SHELL, ACCEPT, "fd=5|tuple=[::ffff:1.2.3.4]:5000->[::ffff:5.6.7.8]:80"),
                 "%fd.type %fd.name", "ipv4 1.2.3.4:5000->5.6.7.8:80");
}

static void each_datagram_has_its_own_peer(void **state)
{
    (void)state;
    makes_socket(2, DATAGRAM);
    EXIT(SHELL, BIND, "res=0|addr=10.0.0.1:53|fd=3");
    assert_shows(EXIT(SHELL, RECVFROM, "res=9|tuple=10.0.0.2:1000->10.0.0.1:53|fd=3"), "%fd.name %fd.l4proto",
                 "10.0.0.2:1000->10.0.0.1:53 udp");
    assert_shows(EXIT(SHELL, RECVMSG, "res=9|tuple=10.0.0.3:2000->10.0.0.1:53|fd=3"), "%fd.cip", "10.0.0.3");
    assert_shows(EXIT(SHELL, SENDTO, "res=9|fd=3|tuple=10.0.0.1:53->10.0.0.2:1000"),
                 "%fd.name %fd.name_changed", "10.0.0.2:1000->10.0.0.1:53 true");
}

static void a_read_with_no_address_has_no_peer_unless_the_socket_is_connected(void **state)
{
    (void)state;
    makes_socket(2, DATAGRAM);
    EXIT(SHELL, BIND, "res=0|addr=10.0.0.1:53|fd=3");
    EXIT(SHELL, RECVFROM, "res=9|tuple=10.0.0.2:1000->10.0.0.1:53|fd=3");
    assert_shows(EXIT(SHELL, READ, "res=9|fd=3"), "%fd.name %fd.l4proto", "10.0.0.1:53 udp");
    assert_shows(EXIT(SHELL, RECVMSG, "res=9|fd=3"), "%fd.name", "10.0.0.1:53");
    EXIT(SHELL, CONNECT, "res=0|tuple=10.0.0.1:53->10.0.0.2:1000|fd=3");
    assert_shows(EXIT(SHELL, SENDTO, "res=9|fd=3|tuple=10.0.0.1:53->10.0.0.3:2000"), "%fd.rip", "10.0.0.3");
    assert_shows(EXIT(SHELL, READ, "res=9|fd=3"), "%fd.rip", "10.0.0.2");
}

static void assert_matches(struct sinsp_event *event, const char *text)
{
    struct scap_error error;
    struct sinsp_filter *filter = sinsp_filter_new(script_handle(machine), text, &error);
    assert_true(sinsp_filter_matches(filter, event));
    sinsp_filter_free(filter);
}

static void an_ipv4_mapped_address_in_a_filter_is_the_ipv4_one(void **state)
{
    (void)state;
    makes_socket(10, STREAM);
    assert_matches(EXIT(SHELL, BIND, "res=0|addr=[::ffff:127.0.0.5]:80|fd=3"), "fd.ip=\"::ffff:127.0.0.5\"");
    struct sinsp_event *event = EXIT(SHELL, ACCEPT, "fd=4|tuple=10.0.0.1:5000->127.0.0.5:80");
    assert_matches(event, "fd.ip=\"::ffff:127.0.0.5\"");
    assert_matches(event, "not fd.sip!=\"::ffff:127.0.0.5\"");
    assert_matches(event, "fd.snet=\"::ffff:127.0.0.0/104\"");
    assert_matches(event, "not fd.net=\"::ffff:127.0.0.6\"");
}

/* Where the kernel does not say who accepted a passed socket, its role depends on the listen. */
static void a_filtered_recording_keeps_the_first_listen_on_a_port(void **state)
{
    (void)state;
    makes_socket(2, STREAM);
    EXIT(SHELL, BIND, "res=0|addr=127.0.0.1:7101|fd=3");
    assert_true(EXIT(SHELL, LISTEN, "res=0|fd=3")->marks & EVENT_CHANGED_STATE);
}

static void a_tuple_of_the_wrong_family_or_length_is_ignored(void **state)
{
    (void)state;
    makes_socket(2, DATAGRAM);
    EXIT(SHELL, SENDTO, "res=9|fd=3|tuple=10.0.0.1:40000->10.0.0.2:53");
    EXIT(SHELL, SENDTO, "res=9|fd=3|tuple=\\x02\\x01\\x02\\x03");
    EXIT(SHELL, SENDTO, "res=9|fd=3|tuple=\\x11abcdefghijkl");
    EXIT(SHELL, SENDTO, "res=9|fd=3|tuple=1->2 /run/other");
    EXIT(SHELL, RECVFROM, "res=-11|tuple=9.9.9.9:9->10.0.0.1:40000|fd=3");
    assert_fd(SHELL, 3, "10.0.0.1:40000->10.0.0.2:53");
}

static void connecting_again_replaces_the_peer(void **state)
{
    (void)state;
    makes_socket(2, DATAGRAM);
    EXIT(SHELL, BIND, "res=0|addr=0.0.0.0:40000|fd=3");
    EXIT(SHELL, CONNECT, "res=0|tuple=10.0.0.1:40000->10.0.0.2:53|fd=3");
    EXIT(SHELL, CONNECT, "res=0|tuple=10.0.0.1:40000->10.0.0.3:53|fd=3");
    EXIT(SHELL, CONNECT, "res=-101|tuple=10.0.0.1:40000->10.0.0.4:53|fd=3");
    assert_string_equal(shown_for_fd(SHELL, 3, "%fd.sip %fd.connected"), "10.0.0.3 true");
}

static void the_result_of_a_batch_counts_messages_and_not_bytes(void **state)
{
    (void)state;
    assert_shows(EXIT(SHELL, SENDMMSG, "res=40|fd=3|size=4000"), "%evt.rawres %evt.io_bytes", "40 4000");
    assert_shows(EXIT(SHELL, RECVMMSG, "res=2|fd=3|size=30|peeked=1"), "%evt.io_bytes", "0");
    assert_shows(EXIT(SHELL, RECVMMSG, "res=2|fd=3|size=30"), "%evt.rawres %evt.io_bytes", "2 30");
}

static void unix_sockets_are_named_by_their_paths(void **state)
{
    (void)state;
    makes_socket(1, STREAM);
    assert_shows(ENTER(SHELL, CONNECT, "fd=3|addr=/run/a"), "%fd.name", "/run/a");
    assert_shows(EXIT(SHELL, CONNECT, "res=-2|tuple=0->b2 /run/a|fd=3"), "%fd.name", "0->b2 /run/a");
    assert_fd(SHELL, 3, "/run/a");
    assert_shows(EXIT(SHELL, CONNECT, "res=0|tuple=a1->b2 /run/a|fd=3"), "%fd.name", "a1->b2 /run/a");
    makes_socket(1, STREAM);
    assert_shows(EXIT(SHELL, BIND, "res=0|addr=@abstract|fd=3"), "%fd.name", "@abstract");
}

static void copies_of_a_socket_see_what_happens_to_it(void **state)
{
    (void)state;
    makes_socket(2, STREAM);
    child_returns(101, SHELL, 0);
    EXIT(101, CONNECT, "res=0|tuple=10.0.0.1:40000->10.0.0.2:80|fd=3");
    assert_fd(SHELL, 3, "10.0.0.1:40000->10.0.0.2:80");
}

static void a_scanned_connection_is_a_servers_if_its_port_has_a_listener(void **state)
{
    (void)state;
    struct scap_fd fd = {.tid = SHELL,
                         .number = 3,
                         .kind = SCAP_FD_IPV4,
                         .protocol = SCAP_PROTOCOL_TCP,
                         .source = {{10, 0, 0, 1}, 80},
                         .destination = {{10, 0, 0, 2}, 5000}};
    script_fd(machine, &fd);
    fd.number = 4;
    fd.source.port = 81;
    script_fd(machine, &fd);
    script_fd(machine, &(struct scap_fd){.tid = INIT, .kind = SCAP_FD_IPV4_LISTENER, .source.port = 80});
    assert_fd(SHELL, 3, "10.0.0.2:5000->10.0.0.1:80");
    assert_fd(SHELL, 4, "10.0.0.1:81->10.0.0.2:5000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_nonblocking_connect_is_pending_until_something_settles_it),
        MACHINE_TEST(a_restarted_call_changes_state_once),
        MACHINE_TEST(a_server_names_its_listener_and_its_clients),
        MACHINE_TEST(each_datagram_has_its_own_peer),
        MACHINE_TEST(a_read_with_no_address_has_no_peer_unless_the_socket_is_connected),
        MACHINE_TEST(an_ipv4_mapped_address_in_a_filter_is_the_ipv4_one),
        MACHINE_TEST(a_filtered_recording_keeps_the_first_listen_on_a_port),
        MACHINE_TEST(a_tuple_of_the_wrong_family_or_length_is_ignored),
        MACHINE_TEST(connecting_again_replaces_the_peer),
        MACHINE_TEST(the_result_of_a_batch_counts_messages_and_not_bytes),
        MACHINE_TEST(unix_sockets_are_named_by_their_paths),
        MACHINE_TEST(copies_of_a_socket_see_what_happens_to_it),
        MACHINE_TEST(a_scanned_connection_is_a_servers_if_its_port_has_a_listener),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
