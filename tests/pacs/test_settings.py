import io

import keyring.backends.fail
import keyring.core
import pytest

from workstation.cli.main import main
from workstation.domain.errors import WorkstationError
from workstation.pacs.settings import NetworkSettings, Protocol, Receiving, Server, Tls


def test_settings_survive_a_restart(spool):
    server = Server("Архив", "[::1]:104", Protocol.MOVE, "PACS", "me", Tls(True, "ca.pem"))
    settings = NetworkSettings("ROOM2", (server,), Receiving(True, "::1", 104, ("A@::1",)))
    spool.save(settings)
    assert spool.settings() == settings


@pytest.mark.parametrize(("text", "message"), [("{", "damaged"), ('{"format": 2}', "newer")])
def test_unusable_settings_are_refused_untouched(spool, text, message, capsys):
    spool.folder.mkdir(parents=True)
    (spool.folder / "settings.json").write_text(text)
    assert main(["pacs", "add", "A", "pacs.invalid:104", "--ae-title", "A"]) == 1
    assert message in capsys.readouterr().err
    assert (spool.folder / "settings.json").read_text() == text


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (("pacs.invalid", Protocol.GET, "A"), "HOST:PORT"),
        (("pacs.invalid:99999", Protocol.GET, "A"), "HOST:PORT"),
        (("pacs.invalid:104", Protocol.GET, ""), "AE title"),
        (("pacs.invalid:104", Protocol.GET, "A", "me"), "only sent over TLS"),
        (("http://pacs.invalid", Protocol.WEB, "", "me"), "only sent over TLS"),
        (("http://pacs.invalid", Protocol.WEB, "", "", Tls(True)), "https"),
        (("https://me:pw@pacs.invalid", Protocol.WEB), "out of the address"),
        (("ftp://pacs.invalid:21", Protocol.WEB), "URL"),
    ],
)
def test_a_bad_server_is_refused(values, message):
    with pytest.raises(WorkstationError, match=message):
        Server("PACS", *values)


def add(monkeypatch, address, password):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\n"))
    return main(["pacs", "add", "Web", address, "--user", "me"])


def test_a_password_is_in_the_keyring_alone_and_for_one_address(home, passwords, monkeypatch):
    assert add(monkeypatch, "https://pacs.invalid", "hunter2") == 0
    assert list(passwords.values()) == ["hunter2"]
    assert not [f for f in home.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]
    assert add(monkeypatch, "https://other.invalid", "") == 1
    assert main(["pacs", "remove", "Web"]) == 0
    assert not passwords


def test_without_a_keyring_nothing_is_stored(spool, monkeypatch, capsys):
    monkeypatch.setattr(keyring.core, "_keyring_backend", keyring.backends.fail.Keyring())
    assert add(monkeypatch, "https://pacs.invalid", "hunter2") == 1
    assert "keyring" in capsys.readouterr().err
    assert not spool.settings().servers


def test_receiver_options_are_remembered_and_a_certificate_turns_tls_on(spool, tmp_path):
    (pem := tmp_path / "us.pem").touch()
    assert main(["pacs", "receive", "--save-only", "--caller", "A", "--cert", str(pem)]) == 0
    assert main(["pacs", "receive", "--save-only", "--port", "2762"]) == 0
    tls = Tls(True, certificate=str(pem.resolve()))
    assert spool.settings().receiving == Receiving(port=2762, callers=("A",), tls=tls)
