/* The steps in which a budget leaves events out. */
#ifndef SINSP_SHEDDING_H
#define SINSP_SHEDDING_H

#include <scap/base.h>

/*
 * Each step also sheds what those before it do. None sheds what the tables need, or what a reader with
 * sinsp_reader_never_shed() does. Recordings hold these numbers.
 */
enum sinsp_shedding {
    SINSP_SHED_NOTHING,
    SINSP_SHED_PAYLOADS,
    SINSP_SHED_QUICK_IO,    /* reads and writes that succeed within a millisecond */
    SINSP_SHED_QUICK_CALLS, /* any call that does; and context switches and page faults */
    SINSP_SHED_CALLS,
};

/* What a step leaves out, in words. */
SCAP_API const char *sinsp_shedding_text(unsigned step);

#endif
