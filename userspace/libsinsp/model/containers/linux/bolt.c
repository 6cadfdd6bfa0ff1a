#include "bolt.h"

#include <scap/base.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC 0xED0CDAEDu
#define PAGE_IS_BRANCH 0x01
#define PAGE_IS_LEAF 0x02
#define ELEMENT_IS_BUCKET 0x01
#define SMALLEST_PAGE 512

/* A damaged tree may be a loop. */
#define TREE_DEPTH_LIMIT 64
#define READ_LIMIT ((size_t)32 << 20)

/* All in the machine's byte order. A node is a page and those that it overflows into. */
struct node_header {
    uint64_t id;
    uint16_t flags, count;
    uint32_t overflow;
};

/* With a `root` of 0, the bucket's one leaf follows. */
struct bucket_header {
    uint64_t root, sequence;
};

struct meta_page {
    struct node_header header;
    uint32_t magic, version, page_size, flags;
    struct bucket_header top;
    uint64_t free_list, page_count, transaction;
};

/* `position` is that of the key, from the element. A leaf's value follows its key. */
union element {
    struct {
        uint32_t position, key_size;
        uint64_t page;
    } branch;
    struct {
        uint32_t flags, position, key_size, value_size;
    } leaf;
};

struct database {
    int fd;
    size_t page_size;
    size_t budget;
};

/* Where a walk is: following `path`, or at its end, copying into `object`. */
struct walk {
    struct database *database;
    const char *const *path;
    cJSON **object;
    unsigned levels, tree_depth;
};

static bool walk_node(struct walk walk, struct scap_bytes node);

static bool slice(struct scap_bytes whole, uint64_t at, uint64_t size, struct scap_bytes *part)
{
    if (at > whole.size || size > whole.size - at)
        return false;
    *part = (struct scap_bytes){whole.data + at, (size_t)size};
    return true;
}

static bool copy_from(struct scap_bytes whole, uint64_t at, void *to, size_t size)
{
    struct scap_bytes part;
    if (!slice(whole, at, size, &part))
        return false;
    memcpy(to, part.data, size);
    return true;
}

static bool spend(struct database *database, uint64_t size)
{
    if (size > database->budget)
        return false;
    database->budget -= size;
    return true;
}

static bool walk_page(struct walk walk, uint64_t id)
{
    struct database *database = walk.database;
    struct node_header header;
    off_t offset = (off_t)(id * database->page_size);
    if (pread(database->fd, &header, sizeof header, offset) != sizeof header || header.id != id)
        return false;
    uint64_t size = ((uint64_t)header.overflow + 1) * database->page_size;
    char *node = spend(database, size) ? malloc(size) : NULL;
    bool whole = node && pread(database->fd, node, size, offset) == (ssize_t)size &&
                 walk_node(walk, (struct scap_bytes){node, size});
    free(node);
    return whole;
}

static bool walk_bucket(struct walk walk, struct scap_bytes value)
{
    struct bucket_header header;
    if (!copy_from(value, 0, &header, sizeof header))
        return false;
    if (!*walk.path && !*walk.object && !(*walk.object = cJSON_CreateObject()))
        return false;
    if (header.root)
        return walk_page(walk, header.root);
    return walk_node(walk, (struct scap_bytes){value.data + sizeof header, value.size - sizeof header});
}

static int compare_key(struct scap_bytes key, const char *name)
{
    size_t size = strlen(name);
    int order = memcmp(key.data, name, key.size < size ? key.size : size);
    return order ? order : (key.size > size) - (key.size < size);
}

static bool copy_entry(struct walk walk, struct scap_bytes key, struct scap_bytes value, bool is_bucket)
{
    if (!spend(walk.database, sizeof(cJSON) + key.size + (is_bucket ? 0 : value.size)))
        return false;
    char *name = strndup(key.data, key.size), *text = strndup(value.data, is_bucket ? 0 : value.size);
    cJSON *entry = NULL;
    if (name && text)
        entry = is_bucket ? cJSON_AddObjectToObject(*walk.object, name)
                          : cJSON_AddStringToObject(*walk.object, name, text);
    free(name);
    free(text);
    if (!entry || !is_bucket || !walk.levels)
        return entry != NULL;
    walk.object = &entry;
    walk.levels--;
    return walk_bucket(walk, value);
}

static bool walk_leaf(struct walk walk, struct scap_bytes node, unsigned count)
{
    for (size_t at = sizeof(struct node_header); count; count--, at += sizeof(union element)) {
        union element element;
        struct scap_bytes key, value;
        if (!copy_from(node, at, &element, sizeof element) ||
            !slice(node, at + element.leaf.position, element.leaf.key_size, &key) ||
            !slice(node, at + element.leaf.position + key.size, element.leaf.value_size, &value))
            return false;
        bool is_bucket = element.leaf.flags & ELEMENT_IS_BUCKET;
        if (*walk.path && is_bucket && compare_key(key, *walk.path) == 0) {
            walk.path++;
            return walk_bucket(walk, value);
        }
        if (!*walk.path && !copy_entry(walk, key, value, is_bucket))
            return false;
    }
    return !*walk.path;
}

/* An element's key is the lowest of its page. */
static bool walk_branch(struct walk walk, struct scap_bytes node, unsigned count)
{
    uint64_t chosen = 0;
    for (size_t at = sizeof(struct node_header); count; count--, at += sizeof(union element)) {
        union element element;
        struct scap_bytes key;
        if (!copy_from(node, at, &element, sizeof element) ||
            !slice(node, at + element.branch.position, element.branch.key_size, &key))
            return false;
        if (*walk.path && (!chosen || compare_key(key, *walk.path) <= 0))
            chosen = element.branch.page;
        if (!*walk.path && !walk_page(walk, element.branch.page))
            return false;
    }
    return !*walk.path || walk_page(walk, chosen);
}

static bool walk_node(struct walk walk, struct scap_bytes node)
{
    struct node_header header;
    if (++walk.tree_depth > TREE_DEPTH_LIMIT || !copy_from(node, 0, &header, sizeof header))
        return false;
    if (header.flags & PAGE_IS_LEAF)
        return walk_leaf(walk, node, header.count);
    return (header.flags & PAGE_IS_BRANCH) && walk_branch(walk, node, header.count);
}

static bool read_meta(int fd, off_t offset, struct meta_page *meta)
{
    return pread(fd, meta, sizeof *meta, offset) == sizeof *meta && meta->magic == MAGIC &&
           meta->page_size >= SMALLEST_PAGE;
}

cJSON *bolt_read_bucket(int fd, const char *const *path, unsigned depth)
{
    /* Transactions commit to the first two pages in turn. */
    struct meta_page meta, other;
    if (!read_meta(fd, 0, &meta))
        return NULL;
    if (read_meta(fd, meta.page_size, &other) && other.transaction > meta.transaction)
        meta = other;
    struct database database = {fd, meta.page_size, READ_LIMIT};
    cJSON *object = NULL;
    struct walk walk = {.database = &database, .path = path, .object = &object, .levels = depth};
    if (walk_bucket(walk, (struct scap_bytes){(const char *)&meta.top, sizeof meta.top}))
        return object;
    cJSON_Delete(object);
    return NULL;
}
