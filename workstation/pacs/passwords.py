"""Servers' passwords, in the operating system's keyring and nowhere else."""

from contextlib import suppress

import keyring
from keyring.errors import KeyringError

from workstation.pacs.settings import NetworkError, Server

_SERVICE = "breast-workstation"
_NO_KEYRING = "The system keyring is missing or locked, and passwords are kept nowhere else."


def _account(server: Server) -> str:
    # Keyed by address, so that a changed address is never sent the old one's password.
    return f"{server.user}@{server.address}"


def password_of(server: Server) -> str:
    try:
        password = keyring.get_password(_SERVICE, _account(server))
    except KeyringError as error:
        raise NetworkError(_NO_KEYRING) from error
    if password is None:
        raise NetworkError(f"The keyring has no password for {server.name}. Enter it again.")
    return password


def keep_password(server: Server, password: str) -> None:
    try:
        keyring.set_password(_SERVICE, _account(server), password)
    except KeyringError as error:
        raise NetworkError(_NO_KEYRING) from error


def forget_password(server: Server) -> None:
    with suppress(KeyringError):
        keyring.delete_password(_SERVICE, _account(server))
