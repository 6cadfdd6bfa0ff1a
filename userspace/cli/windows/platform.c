#include "platform.h"

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>

#include <ntsecapi.h>

volatile sig_atomic_t platform_stop_signal;
volatile sig_atomic_t platform_stop_from_terminal;

/* Windows forgets a handler once it has run, so here the second interrupt ends the process. */
static void on_interrupt(int number)
{
    platform_stop_signal = number;
}

void platform_catch_signals(void)
{
    signal(SIGINT, on_interrupt);
}

static HANDLE handle_of(FILE *stream)
{
    return (HANDLE)_get_osfhandle(_fileno(stream));
}

void platform_prepare_streams(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    DWORD mode;
    if (GetConsoleMode(handle_of(stdout), &mode)) {
        SetConsoleMode(handle_of(stdout), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        SetConsoleOutputCP(CP_UTF8);
    }
}

int platform_open_output(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_BINARY | O_NOINHERIT, S_IRUSR | S_IWUSR);
}

/* _isatty() would take NUL for one. */
bool platform_is_terminal(int descriptor)
{
    DWORD mode;
    return GetConsoleMode((HANDLE)_get_osfhandle(descriptor), &mode);
}

bool platform_reader_has_gone(void)
{
    DWORD written;
    return GetFileType(handle_of(stdout)) == FILE_TYPE_PIPE &&
           !WriteFile(handle_of(stdout), "", 0, &written, NULL);
}

bool platform_terminal_size(int *width, int *height)
{
    CONSOLE_SCREEN_BUFFER_INFO console;
    if (!GetConsoleScreenBufferInfo(handle_of(stdout), &console))
        return false;
    *width = console.srWindow.Right - console.srWindow.Left + 1;
    *height = console.srWindow.Bottom - console.srWindow.Top + 1;
    return true;
}

const char *platform_program_folder(void)
{
    static char path[MAX_PATH];
    DWORD size = GetModuleFileNameA(NULL, path, sizeof path);
    char *slash = size && size < sizeof path ? strrchr(path, '\\') : NULL;
    if (!slash)
        return ".";
    *slash = '\0';
    return path;
}

uint64_t platform_monotonic_ns(void)
{
    return GetTickCount64() * (SCAP_NS_PER_SECOND / 1000);
}

bool platform_random(char bytes[PLATFORM_RANDOM_SIZE])
{
    return RtlGenRandom(bytes, PLATFORM_RANDOM_SIZE);
}

bool platform_syslog_open(struct scap_error *error)
{
    return scap_fail(error, "Windows has no syslog: leave out --syslog, and redirect the alerts");
}

/* Never reached, since it cannot be opened. */
void platform_syslog(int severity, struct scap_bytes line)
{
    (void)severity;
    (void)line;
}
