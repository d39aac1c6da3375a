"""TLS 1.2 or later, always verified."""

import socket
import ssl
from typing import Any

from workstation.pacs.settings import CONNECT_TIMEOUT_S, NetworkError, Server, Tls


class _LateHandshake(ssl.SSLContext):
    """Shakes hands on the connection's own thread, so a silent caller holds up no other."""

    def wrap_socket(self, sock: socket.socket, *_: Any, **__: Any) -> ssl.SSLSocket:
        return super().wrap_socket(sock, server_side=True, do_handshake_on_connect=False)


def _load(context: ssl.SSLContext, tls: Tls) -> ssl.SSLContext:
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        if tls.authority:
            context.load_verify_locations(tls.authority)
        if tls.certificate:
            # Without a password OpenSSL would ask on the terminal for that of an encrypted key.
            context.load_cert_chain(tls.certificate, tls.key or None, password="")
    except OSError as error:
        raise NetworkError(
            f"The TLS files cannot be used ({error.strerror}). "
            "They must be PEM files, and the key unencrypted."
        ) from error
    return context


def client_context(tls: Tls) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not tls.authority:
        context.load_default_certs()
    return _load(context, tls)


def server_context(tls: Tls) -> ssl.SSLContext:
    """With an authority, callers must show a certificate that it signed."""
    context = _LateHandshake(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_REQUIRED if tls.authority else ssl.CERT_NONE
    return _load(context, tls)


def explain_failure(server: Server) -> NetworkError:
    """Connect once more to learn why a connection failed: the DICOM libraries do not say."""
    host, port = server.endpoint
    try:
        with socket.create_connection((host, port), CONNECT_TIMEOUT_S) as connection:
            if server.encrypted:
                client_context(server.tls).wrap_socket(connection, server_hostname=host).close()
    except ssl.SSLCertVerificationError as error:
        reason = f"has a certificate that is not trusted: {error.verify_message.rstrip('.')}"
    except ssl.SSLError as error:
        reason = f"did not complete the TLS handshake ({error.reason})"
    except OSError as error:
        reason = f"cannot be reached at {host}:{port}: {error.strerror or error}"
    else:
        reason = "closed the connection or stopped answering"
    return NetworkError(f"{server.name} {reason}.")
