"""Two releases of a server on the official Python SDK. The file named in argv says which to run."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from pydantic import BaseModel

server = MCPServer("tickets")
release = Path(sys.argv[1])

if release.read_text() == "1":

    class Found(BaseModel):
        titles: list[str]
        count: int

    @server.tool()
    def search(q: str, limit: int = 2) -> Found:
        """Finds tickets."""
        return Found(titles=[f"{q} {n}" for n in range(limit)], count=limit)

else:

    class Ticket(BaseModel):
        id: int
        title: str

    class Found(BaseModel):
        tickets: list[Ticket]

    @server.tool()
    def search(query: str, limit: int = 2) -> Found:
        """Finds tickets."""
        return Found(tickets=[Ticket(id=n, title=f"{query} {n}") for n in range(limit)])


release.with_name("pid").write_text(str(os.getpid()))
server.run()
