/*
 * Where replies come in order, each belongs to the oldest request that has none. That is certain only while
 * every message is seen. It is in doubt after joining late, after lost events, and where uncaptured bytes may
 * hold more messages.
 *
 * In doubt, requests are held until their turn ends, which is when the client asks again after some reply.
 * They are believed if the turn had exactly one reply for each, and are otherwise reported as unknown.
 * Counting proves nothing for a client that keeps several requests in flight all the time. Once one has shown
 * that it does, only a silence ends the doubt.
 */
#include "model/requests/protocols/protocol.h"

#define SILENCE SCAP_NS_PER_SECOND
/* A reply whose end cannot be seen is over after this, unless its last write filled a buffer. */
#define OPEN_END_SILENCE (5 * SCAP_NS_PER_SECOND)
#define BUFFER_UNIT 4096
#define UNSEEN_REPLY_SILENCE (60 * SCAP_NS_PER_SECOND)

static void remove_request(struct conversation *conversation, struct request *request)
{
    struct request **link = &conversation->first, *previous = NULL;
    for (; *link != request; link = &previous->next)
        previous = *link;
    *link = request->next;
    if (conversation->last == request)
        conversation->last = previous;
    if (conversation->awaiting == request)
        conversation->awaiting = request->next;
    for (unsigned direction = INCOMING; direction <= OUTGOING; direction++)
        if (conversation->flows[direction].owner == request)
            conversation->flows[direction].owner = NULL;
    conversation->request_count--;

    struct tracker *tracker = conversation->tracker;
    tracker_release(tracker, request->target.data);
    tracker_release(tracker, request->host.data);
    tracker_release(tracker, request->query.data);
    tracker_release(tracker, request);
}

void request_report(struct conversation *conversation, struct request *request, enum request_outcome outcome)
{
    bool still_waits = outcome == REQUEST_UNANSWERED || outcome == REQUEST_PENDING;
    uint64_t end = still_waits ? conversation->tracker->now : request->last_reply_at;
    if (still_waits && conversation->tracker->lacks_calls) {
        outcome = REQUEST_UNKNOWN;
        request->is_blurred = true;
    }
    if (!request->is_silent)
        make_request_event(conversation, request, outcome, request->is_blurred ? 0 : end);
    remove_request(conversation, request);
}

static void report_answered(struct conversation *conversation, struct request *request)
{
    request_report(conversation, request,
                   !request->status.size ? REQUEST_UNKNOWN
                   : request->has_failed ? REQUEST_FAILED
                                         : REQUEST_SUCCEEDED);
}

/* Nothing of the reply is told, since it may be another's. */
static void report_unknown(struct conversation *conversation, struct request *request)
{
    request->status.size = 0;
    request->answered_at = request->head_bytes = 0;
    request->has_content_length = false;
    request->is_blurred = true;
    request_report(conversation, request, REQUEST_UNKNOWN);
}

static bool turn_is_balanced(const struct conversation *conversation)
{
    const struct turn *turn = &conversation->turn;
    return !conversation->awaiting && !turn->has_stray && (turn->request_count <= 1 || !turn->hid_requests);
}

/* Reports the requests whose replies are over, or must be taken to be. Gives whether the turn is believed. */
static bool judge_answered(struct conversation *conversation, bool is_quiet)
{
    bool is_believed = turn_is_balanced(conversation) && (is_quiet || !conversation->overlaps);
    const struct flow *flow = conversation->answering;
    for (struct request *request = conversation->first, *next; request && request != conversation->awaiting;
         request = next) {
        next = request->next;
        if (request->is_doubtful && !is_believed) {
            report_unknown(conversation, request);
        } else if (request->is_over || flow->is_lost) {
            request->is_blurred |=
                !request->is_over && (conversation->awaiting || conversation->turn.surely_hid_requests);
            report_answered(conversation, request);
        } else {
            request->is_doubtful = false;
        }
    }
    return is_believed;
}

static bool has_been_quiet(const struct conversation *conversation)
{
    return conversation->last_was_reply && conversation->tracker->now > conversation->last_time + SILENCE;
}

static void end_turn(struct conversation *conversation)
{
    const struct turn *turn = &conversation->turn;
    if (!turn->hid_replies && (conversation->awaiting || (turn->surely_hid_requests && !turn->has_stray)))
        conversation->overlaps = true;
    if (conversation->is_in_doubt || turn->hid_replies) {
        bool is_quiet = has_been_quiet(conversation);
        conversation->is_in_doubt = !judge_answered(conversation, is_quiet) || turn->hid_requests;
        conversation->overlaps &= !is_quiet;
        while (conversation->awaiting)
            report_unknown(conversation, conversation->awaiting);
    }
    conversation->turn = (struct turn){0};
}

