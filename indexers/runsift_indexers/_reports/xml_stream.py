"""Streams the XML reports that a log holds, with line numbers, in bounded memory.

Parsing starts at a report's root element, so expat never sees a declaration or a DTD: the
stated encoding has no say over text that is already decoded, and no entity can be defined or
fetched. A report that declares entities is refused.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import Protocol

from runsift_indexers._events import Caveat, Event, Line, Span
from runsift_indexers._limits import limit
from runsift_indexers._reports.quoting import quote
from runsift_indexers._text.log import Log

_FIRST_BITE = 1 << 10
_LONGEST_TAG = 16 << 20
_KEPT_TEXT = 1 << 16
_MOST_CHILDREN = 1000
_MOST_CAVEATS = 3
_TITLE_LINES = 10
_LOOK_BACK = 200
# XML 1.0 forbids these, yet writers pass on whatever a test printed: &#27;[31m
_FORBIDDEN_REFERENCE = re.compile(
    rb"&#(?:0{0,4}27|x0{0,4}1[bB]);\[[0-9;]{0,32}[mK]"
    rb"|&#(?:0{0,4}(?:[0-8]|1[124-9]|2\d|3[01])|x0{0,4}(?:[0-8bcefBCEF]|1[0-9a-fA-F]|[fF]{3}[efEF]));"
)
# Some Java writers spell an emoji as the two halves of its UTF-16 form: &#55357;&#56832;
_SURROGATES = re.compile(
    rb"&#(?P<high>5[5-7]\d{3}|x[dD][89a-fA-F][0-9a-fA-F]{2});"
    rb"(?:&#(?P<low>5[67]\d{3}|x[dD][c-fC-F][0-9a-fA-F]{2});)?"
)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n"))


class Element:
    __slots__ = ("_tail", "_text", "attributes", "children", "cut", "end", "line", "parent", "tag")

    def __init__(
        self, tag: str, attributes: dict[str, str], line: int, parent: "Element | None"
    ) -> None:
        self.tag = tag
        self.attributes = attributes
        self.line = self.end = line
        self.parent = parent
        self.children: list[Element] = []
        self.cut = False
        """The document broke off before this element's end."""
        self._text = self._tail = ""

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def child(self, *path: str) -> "Element | None":
        for each in self.children:
            if each.tag == path[0]:
                return each.child(*path[1:]) if path[1:] else each
        return None

    def ancestors(self) -> Iterator["Element"]:
        element = self.parent
        while element:
            yield element
            element = element.parent

    def lines(self, *path: str) -> list[Line]:
        """The text of this element, or of the one at `path` under it. A long one keeps its ends."""
        if path:
            found = self.child(*path)
            return found.lines() if found else []
        if len(self._tail) < _KEPT_TEXT:
            return quote(self._text + self._tail, self.line, self.end)
        head_end = min(self.line + self._text.count("\n"), self.end)
        return quote(self._text, self.line, head_end) + quote(self._tail, self.line, self.end)

    @property
    def span(self) -> Span:
        return Span(self.line, self.end)

    @property
    def body(self) -> Span | None:
        """Its lines, unless it has just one, which its neighbours may share."""
        return self.span if self.end > self.line else None

    def add_text(self, text: str) -> None:
        if len(self._text) < _KEPT_TEXT:
            self._text += text
        else:
            self._tail = (self._tail + text)[-_KEPT_TEXT:]


class Reader(Protocol):
    """Makes events of one document."""

    def add(self, element: Element) -> None: ...

    def finish(self, root: Element, whole: bool) -> Iterable[Event]:
        """Nothing, if the document turns out to be some other kind of XML."""


def root_trigger(opening: str) -> str:
    return rf"(?:^[ \t\x{{feff}}]*|>[ \t]*)<{opening}"


