from program import ProgramTest


class Usage(ProgramTest):
    def test_wrong_usage_exits_with_2(self):
        self.check_refused([], "subcommand", status=2)
        self.check_refused(["frobnicate"], "--help", status=2)

    def test_each_command_has_help_with_an_example(self):
        listing = self.output("--help")[0].partition("Subcommands:\n")[2]
        names = [line.split()[0] for line in listing.splitlines() if line[2:3].isalpha()]
        self.assertGreaterEqual(set(names), {"conv", "info", "load", "pack"})
        for name in names:
            text = self.output(name, "--help")[0]
            for words in ("--threads", "--json", f"Example:\n  millrace {name}"):
                self.assertIn(words, text)
