/* What is learnt about containers from mock copies of each runtime's files. */
#include "model/containers/lookup.h"
#include "support/handmade.h"
#include "support/scratch.h"
#include "support/transcript.h"

#include <sys/stat.h>
#include <unistd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define ID "0123456789ab0000000000000000000000000000000000000000000000000000"
#define POD "ffffffffffff0000000000000000000000000000000000000000000000000000"
#define PATIENCE_MS 60000
#define PAGE_SIZE 4096

static struct scap_bytes text_of(const char *text)
{
    return (struct scap_bytes){text, strlen(text)};
}

static void replace(char *text, char from, char to)
{
    for (; (text = strchr(text, from)); text++)
        *text = to;
}

/* The JSON of these tests has ' for ". */
static void write_json(const char *path, const char *json)
{
    char *text = strdup(json);
    replace(text, '\'', '"');
    scratch_write(path, "%s", text);
    free(text);
}

/* Until the next call; empty if there is none. */
static const char *take(struct container_lookup *lookup)
{
    static char *answer;
    free(answer);
    answer = container_lookup_take(lookup);
    if (!answer)
        return "";
    replace(answer, '"', '\'');
    return answer;
}

static const char *await(struct container_lookup *lookup)
{
    for (int waited = 0; waited < PATIENCE_MS; waited++, usleep(1000)) {
        const char *answer = take(lookup);
        if (*answer)
            return answer;
    }
    return "";
}

static const char *look_up(const char *id, const char *cgroup)
{
    struct container_lookup *lookup = container_lookup_new(scratch_root());
    container_lookup_ask(lookup, text_of(id), text_of(cgroup));
    container_lookup_settle(lookup, PATIENCE_MS);
    const char *answer = take(lookup);
    container_lookup_free(lookup);
    return answer;
}

#define assert_has_all(answer, ...) assert_has_each(answer, (const char *const[]){__VA_ARGS__, NULL})

static void assert_has_each(const char *answer, const char *const *parts)
{
    for (; *parts; parts++)
        assert_has_text(answer, *parts);
}

/* A bolt leaf, built from keys that each have a text or a bucket. */
struct leaf {
    char bytes[2048];
    size_t size;
};

struct pair {
    const char *key, *text;
    const struct leaf *bucket;
};

static const struct leaf *leaf_of(const struct pair *pairs)
{
    static struct leaf leaves[32];
    static unsigned next;
    int count = 0;
    while (pairs[count].key)
        count++;
    struct handmade *page = handmade_empty();
    handmade_put(page, "8224", I64(0), 2, count, 0);
    for (int i = 0, at = 16 * count; i < count; i++, at -= 16) {
        int key_size = (int)strlen(pairs[i].key),
            size = (int)(pairs[i].bucket ? 16 + pairs[i].bucket->size : strlen(pairs[i].text));
        handmade_put(page, "4444", pairs[i].bucket != NULL, at, key_size, size);
        at += key_size + size;
    }
    for (int i = 0; i < count; i++) {
        if (pairs[i].bucket)
            handmade_put(page, "tzb", pairs[i].key, 16, pairs[i].bucket->bytes, (int)pairs[i].bucket->size);
        else
            handmade_put(page, "tt", pairs[i].key, pairs[i].text);
    }
    struct leaf *leaf = &leaves[next++ % 32];
    assert_true(page->size <= sizeof leaf->bytes);
    memcpy(leaf->bytes, page->data, leaf->size = page->size);
    return leaf;
}

#define LEAF(...) leaf_of((const struct pair[]){__VA_ARGS__, {NULL, NULL, NULL}})
#define BUCKET(key, ...)                                                                                     \
    {                                                                                                        \
        key, NULL, LEAF(__VA_ARGS__)                                                                         \
    }
#define VALUE(key, text)                                                                                     \
    {                                                                                                        \
        key, text, NULL                                                                                      \
    }

