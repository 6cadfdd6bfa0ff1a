/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Views, for the engines whose SD_READ is a load: they copy nothing. */
#ifndef SD_PROBES_PLAIN_VIEWS_H
#define SD_PROBES_PLAIN_VIEWS_H

struct sd_view {
    void *room;
};

#define SD_READ_AS(is_typed, pointer, field) SD_READ(pointer, field)
#define SD_VIEW(is_typed, room, room_size, pointer, first, last) ((struct sd_view){room})
#define SD_SEE(view, pointer, field) ((void)(view), SD_READ(pointer, field))

#endif
