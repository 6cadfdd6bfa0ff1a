/* The generated tables: consistent in themselves, and equal to the format's published ones if those are here.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <scap/schema.h>

#include <stdio.h>
#include <stdlib.h>

#define COLUMN_LIMIT 16

struct table {
    FILE *file;
    char line[4096];
    char *columns[COLUMN_LIMIT];
};

static bool next_row(struct table *table)
{
    if (!fgets(table->line, sizeof table->line, table->file)) {
        fclose(table->file);
        return false;
    }
    char *rest = table->line;
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        table->columns[i] = strsep(&rest, "\t\n");
    return true;
}

static bool open_table(struct table *table, const char *path)
{
    table->file = fopen(path, "r");
    return table->file && next_row(table);
}

static unsigned number_in(const char *text)
{
    return (unsigned)strtoul(text, NULL, 10);
}

enum {
    NUMBER,
    NAME,
    DIRECTION,
    CATEGORY,
    CLASS,
    FLAGS,
    COUNT,
    PARAMS,
    KNOWN,
    OLD_COUNT,
    FILE_COUNT,
    DIFFERS,
    UPGRADE
};

/* Tracer spans and the process scan's iterators have no encoding in a file. */
static bool is_left_out(char **row)
{
    return strcmp(row[NAME], "tracer") == 0 || strcmp(row[CLASS], "iterator") == 0;
}

static void check_param(const struct scap_param_info *param, char *stated, bool differs_in_old)
{
    const char *name = strsep(&stated, ":"), *type = strsep(&stated, ":");
    const char *base = strsep(&stated, ":"), *extra = stated;
    static const char *const bases[] = {"NA", "DEC", "HEX", "OCT"};
    /* exec has two parameters that are called pgid, one in each version. */
    if (strcmp(param->name, "global_pgid") != 0)
        assert_string_equal(param->newer_name ? param->newer_name : param->name, name);
    assert_string_equal(bases[param->base], base);
    assert_int_equal(param->size, scap_param_type_size(param->type));
    if (!differs_in_old)
        assert_string_equal(scap_param_type_name(param->type), type);
    if (extra && param->type == SCAP_FSRELPATH)
        assert_int_equal(param->dirfd_param, number_in(extra + strlen("dirfd=")));
    else if (extra && param->type != SCAP_DYN)
        assert_string_equal(param->flag_set->name, extra);
}

/* Each rule such as "2:add(e0,z,e1)" says which of the enter's parameters those from the third on repeat. */
static void check_repeats(const struct scap_type_info *info, char *rules)
{
    for (char *rule; (rule = strsep(&rules, " "));) {
        char *values = strstr(rule, ":add(");
        unsigned index = number_in(rule);
        values = values ? values + strlen(":add(") : NULL;
        for (const char *value; (value = strsep(&values, ",")); index++) {
            if (value[0] == 'e')
                assert_int_equal(info->params[index].enter_param, number_in(value + 1));
        }
    }
}

static void check_type(char **row)
{
    unsigned number = number_in(row[NUMBER]);
    const struct scap_type_info *info = scap_type_info(number);
    assert_non_null(info);
    assert_string_equal(strstr(row[DIFFERS], "name=") ? info->older_name : info->name, row[NAME]);
    assert_string_equal(scap_category_name(info->category), row[CATEGORY]);
    assert_int_equal((info->flags & SCAP_TYPE_SYSCALL) != 0, strcmp(row[CLASS], "syscall") == 0);
    assert_int_equal((info->flags & SCAP_TYPE_LARGE) != 0, strstr(row[FLAGS], "large") != NULL);
    assert_int_equal(info->format_param_count, number_in(row[COUNT]));
    assert_int_equal(info->file_param_count,
                     number_in(row[FILE_COUNT][0] == '-' ? row[COUNT] : row[FILE_COUNT]));
    for (unsigned i = 0; i < info->format_param_count; i++) {
        char difference[16];
        snprintf(difference, sizeof difference, "p%u=", i);
        check_param(&info->params[i], strsep(&row[PARAMS], " "), strstr(row[DIFFERS], difference));
    }
    if (number > 1)
        check_repeats(info, row[UPGRADE]);
}

static void test_types_equal_the_formats(void **state)
{
    (void)state;
    struct table table;
    unsigned count = 0;
    if (!open_table(&table, "../shared/spec/events.tsv"))
        skip();
    while (next_row(&table)) {
        if (strcmp(table.columns[NAME], "NA") != 0 && !is_left_out(table.columns)) {
            check_type(table.columns);
            count++;
        }
    }
    assert_true(count > 400);
}

static void test_flags_equal_the_formats(void **state)
{
    (void)state;
    enum {
        SET,
        KIND,
        ORDER,
        FLAG,
        VALUE
    };
    struct table table;
    if (!open_table(&table, "../shared/spec/flags.tsv"))
        skip();
    while (next_row(&table)) {
        char **row = table.columns;
        /* The first set is for iterators, and the table lists that flag twice in place of PR_MCE_KILL_GET. */
        if (strcmp(row[SET], "anon_inode_fd_types") == 0 || strcmp(row[FLAG], "PR_MCE_KILL") == 0)
            continue;
        const struct scap_flag_set *set = scap_flag_set_named(row[SET]);
        assert_non_null(set);
        assert_int_equal(set->is_enum, strcmp(row[KIND], "enum") == 0);
        assert_in_range(number_in(row[ORDER]), 0, set->count - 1);
        assert_string_equal(set->flags[number_in(row[ORDER])].name, row[FLAG]);
        assert_int_equal(set->flags[number_in(row[ORDER])].value, number_in(row[VALUE]));
    }
}

