"""Masks secrets before anything is stored.

Every pattern is bounded and stays inside its line, so line numbers hold and a log on one line
loses only the secret. Values stop at quotes, `<` and backslashes, so XML and JSON stay valid.
"""

import re
from functools import cache

from runsift_indexers._text.scanner import Scanner

MASK = "[masked]"

_TOKEN_SHAPES = (
    (r"gh[pousr]_", r"[A-Za-z0-9]{30,255}"),
    (r"github_pat_", r"\w{30,255}"),
    (r"gl(?:pat|rt|dt|ptt|cbt|soat)-", r"[\w.-]{18,255}"),
    (r"xox[abeprs]-", r"[A-Za-z0-9-]{10,255}"),
    (r"A[KS]IA", r"[A-Z0-9]{16}\b"),
    (r"AIza", r"[\w-]{35}"),
    (r"ya29\.", r"[\w-]{30,2048}"),
    (r"sk-(?:proj|ant|svcacct)-", r"[\w-]{20,255}"),
    (r"\bsk-", r"[A-Za-z0-9]{32,255}"),
    (r"[sr]k_(?:live|test)_", r"[A-Za-z0-9]{20,255}"),
    (r"npm_[A-Za-z0-9]{12}", r"[A-Za-z0-9]{24}\b"),
    (r"pypi-Ag", r"[\w-]{40,1024}"),
    (r"\bhf_", r"[A-Za-z0-9]{30,64}\b"),
    (r"dckr_pat_", r"[\w-]{20,64}"),
    (r"bk[ua]a_", r"[A-Za-z0-9]{30,128}"),
    (r"\bSG\.", r"[\w-]{20,24}\.[\w-]{39,50}"),
    (r"eyJ", r"[\w-]{8,2048}+\.eyJ[\w-]{4,16384}+\.[\w-]{0,2048}"),
    (r"hooks\.slack\.com/services/", r"[\w/]{20,128}"),
)
_TOKEN = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?:"
    + "|".join(start + rest for start, rest in _TOKEN_SHAPES)
    + ")"
)
_QUOTE = r"""(?:\\{0,3}["']|&quot;|&apos;|&#3[49];)"""
_VALUE = r"""(?:[^\s"'<>\\&]|&amp;){1,4096}+"""
_SECRET_WORD = r"(?i:token|secret|passw(?:or)?d|passphrase|key)"
# https://user:hunter2@example.org
_URL_PASSWORD = re.compile(r"""(://[^\s/:@"'<]{0,256}+:)[^\s/"'<\\]{1,1024}(?=@)""")
# Authorization: Bearer abc    "authorization": "Basic abc"
_AUTHORIZATION = re.compile(
    rf"(?i)(authorization{_QUOTE}? {{0,4}}(?:=>|[:=]) {{0,4}}\[?b?{_QUOTE}?)"
    rf"(?P<scheme>(?:bearer|basic|token|digest|negotiate|ntlm|apikey) {{1,4}})?(?P<value>{_VALUE})"
)
# API_TOKEN=abc    "password": "a b"    --secret abc    <property name="API_KEY" value="abc"/>
_VARIABLE = re.compile(
    rf"(?P<word>{_SECRET_WORD})(?P<closed>{_QUOTE}\]?)?"
    rf"(?P<sign> {{0,4}}(?:=>|:=|=(?!=)|:(?!:)) {{0,4}}|(?<=[\"']) value=| |>)"
    rf"(?:(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))[^\"<\\\n]|(?!(?P=quote))\\.){{1,4096}}+)"
    rf"|(?P<bare>{_VALUE}))"
)
_NAME_BEFORE = re.compile(r"[\w.-]{0,80}$")
_TEST_ID_BEFORE = re.compile(r"(?:::|\b[Tt]est)[^\s\[]{0,200}+\[[^\]]*$|\bTest\w+/\S*$")
_NOT_SECRET = re.compile(
    r"\*+|\[(?:secure|masked|MASKED|REDACTED)\].*|\$[{(]?[\w{ ].*|%\w+%|\d{1,4}[,;.)]*"
    r"|(?:true|false|True|False|None|null|nil|undefined|ok|OK|PASS(?:ED)?|FAIL(?:ED)?|ERROR"
    r"|SKIP(?:PED)?|Passed|Failed|read|write|unbound|not|required|missing)[,;.:)]*|[^\w]{1,3}"
)
_TELLING_NAME = re.compile(
    r"(?i)(?:passw(?:or)?d|passphrase|secret|[\w-]token"
    r"|(?:api|access|secret|private|auth|account|signing|license|encryption)[_.-]?key)$"
)
_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_ENDS = re.compile(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_BODY = re.compile(r"(?<!\\)[A-Za-z0-9+/]{16,}={0,2}")
_KEY_LAST_LINE = re.compile(r"(?:(?<=\s)|(?<=\\n)|^)[A-Za-z0-9+/=]{2,18}(?=(?:\s|\\n){0,8}$)")
_LONGEST_KEY = 16384


@cache
def _scanner() -> Scanner:
    return Scanner(
        [
            *(start for start, _ in _TOKEN_SHAPES),
            r"://[^\s/:@]*:[^\s/]+@",
            r"(?i)authorization",
            rf"(?i)(?:token|secret|passw(?:or)?d|passphrase|key)(?:{_QUOTE}\]?)? *(?:[=:>]|value=)",
            r"(?i)--[a-z-]*(?:token|secret|password|passphrase|key) ",
        ]
    )


class Masker:
    """Masks one log, block after block. It remembers a private key that spans two blocks."""

    def __init__(self) -> None:
        self._key_left = 0

    def mask(self, data: bytes) -> bytes:
        if self._key_left or b"PRIVATE KEY" in data:
            data = self._mask_keys(data.decode()).encode()
        kept: list[bytes] = []
        done = 0
        for start, stop in _scanner().lines(data):
            kept += data[done:start], _mask_line(data[start:stop].decode()).encode()
            done = stop
        return b"".join([*kept, data[done:]]) if kept else data

    def _mask_keys(self, text: str) -> str:
        kept: list[str] = []
        done = 0
        while True:
            if not self._key_left:
                if not (begins := _KEY_BEGINS.search(text, done)):
                    return "".join(kept) + text[done:]
                kept.append(text[done : begins.end()])
                done, self._key_left = begins.end(), _LONGEST_KEY
            ends = _KEY_ENDS.search(text, done, done + self._key_left)
            body = text[done : ends.start() if ends else done + self._key_left]
            if ends:
                masked = _KEY_LAST_LINE.sub(MASK, _KEY_BODY.sub(MASK, body))
            else:
                masked = _KEY_BODY.sub(_mask_if_base64, body)
            kept.append(masked)
            done += len(body)
            self._key_left = 0 if ends else self._key_left - len(body)
            if done == len(text):
                return "".join(kept)


def mask(text: str) -> str:
    """Mask a text on its own: a label, a command, a message decoded from a report."""
    return Masker().mask(text.encode(errors="replace")).decode()


def _mask_if_base64(match: re.Match[str]) -> str:
    """Where a key's end is not in sight, what follows may be ordinary output."""
    word = match[0]
    mixed = len(word) >= 40 and word != word.lower() and word != word.upper()
    return MASK if mixed and word.count("/") < len(word) / 10 else word


def _mask_line(line: str) -> str:
    line = _TOKEN.sub(MASK, line)
    if "://" in line:
        line = _URL_PASSWORD.sub(rf"\1{MASK}", line)
    line = _AUTHORIZATION.sub(_mask_authorization, line)
    kept: list[str] = []
    done = at = 0
    while match := _VARIABLE.search(line, at):
        part = "quoted" if match["quote"] else "bare"
        at = match.end("sign")
        if _is_secret(match, match[part]):
            kept += line[done : match.start(part)], MASK
            # In JSON, a bare value is a number or a structure, which a mask would break.
            done = at = match.end(part)
    return "".join(kept) + line[done:]


def _mask_authorization(match: re.Match[str]) -> str:
    value = match["value"]
    prose = not match["scheme"] and (len(value) < 8 or value.strip(".,:;").isalpha())
    if prose or _NOT_SECRET.fullmatch(value):
        return match[0]
    return match[0].removesuffix(value) + MASK


def _is_secret(match: re.Match[str], value: str) -> bool:
    before = match.string[max(match.start() - 300, 0) : match.start()]
    stem = _NAME_BEFORE.search(before[-80:])
    name = (stem[0] if stem else "") + match["word"]
    sign, quoted = match["sign"], bool(match["quote"])
    if _NOT_SECRET.fullmatch(value) or _TEST_ID_BEFORE.search(before):
        return False
    if match["closed"] and not quoted and sign.strip() == ":":
        return False
    if sign == " ":
        flag = name.startswith("--") and not value.startswith("-")
        return flag and bool(_TELLING_NAME.search(name))
    if sign == ">":
        element = before.endswith("<" + name.removesuffix(match["word"]))
        return element and bool(name.isupper() or _TELLING_NAME.search(name))
    if match["word"].isupper():
        return "=" in sign or name != "KEY"
    if re.match(r"(?i)test|.*\.test", name) and sign.strip() == ":":
        return False
    if not _TELLING_NAME.search(name):
        return name.lower() == "token" and len(value) >= 8 and any(map(str.isdigit, value))
    # Source code in a traceback, or prose: `password = read()`, `bad password: try again`.
    code = "(" in value or (sign != "=" and "=" in sign)
    prose = sign.strip() == ":" and value.strip(".,:;").isalpha() and before[-1:] == " "
    return quoted or not (code or (prose and bool(before.strip())))
