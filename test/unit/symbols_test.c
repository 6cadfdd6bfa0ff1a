/* The names of frames: symbols, their spelling, and a JIT's map. */
#include "model/stacks/with_libdw/elf_files.h"
#include "model/stacks/with_libdw/jit_map.h"

#include "ground/bytes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static void only_a_function_that_spans_the_address_names_it(void **state)
{
    (void)state;
    struct symbols symbols = {0};
    symbols_add(&symbols, 0x200, 0x10, bytes_of("later"), true);
    symbols_add(&symbols, 0x100, 0x20, bytes_of("wr"), true);
    symbols_add(&symbols, 0x100, 0x20, bytes_of("write@@GLIBC_2.2.5"), false);
    symbols_add(&symbols, 0x100, 0x20, bytes_of("__write"), false);
    symbols_sort(&symbols);
    assert_null(symbols_find(&symbols, 0xff));
    assert_string_equal(symbols_find(&symbols, 0x11f), "write");
    assert_null(symbols_find(&symbols, 0x120));
    assert_string_equal(symbols_find(&symbols, 0x200), "later");
    symbols_free(&symbols);
}

static void symbols_are_spelt_as_in_their_source(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"parse.constprop.0.isra.0", "parse"},
        {"parse.cold", "parse"},
        {"net/http.(*conn).serve", "net/http.(*conn).serve"},
        {"main.part", "main.part"},
        {"main.coldStart", "main.coldStart"},
        {"_ZNK4shop4Cart5totalEPFviE.part.3", "shop::Cart::total"},
        {"_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work"},
        {"_ZN4shop4CartclEi", "shop::Cart::operator()"},
        {"_ZN3std2fs4File4open17h0123456789abcdefE", "std::fs::File::open"},
        {"_Zbroken;name", "_Zbroken,name"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct sinsp_text text = {0};
        append_symbol(&text, cases[i][0]);
        sinsp_text_append(&text, "", 1);
        assert_string_equal(text.data, cases[i][1]);
        sinsp_text_free(&text);
    }
}

static void a_sparse_file_that_claims_a_huge_table_is_refused(void **state)
{
    (void)state;
    struct file {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
    } file = {{ELFMAG "\2\1\1", ET_DYN, ELF_OWN_MACHINE, EV_CURRENT, .e_shoff = sizeof(Elf64_Ehdr),
               .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 3, .e_shstrndx = 1},
              {{0}, {0, SHT_STRTAB, .sh_size = 16}, {0, SHT_NOTE, .sh_offset = sizeof file}}};
    elf_version(EV_CURRENT);
    for (int bits = 10; bits <= 40; bits += 30) {
        int fd = memfd_create("binary", 0);
        file.sections[2].sh_size = 1ULL << bits;
        assert_int_equal(write(fd, &file, sizeof file), sizeof file);
        assert_int_equal(ftruncate(fd, (off_t)2 << bits), 0);
        struct elf_file opened = elf_file_open(fd);
        assert_int_equal(opened.elf != NULL, bits == 10);
        elf_file_close(&opened);
    }
}

static void read_after(struct jit_map *map, int fd, const char *addition)
{
    assert_int_equal(write(fd, addition, strlen(addition)), strlen(addition));
    jit_map_read(map, fd, (size_t)lseek(fd, 0, SEEK_CUR), SIZE_MAX);
}

static bool names(const struct jit_map *map, uint64_t address, const char *name)
{
    return bytes_equal(jit_map_find(map, address), bytes_of(name));
}

static void a_jit_map_grows_and_is_written_anew(void **state)
{
    (void)state;
    struct jit_map map = {0};
    int fd = memfd_create("map", 0);
    read_after(&map, fd, "nonsense\n0x3ff0 0x20 across two blocks\r\n4000 8 half a li");
    assert_true(names(&map, 0x4004, "across two blocks") && names(&map, 0x4010, NULL));
    read_after(&map, fd, "ne\n");
    assert_true(names(&map, 0x4004, "half a line") && names(&map, 0x4008, "across two blocks"));
    lseek(fd, 0, SEEK_SET);
    read_after(&map, fd,
               "9000 10 the first of a longer file\n9010 10 and the second, which ends past the old end\n");
    assert_true(names(&map, 0x4004, NULL) && names(&map, 0x9000, "the first of a longer file"));
    jit_map_free(&map);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_function_that_spans_the_address_names_it),
        cmocka_unit_test(symbols_are_spelt_as_in_their_source),
        cmocka_unit_test(a_sparse_file_that_claims_a_huge_table_is_refused),
        cmocka_unit_test(a_jit_map_grows_and_is_written_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
