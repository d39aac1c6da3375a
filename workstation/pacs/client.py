"""Choosing the client for a server."""

from workstation.pacs.query import Client
from workstation.pacs.settings import Protocol, Server


def connect(server: Server, ae_title: str) -> Client:
    """Nothing is sent yet. The libraries are slow to import, so each waits until it is needed."""
    if server.protocol is Protocol.WEB:
        from workstation.pacs.web import WebClient

        return WebClient(server)
    from workstation.pacs.dimse import DimseClient

    return DimseClient(server, ae_title)
