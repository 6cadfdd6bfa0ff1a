/* Gives chdir() short names at every alignment, which end near a page that cannot be read, and one that runs
 * into it. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LONGEST 18

int main(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *start = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, page, PROT_NONE) != 0)
        return 1;
    char *end = start + page;
    for (size_t gap = 0; gap < sizeof(long); gap++) {
        for (size_t length = 0; length <= LONGEST; length++) {
            char *name = end - gap - length - 1;
            memset(start, 0, page);
            memset(end - gap, '!', gap);
            for (size_t i = 0; i < length; i++)
                name[i] = (char)('a' + i);
            (void)!chdir(name);
        }
    }
    memset(start, 'x', page);
    (void)!chdir(end - 3);
    return 0;
}
