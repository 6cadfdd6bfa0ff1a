/* One chisel: its Lua state, and what it has asked for through the API. */
#ifndef CLI_CHISEL_SCRIPT_H
#define CLI_CHISEL_SCRIPT_H

#include "host.h"

#include <sinsp/requests.h>
#include <sinsp/top.h>

#include <lauxlib.h>
#include <lua.h>

/* Chisels switch between a few formats from event to event, so that many stay compiled. */
#define SCRIPT_FORMAT_CACHE 8
#define SCRIPT_TOP_LIMIT 16

/* What stays at the bottom of every chisel's Lua stack. */
enum script_slot {
    SLOT_ERROR_HANDLER = 1,
    SLOT_ON_EVENT_NAME,
};

/* What request_field() gives to Lua. */
struct script_field {
    struct script_field *next;
    struct sinsp_field *field;
    enum sinsp_form form;
};

struct script_format {
    char *text;
    struct sinsp_format *format;
};

struct script_interval {
    uint64_t period; /* 0 for none */
    bool is_precise;
    uint64_t due; /* 0 until the first event has come */
    uint64_t last_fired;
};

struct script_top {
    struct sinsp_top *top; /* or else */
    struct sinsp_requests *requests;
    struct sinsp_consumer *consumer; /* NULL until the chisel has one too */
};

struct script {
    struct chisel_host *host;
    struct sinsp_consumer *consumer; /* NULL while it is only loaded */
    lua_State *lua;
    char *name, *path;
    bool is_stock;
    bool is_guarded;            /* by api_guard_terminal() */
    struct word_list arguments; /* not yet given to on_set_arg */
    struct word_list successor; /* from chisel.exec: a name, then arguments */

    struct script_field *fields;
    struct sinsp_filter *filter;
    char *filter_text;
    struct sinsp_format *format; /* one of `formats`, or NULL */
    struct script_format formats[SCRIPT_FORMAT_CACHE];
    unsigned oldest_format;
    struct script_top tops[SCRIPT_TOP_LIMIT];
    unsigned top_count;
    struct script_interval interval;
    uint64_t first_time; /* of the first event that was delivered; 0 until then */
    int udp_socket;      /* -1 for none */

    bool in_init, started;
    bool takes_events;    /* it has an on_event or a formatter */
    bool takes_each_side; /* on_event runs for each descriptor of a transfer */
    bool reads_anything, filter_varies;
    bool wants_exact_text;
    bool holds_control_bytes; /* it has been given traced bytes that could drive a terminal */

    struct sinsp_event *event; /* NULL unless one is being handled */
    struct sinsp_text text;    /* scratch */
};

/* Runs the file's top level. NULL on failure. */
struct script *script_load(struct chisel_host *host, const char *name, const char *path, bool is_stock,
                           struct scap_error *error);
/* Finds the file by the rules of -c, and loads it. */
struct script *script_open(struct chisel_host *host, const char *name, struct scap_error *error);
void script_free(struct script *script);

/* Pushes a global without running any Lua code, which could raise an error with nothing there to catch it. */
void script_push_global(struct script *script, const char *name);
/* Pushes the callback, if the chisel has it. */
bool script_push_callback(struct script *script, const char *name);
/* Calls what lies under its arguments on the stack. `result` is whether it gave a true value. */
bool script_call(struct script *script, int argument_count, bool *result, struct scap_error *error);
/* Sets an error that names the chisel, and returns false. */
bool script_fail(const struct script *script, struct scap_error *error, const char *format, ...)
    SCAP_PRINTF(3, 4);

/* Adds a field to those that the chisel reads. NULL on a mistake. */
struct script_field *script_field(struct script *script, const char *name, struct scap_error *error);
/* When the capture began; 0 if that is not known yet. */
uint64_t script_first_time(const struct script *script);
/* From now on the source is asked for all that the tables, or any field, could need. */
void script_read_anything(struct script *script);
/* Call it when the chisel's filter, fields or format have changed. */
void script_replan(struct script *script);
/* Makes consumers of its new top tables, ahead of itself, so that on_event() finds the event counted. */
bool script_enlist_tops(struct script *script, struct scap_error *error);

#endif
