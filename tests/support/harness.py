"""Running the real binary in a folder of its own, out of reach of the machine's Slurm, mail
and configuration."""
import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
BUILD = Path(os.environ.get("GPUACCT_TEST_BUILD", ROOT / "build"))
PROGRAM = BUILD / "gpuacct"
PATIENCE_S = 120

# A sanitizer's finding must not pass for the status 1 that many tests expect.
SANITIZER_STATUS = 99


def wait_until(condition, what, patience_s=PATIENCE_S, pause_s=0.01):
    """Poll for a true result, and return it."""
    deadline = time.monotonic() + patience_s
    while True:
        result = condition()
        if result:
            return result
        if time.monotonic() > deadline:
            raise AssertionError("gave up waiting for " + what)
        time.sleep(pause_s)


class Case(unittest.TestCase):
    """self.dir is the working folder. Slurm's commands are looked for only in self.bin."""

    maxDiff = None

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="gpuacct-test."))
        self.addCleanup(shutil.rmtree, self.dir)
        self.bin = self.dir / "bin"
        self.bin.mkdir()
        self.env = {"PATH": "/usr/bin:/bin", "TZ": "UTC", "HOME": str(self.dir),
                    "GPUACCT_SLURM_BIN": str(self.bin), "GPUACCT_CONFIG": os.devnull}
        for name in "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS":
            self.env[name] = "exitcode=%d" % SANITIZER_STATUS

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def stand_in(self, name, script):
        """Put a shell script in a program's place."""
        path = self.write(self.bin / name, "#!/bin/sh\n" + script + "\n")
        path.chmod(0o755)
        return path

    def start(self, *arguments, env=None, program=PROGRAM, **options):
        """Like subprocess.Popen. A value of None in `env` unsets that variable."""
        arguments = [a if isinstance(a, bytes) else str(a) for a in arguments]
        if {"-e", "--email", "--contacts"} & set(arguments) and not {"--sendmail", "--dry-run"} & set(arguments):
            arguments += ["--sendmail", str(self.bin / "sendmail")]
        merged = {k: str(v) for k, v in {**self.env, **(env or {})}.items() if v is not None}
        streams = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen([str(program)] + arguments, env=merged, cwd=str(self.dir),
                                **{**streams, **options})

    def gpuacct(self, *arguments, status=0, input=None, **options):
        """Run to the end and check the status, unless that is None. The output is text."""
        if isinstance(input, str):
            input = input.encode()
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(input, timeout=300)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        result = subprocess.CompletedProcess(
            arguments, process.returncode,
            *((stream or b"").decode(errors="surrogateescape") for stream in (out, err)))
        self.assertNotEqual(result.returncode, SANITIZER_STATUS, result.stderr)
        if status is not None:
            self.assertEqual(result.returncode, status, "%s\n%s" % (arguments, result.stderr))
        return result

    def report(self, *arguments, **options):
        """The JSON report."""
        return json.loads(self.gpuacct(*arguments, "-f", "json", **options).stdout)

    def refused(self, *arguments, saying, status=1, **options):
        """Check that there is no report, and a message with each of the words in `saying`."""
        result = self.gpuacct(*arguments, status=status, **options)
        self.assertEqual(result.stdout, "")
        for words in [saying] if isinstance(saying, str) else saying:
            self.assertIn(words, result.stderr)
        return result


def seconds_by(report, key="user"):
    return {row[key]: row["gpu_seconds"] for row in report["rows"]}


def codes(report):
    return sorted(warning["code"] for warning in report["warnings"])


def manual_example(question):
    """The arguments of the first command under a question in gpuacct-examples(7)."""
    text = (ROOT / "man" / "gpuacct-examples.7").read_text()
    return text[text.index(question):].split("\ngpuacct ")[1].split("\n")[0].split()
