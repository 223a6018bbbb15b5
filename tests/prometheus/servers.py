"""Real servers on the loopback, back-filled with samples, each of which is (series, time, value)."""
import http.server
import os
import re
import socket
import subprocess
import threading
import urllib.error
import urllib.parse
import urllib.request

from harness import wait_until
from replayed import ReplayedCase

OPEN = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def answers(url):
    try:
        return OPEN(url).read()
    except OSError:
        return False


class ServerCase(ReplayedCase):
    def start_server(self, command, is_ready):
        with open(self.dir / "log", "w") as log:
            self.server = subprocess.Popen(command, stderr=log)
        self.addCleanup(self.stop_server)
        try:
            wait_until(lambda: self.server.poll() is not None or is_ready(), command[0])
            self.assertIsNone(self.server.poll(), "%s has ended" % command[0])
        except AssertionError as error:
            self.fail("%s\n%s" % (error, (self.dir / "log").read_text()))

    def stop_server(self):
        self.server.kill()
        self.server.wait()

    def proxy(self, forward):
        """`forward(path, parameters, headers)` returns a request to pass on, or a status and a body."""
        class Front(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                path, _, query = self.path.partition("?")
                answer = forward(path, dict(urllib.parse.parse_qsl(query)), self.headers)
                try:
                    status, body = answer if isinstance(answer, tuple) else (200, OPEN(answer).read())
                except urllib.error.HTTPError as error:
                    status, body = error.code, error.read()
                self.send_response(status)
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        front = http.server.HTTPServer(("127.0.0.1", 0), Front)
        threading.Thread(target=front.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(front.server_close)
        self.addCleanup(front.shutdown)
        return "http://127.0.0.1:%d" % front.server_port


def request(url, parameters, **headers):
    return urllib.request.Request(url + "?" + urllib.parse.urlencode(parameters), headers=headers)


class PrometheusCase(ServerCase):
    """PROMETHEUS names the program, so that each major release can be tried."""

    def serve(self, samples):
        ordered = sorted(samples, key=lambda sample: sample[:2])
        self.write("samples", "".join("%s %s %s\n" % (s, v, t) for s, t, v in ordered) + "# EOF\n")
        self.write("empty.yml", "")
        subprocess.run(["promtool", "tsdb", "create-blocks-from", "--max-block-duration=1000h",
                        "openmetrics", self.dir / "samples", self.dir / "data"],
                       check=True, stdout=subprocess.DEVNULL)
        self.start_server([os.environ.get("PROMETHEUS", "prometheus"), "--config.file", self.dir / "empty.yml",
                           "--web.listen-address=127.0.0.1:0", "--storage.tsdb.path", self.dir / "data",
                           "--storage.tsdb.retention.time=100y"],
                          lambda: self.address() and answers(self.address() + "/-/ready"))
        return self.address()

    def address(self):
        found = re.search(r'"Listening on".*address=(127.0.0.1:\d+)', (self.dir / "log").read_text())
        return found and "http://" + found.group(1)


class VictoriaMetricsCase(ServerCase):
    def serve(self, samples):
        # It takes port 0, but does not tell which it got.
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            address = "127.0.0.1:%d" % free.getsockname()[1]
        url = "http://" + address
        self.start_server(["victoria-metrics", "-httpListenAddr=" + address, "-retentionPeriod=100y",
                           "-storageDataPath=%s" % (self.dir / "data")],
                          lambda: address in (self.dir / "log").read_text() and answers(url + "/health"))
        text = "".join("%s %s %d\n" % (s, v, t * 1000) for s, t, v in samples)
        OPEN(url + "/api/v1/import/prometheus", text.encode()).read()
        OPEN(url + "/internal/force_flush").read()
        return url
