"""The Debian packages, from lintian to a purge."""

from harness import BUILD, GuestTest, cache, checkout, debian, kernels, slow

PACKAGES = ["libsysdrill-dev", "libsysdrill0", "sysdrill", "sysdrill-dkms"]
SECOND_KERNEL = kernels.SOURCES["6.12"].flavour
LONG = 3600


@slow
class Packages(GuestTest):
    engines = ("kmod",)
    kernels = ("6.1",)
    spoils_guest = True

    @classmethod
    def setUpClass(cls):
        checkout.make("deb")
        cls.packages = [next(BUILD.glob(f"deb/{name}_*.deb")) for name in PACKAGES]

    def install(self, *wanted):
        """The guest has no network, so the host works out what it lacks and brings the packages in."""
        with debian.Archive() as archive:
            (archive.root / "var/lib/dpkg/status").write_bytes(self.guest.read("/var/lib/dpkg/status"))
            downloads = archive.root / "downloads"
            (downloads / "partial").mkdir(parents=True)
            cache.run(["apt-get", *archive.options, "-o", f"Dir::Cache::archives={downloads}", "install", "--yes",
                       "--download-only", "--no-install-recommends", *wanted])
            for package in [*downloads.glob("*.deb"), *(path for path in wanted if str(path).endswith(".deb"))]:
                self.guest.put(package, f"/var/tmp/debs/{package.name}")
        self.guest.check("DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /var/tmp/debs/*.deb"
                         " && rm -r /var/tmp/debs", timeout=LONG)

    def our_files(self):
        return self.guest.check("find / /lib/modules/ -xdev -name '*sysdrill*'", timeout=LONG).split()

    def test_lintian_finds_no_error(self):
        result = self.command("lintian", "--fail-on", "error", *self.packages, timeout=LONG)
        self.assertEqual(result.status, 0, result)

    def test_from_installing_beside_sysdig_to_purging(self):
        self.guest.check("rm -r /opt/sysdrill /usr/local/bin/sysdrill /lib/modules/*/updates/sysdrill.ko; depmod",
                         timeout=LONG)
        self.assertEqual(self.our_files(), [])

        self.install(*self.packages, "pkg-config")
        self.assertRegex(self.guest.check("dkms status sysdrill"), r"^sysdrill/[\d.]+, 6\.1\..*: installed\n$")
        table = self.guest.check("""
            sysdrill --log-level info -c topprocs_net 2>err & tracer=$!
            until grep -qs 'capturing with the kmod engine' err; do kill -0 $tracer || exit 1; sleep 0.1; done
            head -c 500 /dev/zero > /dev/udp/127.0.0.1/7000
            kill -INT $tracer; wait $tracer""")
        self.assertRegex(table, r"500B +head")
        counted = self.guest.check("""
            cc /usr/share/doc/sysdrill/examples/count_events.c $(pkg-config --cflags --libs sysdrill-scap) -o count
            ./count 2""", timeout=LONG)
        self.assertRegex(counted, r"^(\d+ events/s, 0 dropped so far\n){2}$")

        self.install(f"linux-image-{SECOND_KERNEL}", f"linux-headers-{SECOND_KERNEL}", "tiny-initramfs")
        self.assertRegex(self.guest.check("dkms status sysdrill"), r"(?m)^sysdrill/[\d.]+, 6\.12\..*: installed$")

        self.guest.check(f"apt-get purge -y {' '.join(PACKAGES)}", timeout=LONG)
        self.assertEqual(self.our_files(), [])
