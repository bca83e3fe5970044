"""Takes out secrets whose values are known, which masking by shape could miss."""

from collections.abc import Iterable, Iterator, Sequence

from runsift_indexers._text.secrets import MASK


def redacted(text: str, secrets: Sequence[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def redacted_stream(pieces: Iterable[bytes], secrets: Sequence[str]) -> Iterator[bytes]:
    """A secret is found even where it spans two pieces. What came before an error is kept."""
    values = sorted((each.encode(errors="replace") for each in secrets), key=len, reverse=True)
    if not values:
        yield from pieces
        return
    held = b""
    try:
        for piece in pieces:
            held += piece
            for value in values:
                held = held.replace(value, MASK.encode())
            ready, held = held[: -len(values[0])], held[-len(values[0]) :]
            yield ready
    except OSError:
        yield held
        raise
    yield held
