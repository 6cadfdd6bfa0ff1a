/* short_threads COUNT: starts that many threads, one after another, that each spin for a moment. */
#include <pthread.h>
#include <stdlib.h>

static void *spin(void *unused)
{
    for (volatile int turn = 0; turn < 20000; turn++)
        continue;
    return unused;
}

int main(int count, char **words)
{
    for (long left = count == 2 ? strtol(words[1], NULL, 10) : 0; left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, spin, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
