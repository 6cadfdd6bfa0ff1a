/* Container ids from cgroups, their details from events, and whose user names apply. */
#include "support/machine.h"

#include "model/containers/cgroup.h"

#define SHORT "0123456789ab"
#define ID SHORT "cdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OUTER "ffffffffffffcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void every_layout_of_cgroups_gives_the_id(void **state)
{
    (void)state;
    static const struct {
        const char *path, *id, *type;
    } cases[] = {
        {"/docker/" ID, SHORT, "docker"},
        {"/docker/" ID "/init.scope", SHORT, "docker"},
        {"/system.slice/docker-" ID ".scope", SHORT, "docker"},
        {"/docker/" OUTER "/docker/" ID, SHORT, "docker"},
        {"/libpod_parent/libpod-" ID, SHORT, "podman"},
        {"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" ID ".scope/container", SHORT,
         "podman"},
        {"/kubepods/burstable/pod1-2/" ID, SHORT, "cri"},
        {"/kubepods.slice/kubepods-pod1.slice/crio-" ID ".scope", SHORT, "cri-o"},
        {"/kubepods.slice/kubepods-pod1.slice/cri-containerd-" ID ".scope", SHORT, "containerd"},
        {"/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:" ID, SHORT, "containerd"},
        {"/default/web", "web", "containerd"},
        {"/lxc.payload.box/init.scope", "box", "lxc"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct cgroup_match match;
        assert_true(cgroup_find_container(bytes_of(cases[i].path), &match));
        assert_true(bytes_equal(match.id, bytes_of(cases[i].id)));
        assert_string_equal(container_type_name(match.type), cases[i].type);
    }
}

static void monitors_and_services_are_no_containers(void **state)
{
    (void)state;
    static const char *const paths[] = {
        "",
        "/",
        "/default",
        "/system.slice/docker.service",
        "/machine.slice/libpod-conmon-" ID ".scope",
        "/kubepods.slice/crio-conmon-" ID ".scope",
        "/libpod_parent/conmon",
        "/lxc.monitor.box",
        "/docker/" ID "0",
    };
    struct cgroup_match match;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        assert_false(cgroup_find_container(bytes_of(paths[i]), &match));
}

static void enters_container(void)
{
    EXIT(101, CLONE, "res=0|pid=101|ptid=100|cgroups=cpuset=/\\0memory=/docker/" ID "\\0|flags=0");
}

static void a_birth_or_an_exec_refreshes_the_container(void **state)
{
    (void)state;
    enters_container();
    child_returns(102, 101, 0);
    assert_thread(102, "%container.id", SHORT);
    EXIT(102, EXECVE, "res=0|exe=x|cgroups=memory=/");
    assert_thread(102, "%container.id", "host");
}

static void the_id_comes_at_once_and_the_name_when_it_is_known(void **state)
{
    (void)state;
    enters_container();
    assert_thread(101, "%container.id %container.image", SHORT " <NA>");
    uint64_t generation = thread_of(101)->generation;
    ENTER(-1, CONTAINER, "json=not JSON");
    ENTER(-1, CONTAINER,
          "json={\"container\":{\"id\":\"" SHORT
          "\",\"name\":\"web\",\"image\":\"nginx\",\"ip\":\"10.0.0.9\","
          "\"Healthcheck\":{\"Test\":[\"CMD-SHELL\",\"true\"]},\"Mounts\":[{\"Source\":\"/a\"},7]}}");
    assert_int_not_equal(thread_of(101)->generation, generation);
    assert_thread(101, "%container.name %container.image %container.ip %container.mount.source[0]",
                  "web nginx 10.0.0.9 /a");
    assert_string_equal(thread_of(101)->container->details.probes[PROBE_HEALTHCHECK].data, "/bin/sh -c true");
}

static void the_oldest_container_event_is_understood(void **state)
{
    (void)state;
    assert_shows(ENTER(-1, CONTAINER_228, "id=" SHORT "|type=0|name=\"old\"|image=busybox"),
                 "%proc.name %container.id", "container:" SHORT " " SHORT);
    assert_null(thread_of(0));
    enters_container();
    assert_thread(101, "%container.name %container.image", "\"old\" busybox");
}

static void a_containers_uid_never_has_the_hosts_name(void **state)
{
    (void)state;
    enters_container();
    assert_thread(101, "%user.uid %user.name", "1000 1000");
    EXIT(101, SETUID, "res=0|uid=0");
    assert_thread(101, "%user.name %user.homedir", "root <NA>");
    EXIT(101, SETUID, "res=0|uid=1000");
    ENTER(-1, USERADDED, "uid=1000|gid=0|name=inner|home=/|shell=/|container_id=" SHORT);
    assert_thread(101, "%user.name", "inner");
    assert_thread(SHELL, "%user.name", "ada");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(every_layout_of_cgroups_gives_the_id),
        MACHINE_TEST(monitors_and_services_are_no_containers),
        MACHINE_TEST(a_birth_or_an_exec_refreshes_the_container),
        MACHINE_TEST(the_id_comes_at_once_and_the_name_when_it_is_known),
        MACHINE_TEST(the_oldest_container_event_is_understood),
        MACHINE_TEST(a_containers_uid_never_has_the_hosts_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