def read_reports(
    log: Log, roots: Collection[str], wanted: Collection[str], new_reader: Callable[[], Reader]
) -> Iterator[Event]:
    """Read each document that has one of `roots`, giving a reader its `wanted` elements.

    They come as they close. Other elements are found among their parent's `children`. Where a
    document breaks off, those still open come too, so the failure being written is not lost.
    """
    names = "|".join(map(re.escape, roots)).encode()
    landmark = re.compile(rb"<(?:(?P<entity>!ENTITY)|(?P<closing>/)?(?:%b)(?![\w.:-]))" % names)
    source = _Source(log)
    entities = headless = seen = broken = 0
    while mark := source.seek(landmark):
        if mark["entity"]:
            entities = source.line
        elif mark["closing"]:
            headless = headless or source.line
        elif source.may_start_document():
            if entities:
                text = f"The XML declares an entity at line {entities}, so the report was not read."
                yield Caveat(text, entities, partial=True)
                return
            document, reader = _Document(source, wanted), new_reader()
            for element in document.read():
                reader.add(element)
            if document.damage and not document.abandoned:
                for element in _salvage(source, roots, wanted):
                    reader.add(element)
                    document.root.end = max(document.root.end, element.end)
            events = list(reader.finish(document.root, not document.damage))
            yield from events
            seen += bool(events)
            # Broken XML with no test in it, in the middle of a console, may be anything.
            if document.damage and (events or document.root.line <= _TITLE_LINES):
                broken += 1
                if broken <= _MOST_CAVEATS:
                    yield document.damage
            if document.abandoned:
                return
            continue
        source.advance(len(mark[0]))
    if headless and seen and not broken:
        text = f"The report is partial: line {headless} closes an element whose start is missing."
        yield Caveat(text, headless, partial=True)


def _salvage(
    source: "_Source", roots: Collection[str], wanted: Collection[str]
) -> Iterator[Element]:
    """The elements after a break, each read alone, so one stray `&` hides no later failure."""
    names = "|".join(map(re.escape, {*roots, *wanted})).encode()
    opening = re.compile(rb"<(?:!ENTITY|(?P<tag>%b)(?![\w.:-]))" % names)
    while (mark := source.seek(opening)) and mark["tag"] and mark["tag"].decode() not in roots:
        fragment = _Document(source, wanted)
        yield from fragment.read()
        if fragment.abandoned:
            return


