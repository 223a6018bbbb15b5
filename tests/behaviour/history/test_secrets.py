"""Passwords and tokens reach their own server, and nothing that is printed."""
import base64
import json

from metering import Dashboard
from readings import ALL, sacct
from replayed import ReplayedCase

SECRET = "S3CRET"
BASIC = "Basic " + base64.b64encode(b"ann:S3CRET").decode()
EMPTY = {"status": "success", "data": {"resultType": "matrix", "result": []}}
ASK = "2025-02", "-g", "8", "-r", "jobs", *ALL, "-l", "DEBUG"


class Prometheus(Dashboard):
    reply = 200, EMPTY

    def reply_to(self, request):
        self.seen.append(request.headers.get("Authorization"))
        return self.reply[0], json.dumps(self.reply[1]).encode()


class Secrets(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.server = Prometheus(self)
        self.host = self.server.url[len("http://"):]
        self.write("jobs", sacct({}))
        self.write("etc/token", SECRET + "\n")
        self.env.update(GPUACCT_CONFIG=None, GPUACCT_SYSTEM_CONFIG=self.write("etc/gpuacct.conf", ""))

    def said(self, *arguments, status=None, **options):
        result = self.gpuacct(*arguments, status=status, **options)
        for secret in SECRET, BASIC.split()[1]:
            self.assertNotIn(secret[:5].lower(), (result.stdout + result.stderr).lower(), arguments)
        return result.stdout + result.stderr

    def sent(self, *arguments, server=None):
        """The credentials that a report gave."""
        server = server or self.server
        server.seen.clear()
        self.said(*ASK, *arguments, status=0)
        given, = set(server.seen)
        return given

    def test_netrc_has_the_password_unless_another_is_given(self):
        source = "--busy-from", self.server.url
        self.assertIsNone(self.sent(*source))
        self.write(".netrc", "machine other.example.org login ann password S3CRET\n")
        self.assertIsNone(self.sent(*source))
        self.write(".netrc", "machine 127.0.0.1 login ann password S3CRET\n")
        self.assertEqual(self.sent(*source), BASIC)
        self.write(".netrc", "machine 127.0.0.1 login ann password other\n")
        self.assertEqual(self.sent("--busy-from", "http://ann:S3CRET@" + self.host), BASIC)
        self.assertEqual(self.sent(*source, "--token-file", "etc/token"), "Bearer S3CRET")
        self.server.reply = 401, {}
        self.assertIn("~/.netrc", self.said(*ASK, *source, status=1))

    def test_a_configured_token_goes_to_no_other_server(self):
        other = Prometheus(self)
        self.write("etc/gpuacct.conf", "token-file = token\n")
        self.assertEqual(self.sent("--busy-from", self.server.url), "Bearer S3CRET")
        self.write("etc/gpuacct.conf", "token-file = token\nbusy-from = %s\n" % self.server.url)
        self.assertEqual(self.sent(), "Bearer S3CRET")
        self.assertEqual(self.sent("--busy-from", self.server.url), "Bearer S3CRET")
        self.assertIsNone(self.sent("--busy-from", other.url, server=other))
        self.write(".config/gpuacct.conf", "busy-from = %s\n" % other.url)
        self.assertIsNone(self.sent(server=other))
        self.write(".config/gpuacct.conf", "token-file = ../etc/token\nbusy-from = %s\n" % other.url)
        self.assertEqual(self.sent(server=other), "Bearer S3CRET")

    def test_an_echo_is_not_repeated(self):
        self.write(".netrc", "machine 127.0.0.1 login ann password S3CRET\n")
        for source in [[self.server.url], [self.server.url, "--token-file", "etc/token"],
                       ["http://ann:S3CRET@" + self.host]]:
            for echo in SECRET, BASIC, SECRET[:5].lower():
                for self.server.reply in (500, {"error": echo}), (200, {**EMPTY, "warnings": [echo]}):
                    self.assertIn("left out", self.said(*ASK, "--busy-from", *source, status=1))

    def test_a_slip_in_the_configuration(self):
        for line in ["busy-from: http://ann:S3CRET@", "busy-from http://ann:S3CRET==@", "busy-from = ann:S3CRET@",
                     "busy-from = ann:my S3CRET@", "busy-from = ftp://ann:S3CRET@", "busy-from = http://ann:S3CRET/#@",
                     "busy-from = http:/ann:S3CRET@", "busy-from = 'http://ann:S3CRET@", "busyfrom = ann:S3CRET@",
                     "password = S3CRET #", "S3CRET #", "S3CRET== #", "machine x login ann password S3CRET #",
                     "timeout = http://ann:S3CRET@", "tz = http://ann:%s@" % (SECRET * 30),
                     "busy-from = %s\ntoken-file = S3CRET #" % self.server.url]:
            with self.subTest(line):
                self.write("etc/gpuacct.conf", line + self.host + "\n")
                self.assertRegex(self.said(*ASK), r"gpuacct: (?!debug|warning)")
                self.said("check", "2025-02", "-l", "DEBUG")

    def test_a_slip_on_the_command_line(self):
        url = "http://ann:%s@%s" % (SECRET * 30, self.host)
        for words in [[url], ["--busy-from:" + url], ["--busy-from", url[len("http://"):]], ["--rates", url],
                      ["--busy-from", "ftp" + url[4:]], ["--busy-from", self.server.url + "?key=S3CRET"],
                      ["--busy-from", self.server.url, "--token-file", SECRET]]:
            with self.subTest(words):
                self.assertRegex(self.said(*ASK, *words), r"gpuacct: (?!debug|warning)")

    def test_the_banner_of_recent(self):
        for login in "http://ann:S3CRET@", "ann:S3CRET@":
            said = self.said("recent", "--read", "jobs", "--busy-from=" + login + self.host, status=0)
            self.assertIn(self.host, said)
