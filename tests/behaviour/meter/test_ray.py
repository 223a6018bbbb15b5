"""gpuacct ray, against real replies that a server on loopback replays."""
import base64
import json
import socket
import ssl
import subprocess
import threading

from harness import codes, seconds_by, wait_until
from metering import Dashboard, Running, WrapperCase, sample

TOKEN = "made-up-0123456789"


class RayCase(WrapperCase):
    def setUp(self):
        super().setUp()
        self.dashboard = Dashboard(self)
        # So no test can reach the default address.
        self.env["RAY_ADDRESS"] = self.dashboard.url

    def run_ray(self, *arguments, **options):
        return Running(self, ("ray", "--interval", "0.03", "--timeout", "60") + arguments, **options)

    def measure(self, *arguments, **options):
        return self.report("ray", "--duration", "0.01", "--timeout", "60", *arguments, **options)

    def assert_means(self, summary, gpus, reserved):
        self.assertAlmostEqual(summary["gpu_seconds"], gpus * summary["seconds"], places=4)
        self.assertEqual((summary["peak_gpus"], summary["warnings"]), (gpus, []))
        if reserved is None:
            self.assertIsNone(summary["reserved_gpu_seconds"])
        else:
            self.assertAlmostEqual(summary["reserved_gpu_seconds"], reserved * summary["seconds"],
                                   places=4)


def measured_seconds(rows, column):
    """The length of the steps that have a figure at both ends."""
    return sum(float(b["seconds"]) - float(a["seconds"])
               for a, b in zip(rows, rows[1:]) if a[column] and b[column])


class Counting(RayCase):
    def test_real_replies(self):
        for version, nodes, status, text, gpus, reserved in [
                ("2.54.0", "nodes-6gpu", "status-6gpu", "status-text", 6, 1.5),
                ("2.39.0", "nodes-6gpu", "status-6gpu", "status-text", 6, 1.5),
                ("2.54.0", "nodes-with-dead", "status-with-dead", "status-text", 4, 0),
                ("2.39.0", "nodes-alive", "status-at-start", "status-text-at-start", 4, None),
                ("2.54.0", "v2-nodes", "v2-status", "v2-status-text", 6, 1.5)]:
            with self.subTest(version=version, nodes=nodes):
                self.dashboard.nodes, self.dashboard.status, self.dashboard.status_text = (
                    sample(name + ".json", version) for name in (nodes, status, text))
                self.assert_means(self.measure(), gpus, reserved)

    def test_the_text_summary(self):
        self.assertRegex(self.gpuacct("ray", "--timeout", "60", "true").stderr,
                         r"\AElapsed: .*\nGPU time: .*\nReserved: .*\(25\.0%\)\nPeak GPUs: 6\n\Z")

    def test_a_node_leaves_and_the_dump_has_both_stretches(self):
        meter = self.run_ray("-w", "dump", "--interval", "0.1")
        meter.pass_a_second()
        self.dashboard.nodes = sample("nodes-with-dead.json")
        meter.await_samples()
        meter.pass_a_second()
        summary, rows = meter.finish(), meter.rows()
        self.assertEqual([list(rows[i].values())[2:] for i in (0, -1)],
                         [["6", "1.5000", "3"], ["4", "1.5000", "2"]])
        after = [row["gpus"] for row in rows].index("4")
        change = (float(rows[after - 1]["seconds"]) + float(rows[after]["seconds"])) / 2
        self.assertAlmostEqual(summary["gpu_seconds"], 4 * summary["seconds"] + 2 * change, places=4)

        report = self.report("-r", "dump", "--by", "gpu-type")
        by_type = seconds_by(report, "gpu_type")
        self.assertEqual((report["total"]["runs"], codes(report)), (2, ["capacity-unknown"]))
        self.assertAlmostEqual(by_type["a100"] / 4, summary["seconds"], delta=1)
        self.assertAlmostEqual(by_type["v100"] / 2, change, delta=1)

    def test_reserved_gpus_may_fail_alone(self):
        meter = self.run_ray("-w", "dump")
        self.dashboard.status = 500, b"busy"
        meter.await_samples()
        summary = meter.finish()
        self.assertAlmostEqual(summary["gpu_seconds"], 6 * summary["seconds"], places=4)
        self.assertAlmostEqual(summary["reserved_gpu_seconds"],
                               1.5 * measured_seconds(meter.rows(), "reserved_gpus"), places=4)
        self.assert_one_gap(summary, "only in the reserved GPUs")
        self.assertNotIn("sample-gap", codes(self.report("-r", "dump")))


