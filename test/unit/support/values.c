#include "support/values.h"

#include "ground/bytes.h"

#include <scap/schema.h>

#include <arpa/inet.h>
#include <stdlib.h>

static char *put(char *at, const void *bytes, size_t size)
{
    memcpy(at, bytes, size);
    return at + size;
}

static char *put_unescaped(char *at, const char *text)
{
    while (*text) {
        if (text[0] == '\\' && text[1] == '0') {
            *at++ = '\0';
            text += 2;
        } else if (text[0] == '\\' && text[1] == 'x' && text[2] && text[3]) {
            *at++ = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
            text += 4;
        } else {
            *at++ = *text++;
        }
    }
    return at;
}

static char *put_endpoint(char *at, char *text)
{
    char *colon = strrchr(text, ':');
    bool is_ipv6 = text[0] == '[';
    if (!at || !colon)
        return NULL;
    colon[is_ipv6 ? -1 : 0] = '\0';
    if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, text + is_ipv6, at) != 1)
        return NULL;
    uint16_t port = (uint16_t)strtol(colon + 1, NULL, 10);
    return put(at + (is_ipv6 ? 16 : 4), &port, sizeof port);
}

static char *put_address(char *at, char *text, bool is_tuple)
{
    char *arrow = strstr(text, "->"), *path = is_tuple ? strchr(text, ' ') : text;
    if (is_tuple && !arrow)
        return NULL;
    if (is_tuple ? path != NULL : !strchr(text, ':')) {
        *at++ = SCAP_SOCKET_FAMILIES_AF_UNIX;
        if (is_tuple) {
            uint64_t ids[] = {strtoull(text, NULL, 16), strtoull(arrow + 2, NULL, 16)};
            at = put(at, ids, sizeof ids);
            path++;
        }
        return put(at, path, strlen(path) + 1);
    }
    *at++ = text[0] == '[' ? SCAP_SOCKET_FAMILIES_AF_INET6 : SCAP_SOCKET_FAMILIES_AF_INET;
    if (!is_tuple)
        return put_endpoint(at, text);
    *arrow = '\0';
    return put_endpoint(put_endpoint(at, text), arrow + 2);
}

static char *put_value(char *at, const struct scap_param_info *param, char *text)
{
    if (param->size) {
        char *end;
        uint64_t number = strtoull(text, &end, 0);
        return *end ? NULL : put(at, &number, *text ? param->size : 0);
    }
    bool is_address = param->type == SCAP_SOCKADDR || param->type == SCAP_SOCKTUPLE;
    if (is_address && *text && *text != '\\')
        return put_address(at, text, param->type == SCAP_SOCKTUPLE);
    at = put_unescaped(at, text);
    if (param->type == SCAP_CHARBUF || param->type == SCAP_FSPATH || param->type == SCAP_FSRELPATH)
        *at++ = '\0';
    return at;
}

struct built_event *event_from_text(unsigned type, const char *params)
{
    const struct scap_type_info *info = scap_type_info(type);
    struct scap_bytes values[SCAP_PARAM_LIMIT] = {0};
    unsigned count = 0;
    char *copy = strdup(params), *room = malloc(strlen(params) + (size_t)SCAP_PARAM_LIMIT * 40);
    char *at = info && copy ? room : NULL;
    for (char *rest = copy, *item; at && (item = strsep(&rest, "|")) && *item;) {
        const char *name = strsep(&item, "=");
        unsigned index = 0;
        while (index < info->param_count && strcmp(info->params[index].name, name) != 0)
            index++;
        char *start = at;
        at = item && index < info->param_count ? put_value(at, &info->params[index], item) : NULL;
        if (at)
            values[index] = (struct scap_bytes){start, (size_t)(at - start)};
        count = index < count ? count : index + 1;
    }
    struct built_event *built = at ? built_event_new(type, values, count) : NULL;
    free(copy);
    free(room);
    return built;
}
