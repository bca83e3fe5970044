import pytest

from runsift_server._mcp.server import build_server
from runsift_server._queries.workspace import Access
from tests.conftest import Product


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One product for a whole module, since a server takes a second or two to start."""
    return Product(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="module")
def ask(shared):
    """Calls a tool with no transport between, for tests that make thousands of calls."""
    server = build_server(shared.db, Access(roots=[shared.folder.resolve()], hosts=()))

    async def ask(tool, may_fail=False, **arguments):
        text, failed = await server.answer(tool, arguments)
        assert "a bug in runsift" not in text, (tool, arguments)
        assert may_fail or not failed, (tool, arguments, text)
        return text

    return ask
