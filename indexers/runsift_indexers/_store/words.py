"""What the full-text index calls a word: a run of letters and digits, in any letter case.

The index keeps no text, so a chunk can be deleted from it only by giving the very same words
again. What `index_text` returns is therefore part of the store's format.
"""

import re

_WORD = re.compile(r"[^\W_]+")
_WIDE = re.compile(r"[^\x00-\x7f]+")
_ONLY_ASCII = bytes(range(128)) + b" " * 128


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def index_text(data: bytes) -> bytes:
    """Only ASCII is indexed: that tokenizer is the fastest, and no Unicode version changes it."""
    return data if data.isascii() else data.translate(_ONLY_ASCII)


def candidate_query(words: list[str]) -> str:
    """An FTS5 query for every chunk that may hold all the words; "" if it cannot narrow them."""
    tokens = dict.fromkeys(part for word in words for part in _WIDE.sub(" ", word).split())
    return " AND ".join(f'"{token}"' for token in tokens)
