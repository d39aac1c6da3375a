"""The servers that this workstation knows, and how it receives."""

import ipaddress
import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

from workstation.domain.errors import WorkstationError

TIMEOUT_S = 60
CONNECT_TIMEOUT_S = 10


class NetworkError(WorkstationError):
    """A peer or the way to it failed. The message holds no patient data."""


class AlreadyReceivingError(NetworkError):
    """Another process receives into the same spool."""


class Protocol(StrEnum):
    GET = "c-get"
    MOVE = "c-move"
    WEB = "dicomweb"

    @property
    def display_name(self) -> str:
        return "DICOMweb" if self is Protocol.WEB else f"DICOM, retrieve by {self.value.upper()}"


def _check_ae_title(title: str) -> None:
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", title) or title != title.strip():
        raise WorkstationError(
            f"“{title}” is not an AE title: 1 to 16 ASCII characters, without a backslash."
        )


def _ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        raise WorkstationError(f"“{text}” is not an IP address.") from None
    return getattr(address, "ipv4_mapped", None) or address


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or _ip(host).is_loopback
    except WorkstationError:
        return False


@dataclass(frozen=True)
class Tls:
    """Paths of PEM files. There is no way to turn verification off."""

    enabled: bool = False
    authority: str = ""  # who must have signed the peer's certificate
    certificate: str = ""  # our own
    key: str = ""  # empty if it is in the certificate's file


@dataclass(frozen=True)
class Server:
    name: str
    address: str  # HOST:PORT, or a DICOMweb root URL
    protocol: Protocol = Protocol.GET
    ae_title: str = ""
    user: str = ""  # the password is in the keyring
    tls: Tls = Tls()

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise WorkstationError("Give the server a name.")
        host, _ = self.endpoint
        if self.protocol is not Protocol.WEB:
            _check_ae_title(self.ae_title)
        elif self.tls.enabled and not self.encrypted:
            raise WorkstationError("With TLS, a DICOMweb address starts with https://.")
        if self.user and not self.encrypted and not _is_loopback(host):
            raise WorkstationError("A password is only sent over TLS. Turn TLS on, or use https.")

    def lost(self) -> NetworkError:
        return NetworkError(f"The connection to {self.name} was lost.")

    @property
    def encrypted(self) -> bool:
        if self.protocol is Protocol.WEB:
            return urlsplit(self.address).scheme == "https"
        return self.tls.enabled

    @property
    def endpoint(self) -> tuple[str, int]:
        web = self.protocol is Protocol.WEB
        form = "a URL such as https://pacs.example/dicom-web" if web else "HOST:PORT"
        try:
            parts = urlsplit(self.address if web else f"//{self.address}")
            port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        except (ValueError, KeyError):
            raise WorkstationError(f"The address must be {form}.") from None
        if parts.username is not None:
            raise WorkstationError("Leave the user and the password out of the address.")
        if not parts.hostname or (web and parts.scheme not in ("http", "https")):
            raise WorkstationError(f"The address must be {form}.")
        return parts.hostname, port


@dataclass(frozen=True)
class Receiving:
    enabled: bool = False
    bind: str = "127.0.0.1"
    port: int = 11112
    callers: tuple[str, ...] = ()  # "AE_TITLE", or "AE_TITLE@IP" to fix its address too
    tls: Tls = Tls()

    def __post_init__(self) -> None:
        _ip(self.bind)
        if not 0 < self.port < 65536:
            raise WorkstationError("A port is a number from 1 to 65535.")
        for title, address in self.allowed:
            _check_ae_title(title)
            if address:
                _ip(address)
        if self.enabled and not self.callers:
            raise WorkstationError("List at least one caller: the receiver accepts no others.")
        if self.tls.enabled and not self.tls.certificate:
            raise WorkstationError("To receive over TLS, give this workstation's certificate.")

    @property
    def allowed(self) -> list[tuple[str, str]]:
        parts = (caller.partition("@") for caller in self.callers)
        return [(title.strip(), address.strip()) for title, _, address in parts]

    def accepts(self, title: str, address: str) -> bool:
        return any(
            title == listed and (not fixed or _ip(fixed) == _ip(address))
            for listed, fixed in self.allowed
        )


@dataclass(frozen=True)
class NetworkSettings:
    ae_title: str = "BREAST_WS"
    servers: tuple[Server, ...] = ()
    receiving: Receiving = Receiving()

    def __post_init__(self) -> None:
        _check_ae_title(self.ae_title)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "NetworkSettings":
        servers = (
            Server(**one | {"protocol": Protocol(one["protocol"]), "tls": Tls(**one["tls"])})
            for one in stored["servers"]
        )
        ours = stored["receiving"]
        receiving = Receiving(
            **ours | {"callers": tuple(ours["callers"]), "tls": Tls(**ours["tls"])}
        )
        return cls(stored["ae_title"], tuple(servers), receiving)

    def server(self, name: str) -> Server:
        for server in self.servers:
            if server.name == name:
                return server
        raise NetworkError(f"No server named “{name}” is set up.")

    def without(self, name: str) -> "NetworkSettings":
        return replace(self, servers=tuple(one for one in self.servers if one.name != name))

    def including(self, server: Server) -> "NetworkSettings":
        servers = sorted([*self.without(server.name).servers, server], key=lambda one: one.name)
        return replace(self, servers=tuple(servers))
