/* Which events keep each part of the tables true. A live exit holds all that its enter does. */
#include "questions/fields/params.h"
#include "questions/plan/plan.h"

/* The classes on which an exit has to be seen, for descriptors of the `tracked` classes to be right. */
static unsigned classes_that_matter(const struct scap_type_info *info, unsigned tracked)
{
    const struct effect_row *effect = effect_of(info);
    switch (effect->reach) {
    case REACH_ANY_FD:
        return SCAP_ANY_CLASS;
    case REACH_OWN_FD:
        return tracked;
    case REACH_SOCKET: /* if every socket is tracked, the kernel need not look at the descriptor */
        return (tracked & SOCKET_CLASSES) == SOCKET_CLASSES ? SCAP_ANY_CLASS : tracked & SOCKET_CLASSES;
    case REACH_DATAGRAM:
        return tracked & DATAGRAM_CLASSES;
    case REACH_DATAGRAM_AND_PASSED:
        return (tracked & DATAGRAM_CLASSES) | (has_param(info, SCAP_P_msgcontrol) ? LOCAL_CLASSES : 0);
    default:
        return (info->flags & SCAP_TYPE_CREATES_FD) && (tracked & effect->made_classes) ? SCAP_ANY_CLASS : 0;
    }
}

/* When an event of the type is needed for a part that is tracked under `term`. It may never be. */
static struct term term_for_state(unsigned type, enum tracked part, struct term term)
{
    const struct scap_type_info *info = scap_type_info(type);
    if (!(parts_kept_by(type) & 1U << part)) {
        term.fd_classes = 0;
    } else if (part == TRACK_DESCRIPTORS || part == TRACK_PEERS) {
        term.fd_classes = (uint8_t)classes_that_matter(info, term.fd_classes);
        term.outcomes = effect_of(info)->acts_when_failed ? SCAP_ANY_OUTCOME : SCAP_SUCCEEDED;
        term.only_changes = info->flags & SCAP_TYPE_SELDOM_CHANGES;
    } else if (part == TRACK_CONNECTS) {
        term.fd_classes &= SCAP_CLASS_TCP;
    }
    return term;
}

void plan_add_state_events(struct sinsp_plan *plan)
{
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        struct decision *decision = &plan->decisions[type];
        for (unsigned part = 0; part < TRACKED_COUNT && plan_has_type(type); part++) {
            const struct condition *whose = &plan->tracking[part].whose;
            for (unsigned at = 0; at < whose->count; at++) {
                struct term term = term_for_state(type, part, whose->terms[at]);
                condition_add(&decision->deliver, &term);
                decision->tracked |= term.fd_classes ? 1U << part : 0;
            }
        }
    }
}
