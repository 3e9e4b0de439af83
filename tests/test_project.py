"""The manual's examples run, its links lead somewhere, and imports run one way."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest
from test_cli import run  # noqa: F401

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LAYERS = "data read model learn evaluate cluster export present estimators cli".split()  # noqa: SIM905


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_works(page, run):  # noqa: F811
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(ROOT / "tests" / "models" / "c45.json", "penguins.json")
    text, names = page.read_text("utf-8"), {}
    for language, code in re.findall(r"(?s)```(python|sh)\n(.*?)```", text):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"(?m)^hornbeam (.*)", code):
            status, _, errors = run(*shlex.split(line, comments=True))
            assert status == 0, (line, errors)
    for link in re.findall(r"\]\(([^)#:]+)[#)]", text):
        assert (page.parent / link).exists()


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_down(layer):
    above = {f"hornbeam.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]}
    for path in (ROOT / "src" / "hornbeam" / layer).rglob("*.py"):
        statements = ast.parse(path.read_text("utf-8")).body
        imported = (each.module for each in statements if isinstance(each, ast.ImportFrom))
        assert not {".".join(module.split(".")[:2]) for module in imported} & above, path
