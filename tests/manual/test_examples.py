"""The examples in the manual's pages on the API, the command line, Python and worked questions."""

import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import oddsmith
from specification import ROOT, SPEC, assert_matches

DOCS = ROOT / "docs"
# The pages round their answers to six digits.
ROUNDING = 1e-5
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PREAMBLE = f"""
oddsmith() {{ {shlex.quote(sys.executable)} -m oddsmith "$@"; }}
curl() {{ command curl --silent "$@"; }}
"""


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def sessions(*pages):
    """Each command of a console block, with the output shown. An indented line continues the command."""
    for page in pages:
        for block in blocks(page, "console"):
            for command, shown in re.findall(
                r"^\$ (.*\n(?:    .*\n)*)((?:(?!\$ ).*\n)*)", block, re.MULTILINE
            ):
                yield pytest.param(command, shown, id=f"{page}: {command[:60].strip()}")


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
@pytest.mark.parametrize(("command", "shown"), list(sessions("api.md", "questions.md", "command-line.md")))
def test_a_command_prints_what_the_page_shows(server_url, tmp_path, command, shown):
    (tmp_path / "craps.json").write_text(blocks("command-line.md", "json")[0])
    script = PREAMBLE + re.sub("(http://)?localhost:8000", server_url, command)
    environment = os.environ | {"no_proxy": "*", "PYTHONIOENCODING": "utf-8"}
    printed = subprocess.run(
        ["sh", "-c", script], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ).stdout.decode()
    assert shown.strip()
    if shown.startswith("{"):
        assert_matches(json.loads(printed), json.loads(shown), ROUNDING, whole=False)
    else:
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


def test_the_python_page(server_url):
    text = "\n".join(blocks("python.md", "pycon")).replace("http://localhost:8000", server_url)
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=FLAGS).run(examples)
    assert attempted
    assert not failed


def test_the_api_page_lists_every_route_error_and_warning():
    source = "".join(path.read_text("utf-8") for path in Path(oddsmith.__file__).parent.rglob("*.py"))
    warnings = re.findall(r'(?:"code": |\.warn\(\s*)"(\w+)",(?!\s+"(?:detail|status)")', source)
    errors = SPEC["components"]["schemas"]["Problem"]["properties"]["code"]["enum"]
    page = (DOCS / "api.md").read_text("utf-8")
    assert "not_exact" in warnings
    assert [name for name in (*SPEC["paths"], *errors, *warnings) if f"`{name}`" not in page] == []
