/* Lends the terminal to another program: an action, or a sysdrill that saves the selection. */
#include "platform.h"
#include "state.h"
#include "top/action.h"

#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

static void append_command(const struct errand *errand, struct sinsp_text *text)
{
    struct sinsp_text quoted = {0};
    for (size_t i = 0; i < errand->words.count; i++)
        shell_append_word(&quoted, errand->words.items[i]);
    if (quoted.size)
        sinsp_text_append_printable(text, quoted.data + 1, quoted.size - 1);
    sinsp_text_free(&quoted);
}

static int spawn(struct errand *errand, const char *program)
{
    posix_spawnattr_t attributes;
    sigset_t defaults;
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGINT);
    sigaddset(&defaults, SIGQUIT);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(&errand->pid, program, NULL, &attributes, errand->words.items, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void come_back(struct screen *screen)
{
    struct errand *errand = &screen->errand;
    sigaction(SIGINT, &errand->interrupt, NULL);
    sigaction(SIGQUIT, &errand->quit, NULL);
    sigaction(SIGTSTP, &errand->stop, NULL);
    errand->is_away = false;
    errand->pid = 0;
    screen->is_stale = true;
    if (!screen->feed.view)
        screen_load(screen);
}

/* Ctrl-C is then for the program alone. */
static void leave(struct screen *screen, const char *program, const char *advice)
{
    struct errand *errand = &screen->errand;
    if (screen->is_reading)
        screen_unload(screen);
    endwin();
    errand->is_away = true;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &errand->interrupt);
    sigaction(SIGQUIT, &(struct sigaction){.sa_handler = SIG_IGN}, &errand->quit);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &errand->stop);
    screen->scratch.size = 0;
    append_command(errand, &screen->scratch);
    dprintf(STDOUT_FILENO, "%.*s\n%s", (int)screen->scratch.size, screen->scratch.data, advice);
    int failure = spawn(errand, program);
    if (!failure)
        return;
    come_back(screen);
    screen_say(screen, "cannot run %s: %s", program, strerror(failure));
}

void errand_attend(struct screen *screen, int milliseconds)
{
    struct errand *errand = &screen->errand;
    int status = 0;
    if (errand->pid && waitpid(errand->pid, &status, WNOHANG) == 0) {
        poll(NULL, 0, milliseconds);
    } else if (errand->pid && (errand->waits || status != 0)) {
        errand->pid = 0;
        if (WIFEXITED(status) && status != 0)
            dprintf(STDOUT_FILENO, "\nIt failed, with status %d.", WEXITSTATUS(status));
        dprintf(STDOUT_FILENO, "\nPress Enter to go back.\n");
    } else if (errand->pid) {
        come_back(screen);
    } else if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0) {
        flushinp();
        come_back(screen);
    }
}

void errand_abandon(struct screen *screen)
{
    struct errand *errand = &screen->errand;
    if (errand->pid && kill(errand->pid, SIGTERM) == 0)
        waitpid(errand->pid, NULL, 0);
    word_list_clear(&errand->words);
}

static bool run_words(struct screen *screen)
{
    leave(screen, screen->errand.words.items[0], "");
    return true;
}

/* The words are made at once, since the row may have gone by the time of the answer. */
void errand_run_action(struct screen *screen, const struct view_action *action)
{
    struct errand *errand = &screen->errand;
    struct scap_error error;
    word_list_clear(&errand->words);
    errand->waits = action->waits;
    if (!top_is_live(screen->host)) {
        screen_say(screen,
                   "Actions are for a live capture: a file's processes and paths are not this machine's.");
    } else if (!screen_row(screen) || screen->feed.view->type == VIEW_SPECTROGRAM) {
        screen_say(screen, "There is no row to act on.");
    } else if (!action_words(screen->feed.view, action, screen_row(screen), &errand->words, &error)) {
        screen_say(screen, "%s", error.message);
    } else if (action->asks) {
        struct dialog *question = dialog_open(screen, DIALOG_QUESTION, action->description);
        append_command(errand, &question->text);
        question->accept = run_words;
    } else {
        run_words(screen);
    }
}

static bool add_word(struct errand *errand, const char *word)
{
    return word_list_add(&errand->words, word, strlen(word));
}

static bool save(struct screen *screen)
{
    struct errand *errand = &screen->errand;
    const struct sinsp_text *name = &screen->dialog.text;
    char path[FILENAME_MAX], program[FILENAME_MAX];
    snprintf(path, sizeof path, "%.*s", (int)name->size, name->size ? name->data : "");
    struct stat status;
    if (!*path || strcmp(path, "-") == 0 || lstat(path, &status) == 0) {
        screen_say(screen, "Give the name of a file that does not exist yet.");
        return false;
    }
    if (!add_word(errand, "-w") || !add_word(errand, path))
        return true;
    snprintf(program, sizeof program, "%s/sysdrill", platform_program_folder());
    errand->waits = true;
    leave(screen, program, top_is_live(screen->host) ? "Recording. Ctrl-C ends it.\n" : "");
    return true;
}

void errand_ask_to_save(struct screen *screen)
{
    struct errand *errand = &screen->errand;
    const struct word_list *source = &screen->host->source_words;
    struct sinsp_text filter = {0};
    selection_append_filter(screen, &filter);
    word_list_clear(&errand->words);
    bool has_words = !filter.failed && add_word(errand, "sysdrill");
    for (size_t i = 0; has_words && i < source->count; i++)
        has_words = add_word(errand, source->items[i]);
    if (has_words && (!filter.size || add_word(errand, filter.data))) {
        char name[64];
        time_t now = time(NULL);
        strftime(name, sizeof name, "selection-%Y%m%d-%H%M%S.scap", localtime_r(&now, &(struct tm){0}));
        struct dialog *prompt = dialog_open(screen, DIALOG_PROMPT, "Save as");
        sinsp_text_printf(&prompt->text, "%s", name);
        prompt->accept = save;
        screen_say(screen, "%s %s", top_is_live(screen->host) ? "This records from now on:" : "This saves:",
                   filter.size ? filter.data : "every event");
    } else {
        screen_say(screen, "There is no room for the filter: go back a level.");
    }
    sinsp_text_free(&filter);
}
