"""The conversation that all adapters play, the examples, and the README's programs."""

import re
import subprocess
import sys
from pathlib import Path

import player
import pytest

PACKAGE = Path(__file__).parents[1]


@pytest.mark.parametrize("framework", player.FRAMEWORKS)
def test_the_shared_script_plays(framework, tmp_path):
    script = player.script_for(tmp_path)
    for path, text in script["files"].items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    for number in range(len(script["processes"])):
        subprocess.run(
            [sys.executable, player.__file__, framework, tmp_path, str(number)], check=True
        )
    assert all((tmp_path / path).exists() for path in script["written"])
    assert not any((tmp_path / path).exists() for path in script["not_written"])


@pytest.mark.parametrize("name", ["with_pydantic_ai", "with_langchain", "with_deepagents"])
def test_an_example_loads_its_skill(name, tmp_path):
    example = PACKAGE / "examples" / f"{name}.py"
    printed = subprocess.check_output([sys.executable, example], cwd=tmp_path, text=True)
    assert "Refund within 30 days." in printed


def test_the_readmes_programs_run(library_of, tmp_path, monkeypatch):
    from scripted import Script

    library_of({"release": "Tag version $ARGUMENTS."})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    programs = re.findall(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.DOTALL)
    names = {}
    assert len(programs) >= 4
    for program in programs:
        script = Script()
        names["model"] = (
            script.for_langchain() if "langchain" in program else script.for_pydantic_ai()
        )
        exec(program, names)  # noqa: S102
