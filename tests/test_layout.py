"""The rules that docs/development.md gives for the folders."""

import ast
import re
from importlib.resources import files
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for folder in ("stages", "pipeline")
    for path in (ROOT / folder).rglob("*.py")
}
# From the bottom up. A part of `pipeline` may import from its own layer and those below it, and from `stages`.
LAYERS = (
    "__init__ errors process results terminal",
    "intake forms store",
    "monitor output",
    "run learning",
    "web",
    "synthesis training evaluation knowledge",
    "commands",
)
LAYER_OF = {part: number for number, layer in enumerate(LAYERS) for part in layer.split()}


def nodes(kind):
    return [(module, node) for module, tree in SOURCES.items() for node in ast.walk(tree) if isinstance(node, kind)]


def imports():
    """(module, what it imports), wherever in the module that happens."""
    plain = [(module, alias.name) for module, node in nodes(ast.Import) for alias in node.names]
    return plain + [(module, f"{node.module}.{a.name}") for module, node in nodes(ast.ImportFrom) for a in node.names]


def layer(module):
    top, part, *_ = module.removeprefix("samehand.").split(".")
    return -1 if top == "stages" else LAYER_OF[part]


def test_no_import_points_upward():
    own = [(module, name) for module, name in imports() if name.startswith("samehand")]
    assert own and [(module, name) for module, name in own if layer(name) > layer(module)] == []


def test_stages_touch_no_files_sockets_or_database():
    banned = {"pathlib", "socket", "sqlite3", "zmq", "click"}
    assert [pair for pair in imports() if layer(pair[0]) < 0 and pair[1].split(".")[0] in banned] == []


def test_all_sql_is_in_the_store():
    statement = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|REPLACE|PRAGMA) ")
    users = {module for module, node in nodes(ast.Constant) if statement.search(str(node.value))}
    users |= {module for module, node in nodes(ast.Attribute) if node.attr == "db"}
    users |= {module for module, name in imports() if name.startswith("sqlite3")}
    assert {".".join(module.split(".")[:2]) for module in users} == {"pipeline.store"}


def test_only_acceptance_makes_a_fields_result():
    """The ledger loads stored ones, and the baselines' results have no status to speak of."""
    calls = [(module, ast.unparse(node)) for module, node in nodes(ast.Call)]
    makers = {module for module, call in calls if re.match(r"FieldResult\(|replace\(.*status='(review|acc|ver)", call)}
    assert makers == {"stages.field.acceptance", "pipeline.store.ledger", "pipeline.evaluation.baselines"}


def test_the_bundled_models_are_small():
    sizes = {model.name: len(model.read_bytes()) for model in (files("samehand.configs") / "models").iterdir()}
    assert sizes.keys() == {"default.model", "chaincode.model"}
    assert sum(sizes.values()) < 22e6  # the wheel must stay under 25 MB