class Faults(RayCase):
    def bad_replies(self):
        def cut_off(request):
            request.answer(200, sample("nodes-6gpu.json")[:500], **{"Content-Length": 1452})

        return [
            (sample("nodes-limit1.json"), "cut short"),
            (sample("nodes-alive-limit1.json", "2.39.0"), "cut short"),
            ((400, sample("nodes-limit-too-big.json")), "HTTP 400: Given limit 10001"),
            ((500, sample("nodes-limit-too-big.json", "2.39.0")), "HTTP 500: Traceback"),
            ((404, sample("not-found.txt")), "HTTP 404"),
            ((503, b"\033[2Jaway"), r"HTTP 503: \x1b[2Jaway"),
            ((401, sample("auth-missing.txt")), "--token-file"),
            (b"<html>log in</html>", "not JSON"),
            (sample("version.json"), "lacks a list of nodes"),
            (b"[" * 100000, "nested over 64"),
            (cut_off, self.dashboard.url),
            (lambda request: None, self.dashboard.url),
        ]

    def test_a_bad_reply_at_the_start(self):
        too_large = [(b" " * (64 << 20) + b"{}", "over 64 MiB"),
                     (b"[" + b"{}," * 1000000 + b"{}]", "over 2000000 values")]
        for self.dashboard.nodes, saying in self.bad_replies() + too_large:
            with self.subTest(saying):
                self.never_starts("ray", "--timeout", "60", saying=saying)

    def test_bad_replies_later_are_gaps(self):
        meter = self.run_ray(cmd=["sh", "-c", "cat; exit 5"])
        for reply, _ in self.bad_replies():
            for self.dashboard.nodes in reply, sample("nodes-6gpu.json"):
                meter.await_samples()
        summary, rows = meter.finish(status=5), meter.rows()
        measured = measured_seconds(rows, "gpus")
        self.assertEqual({row["gpus"] for row in rows}, {"6", ""})
        self.assertAlmostEqual(summary["gpu_seconds"], 6 * measured, places=3)
        self.assertAlmostEqual(summary["missed_seconds"], summary["seconds"] - measured, places=3)
        self.assert_one_gap(summary, "12 gaps, such as")
        self.assertIn("further gaps are only counted", meter.stderr)

    def test_a_dashboard_that_hangs(self):
        hanging, released = threading.Event(), threading.Event()
        self.addCleanup(released.set)
        meter = self.run_ray("--timeout", "3", "-w", "dump")
        self.dashboard.nodes = lambda request: (hanging.set(), released.wait())
        wait_until(hanging.is_set, "a request")
        summary = meter.finish()
        self.assertAlmostEqual(summary["gpu_seconds"], 6 * measured_seconds(meter.rows(), "gpus"),
                               places=4)
        self.assertGreater(summary["missed_seconds"], 0)
        self.assert_one_gap(summary, "timed out")
        self.assertIn("sample-gap", codes(self.report("-r", "dump")))
        self.never_starts("ray", "--timeout", "0.05", saying=["timed out", "--timeout"])

    def test_signals_do_not_wait_for_the_last_sample(self):
        asked, released = threading.Event(), threading.Event()

        def hang_at_the_end(request):
            # A sample is two requests, and one before the first tries the dashboard.
            if len(self.dashboard.seen) > 4:
                asked.set()
                released.wait()
            request.answer(200, sample("nodes-6gpu.json"))

        self.dashboard.nodes = hang_at_the_end
        with self.start("ray", "--interval", "1000", "--duration", "0.01", "--timeout", "1000",
                        "sh", "-c", "trap 'touch told; exit 4' TERM; echo; "
                        "while [ -d bin ]; do sleep 0.01; done") as meter:
            try:
                meter.stdout.readline()
                wait_until(asked.is_set, "the last request")
                meter.terminate()
                wait_until((self.dir / "told").exists, "the signal")
            finally:
                released.set()
            meter.communicate()
        self.assertEqual(meter.returncode, 4)

    def test_nobody_listens(self):
        with socket.socket() as ours:
            ours.bind(("127.0.0.1", 0))
            address = "127.0.0.1:%d" % ours.getsockname()[1]
            self.never_starts("ray", "--address", address, saying=[address, "--dashboard-host"])

    def test_no_libcurl(self):
        self.never_starts("ray", env=self.hide_libraries("libcurl.so.4", "libcurl-gnutls.so.4"),
                          saying=["libcurl.so.4", "install"])


