"""Runs scripts on pages in headless Chromium, from a file and without a driver."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

_FLAGS = ("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking")
_PROBES = Path(__file__).with_name("probes.js").read_text("utf-8")


def probe(folder, jobs):
    """Each job is a page, the name of a function in probes.js, and its argument. One launch
    serves them all: each page has a frame of its own."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs Chromium")
    frames = "".join(
        f'<iframe width="1280" height="900" srcdoc="{html.escape(page)}"></iframe>'
        for page, _, _ in jobs.values()
    )
    calls = json.dumps([call for _, *call in jobs.values()]).replace("<", "\\u003c")
    host = folder / "host.html"
    script = f"<script>{_PROBES}\nonload = () => runAll({calls});</script>"
    host.write_text(f'<!doctype html><meta charset="utf-8">{script}{frames}', "utf-8")
    command = [chromium, *_FLAGS, f"--user-data-dir={folder}/profile", "--dump-dom", host.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    results = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    return dict(zip(jobs, results, strict=True))
