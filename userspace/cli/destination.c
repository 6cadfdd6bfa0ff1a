#include "destination.h"

#include "output.h"
#include "platform.h"

#include <errno.h>
#include <sys/stat.h>

static bool spares(const char *path, const struct words *files, struct scap_error *error)
{
    for (size_t i = 0; i < files->count; i++)
        if (output_would_replace(path, files->items[i]))
            return scap_fail(error, "-o %s would destroy the input %s: give the output another name", path,
                             files->items[i]);
    return true;
}

bool destination_open(struct options *options, struct scap_error *error)
{
    const char *path = options->output_path;
    if (!path && options->strace && options->command && options->action == ACTION_CAPTURE)
        options->output_descriptor = STDERR_FILENO;
    if (!path || strcmp(path, "-") == 0)
        return true;
    if (options_record_to_stdout(options))
        return scap_fail(error, "-o and -w - both take the place of standard output: give -w a file");
    if ((options->output_descriptor = platform_open_output(path)) < 0)
        return scap_fail(error, "cannot write to %s: %s; give -o another file", path, strerror(errno));
    if (options->recording.path && output_would_replace(path, options->recording.path))
        return scap_fail(error, "-o and -w both name %s: give each a file of its own", path);
    return true;
}

static bool is_file_of_option(int descriptor)
{
    return descriptor > STDERR_FILENO;
}

bool destination_take_over(const struct options *options, struct scap_error *error)
{
    int descriptor = options->output_descriptor;
    struct stat file;
    bool must_empty = is_file_of_option(descriptor) && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
    const char *path = options->output_path;
    if (must_empty &&
        !(spares(path, &options->inputs, error) && spares(path, &options->filter_files, error) &&
          spares(path, &options->rule_paths, error)))
        return false;
    if ((must_empty && ftruncate(descriptor, 0) != 0) ||
        (descriptor != STDOUT_FILENO && dup2(descriptor, STDOUT_FILENO) < 0))
        return scap_fail(error, "cannot write the output: %s; give -o another file", strerror(errno));
    return true;
}

void destination_close(struct options *options)
{
    if (is_file_of_option(options->output_descriptor))
        close(options->output_descriptor);
}
