#include "questions/fields/services.h"

#include "ground/text/append.h"
#include "questions/fields/store.h"

#include <stdio.h>
#include <stdlib.h>

#define SERVICES_PATH "/etc/services"
#define SERVICES_SIZE_LIMIT (4 << 20)

/* For systems without that file. */
static const char WELL_KNOWN[] =
    "ftp 21/tcp\nssh 22/tcp\ntelnet 23/tcp\nsmtp 25/tcp\ndomain 53/tcp\n"
    "domain 53/udp\nhttp 80/tcp www\npop3 110/tcp\nntp 123/udp\nimap2 143/tcp imap\n"
    "snmp 161/udp\nldap 389/tcp\nhttps 443/tcp\nhttps 443/udp\nsyslog 514/udp\n"
    "nfs 2049/tcp\nmysql 3306/tcp\npostgresql 5432/tcp\nredis 6379/tcp\n"
    "http-alt 8080/tcp\n";

struct service {
    const char *name;
    uint16_t port;
};

/* The texts lie in `file`. Each map holds the first entry for its key. */
struct service_table {
    struct sinsp_text file;
    struct service *services;
    size_t count;
    struct id_map by_port; /* see port_key() */
    struct text_map by_name;
};

static int64_t port_key(unsigned port, enum scap_protocol protocol)
{
    bool is_specific = protocol == SCAP_PROTOCOL_TCP || protocol == SCAP_PROTOCOL_UDP;
    return (int64_t)port << 8 | (is_specific ? protocol : SCAP_PROTOCOL_UNKNOWN);
}

static void read_file(struct sinsp_text *text)
{
    FILE *file = fopen(SERVICES_PATH, "rb");
    if (!file) {
        text_string(text, WELL_KNOWN);
        return;
    }
    char chunk[4096];
    size_t size;
    do {
        size = fread(chunk, 1, sizeof chunk, file);
        text_bytes(text, chunk, size);
    } while (size == sizeof chunk && text->size < SERVICES_SIZE_LIMIT);
    fclose(file);
}

/* Cuts the next word off the line, and gives NULL after the last. */
static char *take_word(char **line)
{
    char *word = *line + strspn(*line, " \t\r");
    char *end = word + strcspn(word, " \t\r");
    *line = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

static void add_port(struct service_table *table, struct service *service, enum scap_protocol protocol)
{
    int64_t key = port_key(service->port, protocol);
    if (!id_map_get(&table->by_port, key))
        id_map_put(&table->by_port, key, service);
}

/* NAME PORT/PROTOCOL ALIAS... */
static void add_line(struct service_table *table, char *line)
{
    line[strcspn(line, "#")] = '\0';
    char *name = take_word(&line), *number = take_word(&line), *protocol;
    if (!number)
        return;
    unsigned long port = strtoul(number, &protocol, 10);
    if (port > UINT16_MAX || *protocol != '/')
        return;
    struct service *service = &table->services[table->count++];
    *service = (struct service){name, (uint16_t)port};
    add_port(table, service, SCAP_PROTOCOL_UNKNOWN);
    if (!strcmp(protocol, "/tcp"))
        add_port(table, service, SCAP_PROTOCOL_TCP);
    if (!strcmp(protocol, "/udp"))
        add_port(table, service, SCAP_PROTOCOL_UDP);
    for (; name; name = take_word(&line))
        if (!text_map_get(&table->by_name, bytes_of(name)))
            text_map_put(&table->by_name, bytes_of(name), service);
}

static void load(struct service_table *table)
{
    read_file(&table->file);
    text_char(&table->file, '\n');
    size_t lines = 1;
    for (size_t i = 0; i < table->file.size; i++)
        lines += table->file.data[i] == '\n';
    table->services = calloc(lines, sizeof *table->services);
    if (!table->services)
        return;
    char *line = table->file.data;
    for (size_t i = 0; i < table->file.size; i++) {
        if (table->file.data[i] != '\n')
            continue;
        table->file.data[i] = '\0';
        add_line(table, line);
        line = table->file.data + i + 1;
    }
}

static const struct service_table *table_of(struct sinsp *sinsp)
{
    struct field_store *store = field_store_open(sinsp);
    if (!store)
        return NULL;
    if (!store->services) {
        store->services = calloc(1, sizeof *store->services);
        if (store->services)
            load(store->services);
    }
    return store->services;
}

const char *service_name(struct sinsp *sinsp, unsigned port, enum scap_protocol protocol)
{
    const struct service_table *table = table_of(sinsp);
    const struct service *service = table ? id_map_get(&table->by_port, port_key(port, protocol)) : NULL;
    return service ? service->name : NULL;
}

bool service_port(struct sinsp *sinsp, struct scap_bytes name, uint16_t *port)
{
    const struct service_table *table = table_of(sinsp);
    const struct service *service = table ? text_map_get(&table->by_name, name) : NULL;
    if (service)
        *port = service->port;
    return service != NULL;
}

void service_table_free(struct service_table *table)
{
    if (!table)
        return;
    id_map_free(&table->by_port);
    text_map_free(&table->by_name);
    free(table->services);
    sinsp_text_free(&table->file);
    free(table);
}