/* The newer of two meta pages leads to a branch, whose second child is the top leaf. */
static void write_bolt(const char *path, const struct leaf *top)
{
    struct handmade *file = handmade_empty();
    for (int page = 0; page < 2; page++)
        handmade_put(file, "8224 4444 88 888 z", I64(page), 4, 0, 0, 0xED0CDAED, 2, PAGE_SIZE, 0,
                     I64(page ? 2 : 9), I64(0), I64(0), I64(4), I64(page), PAGE_SIZE - 72);
    handmade_put(file, "8224 448 448 448 t z", I64(2), 1, 3, 0, 48, 1, I64(9), 33, 1, I64(3), 18, 1, I64(9),
                 "abz", PAGE_SIZE - 67);
    handmade_put(file, "8 b z", I64(3), top->bytes + 8, (int)top->size - 8, PAGE_SIZE - (int)top->size);
    scratch_write_bytes(path, file->data, file->size);
}

static void add_docker(const char *root, const char *image, bool is_running)
{
    char json[2048];
    snprintf(json, sizeof json,
             "{'Name':'/"
             "web','Image':'sha256:abc','Driver':'overlay2','Created':'2024-01-02T03:04:05.678Z','State':{'"
             "Running':%s},"
             "'Config':{'Image':'%s','User':'www','Labels':{'tier':'front\\n'},'Healthcheck':{'Test':['CMD-"
             "SHELL','curl -f x']}},"
             "'NetworkSettings':{'Networks':{'bridge':{'IPAddress':'%s'}}},"
             "'MountPoints':{'/data':{'Source':'/srv','Destination':'/"
             "data','RW':false,'Relabel':'ro','Propagation':'rprivate'}}}",
             is_running ? "true" : "false", image, is_running ? "172.17.0.2" : "");
    write_json(scratch_path("%s/containers/" ID "/hostconfig.json", root),
               "{'Privileged':true,'PidMode':'host','NetworkMode':'default'}");
    write_json(scratch_path("%s/image/overlay2/repositories.json", root),
               "{'Repositories':{'nginx':{'nginx:1.25':'sha256:abc','nginx@sha256:ddd':'sha256:abc','nginx@"
               "sha256:eee':'sha256:old'}}}");
    write_json(scratch_path("%s/containers/" ID "/config.v2.json", root), json);
}

static void docker(void **state)
{
    (void)state;
    add_docker("var/lib/docker", "nginx:1.25", true);
    assert_has_all(
        look_up(ID, "/docker/" ID), "{'container':{", "'id':'0123456789ab'", "'full_id':'" ID "'", "'type':0",
        "'name':'web'", "'image':'nginx:1.25'", "'imagerepo':'nginx'", "'imagetag':'1.25'", "'imageid':'abc'",
        "'imagedigest':'sha256:ddd'", "'privileged':true", "'host_pid':true", "'host_network':false",
        "'ip':'172.17.0.2'", "'User':'www'", "'created_time':1704164645", "'labels':{'tier':'front\\n'}",
        "'Healthcheck':{'exe':'/bin/sh','args':['-c','curl -f x']}",
        "'Mounts':[{'Source':'/srv','Destination':'/data','Mode':'ro','RW':false,'Propagation':'rprivate'}]");
}

static void image_names_of_every_form(void **state)
{
    (void)state;
    add_docker("var/lib/docker", "localhost:5000/a/b", true);
    assert_has_all(look_up(ID, ""), "'imagerepo':'localhost:5000/a/b'", "'imagetag':'latest'");
    add_docker("var/lib/docker", "a:1@sha256:99", true);
    assert_has_all(look_up(ID, ""), "'imagerepo':'a'", "'imagetag':'1'", "'imagedigest':'sha256:99'");
    add_docker("var/lib/docker", "sha256:abc", true);
    assert_has_all(look_up(ID, ""), "'image':'sha256:abc'", "'imagerepo':''", "'imagetag':''");
}

static void docker_with_its_data_elsewhere(void **state)
{
    (void)state;
    add_docker("big/disk", "nginx", true);
    assert_string_equal(look_up(ID, ""), "");
    write_json(scratch_path("etc/docker/daemon.json"), "{'data-root':'/big/disk'}");
    assert_has_all(look_up(ID, ""), "'name':'web'");
    write_json(scratch_path("etc/docker/daemon.json"), "{}");
    write_json(scratch_path("run/containerd/io.containerd.runtime.v2.task/moby/" ID "/config.json"),
               "{'mounts':[{'source':'/big/disk/containers/" ID "/hostname'}]}");
    assert_has_all(look_up(ID, ""), "'name':'web'", "'type':0");
}

