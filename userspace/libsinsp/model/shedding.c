#include "model/handle.h"

const char *sinsp_shedding_text(unsigned step)
{
    static const char *const texts[] = {
        [SINSP_SHED_NOTHING] = "nothing",
        [SINSP_SHED_PAYLOADS] = "payloads",
        [SINSP_SHED_QUICK_IO] = "payloads, and reads and writes that succeed within 1 ms",
        [SINSP_SHED_QUICK_CALLS] = "payloads, context switches, and calls that succeed within 1 ms",
        [SINSP_SHED_CALLS] =
            "all calls and context switches that the tables, triggers and rules can do without",
    };
    return step < sizeof texts / sizeof *texts ? texts[step] : "events that this release cannot name";
}

void shedding_state(struct sinsp *sinsp, enum sinsp_shedding step)
{
    struct shedding *shedding = &sinsp->shedding;
    shedding->params.length = sizeof shedding->params.step;
    shedding->params.step = (uint8_t)step;
    shedding->event = (struct scap_event){.time = sinsp->last_time,
                                          .tid = -1,
                                          .params = (const uint8_t *)&shedding->params,
                                          .params_size = sizeof(uint16_t) + sizeof(uint8_t),
                                          .type = SCAP_SHED_ENTER,
                                          .param_count = 1};
    struct sinsp_event event = {.raw = &shedding->event,
                                .info = scap_type_info(SCAP_SHED_ENTER),
                                .number = ++sinsp->event.number,
                                .stamp = next_serial(sinsp),
                                .sinsp = sinsp};
    shedding->stated = step;
    stream_tell_of_hidden_event(sinsp, &event);
}

void parse_shed(struct sinsp_event *event)
{
    struct shedding *shedding = &event->sinsp->shedding;
    int64_t step;
    if (!event_integer(event, SCAP_SHED_ENTER_step, &step))
        return;
    shedding->stated = (enum sinsp_shedding)step;
    if (shedding->stated <= shedding->told)
        return;
    shedding->told = shedding->stated;
    sinsp_notice(event->sinsp,
                 "to keep to its budget, this capture at times left out %s; -D evt.type=shed shows when",
                 sinsp_shedding_text(shedding->stated));
}

struct built_event *shedding_event_new(enum sinsp_shedding step)
{
    const uint8_t number = (uint8_t)step;
    return built_event_new(SCAP_SHED_ENTER, &(struct scap_bytes){(const char *)&number, sizeof number}, 1);
}
