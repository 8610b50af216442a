"""Ruleset 1 against a stored table: made-up measurements and policies, each with the decision that 0.1.0 gave it."""

import ast
import gzip
import json
import sys
from pathlib import Path
from types import ModuleType

import pytest

from auditbox.judging import ruleset1
from auditbox.judging.rulesets import differences

TABLE = Path(__file__).parents[1] / "seal" / "stored" / "0.1.0" / "decisions.json.gz"
SOURCES = [Path(ruleset1.__file__).with_name(f"{name}.py") for name in ("case", "findings", "notices", "__init__")]
_NEIGHBOURS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.And: ast.Or, ast.Or: ast.And}


@pytest.fixture(scope="module")
def table():
    return json.loads(gzip.decompress(TABLE.read_bytes()))


def wrong(decision, case):
    return list(differences(case["decision"], decision(case["evidence"], case["policy"].encode())))


def test_every_stored_decision_comes_out_again(table):
    assert {case["decision"]["verdict"] for case in table} == {"within_limits", "exceeds", "inconclusive"}
    assert [wrong(ruleset1.decision, case) for case in table] == [[]] * len(table)


def test_it_imports_nothing_else_of_auditbox():
    nodes = [node for source in SOURCES for node in ast.walk(ast.parse(source.read_bytes()))]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert all(name.startswith(ruleset1.__name__) or name.split(".")[0] in sys.stdlib_module_names for name in imported)


def breakages(node):
    """Fields of `node` with a broken value: a condition that is always or never met, or a neighbouring operator."""
    for always in (ast.Constant(True), ast.Constant(False)):
        if isinstance(node, ast.If | ast.IfExp):
            # The condition is still evaluated, since it may bind a name.
            yield "test", ast.Subscript(ast.Tuple([node.test, always], ast.Load()), ast.Constant(1), ast.Load())
        if isinstance(node, ast.comprehension) and node.ifs:
            yield "ifs", [always]
    if isinstance(node, ast.BoolOp):
        yield "op", _NEIGHBOURS[type(node.op)]()
        for place in range(len(node.values)):
            others = node.values[:place] + node.values[place + 1 :]
            yield "values", [*others, others[-1]]
    if isinstance(node, ast.Compare) and type(node.ops[0]) in _NEIGHBOURS:
        yield "ops", [_NEIGHBOURS[type(node.ops[0])]()]
    if isinstance(node, ast.Constant) and isinstance(node.value, bool | float):
        yield "value", not node.value if isinstance(node.value, bool) else node.value * 1.02 + 0.0001


def mutants(monkeypatch):
    """Each broken ruleset's `decision`, with the place where it was broken."""
    trees = {source: ast.parse(source.read_bytes()) for source in SOURCES}
    sound = {source: compile(tree, source.name, "exec") for source, tree in trees.items()}
    for source, tree in trees.items():
        for node in list(ast.walk(tree)):
            for field, broken in list(breakages(node)):
                kept = getattr(node, field)
                setattr(node, field, broken)
                codes = sound | {source: compile(ast.fix_missing_locations(tree), source.name, "exec")}
                place = f"{source.name}: {ast.unparse(node)[:120]}"
                setattr(node, field, kept)
                for path, code in codes.items():
                    module = ModuleType(f"{ruleset1.__name__}.{path.stem}")
                    monkeypatch.setitem(sys.modules, module.__name__, module)
                    exec(code, vars(module))
                yield place, module.decision


def is_caught(decision, case):
    try:
        return bool(wrong(decision, case))
    except Exception:
        return True


def test_breaking_any_branch_changes_a_stored_decision(table, monkeypatch):
    tried = [(place, any(is_caught(decision, case) for case in table)) for place, decision in mutants(monkeypatch)]
    assert len(tried) > 200
    assert [place for place, caught in tried if not caught] == []
