/* Latency runs across the screen on a logarithmic scale, and the heat is that of the calls per second. */
#include "state.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

/* Each level of heat stands for this many times the calls of the one below. */
#define HEAT_FACTOR (1.6 * 1.6)

static int width(void)
{
    return COLS > SPECTRUM_MARGIN ? COLS - SPECTRUM_MARGIN : 1;
}

static int first_bin_at(int x)
{
    return x < SPECTRUM_MARGIN ? 0 : (x - SPECTRUM_MARGIN) * SPECTRUM_BINS / width();
}

/* On a wide screen, neighbours share a bin. */
static int end_bin_at(int x)
{
    int end = first_bin_at(x + 1) > first_bin_at(x) ? first_bin_at(x + 1) : first_bin_at(x) + 1;
    return end < SPECTRUM_BINS ? end : SPECTRUM_BINS;
}

void spectrogram_draw_header(void)
{
    static const char *const labels[SPECTRUM_DECADES] = {"1ns", "10ns", "100ns", "1us", "10us", "100us",
                                                         "1ms", "10ms", "100ms", "1s",  "10s"};
    terminal_printf(LINE_HEADER, 0, STYLE_BAR, "TIME");
    for (int decade = 0; decade < SPECTRUM_DECADES; decade++)
        terminal_printf(LINE_HEADER, SPECTRUM_MARGIN + decade * width() / SPECTRUM_DECADES, STYLE_BAR, "|%s",
                        labels[decade]);
}

void spectrogram_draw_row(const struct row *row, int y, bool has_cursor)
{
    static const char marks[HEAT_LEVELS + 1] = ".,:-~=+*xX%#$@";
    uint32_t counts[SPECTRUM_BINS];
    memcpy(counts, row->cells[SPECTRUM_COUNTS].bytes.data, sizeof counts);
    uint64_t start = (uint64_t)row->cells[SPECTRUM_START].number;
    time_t seconds = (time_t)(start / SCAP_NS_PER_SECOND);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    terminal_printf(y, 0, has_cursor ? STYLE_CURSOR : STYLE_PLAIN, "%02d:%02d:%02d.%d", local.tm_hour,
                    local.tm_min, local.tm_sec,
                    (int)(start % SCAP_NS_PER_SECOND / (SCAP_NS_PER_SECOND / 10)));
    for (int x = SPECTRUM_MARGIN; x < COLS; x++) {
        double count = 0;
        for (int bin = first_bin_at(x); bin < end_bin_at(x); bin++)
            count += counts[bin];
        if (count == 0)
            continue;
        double rate = count * SCAP_NS_PER_SECOND / cell_number(&row->cells[SPECTRUM_SPAN]);
        int level = (int)fmin(fmax(log(rate) / log(HEAT_FACTOR), 0), HEAT_LEVELS - 1);
        terminal_put(y, x, COLS, (enum style)(STYLE_HEAT + level), &marks[level], 1);
    }
}

static double least_latency_of(int bin)
{
    return ceil(pow(10, (double)bin * SPECTRUM_DECADES / SPECTRUM_BINS));
}

/* Live, the calls of the past are gone, and the filter is for those to come. */
void spectrogram_append_test(const struct screen *screen, struct sinsp_text *text, size_t first_row,
                             size_t last_row, int left, int right)
{
    const struct sinsp_value *first = screen->rows[first_row]->cells, *last = screen->rows[last_row]->cells;
    if (!top_is_live(screen->host))
        sinsp_text_printf(text, "evt.rawtime>=%" PRId64 " and evt.rawtime<%" PRId64 " and ",
                          first[SPECTRUM_START].number,
                          last[SPECTRUM_START].number + last[SPECTRUM_SPAN].number);
    sinsp_text_printf(text, "evt.latency>=%.0f", least_latency_of(first_bin_at(left)));
    if (end_bin_at(right) < SPECTRUM_BINS)
        sinsp_text_printf(text, " and evt.latency<%.0f", least_latency_of(end_bin_at(right)));
}
