"""Imports run one way, and the heavy libraries stay in their own packages."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "hornbeam"

# From the bottom up. The modules beside the packages serve them all, so they lie under all.
LAYERS = "data read model learn evaluate cluster export present estimators cli".split()  # noqa: SIM905
ENTRANCES = ("__init__.py", "__main__.py")

# These stand inside functions, and run only for a notebook or a Dask DataFrame.
UPWARD_ON_DEMAND = {
    ("data/examples.py", "cluster.frames"),
    ("model/base.py", "present.picture"),
    ("model/base.py", "cluster.scoring"),
    ("evaluate/labelled.py", "cluster.scoring"),
}


def imports(node, package, *, at_once=True):
    """The dotted name of all that is imported, and whether that happens as the module loads."""
    match node:
        case ast.Import(names):
            yield from ((each.name, at_once) for each in names)
        case ast.ImportFrom(module, names, level):
            home = resolve_name("." * level + (module or ""), package)
            yield from ((f"{home}.{each.name}", at_once) for each in names)
        case ast.Call(ast.Name("import_module"), [ast.Constant(name), *_]):
            yield name, at_once
        case ast.FunctionDef() | ast.If(ast.Name("TYPE_CHECKING")):
            at_once = False
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package, at_once=at_once)


@pytest.fixture(scope="module")
def every_import():
    return [
        (path.relative_to(SOURCE).as_posix(), name.split("."), at_once)
        for path in SOURCE.rglob("*.py")
        for name, at_once in imports(
            ast.parse(path.read_text("utf-8")),
            ".".join(path.parent.relative_to(SOURCE.parent).parts),
        )
    ]


def height(name):
    if name in LAYERS:
        return LAYERS.index(name)
    if name not in ENTRANCES and (SOURCE / name).with_suffix(".py").exists():
        return -1
    return len(LAYERS) - 1  # the public names reach every layer, so only the top may use them


def test_every_package_is_a_layer():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(LAYERS)


def test_imports_run_down(every_import):
    upward = {
        (file, ".".join(name[1:3]), at_once)
        for file, name, at_once in every_import
        if name[0] == "hornbeam"
        and height(name[1] if name[1:] else "__init__.py") > height(file.split("/")[0])
    }
    assert upward == {(file, module, False) for file, module in UPWARD_ON_DEMAND}


@pytest.mark.parametrize(
    ("library", "home"),
    [("sklearn", "estimators"), ("dask", "cluster"), ("distributed", "cluster")],
)
def test_one_package_imports_a_heavy_library(every_import, library, home):
    assert {file.split("/")[0] for file, name, _ in every_import if name[0] == library} == {home}


def test_every_form_of_import_is_seen():
    source = "import a.b\nfrom .. import c\ndef f():\n from d import e\n import_module('g')"
    assert list(imports(ast.parse(source), "top.inner")) == [
        ("a.b", True),
        ("top.c", True),
        ("d.e", False),
        ("g", False),
    ]
