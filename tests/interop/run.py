#!/usr/bin/env python3
"""Tries `skillgate` against the official Python `mcp` package, as its server and as its client.

Usage: run.py PATH_TO_SKILLGATE [PYTHON_WITH_AN_OLD_MCP]
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mcp import Client, StdioServerParameters
from mcp.extensions.skills.client import SkillsClientExtension

SERVER = Path(__file__).resolve().with_name("server.py")
LOGO = b"\x89PNG\x00\xff"
FILLERS = 250  # More than one page.


def expect(condition: object, what: str, seen: object) -> None:
    if not condition:
        raise AssertionError(f"expected {what}, but saw {seen!r}")


def expect_text(part: str, seen: object) -> None:
    expect(part in str(seen), repr(part), seen)


def write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def skill(name: str, body: str, more: str = "") -> str:
    return f"---\nname: {name}\ndescription: About {name}\n{more}---\n{body}\n"


@dataclass(frozen=True)
class Skillgate:
    """The command, with a home folder of its own."""

    program: Path
    home: Path

    @property
    def env(self) -> dict[str, str]:
        return {"HOME": str(self.home), "PATH": os.environ["PATH"]}

    def json(self, *args: str) -> Any:
        done = subprocess.run(
            [self.program, "--mcp-wait", "120", *args, "--json"],
            cwd=self.home,
            env=self.env,
            stdout=subprocess.PIPE,
            timeout=180,
            check=False,
        )
        return json.loads(done.stdout)


def add_skills(home: Path) -> None:
    root = home / ".agents/skills"
    body = "Rotate the certificate for $ARGUMENTS. !`touch ran`"
    write(root / "rotate/SKILL.md", skill("rotate", body, "allowed-tools: Bash\n"))
    write(root / "rotate/refs/the plan.md", "The plan")
    write(root / "rotate/logo.png", LOGO)
    write(root / "rotate/.env", "secret")
    write(
        root / "damaged/SKILL.md",
        "---\nname: Damaged One\ndescription: Use: no\n---\nBody",
    )
    write(
        root / "manual/SKILL.md",
        skill("manual", "By hand", "disable-model-invocation: true\n"),
    )
    write(home / ".agents/commands/ops/dump.md", "Dumps the database.")
    for number in range(FILLERS):
        write(root / f"filler-{number}/SKILL.md", skill(f"filler-{number}", "Nothing"))


async def check_extension(client: Client) -> None:
    skills = client.extension(SkillsClientExtension)
    listed = {entry.name: entry for entry in (await skills.list_skills()).skills}
    names = {name for name in listed if not name.startswith("filler")}
    expect(names == {"rotate", "damaged-one", "dump"}, "three skills", names)
    expect(len(listed) == FILLERS + 3, "every page", len(listed))
    for entry in listed.values():
        # This verifies the size, the digest and the frontmatter.
        await skills.read_file(entry)
    rotate = (await skills.get_skill(listed["rotate"].uri)).skill
    expect_text("The plan", (await skills.read_file(rotate, "refs/the plan.md")).text)
    logo = (await skills.read_file(rotate, "logo.png")).content
    expect(logo == LOGO, "the same bytes", logo)
    children = [
        child.name
        for child in (await skills.read_directory("skill://rotate")).resources
    ]
    expect(children == ["rotate", "logo.png", "refs"], "no dot-file", children)


async def check_tools_and_prompts(client: Client, home: Path) -> None:
    expect_text("search_skills", client.instructions)
    tools = [tool.name for tool in (await client.list_tools()).tools]
    expect(tools == ["skill", "search_skills"], "two tools", tools)
    expect_text(
        "- rotate: ", await client.call_tool("search_skills", {"query": "certificate"})
    )
    loaded = await client.call_tool("skill", {"name": "rotate", "args": "example.org"})
    expect_text("Rotate the certificate for example.org.", loaded)
    expect(not (home / "ran").exists(), "no snippet to run", loaded)
    refused = await client.call_tool("skill", {"name": "manual"})
    expect(refused.is_error and "By hand" not in str(refused), "a refusal", refused)
    expect_text("damaged-one", await client.list_prompts())
    expect_text("By hand", await client.get_prompt("manual"))
    expect_text(
        "ARGUMENTS: users", await client.get_prompt("ops:dump", {"args": "users"})
    )


async def check_as_server(
    skillgate: Skillgate, mode: Literal["auto", "legacy"]
) -> None:
    parameters = StdioServerParameters(
        command=str(skillgate.program),
        args=["mcp"],
        env=skillgate.env,
        cwd=skillgate.home,
    )
    extensions = [SkillsClientExtension()]
    async with Client(
        parameters, mode=mode, extensions=extensions, read_timeout_seconds=120
    ) as it:
        await check_tools_and_prompts(it, skillgate.home)
        if mode == "auto":
            await check_extension(it)
        print(
            f"ok: skillgate serves the Python client, on protocol {it.protocol_version}"
        )


def check_as_client(skillgate: Skillgate, transport: str, settings: str) -> None:
    write(
        skillgate.home / ".skillgate/settings.toml", f"[mcp_servers.py]\n{settings}\n"
    )
    report = skillgate.json("list")
    hidden = {
        entry["name"]: entry["disable_model_invocation"] for entry in report["skills"]
    }
    expect(
        hidden == {"py:ship": False, "py:review-code": True},
        "a skill and a prompt",
        report,
    )
    shown = skillgate.json("show", "py:review-code", "main.rs data races")
    expect_text("Review main.rs for data races.", shown["content"])
    expect_text(
        "the argument `file` is missing", skillgate.json("show", "py:review-code")
    )
    shown = skillgate.json("show", "py:ship", "v2")
    expect_text("Ship v2.", shown["content"])
    expect_text("a remote skill runs no commands", shown["content"])
    print(f"ok: the Python server supplies prompts and skills over {transport}")


def check_old_server(skillgate: Skillgate, python: str) -> None:
    args = json.dumps([str(SERVER.with_name("old_server.py"))])
    settings = f"[mcp_servers.old]\ncommand = {json.dumps(python)}\nargs = {args}\n"
    write(skillgate.home / ".skillgate/settings.toml", settings)
    expect_text("Greet everyone.", skillgate.json("show", "old:greet", "everyone"))
    print("ok: a server on an old SDK supplies its prompt")


def main(program: Path, scratch: Path) -> None:
    serving = Skillgate(program, scratch / "serving")
    add_skills(serving.home)
    asyncio.run(check_as_server(serving, "auto"))
    asyncio.run(check_as_server(serving, "legacy"))

    taking = Skillgate(program, scratch / "taking")
    more = "metadata:\n  version: '1.0'\n"
    write(
        scratch / "remote/ship/SKILL.md",
        skill("ship", "Ship $ARGUMENTS. !`true`", more),
    )
    args = [str(SERVER), str(scratch / "remote")]
    settings = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(args)}"
    check_as_client(taking, "stdio", settings)
    command = [sys.executable, *args, "--http"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline() if server.stdout else "")
            check_as_client(
                taking, "streamable HTTP", f"url = 'http://127.0.0.1:{port}/mcp'"
            )
        finally:
            server.kill()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.argv[1]).resolve()
        main(program, Path(folder))
        for python in sys.argv[2:]:
            old = Skillgate(program, Path(folder) / "old")
            check_old_server(old, os.path.abspath(python))