/*
 * In doubt, what was taken for the start of a message may have been data. Its length is then random, and
 * would swallow the messages after it. That shows when the other side moves on.
 */
static bool distrust_length(struct conversation *conversation, struct flow *flow)
{
    bool is_in_message = flow->skip || (!flow->owner && (flow->step || flow->count));
    if (!conversation->is_in_doubt || !is_in_message || flow->skip > INT64_MAX)
        return false;
    flow_reset(conversation, flow, true);
    return true;
}

static void prepare_for_request(struct conversation *conversation)
{
    if (distrust_length(conversation, conversation->answering))
        pairing_miss_replies(conversation);
    if (conversation->turn.has_reply)
        end_turn(conversation);
    if (conversation->was_answered_early && conversation->first) {
        report_unknown(conversation, conversation->first);
        conversation->was_answered_early = false;
        conversation->turn = (struct turn){0};
    }
    if (conversation->request_count == OPEN_REQUEST_LIMIT) {
        pairing_end(conversation, ENDED_BY_LOSS);
        conversation->overlaps = true;
    }
    conversation->is_in_doubt |= conversation->tracker->lacks_calls;
    conversation->turn.request_count++;
}

static struct request *nobody(struct tracker *tracker)
{
    tracker->nobody = (struct request){0};
    return &tracker->nobody;
}

struct request *request_begin(struct conversation *conversation)
{
    struct tracker *tracker = conversation->tracker;
    bool is_in_order = conversation->protocol->is_in_order;
    if (is_in_order)
        prepare_for_request(conversation);
    else if (conversation->request_count == OPEN_REQUEST_LIMIT)
        report_unknown(conversation, conversation->first);

    struct request *request = conversation->asking->owner = tracker_alloc(tracker, sizeof *request);
    if (!request)
        return nobody(tracker);
    *request = (struct request){.tid = tracker->tid,
                                .start = tracker->piece_time,
                                .is_served = conversation->asking == &conversation->flows[INCOMING],
                                .is_doubtful = is_in_order && conversation->is_in_doubt};
    *(conversation->last ? &conversation->last->next : &conversation->first) = request;
    conversation->last = request;
    conversation->request_count++;
    if (is_in_order && !conversation->awaiting)
        conversation->awaiting = request;
    return request;
}

void request_answer(struct conversation *conversation, struct request *request)
{
    conversation->answering->owner = request;
    if (!request || request->answered_at)
        return;
    if (!request->is_doubtful || conversation->protocol->is_in_order)
        request->answered_at = conversation->tracker->piece_time;
    if (request->is_served)
        request->tid = conversation->tracker->tid;
}

struct request *request_being_answered(struct conversation *conversation)
{
    struct request *request = conversation->answering->owner;
    if (request)
        return request;
    struct turn *turn = &conversation->turn;
    turn->has_reply = true;
    request = conversation->awaiting;
    if (!request) {
        turn->hid_requests |= distrust_length(conversation, conversation->asking);
        /* An event has the time of its call's exit, by which another thread may have read the reply. */
        conversation->was_answered_early |= !conversation->is_in_doubt && !turn->hid_replies;
        conversation->is_in_doubt = turn->has_stray = true;
        return nobody(conversation->tracker);
    }
    conversation->was_answered_early = false;
    conversation->awaiting = request->next;
    request->is_doubtful |= turn->hid_replies;
    request_answer(conversation, request);
    return request;
}

void request_doubt_reply(struct conversation *conversation, struct request *request)
{
    request->is_doubtful = conversation->turn.has_stray = true;
}

struct request *request_with_id(const struct conversation *conversation, int64_t id)
{
    struct request *request = conversation->first;
    while (request && request->id != id)
        request = request->next;
    return request;
}

void pairing_end_reply(struct conversation *conversation)
{
    struct request *request = conversation->answering->owner;
    if (!request)
        return;
    conversation->answering->owner = NULL;
    request->is_over = true;
    if (!request->is_doubtful || !conversation->protocol->is_in_order)
        report_answered(conversation, request);
}

void pairing_miss_requests(struct conversation *conversation, uint64_t size, bool is_between)
{
    struct tracker *tracker = conversation->tracker;
    if (size < conversation->protocol->least_request)
        return;
    if (is_between && !tracker->told_of_hidden_requests) {
        tracker->told_of_hidden_requests = true;
        sinsp_notice(tracker->sinsp,
                     "some %s requests lay past the bytes that were kept of a read or write, "
                     "so the counts are too low; capture with a larger -s",
                     conversation->protocol->name);
    }
    if (!conversation->protocol->is_in_order)
        return;
    conversation->is_in_doubt = conversation->turn.hid_requests = true;
    conversation->turn.surely_hid_requests |= is_between;
}

