/* What waiting in each system call means. */
#ifndef SINSP_CONSUMERS_WAITS_SHAPES_H
#define SINSP_CONSUMERS_WAITS_SHAPES_H

#include <scap/schema.h>

enum shape {
    SHAPE_PLAIN,
    SHAPE_IDLE, /* it waits for something to do */
    SHAPE_SLEEP,
    SHAPE_CHILD,
    SHAPE_SYNC,
    SHAPE_SEMAPHORE,
    SHAPE_FUTEX,
    SHAPE_FLOCK,
    SHAPE_FCNTL,
    SHAPE_POLL,
    SHAPE_URING, /* it waits for operations, which are events of their own */
    SHAPE_PATH,
    SHAPE_EPOLL_CTL,
    /* From here on, a call shows how its descriptor is used. */
    SHAPE_READ,
    SHAPE_WRITE,
    SHAPE_TRANSFER,
    SHAPE_ACCEPT,
    SHAPE_CONNECT,
    SHAPE_GETSOCKOPT,
    SHAPE_CLOSE,
};

enum shape shape_of(unsigned type);

/* Whether a wait in such a call is better judged with its result. */
static inline bool shape_needs_exit(enum shape shape)
{
    return (shape >= SHAPE_SEMAPHORE && shape <= SHAPE_PATH) || shape == SHAPE_TRANSFER ||
           shape == SHAPE_CONNECT;
}

/* Whether its exits are of use even when it has not waited. */
static inline bool shape_tells_of_use(enum shape shape)
{
    return shape >= SHAPE_EPOLL_CTL;
}

/* Whether it can have been under way for long when a capture began. */
static inline bool shape_may_block(enum shape shape)
{
    return shape != SHAPE_PLAIN && shape != SHAPE_PATH && shape != SHAPE_EPOLL_CTL && shape < SHAPE_CONNECT;
}

#endif
