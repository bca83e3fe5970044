"""Every format that runsift reads: one line each."""

from functools import cache
from importlib import import_module

from runsift_indexers._format import Format

_MODULES = (
    "_formats.pytest",
    "_formats.pytorch",
    "_formats.easybuild",
    "_formats.unittest",
    "_formats.regrtest",
    "_formats.tox",
    "_formats.gtest",
    "_formats.ctest",
    "_formats.ctest_lasttest",
    "_formats.catch2",
    "_formats.lit",
    "_formats.bazel",
    "_formats.go_test",
    "_formats.go_json",
    "_formats.cargo_test",
    "_formats.nextest",
    "_formats.jest",
    "_formats.vitest",
    "_formats.mocha",
    "_formats.node_test",
    "_formats.tap",
    "_formats.surefire",
    "_formats.maven",
    "_formats.gradle",
    "_formats.ant",
    "_formats.rspec",
    "_formats.minitest",
    "_formats.phpunit",
    "_formats.dotnet_test",
    "_formats.table",
    "_formats.junit",
    "_formats.trx",
    "_formats.nunit",
    "_formats.xunit",
    "_formats.ctrf",
    "_formats.name_lists",
    "_formats.cmake",
    "_formats.make",
    "_formats.ninja",
    "_formats.gcc",
    "_formats.msvc",
    "_formats.linker",
    "_formats.rustc",
    "_formats.cargo",
    "_formats.go_build",
    "_formats.javac",
    "_formats.kotlinc",
    "_formats.tsc",
    "_formats.eslint",
    "_formats.npm",
    "_formats.pip",
    "_formats.uv",
    "_formats.apt",
    "_formats.docker",
    "_formats.ruff",
    "_formats.mypy",
    "_formats.shell",
    "_formats.jenkins",
    "_formats.github",
    "_formats.gitlab",
    "_formats.buildkite",
    "_formats.azure",
    "_formats.travis",
    "_formats.slurm",
    "_formats.environment",
    "_traces.python",
    "_traces.sanitizer",
    "_traces.native",
    "_traces.jvm",
    "_traces.go",
    "_traces.rust",
    "_traces.node",
    "_traces.ruby",
    "_traces.dotnet",
)


@cache
def formats() -> tuple[Format, ...]:
    found = []
    for module in _MODULES:
        try:
            found.append(import_module(f"runsift_indexers.{module}").FORMAT)
        except Exception:  # TEMPORARY: goes once every module above has landed
            continue
    return tuple(found)
