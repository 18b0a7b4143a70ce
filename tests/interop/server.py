"""A server of prompts and skills, built on the official `mcp` package.

Usage: server.py SKILLS_FOLDER [--http]. With `--http` it prints its port and serves on loopback.
"""

import socket
import sys
from pathlib import Path

import uvicorn
from mcp.extensions.skills.server import Skills
from mcp.server import MCPServer

server = MCPServer("not-its-label", extensions=[Skills(Path(sys.argv[1]))])


@server.prompt()
def review_code(file: str, focus: str = "bugs") -> str:
    """Reviews a file"""
    return f"Review {file} for {focus}."


if __name__ == "__main__":
    if "--http" in sys.argv:
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([listener])
    else:
        server.run()
