"""What import-linter cannot see of the layout."""

import ast
import inspect
import re
from pathlib import Path

import agents
import rummy_env

ROOT = Path(__file__).parents[1]
SOURCES = {
    path.relative_to(ROOT): ast.parse(path.read_text())
    for package in ("rummy_env", "agents")
    for path in (ROOT / package).rglob("*.py")
}


def is_underscored(name):
    return name.startswith("_") and not name.startswith("__")


def names_defined(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            if isinstance(node, ast.Name):
                yield node.id
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
                yield node.attr


def names_read(tree):
    """A class may use what it inherits."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "super()"):
            yield node.attr


def home_of(path):
    """The engine is one home, and so is each folder directly in `agents`."""
    return path.parts[: 1 if path.parts[0] == "rummy_env" else 2]


def test_no_module_reads_underscored_names_from_outside_its_home():
    homes = {}
    for path, tree in SOURCES.items():
        for name in filter(is_underscored, names_defined(tree)):
            homes.setdefault(name, set()).add(home_of(path))
    trespasses = [
        f"{path}: {name}"
        for path, tree in SOURCES.items()
        for name in names_read(tree)
        if name in homes and home_of(path) not in homes[name]
    ]
    assert "_spec" in homes and not trespasses


MAY_NAME_GAMES = (
    *("rummy_env/games/", "rummy_env/core/registry.py", "agents/players/scripted/"),
    "agents/arena/suites.py",  # A published suite lists its games, and never changes.
    # OpenSpiel and RLCard have gin, and no other of our games.
    *(
        "agents/players/adapters/simple_gin_bot.py",
        "agents/arena/openspiel_duel.py",
        "agents/apps/speed/playing.py",
    ),
)


def test_no_other_code_names_a_game():
    names = {*rummy_env.GAMES, "european", "jamaican"} - {"rummy"}  # That is the command too.
    found = [
        f"{path}: {node.value}"
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in names
        if not path.as_posix().startswith(MAY_NAME_GAMES)
    ]
    assert not found


def public_callables():
    setup, views = rummy_env.Setup("gin"), [rummy_env.Setup(name)._spec for name in rummy_env.GAMES]
    found = [getattr(package, name) for package in (rummy_env, agents) for name in package.__all__]
    found += [rummy_env.envs.aec.RummyAECEnv, type(setup.actions[0])]
    for owner in [*filter(callable, found), *(spec.view_class for spec in views)]:
        if owner in found:
            yield owner.__name__, owner
        for base in getattr(owner, "__mro__", ()):
            if re.match(r"(rummy_env|agents)\.", base.__module__):
                for name, member in vars(base).items():
                    is_ours = inspect.isroutine(member) or isinstance(member, property)
                    if is_ours and not name.startswith("_"):
                        yield f"{base.__name__}.{name}", member


def test_every_public_name_has_a_docstring():
    def text(member):
        return getattr(member, "func", member).__doc__

    assert not sorted({name for name, member in public_callables() if not text(member)})


def test_the_examples_use_public_names_only():
    examples, private = sorted(ROOT.glob("examples/*.py")), []
    ours = {name for tree in SOURCES.values() for name in names_defined(tree)}
    for path in examples:
        tree = ast.parse(path.read_text())
        own = set(names_defined(tree))
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                paths = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                paths = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                is_member = isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
                paths = [ast.unparse(node)] if is_member else []
            for package, *names in (dotted.split(".") for dotted in paths):
                if module := {"rummy_env": rummy_env, "agents": agents}.get(package):
                    private += [
                        (path.name, name) for name in names[:1] if name not in module.__all__
                    ]
        private += [
            (path.name, n) for n in names_read(tree) if is_underscored(n) and n in ours - own
        ]
    assert len(examples) > 5 and not private
