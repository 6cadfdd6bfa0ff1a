/* All that chisels know of the program that runs them. */
#ifndef CLI_CHISEL_HOST_H
#define CLI_CHISEL_HOST_H

#include "display.h"
#include "words.h"

#include <sinsp/pipeline.h>

/* A chisel's top level runs while the command line is being read, so what these point to may still change. */
struct chisel_host {
    struct sinsp *sinsp;
    struct sinsp_pipeline *pipeline;
    struct display *display;
    const struct words *inputs; /* the files to be read; none for a live capture */
    bool is_open_ended;         /* a live capture for one chisel alone, with nothing to end it */
    struct word_list next_run;  /* the arguments of a run that a chisel wants after this one */
};

#endif