static void a_slow_runtime_is_asked_again(void **state)
{
    (void)state;
    struct container_lookup *lookup = container_lookup_new(scratch_root());
    write_json(scratch_path("var/lib/docker/containers/" ID "/config.v2.json"), "{'Name':'/half-writ");
    container_lookup_ask(lookup, text_of(ID), text_of(""));
    container_lookup_settle(lookup, PATIENCE_MS);
    assert_string_equal(take(lookup), "");
    add_docker("var/lib/docker", "nginx", false);
    assert_has_all(await(lookup), "'name':'web'", "'ip':'0.0.0.0'");
    add_docker("var/lib/docker", "nginx", true);
    const char *answer;
    do
        answer = await(lookup);
    while (strstr(answer, "'ip':'0.0.0.0'"));
    assert_has_all(answer, "'ip':'172.17.0.2'");
    container_lookup_free(lookup);
}

#define SPEC_PARTS                                                                                           \
    "'process':{'user':{'uid':33},'capabilities':{'bounding':['CAP_SYS_ADMIN']}},"                           \
    "'linux':{'maskedPaths':['/proc/kcore'],'namespaces':[{'type':'pid'},{'type':'ipc'}]},"                  \
    "'mounts':[{'destination':'/proc','type':'proc'},{'destination':'/etc/hosts','type':'bind','source':'/"  \
    "run/h'},"                                                                                               \
    "{'destination':'/in','source':'/out','options':['rbind','rshared']}]"
#define SPEC_FACTS                                                                                           \
    "'User':'33'", "'host_pid':false", "'host_network':true",                                                \
        "'Mounts':[{'Source':'/out','Destination':'/in','Mode':'','RW':true,'Propagation':'rshared'}]"

static void add_podman(const char *root, const char *list)
{
    write_json(scratch_path("%s/vfs-containers/" ID "/userdata/config.json", root), "{" SPEC_PARTS "}");
    write_json(scratch_path("%s/vfs-containers/%s", root, list),
               "[{'id':'" POD "','names':['other']},{'id':'" ID
               "','names':['db'],'image':'abc','created':'2024-01-02T05:04:05+02:00',"
               "'metadata':'{\\'image-name\\':\\'localhost/db:2\\'}'}]");
    write_json(scratch_path("%s/vfs-images/images.json", root), "[{'id':'abc','digest':'sha256:ddd'}]");
}

static void podman(void **state)
{
    (void)state;
    scratch_write(scratch_path("etc/containers/storage.conf"),
                  "[storage]\r\n# graphroot = \"/no\"\r\n graphroot=\"/store\" # big\r\n");
    add_podman("store", "volatile-containers.json");
    assert_has_all(look_up(ID, ""), "'type':11", "'name':'db'", "'image':'localhost/db:2'", "'imageid':'abc'",
                   "'imagedigest':'sha256:ddd'", "'created_time':1704164645", "'privileged':false",
                   SPEC_FACTS);
    write_bolt(
        scratch_path("store/libpod/bolt_state.db"),
        LEAF(BUCKET("ctr", BUCKET(ID, VALUE("config", "{\"name\":\"renamed\",\"labels\":{\"a\":\"b\"}}")))));
    assert_has_all(look_up(ID, ""), "'name':'renamed'", "'labels':{'a':'b'}");
}

static void rootless_podman_is_found_by_its_users_slice(void **state)
{
    (void)state;
    unsigned user = getuid();
    char own[64], other[64];
    snprintf(own, sizeof own, "/user.slice/user-%u.slice/libpod-x.scope", user);
    snprintf(other, sizeof other, "/user.slice/user-%u.slice/libpod-x.scope", user + 1);
    scratch_write(scratch_path("etc/passwd"), "me:x:%u:0::/home/me:/bin/sh\nother:x:%u:0::/home/me:/bin/sh\n",
                  user, user + 1);
    add_podman("home/me/.local/share/containers/storage", "containers.json");
    assert_has_all(look_up(ID, own), "'name':'db'");
    assert_string_equal(look_up(ID, "/machine.slice/libpod-x.scope"), "");
    /* These files are not that user's. */
    assert_string_equal(look_up(ID, other), "");
}