class _Source:
    """A place in the log's text, which only moves forward."""

    def __init__(self, log: Log) -> None:
        self._pieces = _legal_pieces(log)
        self.data = b""
        self.at = 0
        self.line = 1
        self.column = 0

    def refill(self) -> bool:
        while self.at >= len(self.data):
            piece = next(self._pieces, None)
            if piece is None:
                return False
            self.data, self.at = piece, 0
        return True

    def advance(self, size: int) -> None:
        stop = self.at + size
        newline = self.data.rfind(b"\n", self.at, stop)
        self.line += self.data.count(b"\n", self.at, stop)
        self.column = self.column + size if newline < 0 else stop - newline - 1
        self.at = stop

    def seek(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        while self.refill():
            match = pattern.search(self.data, self.at)
            self.advance((match.start() if match else len(self.data)) - self.at)
            if match:
                return match
        return None

    def may_start_document(self) -> bool:
        """It opens its line or follows other markup, so it is no mention in a message."""
        start = max(self.at - min(self.column, _LOOK_BACK), 0)
        before = self.data[start : self.at].removeprefix(b"\xef\xbb\xbf").strip()
        if not before or before.endswith(b"?>"):
            return True
        return before.endswith(b">") and (self.column > _LOOK_BACK or before[0] in b"<]-")


def _legal_pieces(log: Log) -> Iterator[bytes]:
    carry = b""
    for piece in log.pieces():
        data = carry + piece.encode().translate(None, _CONTROLS)
        # A piece of a very long line may end inside a reference.
        cut = -1 if data.endswith(b"\n") else data.rfind(b"&", -48)
        data, carry = (data, b"") if cut < 0 else (data[:cut], data[cut:])
        if b"&#" in data:
            data = _SURROGATES.sub(_joined_halves, _FORBIDDEN_REFERENCE.sub(b"", data))
        yield data
    yield carry


def _joined_halves(match: re.Match[bytes]) -> bytes:
    codes = (
        int(b"0" + each, 16) if b"x" in each else int(each) for each in match.groups(b"") if each
    )
    halves = "".join(map(chr, codes)).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace").encode()


class _StopError(Exception):
    """The only way to make expat return before its input ends."""


class _Document:
    def __init__(self, source: _Source, wanted: Collection[str]) -> None:
        from xml.parsers import expat  # most logs hold no XML

        self.root = Element("", {}, source.line, None)
        self.damage: Caveat | None = None
        self.abandoned = False
        self._source = source
        self._wanted = wanted
        self._line, self._column = source.line, source.column
        self._deepest = limit("xml_depth")
        self._open: list[Element] = []
        self._closed: list[Element] = []
        self._stopped_at = 0
        self._in_leaf = False
        """The innermost open element has had no child, so its white space is text."""
        self._expat = expat
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        with suppress(AttributeError):  # deferral would hide in which piece a document ends
            parser.SetReparseDeferralEnabled(False)

    def read(self) -> Iterator[Element]:
        source, fed = self._source, 0
        while source.refill():
            # Small bites at first keep a log of many small documents linear.
            bite = source.data[source.at : source.at + max(fed, _FIRST_BITE)]
            going = self._feed(bite, fed)
            source.advance(len(bite) if going else max(self._stopped_at - fed, int(not fed)))
            fed += len(bite)
            yield from self._closed
            self._closed.clear()
            if not going:
                break
        else:
            self._break("is cut off", source.line, source.column)
        last = max(source.line - (source.column == 0), self._line)
        while self._open:
            self._open[-1].cut = True
            self._close(last)
        yield from self._closed

    def _feed(self, bite: bytes, fed: int) -> bool:
        parser = self._parser
        try:
            parser.Parse(bite, False)
        except _StopError:
            return False
        except self._expat.ExpatError as error:
            self._stopped_at = parser.ErrorByteIndex
            self._break_here(f"is malformed ({self._expat.ErrorString(error.code)})")
            return False
        if fed - parser.CurrentByteIndex > _LONGEST_TAG:
            self.abandoned = True
            self._break_here(f"has a tag of more than {_LONGEST_TAG >> 20} MB")
        return not self.abandoned

    def _break_here(self, what: str) -> None:
        line, column = self._parser.CurrentLineNumber, self._parser.CurrentColumnNumber
        self._break(what, self._line + line - 1, column + self._column * (line == 1))

    def _break(self, what: str, line: int, column: int) -> None:
        where = f"at line {line}, column {column + 1}"
        if what == "is cut off" and not column:
            line -= 1
            where = f"after line {line}"
        self.damage = Caveat(f"The report is partial: its XML {what} {where}.", line, partial=True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        opened = self._open
        if len(opened) >= self._deepest:
            self.abandoned = True
            self._break_here(f"nests deeper than {self._deepest} (RUNSIFT_MAX_XML_DEPTH)")
            self._stopped_at = self._parser.CurrentByteIndex
            raise _StopError
        line = self._line + self._parser.CurrentLineNumber - 1
        opened.append(Element(tag, attributes, line, opened[-1] if opened else None))
        self._in_leaf = True
        if len(opened) == 1:
            self.root = opened[0]

    def _text(self, text: str) -> None:
        if self._in_leaf or (self._open and not text.isspace()):
            self._open[-1].add_text(text)

    def _end(self, _tag: str) -> None:
        self._in_leaf = False
        self._close(self._line + self._parser.CurrentLineNumber - 1)
        if not self._open:
            # Expat is at the end tag, or just past an empty element.
            context = self._parser.GetInputContext() or b""
            end_tag = context.find(b">") + 1 if context.startswith(b"</") else 0
            self._stopped_at = self._parser.CurrentByteIndex + end_tag
            raise _StopError

    def _close(self, line: int) -> None:
        element = self._open.pop()
        element.end = line
        if element.tag in self._wanted:
            self._closed.append(element)
        elif element.parent and len(element.parent.children) < _MOST_CHILDREN:
            element.parent.children.append(element)