static void test_every_portable_id_has_a_generic_pair(void **state)
{
    (void)state;
    enum {
        ID,
        NEW_NAME,
        IS_KNOWN,
        OLD_NAME,
        OLD_CATEGORY
    };
    struct table table;
    if (!open_table(&table, "../shared/spec/syscalls.tsv"))
        skip();
    while (next_row(&table)) {
        char **row = table.columns;
        bool is_known = strcmp(row[IS_KNOWN], "yes") == 0;
        for (unsigned is_exit = 0; is_exit < 2; is_exit++) {
            const struct scap_type_info *info =
                scap_type_info(SCAP_GENERIC_TYPE(number_in(row[ID]), is_exit));
            assert_non_null(info);
            assert_string_equal(info->name, row[is_known ? OLD_NAME : NEW_NAME]);
            assert_int_equal(info->file_type, is_exit);
            assert_int_equal(info->format_param_count, 2);
            if (is_known)
                assert_string_equal(scap_category_name(info->category), row[OLD_CATEGORY]);
        }
    }
}

static void test_every_index_is_within_its_type(void **state)
{
    (void)state;
    for (unsigned type = 0; type < SCAP_TYPE_LIMIT; type++) {
        const struct scap_type_info *info = scap_type_info(type);
        if (!info)
            continue;
        assert_in_range(info->param_count, info->format_param_count, SCAP_PARAM_LIMIT);
        assert_int_equal(info->name_size, strlen(info->name));
        if (!(info->flags & SCAP_TYPE_PRIVATE))
            assert_int_equal(scap_type_is_exit(info->file_type), scap_type_is_exit(type));
        if (info->fd_param != SCAP_NO_PARAM)
            assert_int_equal(info->params[info->fd_param].type, SCAP_FD);
        if ((info->flags & SCAP_TYPE_LIVE) && (info->flags & SCAP_TYPE_SYSCALL) && scap_type_is_exit(type)) {
            assert_in_range(info->result_param, 0, info->param_count - 1);
            assert_int_equal(info->fd_param != SCAP_NO_PARAM, (info->flags & SCAP_TYPE_USES_FD) != 0);
        }
        for (unsigned i = 0; i < info->param_count; i++) {
            const struct scap_param_info *param = &info->params[i];
            assert_int_equal(scap_param_index(info, param->name_id), i);
            if (param->enter_param != SCAP_NO_PARAM)
                assert_in_range(param->enter_param, 0, scap_type_info(type - 1)->param_count - 1);
            if (param->type == SCAP_FSRELPATH)
                assert_int_equal(info->params[param->dirfd_param].type, SCAP_FD);
        }
    }
    assert_null(scap_type_info(17));
    assert_null(scap_type_info(SCAP_TYPE_LIMIT));
}

static void test_integers_are_extended_by_their_sign(void **state)
{
    (void)state;
    /* semop's exit: an empty res, nsops of the wrong size, then sem_num_0 and sem_op_0 with the same bytes.
     */
    static const uint8_t params[] = {0, 0, 1, 0, 2, 0, 2, 0, 7, 0xfe, 0xff, 0xfe, 0xff};
    struct scap_event event = {.type = SCAP_SEMOP_EXIT, .params = params, .param_count = 4};
    int64_t value;
    assert_false(scap_event_integer(&event, SCAP_SEMOP_EXIT_res, &value));
    assert_false(scap_event_integer(&event, SCAP_SEMOP_EXIT_nsops, &value));
    assert_true(scap_event_integer(&event, SCAP_SEMOP_EXIT_sem_num_0, &value));
    assert_int_equal(value, 65534);
    assert_true(scap_event_integer(&event, SCAP_SEMOP_EXIT_sem_op_0, &value));
    assert_int_equal(value, -2);
    assert_false(scap_event_integer(&event, SCAP_SEMOP_EXIT_semid, &value));
    assert_false(scap_event_integer(&event, SCAP_NO_PARAM, &value));
}

static void test_errors_and_signals_have_linuxs_names(void **state)
{
    (void)state;
    assert_string_equal(scap_errno_name(-11), "EAGAIN");
    assert_string_equal(scap_errno_name(115), "EINPROGRESS");
    assert_string_equal(scap_errno_name(-512), "ERESTARTSYS");
    assert_null(scap_errno_name(0));
    assert_null(scap_errno_name(INT64_MIN));
    assert_string_equal(scap_signal_name(17), "SIGCHLD");
    assert_null(scap_signal_name(0));
    assert_null(scap_signal_name(40));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_types_equal_the_formats),
        cmocka_unit_test(test_flags_equal_the_formats),
        cmocka_unit_test(test_every_portable_id_has_a_generic_pair),
        cmocka_unit_test(test_every_index_is_within_its_type),
        cmocka_unit_test(test_integers_are_extended_by_their_sign),
        cmocka_unit_test(test_errors_and_signals_have_linuxs_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
