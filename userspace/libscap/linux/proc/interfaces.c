#include "interfaces.h"

#include "text.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#define LINE_SIZE 256

static void copy_address(uint8_t *to, const struct sockaddr *from)
{
    if (from && from->sa_family == AF_INET)
        memcpy(to, (const char *)from + offsetof(struct sockaddr_in, sin_addr), sizeof(struct in_addr));
    else if (from && from->sa_family == AF_INET6)
        memcpy(to, (const char *)from + offsetof(struct sockaddr_in6, sin6_addr), sizeof(struct in6_addr));
}

bool proc_visit_own_interfaces(const struct scap_snapshot_visitor *visitor)
{
    struct ifaddrs *all;
    if (!visitor->interface || getifaddrs(&all) != 0)
        return true;
    bool whole = true;
    for (const struct ifaddrs *one = all; whole && one; one = one->ifa_next) {
        int family = one->ifa_addr ? one->ifa_addr->sa_family : AF_UNSPEC;
        if (family != AF_INET && family != AF_INET6)
            continue;
        struct scap_interface interface = {
            .name = {one->ifa_name, strlen(one->ifa_name)},
            .is_ipv6 = family == AF_INET6,
        };
        copy_address(interface.address, one->ifa_addr);
        copy_address(interface.netmask, one->ifa_netmask);
        if (one->ifa_flags & IFF_BROADCAST)
            copy_address(interface.broadcast, one->ifa_broadaddr);
        whole = visitor->interface(visitor->context, &interface);
    }
    freeifaddrs(all);
    return whole;
}

static void copy_name(char name[static IF_NAMESIZE], const char *word)
{
    snprintf(name, IF_NAMESIZE, "%.*s", (int)strcspn(word, " \t\n"), word);
}

/* Lines are INTERFACE DESTINATION GATEWAY FLAGS REFERENCES USES METRIC MASK, with addresses as they lie in
 * memory. */
static in_addr_t find_direct_route(int task, in_addr_t address, char name[static IF_NAMESIZE])
{
    in_addr_t longest = 0;
    char line[LINE_SIZE];
    FILE *routes = proc_open_lines(task, "net/route");
    while (routes && fgets(line, sizeof line, routes)) {
        in_addr_t mask = (in_addr_t)proc_number(proc_skip_words(line, 7), 16, 0);
        if (ntohl(mask) > ntohl(longest) && proc_number(proc_skip_words(line, 2), 16, 1) == 0 &&
            proc_number(proc_skip_words(line, 1), 16, 0) == (address & mask)) {
            longest = mask;
            copy_name(name, line);
        }
    }
    if (routes)
        fclose(routes);
    return longest ? longest : INADDR_BROADCAST;
}

static bool visit_ipv4(int task, in_addr_t address, const struct scap_snapshot_visitor *visitor)
{
    char name[IF_NAMESIZE] = "";
    in_addr_t mask = htonl(IN_CLASSA_NET);
    /* The loopback network is not among the routes that /proc lists. */
    if (ntohl(address) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
        copy_name(name, "lo");
    else
        mask = find_direct_route(task, address, name);
    struct scap_interface interface = {.name = {name, strlen(name)}};
    memcpy(interface.address, &address, sizeof address);
    memcpy(interface.netmask, &mask, sizeof mask);
    return visitor->interface(visitor->context, &interface);
}

/* In the table "Local:", each of the machine's addresses is a line "|-- ADDRESS" with "/32 host LOCAL" below
 * it. */
static bool visit_local_routes(int task, FILE *file, const struct scap_snapshot_visitor *visitor)
{
    bool whole = true, is_local_table = false, has_address = false;
    struct in_addr address = {0};
    for (char line[LINE_SIZE]; whole && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *text = proc_skip_words(line, 0);
        if (text == line) {
            is_local_table = strcmp(line, "Local:") == 0;
        } else if (text[0] == '|') {
            has_address = inet_pton(AF_INET, proc_skip_words(text, 1), &address) == 1;
        } else if (is_local_table && has_address && strcmp(text, "/32 host LOCAL") == 0) {
            has_address = false;
            whole = visit_ipv4(task, address.s_addr, visitor);
        }
    }
    return whole;
}

/* The line is ADDRESS INDEX PREFIX SCOPE FLAGS NAME, with the numbers in hexadecimal. */
static bool visit_ipv6(const char *line, const struct scap_snapshot_visitor *visitor)
{
    char name[IF_NAMESIZE];
    copy_name(name, proc_skip_words(line, 5));
    struct scap_interface interface = {.name = {name, strlen(name)}, .is_ipv6 = true};
    if (strcspn(line, " ") != 2 * sizeof interface.address)
        return true;
    uint64_t prefix = proc_number(proc_skip_words(line, 2), 16, 0);
    for (size_t i = 0; i < sizeof interface.address; i++) {
        uint64_t bits = prefix < 8 ? prefix : 8;
        interface.address[i] = (uint8_t)proc_number((char[]){line[2 * i], line[2 * i + 1], '\0'}, 16, 0);
        interface.netmask[i] = (uint8_t)(0xff00 >> bits);
        prefix -= bits;
    }
    return visitor->interface(visitor->context, &interface);
}

bool proc_visit_interfaces_of(int task, const struct scap_snapshot_visitor *visitor)
{
    if (!visitor->interface)
        return true;
    FILE *ipv4 = proc_open_lines(task, "net/fib_trie"), *ipv6 = proc_open_lines(task, "net/if_inet6");
    bool whole = !ipv4 || visit_local_routes(task, ipv4, visitor);
    for (char line[LINE_SIZE]; whole && ipv6 && fgets(line, sizeof line, ipv6);)
        whole = visit_ipv6(line, visitor);
    if (ipv4)
        fclose(ipv4);
    if (ipv6)
        fclose(ipv6);
    return whole;
}
