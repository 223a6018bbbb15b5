"""Reading our mail and our pages back with Python's own parsers."""
import collections
import csv
import email
import email.policy
import html.parser
import io


class Page(html.parser.HTMLParser):
    """.text is what a reader sees. Of the report's table, .headings has the headings and .rows the
    text of each row, less its blanks, and .bill those of a bill.
    .bars has the height of each colour under each title."""

    def __init__(self, source):
        super().__init__()
        self.source = source
        self.tags, self.attributes = set(), set()
        self.text, self.headings, self.rows, self.bars, self.open = "", [], [], {}, []
        self.bill, self.row = [], None
        self.texts = collections.defaultdict(list)  # by the first class of their element
        self.feed(source)
        self.close()
        if self.open:
            raise AssertionError("left open: %s" % self.open)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        look = attrs.get("class", "").split(" ")[0]
        self.tags.add(tag)
        self.attributes.update(attrs)
        if tag == "tr" and self.open[-1][1] in ("rows", "bill"):
            self.row = []
            getattr(self, self.open[-1][1]).append(self.row)
        if tag not in ("meta", "br"):
            self.open.append((tag, look, attrs.get("title")))
        for _, _, title in self.open:
            if title:
                layers = self.bars.setdefault(title, {})
                layers.update({look: int(attrs["height"])} if "height" in attrs else {})

    def handle_endtag(self, tag):
        if self.open.pop()[0] != tag:
            raise AssertionError("</%s> closes another element" % tag)

    def handle_data(self, data):
        if not self.open or ("head", "", None) in self.open:
            return
        self.text += data + "\n"
        look = self.open[-1][1]
        self.texts[look].append(data.strip())
        if look == "heading":
            self.headings.append(data)
        if look in ("name", "long", "number"):
            self.row.append(data)

    def bar(self, start):
        """The one title that starts so, and its colours."""
        (found,) = (bar for bar in self.bars.items() if bar[0].startswith(start))
        return found


class Mail:
    """A message that must have our three parts and no defect."""

    def __init__(self, raw):
        self.raw = raw if isinstance(raw, bytes) else raw.encode("ascii")
        self.headers = email.message_from_bytes(self.raw, policy=email.policy.strict)
        parts = list(self.headers.walk())
        types = [part.get_content_type() for part in parts]
        if types != ["multipart/mixed", "multipart/alternative", "text/plain", "text/html",
                     "text/csv"]:
            raise AssertionError("unexpected parts: %s" % types)
        self.text, source, self.csv = (
            part.get_payload(decode=True).decode().replace("\r\n", "\n") for part in parts[2:])
        self.page = Page(source)
        self.encoded_html = parts[3].get_payload()
        self.filename = parts[4].get_filename()
        self.rows = list(csv.DictReader(io.StringIO(self.csv)))