static void cri_o(void **state)
{
    (void)state;
    write_json(scratch_path("run/containers/storage/overlay-containers/" POD "/userdata/config.json"),
               "{'annotations':{'io.kubernetes.cri-o.Labels':'{\\'app\\':\\'shop\\'}'}}");
    write_json(scratch_path("run/containers/storage/overlay-containers/" ID "/userdata/config.json"),
               "{" SPEC_PARTS ",'annotations':{'io.kubernetes.cri-o.ImageName':'quay.example/"
               "cart:3','io.kubernetes.cri-o.IP.0':'10.1.0.4',"
               "'io.kubernetes.cri-o.SandboxID':'" POD
               "','io.kubernetes.cri-o.Labels':'{\\'io.kubernetes.container.name\\':\\'cart\\',"
               "\\'io.kubernetes.pod.name\\':\\'cart-1\\',\\'io.kubernetes.pod.namespace\\':\\'shop\\'}'}}");
    assert_has_all(look_up(ID, ""), "'type':8", "'name':'cart'", "'image':'quay.example/cart:3'",
                   "'ip':'10.1.0.4'", "'io.kubernetes.pod.name':'cart-1'",
                   "'io.kubernetes.pod.namespace':'shop'", "'pod_sandbox_id':'" POD "'",
                   "'pod_sandbox_labels':{'app':'shop'}", SPEC_FACTS);
}

static void containerd_under_a_name_of_its_users_choosing(void **state)
{
    (void)state;
    write_json(
        scratch_path("run/containerd/io.containerd.runtime.v2.task/default/a-rather-long-name/config.json"),
        "{'process':{'capabilities':{'bounding':['CAP_SYS_ADMIN']}},'linux':{}}");
    write_bolt(
        scratch_path("var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db"),
        LEAF(BUCKET("v1", BUCKET("default",
                                 BUCKET("containers", BUCKET("a-rather-long-name", VALUE("image", "x/y:1"),
                                                             BUCKET("labels", VALUE("k", "v")))),
                                 BUCKET("images",
                                        BUCKET("x/y:1", BUCKET("target", VALUE("digest", "sha256:11"))))))));
    const char *blobs = "var/lib/containerd/io.containerd.content.v1.content/blobs/sha256";
    write_json(scratch_path("%s/11", blobs),
               "{'manifests':[{'digest':'sha256:absent'},{'digest':'sha256:22'}]}");
    write_json(scratch_path("%s/22", blobs), "{'config':{'digest':'sha256:33'}}");
    assert_has_all(look_up("a-rather-long-name", ""), "'type':7", "'id':'a-rather-long-name'",
                   "'name':'a-rather-long-name'", "'image':'x/y:1'", "'imagedigest':'sha256:11'",
                   "'imageid':'33'", "'labels':{'k':'v'}", "'privileged':true");
}

static void a_pod_on_containerd(void **state)
{
    (void)state;
    write_json(
        scratch_path("run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io/" ID "/config.json"),
        "{" SPEC_PARTS
        ",'annotations':{'io.kubernetes.cri.container-name':'cart','io.kubernetes.cri.image-name':'cart:3',"
        "'io.kubernetes.cri.sandbox-id':'" POD
        "','io.kubernetes.cri.sandbox-name':'cart-1','io.kubernetes.cri.sandbox-namespace':'shop'}}");
    assert_has_all(look_up(ID, ""), "'name':'cart'", "'image':'cart:3'", "'io.kubernetes.pod.name':'cart-1'",
                   "'io.kubernetes.pod.namespace':'shop'", SPEC_FACTS);
    write_bolt(
        scratch_path("var/lib/rancher/rke2/agent/containerd/io.containerd.metadata.v1.bolt/meta.db"),
        LEAF(BUCKET("v1", BUCKET("k8s.io", BUCKET("containers", BUCKET(ID, VALUE("image", "sha256:1")),
                                                  BUCKET(POD, BUCKET("labels", VALUE("app", "shop"))))))));
    assert_has_all(look_up(ID, ""), "'image':'cart:3'", "'pod_sandbox_labels':{'app':'shop'}");
}

