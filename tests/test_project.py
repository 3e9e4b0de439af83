"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from test_cli import run  # noqa: F401

import hornbeam
from hornbeam.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        target = page.parent / link if link else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_shows_what_the_product_gives(run):  # noqa: F811
    """To redraw the picture, run these two commands with `--out docs/penguins.svg` last."""
    options = "--max-conditions", 4, "--out", "m.json"
    printed = run("fit", ROOT / "examples" / "penguins.csv", *options)[1]
    assert f"```text\n{printed}```" in PAGES[0].read_text("utf-8")
    drawn = run("export", "m.json", "--to", "svg")[1]
    assert drawn == (ROOT / "docs" / "penguins.svg").read_text("utf-8")


def test_the_manual_has_every_page_name_command_and_parameter():
    texts = {page.name: page.read_text("utf-8") for page in PAGES}
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in texts["README.md"]] == []
    assert [name for name in hornbeam.__all__ if f"`{name}" not in texts["python.md"]] == []
    commands = [command.callback.__name__ for command in app.registered_commands]
    assert [name for name in commands if f"[`{name} " not in texts["command-line.md"]] == []
    learners = "".join(
        texts[f"{name}.md"] for name in ("learners", "bct", "rules", "version-spaces")
    )
    for kind in (getattr(hornbeam, name) for name in hornbeam.__all__):
        if hasattr(kind, "get_params"):
            assert [name for name in kind().get_params() if f"`{name}`" not in learners] == []
