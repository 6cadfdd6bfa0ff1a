"""The demo and the README's live commands, with the guest standing for a user's machine on which a driver loads."""

import re

from harness import BUILD, MAIN_KERNELS, ROOT, GuestTest, checkout, lengthy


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


@lengthy
class Readme(GuestTest):
    kernels = MAIN_KERNELS
    engines = ("kmod",)
    dearest = True

    def test_each_live_command_runs(self):
        commands = re.search(r"(?ms)^```sh\n(.*?)^```", (ROOT / "README.md").read_text())[1].splitlines()
        self.guest.check("ln -sfn /opt/sysdrill/rules rules")
        printed = {command.split("#")[0].strip(): self.guest.check(f"exec 2>&1; {command}") for command in commands}
        self.assertIn("ENOENT", printed["sysdrill --strace --run ls /"])
        self.assertIn("looks wrong in these", printed["sysdrill -c overview"])
        self.assertIn("Outcome", printed["sysdrill -r out.scap -c conns"])