static void a_pod_shares_with_the_host_what_its_sandbox_does(void **state)
{
    (void)state;
    const char *tasks = "run/containerd/io.containerd.runtime.v2.task/k8s.io";
    write_json(scratch_path("%s/" POD "/config.json", tasks), "{'linux':{'namespaces':[{'type':'ipc'}]}}");
    write_json(scratch_path("%s/" ID "/config.json", tasks),
               "{'annotations':{'io.kubernetes.cri.sandbox-id':'" POD
               "'},'linux':{'namespaces':[{'type':'pid'},"
               "{'type':'ipc','path':'/proc/7/ns/ipc'},{'type':'network','path':'/proc/7/ns/net'}]}}");
    assert_has_all(look_up(ID, ""), "'host_pid':false", "'host_ipc':false", "'host_network':true");

    add_docker("var/lib/docker", "nginx", true);
    write_json(scratch_path("var/lib/docker/containers/" POD "/hostconfig.json"), "{'IpcMode':'host'}");
    write_json(scratch_path("var/lib/docker/containers/" ID "/hostconfig.json"),
               "{'IpcMode':'container:" POD "','NetworkMode':'container:" POD "'}");
    assert_has_all(look_up(ID, ""), "'type':0", "'host_ipc':true", "'host_network':false");
}

static void docker_with_remapped_users(void **state)
{
    (void)state;
    write_json(
        scratch_path("run/containerd/io.containerd.runtime.v2.task/moby-70000.70000/" ID "/config.json"),
        "{'linux':{}}");
    assert_string_equal(look_up(ID, ""), "");
    add_docker("var/lib/docker/70000.70000", "nginx:1.25", true);
    assert_has_all(look_up(ID, ""), "'type':0", "'name':'web'", "'imagedigest':'sha256:ddd'");
}

static void docker_with_the_image_store_of_containerd(void **state)
{
    (void)state;
    write_json(scratch_path("var/lib/docker/containers/" ID "/config.v2.json"),
               "{'Driver':'overlayfs','Image':'sha256:abc','Config':{'Image':'nginx'},"
               "'ImageManifest':{'digest':'sha256:fff','size':1}}");
    assert_has_all(look_up(ID, ""), "'imagedigest':'sha256:fff'");
}

static void one_name_in_two_namespaces_of_containerd(void **state)
{
    (void)state;
    const char *tasks = "run/containerd/io.containerd.runtime.v2.task";
    write_json(scratch_path("%s/default/web/config.json", tasks),
               "{'linux':{},'process':{'user':{'uid':1}}}");
    write_json(scratch_path("%s/other/web/config.json", tasks), "{'linux':{},'process':{'user':{'uid':2}}}");
    assert_has_all(look_up("web", ""), "'id':'web'", "'User':'1'");
    assert_has_all(look_up("other/web", ""), "'id':'other/web'", "'name':'web'", "'User':'2'");
    assert_string_equal(look_up("other/../default/web", ""), "");

    struct container_lookup *lookup = container_lookup_new(scratch_root());
    char *proof = container_lookup_prove(lookup, text_of("other/web"));
    assert_has_text(proof, "other/web");
    free(proof);
    assert_null(container_lookup_prove(lookup, text_of("user/web")));
    container_lookup_free(lookup);
}

static void odd_files_and_ids_give_no_answer(void **state)
{
    (void)state;
    add_docker("var/lib/docker", "nginx", true);
    assert_string_equal(look_up("../containers/" ID, ""), "");
    assert_string_equal(look_up("", ""), "");
    assert_int_equal(mkfifo(scratch_path("var/lib/docker/containers/pipe/config.v2.json"), 0600), 0);
    assert_string_equal(look_up("pipe", ""), "");
    write_json(scratch_path("var/lib/docker/containers/odd/config.v2.json"),
               "{'Name':5,'Config':[1],'MountPoints':[2,{}],'NetworkSettings':'x'}");
    assert_has_all(look_up("odd", ""), "'name':''");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(docker),
        IN_SCRATCH(image_names_of_every_form),
        IN_SCRATCH(docker_with_its_data_elsewhere),
        IN_SCRATCH(a_slow_runtime_is_asked_again),
        IN_SCRATCH(podman),
        IN_SCRATCH(rootless_podman_is_found_by_its_users_slice),
        IN_SCRATCH(cri_o),
        IN_SCRATCH(containerd_under_a_name_of_its_users_choosing),
        IN_SCRATCH(a_pod_on_containerd),
        IN_SCRATCH(a_pod_shares_with_the_host_what_its_sandbox_does),
        IN_SCRATCH(docker_with_remapped_users),
        IN_SCRATCH(docker_with_the_image_store_of_containerd),
        IN_SCRATCH(one_name_in_two_namespaces_of_containerd),
        IN_SCRATCH(odd_files_and_ids_give_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
