"""A call of every tool, made from its declaration."""

from runsift_server._questions import QUESTIONS


def plain_arguments(question, run, base, source, query="test", test="test"):
    """What makes a tool speak about one run."""
    known = {"run": run, "head": run, "base": base, "source": source, "query": query, "test": test}
    return {each.name: known[each.name] for each in question.arguments if each.name in known}


def every_call(run, base, source, **more):
    """Each declared tool, plainly and then with each choice and switch that it has."""
    for question in QUESTIONS:
        plain = plain_arguments(question, run, base, source, **more)
        yield question.tool, plain
        for argument in question.arguments:
            values = {"group": ["all"], "context": [3]}.get(argument.name, argument.choices)
            for value in [True] if argument.type == "boolean" else values:
                yield question.tool, {**plain, argument.name: value}
