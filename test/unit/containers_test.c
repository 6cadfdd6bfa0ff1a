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
        {"/default/a-rather-long-name", "a-rather-long-name", "containerd"},
        {"/system.slice/web.service/libpod-payload-" ID, SHORT, "podman"},
        {"/lxc.payload.box/init.scope", "box", "lxc"},
        {"/lxc/box", "box", "lxc"},
        {"/user.slice/user-1000.slice/user@1000.service/app.slice/run-r1.scope/lxc.payload.box", "box",
         "lxc"},
        {"/user/ada/0/lxc/box/system.slice", "box", "lxc"},
        {"/lxc.payload.box/docker/" ID, SHORT, "docker"},
        {"/machine.slice/machine-lxc\\x2d2293\\x2dbox.scope/libvirt", "box", "libvirt_lxc"},
        {"/machine.slice/machine-lxc\\x2dbox.scope", "box", "libvirt_lxc"},
        {"/machine/lxc-2293-box.libvirt-lxc", "box", "libvirt_lxc"},
        {"/libvirt/lxc/box", "box", "libvirt_lxc"},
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
        assert_true(!cgroup_find_container(bytes_of(paths[i]), &match) || match.needs_proof);
}

static void enters_container(void)
{
    EXIT(101, CLONE, "res=0|pid=101|ptid=100|cgroups=cpuset=/\\0memory=/docker/" ID "\\0|flags=0");
}

static void a_unit_is_the_first_group_below_the_slices(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/system.slice/nginx.service", "nginx.service"},
        {"/system.slice/system-getty.slice/getty@tty1.service/worker.scope", "getty@tty1.service"},
        {"/user.slice/user-1.slice/user@1.service/app.slice/editor.service", "user@1.service"},
        {"/init.scope", "init.scope"},
        {"/system.slice/_cpu.service", "cpu.service"},
        {"/system.slice", "<NA>"},
        {"/docker/" ID "/system.slice/inner.service", "<NA>"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        script_event(machine, SHELL, SCAP_EXECVE_EXIT, "res=0|exe=x|cgroups=cpuset=/\\0unified=%s",
                     cases[i][0]);
        assert_thread(SHELL, "%proc.unit", cases[i][1]);
    }
}

static void a_task_of_another_namespace_counts_once_it_is_described(void **state)
{
    (void)state;
    EXIT(101, CLONE, "res=0|pid=101|ptid=100|cgroups=memory=/other/web|flags=0");
    assert_thread(101, "%container.id", "host");
    ENTER(-1, CONTAINER, "json={\"container\":{\"id\":\"other/web\",\"name\":\"web\"}}");
    assert_thread(101, "%container.id %container.name", "other/web web");
}

static void falcos_container_plugin_is_understood(void **state)
{
    (void)state;
    enters_container();
    ENTER(-1, ASYNCEVENT,
          "plugin_id=0|name=container|data={\"container\":{\"id\":\"" SHORT "\",\"name\":\"web\"}}\\0");
    ENTER(-1, ASYNCEVENT,
          "plugin_id=0|name=container_removed|data={\"container\":{\"id\":\"" SHORT "\"}}\\0");
    assert_thread(101, "%container.name", "web");
}

static void a_long_name_that_another_writer_cut_is_described(void **state)
{
    (void)state;
    EXIT(101, CLONE, "res=0|pid=101|ptid=100|cgroups=memory=/default/a-rather-long-name|flags=0");
    ENTER(-1, CONTAINER,
          "json={\"container\":{\"id\":\"a-rather-lon\",\"full_id\":\"a-rather-long-name\",\"type\":7,"
          "\"image\":\"x\"}}");
    assert_thread(101, "%container.id %container.image", "a-rather-long-name x");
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
        MACHINE_TEST(a_unit_is_the_first_group_below_the_slices),
        MACHINE_TEST(a_task_of_another_namespace_counts_once_it_is_described),
        MACHINE_TEST(falcos_container_plugin_is_understood),
        MACHINE_TEST(a_long_name_that_another_writer_cut_is_described),
        MACHINE_TEST(a_birth_or_an_exec_refreshes_the_container),
        MACHINE_TEST(the_id_comes_at_once_and_the_name_when_it_is_known),
        MACHINE_TEST(the_oldest_container_event_is_understood),
        MACHINE_TEST(a_containers_uid_never_has_the_hosts_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
