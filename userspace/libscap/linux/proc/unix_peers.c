#include "unix_peers.h"

#include "namespaces.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>
#include <unistd.h>

#define REPLY_LIMIT 32768 /* the kernel's own, for one part of a dump */

static int open_diag_socket(void)
{
    return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

/* A socket answers for the namespace in which it was made. */
static int open_diag_socket_of(int task)
{
    if (namespace_is_ours(task, "net"))
        return open_diag_socket();
    int way_back = namespace_enter(task, "net");
    if (way_back < 0)
        return -1;
    int diag = open_diag_socket();
    namespace_leave(way_back);
    return diag;
}

static void visit_socket(struct nlmsghdr *header, unix_peer_visitor *visit, void *context)
{
    struct unix_diag_msg *socket = NLMSG_DATA(header);
    int left = (int)header->nlmsg_len - (int)NLMSG_LENGTH(sizeof *socket);
    uint32_t peer = 0;
    if (left < 0)
        return;
    for (struct rtattr *part = (struct rtattr *)(socket + 1); RTA_OK(part, left);
         part = RTA_NEXT(part, left)) {
        const uint32_t *inodes = RTA_DATA(part);
        for (size_t i = 0; i < RTA_PAYLOAD(part) / sizeof *inodes; i++) {
            if (part->rta_type == UNIX_DIAG_PEER)
                peer = inodes[i];
            else if (part->rta_type == UNIX_DIAG_ICONS)
                visit(context, inodes[i], socket->udiag_ino);
        }
    }
    visit(context, socket->udiag_ino, peer);
}

static void read_dump(int diag, unix_peer_visitor *visit, void *context)
{
    _Alignas(struct nlmsghdr) char reply[REPLY_LIMIT];
    for (ssize_t left; (left = recv(diag, reply, sizeof reply, MSG_DONTWAIT)) > 0;) {
        for (struct nlmsghdr *header = (struct nlmsghdr *)reply; NLMSG_OK(header, left);
             header = NLMSG_NEXT(header, left)) {
            if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return;
            visit_socket(header, visit, context);
        }
    }
}

void unix_peers_visit(int task, unix_peer_visitor *visit, void *context)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        {.sdiag_family = AF_UNIX,
         .udiag_states = UINT32_MAX,
         .udiag_show = UDIAG_SHOW_PEER | UDIAG_SHOW_ICONS},
    };
    int diag = open_diag_socket_of(task);
    if (diag < 0)
        return;
    if (send(diag, &request, sizeof request, 0) == sizeof request)
        read_dump(diag, visit, context);
    close(diag);
}
