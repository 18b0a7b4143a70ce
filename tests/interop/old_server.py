"""A server on an old release of the Python `mcp` package, which dies of a method it does not know."""

from mcp.server.fastmcp import FastMCP  # type: ignore

server = FastMCP("old")


def greet(name: str) -> str:
    """Greets someone."""
    return f"Greet {name}."


server.prompt()(greet)
server.run()