class Access(RayCase):
    def test_the_option_then_rays_variables(self):
        other = Dashboard(self)
        other.nodes, other.prefix = sample("nodes-alive.json"), "/ray"
        env = {"RAY_API_SERVER_ADDRESS": other.url + "/ray/"}
        self.assertEqual(self.measure(env=env)["peak_gpus"], 4)
        self.assertEqual(self.measure("--address", self.dashboard.url, env=env)["peak_gpus"], 6)
        self.refused("ray", "--address", "file:///etc/passwd", status=2, saying="http://HOST:8265")

    def test_loopback_is_not_asked_through_a_proxy(self):
        proxy = Dashboard(self)
        self.assertEqual(self.measure(env={"http_proxy": proxy.url})["peak_gpus"], 6)
        self.assertEqual(proxy.seen, [])

    def test_where_the_token_is_looked_for(self):
        self.dashboard.token = TOKEN
        right, wrong = self.write("right", TOKEN + "\n"), self.write("wrong", "other")
        self.never_starts("ray", saying=["HTTP 401", "RAY_AUTH_TOKEN"])
        self.write(".ray/auth_token", "")
        self.never_starts("ray", saying="HTTP 401")
        self.write(".ray/auth_token", TOKEN)
        self.measure()
        self.write(".ray/auth_token", "other")
        self.never_starts("ray", saying=[".ray/auth_token was refused", "HTTP 403"])
        self.measure(env={"RAY_AUTH_TOKEN_PATH": right})
        self.measure(env={"RAY_AUTH_TOKEN_PATH": wrong, "RAY_AUTH_TOKEN": TOKEN})
        self.measure("--token-file", right, env={"RAY_AUTH_TOKEN": "other"})

    def test_the_default_token_goes_only_to_a_dashboard_that_wants_one(self):
        self.write(".ray/auth_token", TOKEN)
        self.measure()
        self.assertEqual({given for _, given in self.dashboard.seen}, {None})

    def test_what_is_no_token_is_not_sent(self):
        result = self.never_starts("ray", "--token-file", TOKEN, saying="cannot read the token: No such file")
        self.assertNotIn(TOKEN, result.stderr)
        for text in "", TOKEN + "\nX-Other: header":
            result = self.never_starts("ray", "--token-file", self.write("token", text),
                                       saying="not a token")
            self.assertNotIn(TOKEN, result.stderr)
        self.assertEqual(self.dashboard.seen, [])

    def test_the_token_is_in_no_log_or_file_even_if_the_server_echoes_it(self):
        self.dashboard.token = TOKEN
        meter = self.run_ray("-l", "DEBUG", "-w", "dump", env={"RAY_AUTH_TOKEN": TOKEN})
        for body in "x" * 70 + TOKEN, json.dumps({"msg": TOKEN}).replace("-", "\\u002d"):
            for self.dashboard.nodes in (500, body.encode()), sample("nodes-6gpu.json"):
                meter.await_samples()
        self.assert_one_gap(meter.finish(), "HTTP 500")
        files = [(self.dir / name).read_text() for name in ("dump", "summary.json", "samples.csv")]
        self.assertIn("the token in RAY_AUTH_TOKEN", meter.stderr)
        self.assertNotIn(TOKEN[:7], "".join(files) + meter.stderr)

    def test_a_redirect_is_not_followed(self):
        other = Dashboard(self)
        self.dashboard.nodes = lambda request: request.answer(307, b"",
                                                              Location=other.url + request.path)
        self.never_starts("ray", env={"RAY_AUTH_TOKEN": TOKEN}, saying="redirects")
        self.assertEqual(other.seen, [])

    def test_a_password_is_sent_but_not_shown(self):
        self.dashboard.nodes = 500, b"no entry for ann:made-up"
        self.write(".ray/auth_token", TOKEN)
        result = self.never_starts("ray", "-l", "DEBUG", saying=self.dashboard.url, env={
            "RAY_ADDRESS": self.dashboard.url.replace("//", "//ann:made-up@")})
        self.assertNotIn("made-up", result.stderr)
        self.assertEqual(self.dashboard.seen[0][1],
                         "Basic " + base64.b64encode(b"ann:made-up").decode())

    def test_https_is_verified(self):
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
                       " -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
                       .split(), cwd=str(self.dir), check=True, stderr=subprocess.DEVNULL)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(str(self.dir / "cert"), str(self.dir / "key"))
        secure = Dashboard(self, tls)
        self.env["RAY_ADDRESS"] = secure.url
        self.never_starts("ray", "--timeout", "60", saying=["certificate", "--ca-file"])
        self.assertEqual(secure.seen, [])
        self.assert_means(self.measure("--ca-file", "cert"), 6, 1.5)
        self.assert_means(self.measure(env={"REQUESTS_CA_BUNDLE": "cert"}), 6, 1.5)
        self.never_starts("ray", "--ca-file", "absent", saying="check --ca-file")

        self.write("authorities/ours.pem", (self.dir / "cert").read_bytes())
        subprocess.run(["openssl", "rehash", str(self.dir / "authorities")], check=True)
        self.assert_means(self.measure(env={"REQUESTS_CA_BUNDLE": "authorities"}), 6, 1.5)
