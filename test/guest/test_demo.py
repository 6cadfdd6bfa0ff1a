"""The demo, with the guest standing for a user's machine on which a driver loads."""

from harness import BUILD, GuestTest, checkout


class Demo(GuestTest):
    engines = ("bpf",)
    architectures = ("amd64",)

    def test_it_traces_on_the_running_kernel_and_leaves_a_capture(self):
        checkout.make("demo-programs")
        for name in ("demo-server", "demo-client"):
            self.guest.put(BUILD / "demo" / name, f"/opt/sysdrill/build/demo/{name}")
        output = self.guest.check("cd /opt/sysdrill; examples/demo/run.sh build")
        self.assertIn("received 3.12M in 50 requests", output)
        self.assertRegex(output, r"3\.13M +demo-server")
        self.assertRegex(output, r"3\.13M +demo-client")
        suggestions = [line for line in output.splitlines() if line.startswith("  build/sysdrill")]
        self.assertEqual(len(suggestions), 4)
        for command in suggestions:
            self.assertNotEqual(self.guest.check(f"cd /opt/sysdrill; {command.removesuffix('| less')}"), "", command)