void pairing_miss_replies(struct conversation *conversation)
{
    if (conversation->protocol->is_in_order) {
        conversation->turn.has_reply = conversation->turn.hid_replies = true;
        return;
    }
    bool is_alone = conversation->request_count == 1;
    if (!is_alone)
        conversation->answering->owner = NULL;
    for (struct request *request = conversation->first; request; request = request->next) {
        request->is_doubtful = true;
        request->is_blurred |= !is_alone;
    }
}

static void rest_in_any_order(struct conversation *conversation)
{
    uint64_t now = conversation->tracker->now, patience = conversation->protocol->patience;
    for (struct request *request = conversation->first, *next; request; request = next) {
        next = request->next;
        if (!request->is_doubtful) {
            if (patience && now > request->start + patience)
                request_report(conversation, request, REQUEST_UNANSWERED);
        } else if (request->status.size) {
            if (now > request->last_reply_at + OPEN_END_SILENCE)
                report_answered(conversation, request);
        } else if (now > request->start + (patience ? patience : UNSEEN_REPLY_SILENCE)) {
            report_unknown(conversation, request);
        }
    }
}

void pairing_rest(struct conversation *conversation, uint64_t quiet)
{
    if (!conversation->first)
        return;
    if (!conversation->protocol->is_in_order) {
        rest_in_any_order(conversation);
        return;
    }
    bool may_go_on =
        quiet < OPEN_END_SILENCE || (conversation->last_size % BUFFER_UNIT == 0 && quiet != UINT64_MAX);
    if (quiet >= SILENCE && conversation->last_was_reply &&
        !(conversation->answering->is_lost && may_go_on) &&
        (!conversation->awaiting || conversation->turn.hid_replies))
        judge_answered(conversation, true);
}

/* For one whose reply had not begun, or was under way. */
static void report_open(struct conversation *conversation, struct request *request, enum ending ending)
{
    bool runs_to_close =
        request == conversation->answering->owner && conversation->answering->skip > INT64_MAX;
    if (ending == ENDED_BY_LOSS) {
        report_answered(conversation, request);
    } else if (request->status.size) {
        request->has_failed |= ending == ENDED_BY_SERVER && !runs_to_close;
        report_answered(conversation, request);
    } else {
        request_report(conversation, request,
                       ending == ENDED_BY_CAPTURE ? REQUEST_PENDING : REQUEST_UNANSWERED);
    }
}

void pairing_end(struct conversation *conversation, enum ending ending)
{
    struct turn *turn = &conversation->turn;
    bool is_in_order = conversation->first && conversation->protocol->is_in_order;
    for (struct request *each = conversation->first; each && ending == ENDED_BY_LOSS; each = each->next)
        each->is_blurred |= !each->is_over;
    if (is_in_order) {
        if (!conversation->answering->owner && distrust_length(conversation, conversation->answering))
            pairing_miss_replies(conversation);
        turn->has_stray |= ending == ENDED_BY_LOSS; /* for all that is known */
        judge_answered(conversation, ending == ENDED_BY_SERVER || ending == ENDED_BY_CLIENT);
    }
    for (struct request *request; (request = conversation->first);) {
        bool may_be_answered = is_in_order ? turn->hid_replies || conversation->was_answered_early ||
                                                 (request->is_doubtful && turn->has_reply)
                                           : request->is_doubtful;
        if (!may_be_answered)
            report_open(conversation, request, ending);
        else if (is_in_order || !request->status.size)
            report_unknown(conversation, request);
        else
            report_answered(conversation, request);
    }
    conversation->turn = (struct turn){0};
    conversation->was_answered_early = false;
    conversation->is_in_doubt = true;
}

void pairing_forget(struct conversation *conversation)
{
    while (conversation->first)
        remove_request(conversation, conversation->first);
}

void request_set_text(struct conversation *conversation, struct request *request, struct scap_bytes *member,
                      struct scap_bytes text)
{
    if (request == &conversation->tracker->nobody)
        return;
    request->target_is_cut |= member == &request->target && text.size > REQUEST_TEXT_LIMIT;
    tracker_keep_text(conversation->tracker, member, bytes_up_to(text, REQUEST_TEXT_LIMIT));
}

void request_set_path(struct conversation *conversation, struct request *request, struct scap_bytes path,
                      bool is_cut)
{
    struct scap_bytes target = bytes_before(path, '?');
    request_set_text(conversation, request, &request->target, target);
    if (target.size < path.size)
        request_set_text(conversation, request, &request->query, bytes_after(path, target.size));
    else
        request->target_is_cut |= is_cut;
}
