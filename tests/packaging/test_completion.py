"""The completion scripts, in the real shells."""
import os
import pty
import select
import subprocess

from harness import BUILD, Case

# What is typed after "gpuacct ", and the last word once Tab is pressed.
CASES = [
    ("rece", "recent"),
    ("last-q", "last-quarter"),
    ("-p gpu yes", "yesterday"),
    ("check last-m", "last-month"),
    ("recent last-m", "last-m"),
    ("2025 2 rec", "rec"),
    ("--skip", "--skip-bad-rows"),
    ("recent --no-cor", "--no-correction"),
    ("--no-cor", "--no-cor"),
    ("-f prom", "prometheus"),
    ("--format=ht", "--format=html"),
    ("meter -f js", "json"),
    ("meter -f ht", "ht"),
    ("--by acc", "account"),
    ("--by user,gpu", "user,gpu-type"),
    ("--by=user,day,part", "--by=user,day,partition"),
    ("recent --at 08:00 --allow runaway,leg", "runaway,legacy-dump"),
    ("--rates pri", "prices.csv"),
    ("-r pri", "prices.csv"),
    ("recent -r pri", "pri"),
    ("-u yes", "yes"),
    ("--cache p", "past"),
    ("meter --label x -- train-a-m", "train-a-model"),
    ("ray -- train-a-model pri", "prices.csv"),
]


class Completion(Case):
    def setUp(self):
        super().setUp()
        self.write("prices.csv", "")
        self.write("past/week.txt", "")
        self.stand_in("train-a-model", "")
        self.stand_in("gpuacct", 'for last; do :; done; echo "<<$last>>"')
        self.env.update(PATH="%s:/usr/bin:/bin" % self.bin, TERM="dumb", INPUTRC="/dev/null")

    def check(self, complete):
        for typed, wanted in CASES:
            with self.subTest(typed):
                self.assertEqual(complete("gpuacct " + typed).rstrip("/,"), wanted)

    def check_at_terminal(self, shell, setup):
        master, slave = pty.openpty()
        process = subprocess.Popen(["setsid", "--ctty"] + shell, stdin=slave, stdout=slave,
                                   stderr=slave, env=self.env, cwd=str(self.dir))
        os.close(slave)
        self.addCleanup(process.wait)
        self.addCleanup(os.close, master)

        def enter(line):
            os.write(master, line.encode() + b"\n")
            shown = b""
            while b"ready:" not in shown.partition(b">>")[2]:
                self.assertTrue(select.select([master], [], [], 60)[0], shown)
                shown += os.read(master, 4096)
            return shown.partition(b"<<")[2].partition(b">>")[0].decode()

        enter("PS1=ready:; %s; gpuacct" % setup)
        self.check(lambda line: enter(line + "\t"))

    def test_bash(self):
        self.check_at_terminal(["bash", "--norc", "-i"], ". %s/completion.bash" % BUILD)

    def test_zsh_from_fpath(self):
        self.write("functions/_gpuacct", (BUILD / "completion.zsh").read_bytes())
        self.check_at_terminal(["zsh", "-fi"],
                               "fpath+=($PWD/functions); autoload compinit; compinit -uD")

    def test_zsh_sourced(self):
        self.check_at_terminal(["zsh", "-fi"],
                               "autoload compinit; compinit -uD; . %s/completion.zsh" % BUILD)

    def test_fish(self):
        def complete(line):
            word = line.split()[-1]
            result = subprocess.run(
                ["fish", "-c", "source $argv[1]; complete -C $argv[2]",
                 str(BUILD / "completion.fish"), line], env=self.env, cwd=str(self.dir),
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, universal_newlines=True)
            self.assertNotIn("(line ", result.stdout)
            offers = [offer.split("\t")[0] for offer in result.stdout.splitlines()]
            # fish also lists loose matches, but Tab prefers those that begin with the word.
            return " ".join(offer for offer in offers if offer.startswith(word)) or word

        self.check(complete)
