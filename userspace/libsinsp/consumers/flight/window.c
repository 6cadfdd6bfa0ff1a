#include "consumers/flight/window.h"

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#define CLIP_SIZE (64U << 10)
/* A full window loses one of these at a time, */
#define STRETCHES 8
/* or a larger part where the tables are large, so that copying them stays a small part of the work. */
#define EVENTS_PER_TABLES 8
#define TRIM_INTERVAL (30 * SCAP_NS_PER_SECOND) /* the pages that are given back each cost a fault */

static uint64_t lesser(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* Makes a piece of what the writer holds. */
static bool cut(struct window *window, struct scap_error *error)
{
    struct scap_writer *writer = window->recorder->writer;
    if (!sinsp_recorder_flush(window->recorder, error))
        return false;
    uint64_t size = scap_writer_size(writer);
    if (!size)
        return true;
    struct piece *piece = calloc(1, sizeof *piece);
    if (!piece)
        return scap_fail(error, "out of memory");
    *piece = (struct piece){.clip = scap_writer_cut(writer, error),
                            .kind = window->next_kind,
                            .time = window->next_time,
                            .position = window->position,
                            .size = size,
                            .references = 1};
    if (!piece->clip) {
        free(piece);
        return false;
    }
    *(window->last ? &window->last->next : &window->first) = piece;
    window->last = piece;
    window->size += size;
    window->position += size;
    window->next_kind = PIECE_EVENTS;
    if (piece->kind == PIECE_EVENTS)
        return true;
    if (window->last_opening)
        window->last_opening->next_opening = piece;
    window->last_opening = piece;
    window->tables_size = size;
    return true;
}

static bool expect(struct window *window, enum piece_kind kind, uint64_t now, struct scap_error *error)
{
    if (!cut(window, error))
        return false;
    window->next_kind = kind;
    window->next_time = now;
    return true;
}

bool window_expect_section(struct window *window, uint64_t now, struct scap_error *error)
{
    return expect(window, PIECE_SECTION, now, error);
}

static bool needs_checkpoint(const struct window *window, uint64_t now)
{
    const struct piece *opening = window->last_opening;
    uint64_t grown =
        window->position + scap_writer_size(window->recorder->writer) - opening->position - opening->size;
    uint64_t enough = lesser(window->tables_size * EVENTS_PER_TABLES, window->memory_limit / 2);
    return (grown >= enough && grown >= window->memory_limit / STRETCHES) ||
           (grown >= lesser(window->tables_size, enough) && now > opening->time + window->span / 2);
}

/* Small blocks that live long settle in the holes that clips leave, so the heap would slowly spread. */
static void give_back_holes(struct window *window, uint64_t now)
{
    if (now - window->trimmed_at < TRIM_INTERVAL)
        return;
    window->trimmed_at = now;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

bool window_grow(struct window *window, uint64_t now, uint64_t event_time, struct scap_error *error)
{
    if (!recorder_end_batch(window->recorder, error))
        return false;
    if ((window->next_kind != PIECE_EVENTS || scap_writer_size(window->recorder->writer) >= CLIP_SIZE) &&
        !cut(window, error))
        return false;
    if (!window->last_opening || !needs_checkpoint(window, now))
        return true;
    give_back_holes(window, now);
    return expect(window, PIECE_CHECKPOINT, now, error) &&
           recorder_save_checkpoint(window->recorder, event_time, error) && cut(window, error);
}

bool window_excerpt(struct window *window, uint64_t time, struct excerpt *excerpt, struct scap_error *error)
{
    if (!cut(window, error))
        return false;
    struct piece *opening = window->first;
    while (opening->next_opening && opening->next_opening->time < time)
        opening = opening->next_opening;
    size_t room = 1;
    for (const struct piece *piece = opening->next; piece; piece = piece->next)
        room++;
    *excerpt =
        (struct excerpt){calloc(room, sizeof(struct piece *)), calloc(room, sizeof(struct scap_clip *)), 0};
    if (!excerpt->pieces || !excerpt->clips)
        return scap_fail(error, "out of memory");
    for (struct piece *piece = opening; piece; piece = piece->next) {
        if (piece->kind == PIECE_CHECKPOINT && piece != opening)
            continue;
        piece->references++;
        excerpt->pieces[excerpt->count] = piece;
        excerpt->clips[excerpt->count++] = piece->clip;
    }
    return true;
}

static void release(struct window *window, struct piece *piece)
{
    if (--piece->references)
        return;
    window->lent_size -= piece->size;
    scap_clip_free(piece->clip);
    free(piece);
}

void window_release(struct window *window, struct excerpt *excerpt)
{
    for (size_t i = 0; i < excerpt->count; i++)
        release(window, excerpt->pieces[i]);
    free(excerpt->pieces);
    free(excerpt->clips);
    *excerpt = (struct excerpt){0};
}

static void drop_until(struct window *window, const struct piece *kept)
{
    while (window->first != kept) {
        struct piece *piece = window->first;
        window->first = piece->next;
        window->size -= piece->size;
        window->lent_size += piece->size;
        release(window, piece);
    }
}

void window_forget_before(struct window *window, uint64_t time)
{
    while (window->first && window->first->next_opening && window->first->next_opening->time < time)
        drop_until(window, window->first->next_opening);
}

/* Two copies of the tables do not count, or large ones would leave no room for events. */
bool window_is_too_large(const struct window *window)
{
    uint64_t allowed = window->memory_limit + 2 * window->tables_size;
    return (window->size > allowed || (window->size + window->lent_size) / 2 > allowed) &&
           window->first->next_opening;
}

void window_shorten(struct window *window)
{
    drop_until(window, window->first->next_opening);
    window->lost_until = window->first->time;
}

void window_clear(struct window *window)
{
    drop_until(window, NULL);
    window->last = window->last_opening = NULL;
    window->lost_until = 0;
}
