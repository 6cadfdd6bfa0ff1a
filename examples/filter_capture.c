/*
 * Prints the events of a capture that pass a filter.
 *
 *     cc filter_capture.c $(pkg-config --cflags --libs sysdrill-sinsp) -o filter_capture
 *     ./filter_capture out.scap 'evt.type=openat and evt.failed=true'
 */
#include <sinsp/filter.h>
#include <sinsp/format.h>

#include <stdio.h>

#define LINE "*%proc.name %evt.type %fd.name %evt.res"

static bool print_matches(struct sinsp *sinsp, struct sinsp_filter *filter, struct sinsp_format *format,
                          struct scap_error *error)
{
    struct sinsp_text line = {0};
    struct sinsp_event *event;
    enum scap_status status;
    while ((status = sinsp_next(sinsp, &event, error)) != SCAP_END && status != SCAP_ERROR) {
        line.size = 0;
        if (status == SCAP_EVENTS && sinsp_filter_matches(filter, event) &&
            sinsp_format_event(format, event, &line))
            printf("%.*s\n", (int)line.size, line.data);
    }
    sinsp_text_free(&line);
    return status == SCAP_END;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: filter_capture FILE FILTER\n");
        return 1;
    }
    struct scap_error error;
    struct sinsp *sinsp = sinsp_new(NULL, &error);
    struct sinsp_filter *filter = sinsp ? sinsp_filter_new(sinsp, argv[2], &error) : NULL;
    struct sinsp_format *format = filter ? sinsp_format_new(sinsp, LINE, false, &error) : NULL;
    bool succeeded = format && sinsp_open_file(sinsp, argv[1], &error) && sinsp_start(sinsp, &error) &&
                     print_matches(sinsp, filter, format, &error);
    if (!succeeded)
        fprintf(stderr, "filter_capture: %s\n", error.message);
    sinsp_format_free(format);
    sinsp_filter_free(filter);
    sinsp_free(sinsp);
    return !succeeded;
}
