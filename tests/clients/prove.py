"""Proves the server with clients that others wrote, over stdio and over HTTP on loopback.

    ./run python tests/clients/prove.py [FOLDER]

It needs npm and Node 22 or later on PATH, and the package registries, so CI does not run it.
The clients are installed in a temporary folder, or in FOLDER, where a later run finds them.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
RUNSIFT = [sys.executable, "-m", "runsift_server"]
NPM = [
    "@modelcontextprotocol/inspector@2.12.0",
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
]
OLD_PYTHON_SDK = "mcp==1.30.0"
# The other scenarios call the suite's own sample tools, or features that runsift does not offer.
SCENARIOS = {
    "2025-11-25": "server-initialize server-session-lifecycle ping tools-list resources-list "
    "prompts-list completion-complete server-sse-multiple-streams dns-rebinding-protection",
    "2026-07-28": "tools-list resources-list prompts-list completion-complete caching "
    "http-header-validation sep-2164-resource-not-found dns-rebinding-protection",
}
INSPECTIONS = {
    "tools/list --strict": "diagnose_run",
    "tools/call --tool-name diagnose_run --tool-arg run=red.log": "FAILED",
    "resources/read --uri runsift://runs/red.log": "FAILED",
    "prompts/get --prompt-name triage_run --prompt-args run=red.log": "red.log",
}


def install(folder):
    npm = [shutil.which("npm") or "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run([*npm, "--silent", "--prefix", folder, *NPM], check=True)
    if not (folder / "python").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, "--target", folder / "python", OLD_PYTHON_SDK], check=True)
    shutil.copy(HERE / "typescript_sdk.mjs", folder)


@contextmanager
def over_http(project, env):
    command = [*RUNSIFT, "serve", "--http", "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, cwd=project, env=env
    ) as server:
        try:
            first = server.stderr.readline()
            if not (url := re.search(r"http://127\.0\.0\.1:\d+/mcp", first)):
                sys.exit(f"the server did not start: {first}")
            yield url[0]
        finally:
            server.kill()


def checks(clients, project, env):
    """Each is a title, a command, more environment, and a pattern that its output must hold."""
    programs = clients / "node_modules" / ".bin"
    subprocess.run([*RUNSIFT, "install", "claude-code"], cwd=project, env=env, check=True)
    stdio = json.loads((project / ".mcp.json").read_text())["mcpServers"]["runsift"]
    token = secrets.token_hex()
    with over_http(project, {**env, "RUNSIFT_HTTP_TOKEN": token}) as url:
        http = {"url": url, "headers": {"Authorization": f"Bearer {token}"}}
        inspected = {
            "stdio": ["--config", ".mcp.json", "--server", "runsift"],
            "HTTP": [url, "--header", f"Authorization: Bearer {token}"],
        }
        for name, target in (("stdio", stdio), ("HTTP", http)):
            for era in ("legacy", "modern"):
                inspector = [programs / "mcp-inspector", "--cli", *inspected[name]]
                for method, wanted in INSPECTIONS.items():
                    command = [*inspector, "--protocol-era", era, "--method", *method.split()]
                    yield f"Inspector, {name}, {era}: {method}", command, {}, wanted
            typescript = ["node", clients / "typescript_sdk.mjs", json.dumps(target)]
            yield f"TypeScript SDK, {name}", typescript, {}, "all answered"
            # -S hides this project's own, newer SDK.
            python = [sys.executable, "-S", HERE / "python_sdk_1.py", json.dumps(target)]
            yield (
                f"Python SDK 1, {name}",
                python,
                {"PYTHONPATH": str(clients / "python")},
                "all answered",
            )
    with over_http(project, env) as url:
        for version, scenarios in SCENARIOS.items():
            for scenario in scenarios.split():
                command = [programs / "conformance", "server", "--url", url, "--scenario", scenario]
                command += ["--spec-version", version]
                yield (
                    f"Conformance {version}: {scenario}",
                    command,
                    {},
                    r"Passed: [1-9]\d*/\d+, 0 failed",
                )


def main():
    with tempfile.TemporaryDirectory() as temporary:
        clients = Path(sys.argv[1] if sys.argv[1:] else f"{temporary}/clients").resolve()
        clients.mkdir(exist_ok=True)
        install(clients)
        project = Path(temporary, "project")
        project.mkdir()
        shutil.copy(HERE.parent / "fixtures/pytest/default.log", project / "red.log")
        env = {
            "PATH": os.environ["PATH"],
            "HOME": temporary,
            "RUNSIFT_DB": f"{temporary}/store.db",
            "MCP_AUTO_OPEN_ENABLED": "false",
            "MCP_INSPECTOR_SECRET_STORE": "memory",
        }
        results = []
        for title, command, more, wanted in checks(clients, project, env):
            done = subprocess.run(
                command, cwd=project, env=env | more, capture_output=True, text=True, timeout=300
            )
            results.append(done.returncode == 0 and bool(re.search(wanted, done.stdout)))
            print("ok    " if results[-1] else "FAILED", title, flush=True)
            if not results[-1]:
                print(done.stdout[-2000:], done.stderr[-2000:])
    print(f"{sum(results)} of {len(results)} checks passed")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
