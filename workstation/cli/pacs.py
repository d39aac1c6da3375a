"""`workstation pacs`."""

import argparse
import getpass
import json
import signal
import sys
import threading
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path

from workstation.domain.errors import WorkstationError
from workstation.pacs.outbox import FIRST_WAIT_S, Send
from workstation.pacs.query import MOST_STUDIES, Query
from workstation.pacs.retrieve import unfinished
from workstation.pacs.settings import Protocol, Server, Tls
from workstation.reading.network import Filed, Network
from workstation.records.database import Database
from workstation.records.studies import find_study, load_study


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(work: object, name: str, summary: str, *words: str) -> argparse.ArgumentParser:
        made = actions.add_parser(name, help=summary, description=summary)
        made.set_defaults(work=work)
        for word in words:
            made.add_argument(word, metavar=word.upper())
        return made

    add = action(_add, "add", "set up a server at HOST:PORT or a DICOMweb URL", "server", "address")
    add.add_argument("--ae-title", default="", help="the server's; not for DICOMweb")
    add.add_argument("--move", action="store_true", help="retrieve by C-MOVE, not C-GET")
    add.add_argument("--user", default="", help="the password is asked for, or read from stdin")
    _tls_options(add)
    action(_remove, "remove", "forget a server and its password", "server")
    action(_servers, "servers", "list the servers")
    action(_echo, "echo", "check that a server answers", "server")
    query = action(_query, "query", "find studies on a server", "server")
    for option in ("--name", "--patient-id", "--accession", "--modality"):
        query.add_argument(option, default="")
    for option in ("--since", "--until"):
        query.add_argument(option, type=date.fromisoformat, metavar="YYYY-MM-DD")
    query.add_argument("--json", action="store_true")
    action(_retrieve, "retrieve", "fetch, file and analyse a study", "server", "study_uid")
    action(_send, "send", "send the results of a study in the database", "server", "study")
    queue = action(_queue, "queue", "list sends and unfinished retrieves")
    queue.add_argument("--retry", action="store_true", help="try the waiting sends now")
    queue.add_argument("--remove", metavar="ID", help="give up a send")
    receive = action(_receive, "receive", "file and analyse what arrives; options are remembered")
    receive.add_argument("--ae-title", help="this workstation's")
    receive.add_argument("--bind", metavar="IP", help="127.0.0.1 until you change it")
    receive.add_argument("--port", type=int)
    receive.add_argument("--caller", action="append", metavar="AE_TITLE[@IP]", help="repeatable")
    receive.add_argument("--save-only", action="store_true", help="store the options and exit")
    _tls_options(receive)


def _tls_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tls", action=argparse.BooleanOptionalAction)
    parser.add_argument("--ca", type=Path, metavar="PEM", help="who signed the peer's certificate")
    parser.add_argument("--cert", type=Path, metavar="PEM", help="this workstation's certificate")
    parser.add_argument("--key", type=Path, metavar="PEM", help="its private key")


def _tls(args: argparse.Namespace, stored: Tls) -> Tls:
    given = args.ca, args.cert, args.key
    kept = stored.authority, stored.certificate, stored.key
    paths = [str(new.resolve(True)) if new else old for new, old in zip(given, kept, strict=True)]
    return Tls((any(given) or stored.enabled) if args.tls is None else args.tls, *paths)


def run(args: argparse.Namespace) -> int:
    args.arrived = threading.Event()
    with Database() as db:
        network = Network(db, args.arrived.set, _warn)
        try:
            return int(args.work(args, db, network) or 0)
        finally:
            network.close()


def _warn(text: str) -> None:
    print(f"workstation: {text}", file=sys.stderr, flush=True)


def _row(*cells: object) -> None:
    """A peer's text cannot start a line of its own or drive the terminal."""
    texts = ("".join(c if c.isprintable() else " " for c in str(cell or "-")) for cell in cells)
    print("\t".join(texts), flush=True)


def _add(args: argparse.Namespace, _: Database, network: Network) -> None:
    dimse = Protocol.MOVE if args.move else Protocol.GET
    protocol = Protocol.WEB if "://" in args.address else dimse
    server = Server(
        args.server, args.address, protocol, args.ae_title, args.user, _tls(args, Tls())
    )
    password = ""
    if args.user:
        password = getpass.getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    network.save_server(server, password)


def _remove(args: argparse.Namespace, _: Database, network: Network) -> None:
    network.remove_server(args.server)


def _servers(args: argparse.Namespace, _: Database, network: Network) -> None:
    for one in network.spool.settings().servers:
        _row(one.name, one.protocol, one.address, one.ae_title, one.user, one.encrypted and "TLS")


def _echo(args: argparse.Namespace, _: Database, network: Network) -> None:
    network.client(args.server).echo()
    print(f"{args.server} answers.")


def _query(args: argparse.Namespace, _: Database, network: Network) -> None:
    query = Query(args.name, args.patient_id, args.accession, args.modality, args.since, args.until)
    found = network.client(args.server).find(query)
    for one in found[:MOST_STUDIES]:
        if args.json:
            print(json.dumps(asdict(one), default=str))
        else:
            name, patient_id = one.patient.display_name, one.patient.patient_id
            _row(one.uid, name, patient_id, one.date, one.modalities, one.files, one.description)
    if len(found) > MOST_STUDIES:
        _warn(f"Only the first {MOST_STUDIES} studies are shown. Narrow the search.")


def _analyse(db: Database, filed: Filed) -> int:
    from workstation.analysis.catalogue import Catalogue
    from workstation.reading.analysing import analyse_stored

    for problem in filed.problems:
        _warn(problem)
    catalogue = Catalogue(db.folder / "models")
    for study_id in filed.study_ids:
        for image in load_study(db, study_id, evidence=False).images:
            if image.analysis is None:
                analyse_stored(db, catalogue, image.id)
        states = [image.state.display_name for image in load_study(db, study_id, False).images]
        _row(f"Study {study_id}", *states)
    return int(bool(filed.problems))


def _retrieve(args: argparse.Namespace, db: Database, network: Network) -> int:
    return _analyse(db, network.retrieve(args.server, args.study_uid))


def _show(send: Send) -> None:
    _row(send.id, send.server, send.patient_id or send.patient_name, send.state)


def _send(args: argparse.Namespace, db: Database, network: Network) -> int:
    queued = network.queue_results(find_study(db, args.study), args.server)
    _show(send := network.outbox.attempt(queued, network.client))
    return int(bool(send.left))


def _queue(args: argparse.Namespace, _: Database, network: Network) -> int:
    if args.remove:
        if args.remove not in [send.id for send in network.outbox.sends()]:
            raise WorkstationError(f"No send has the id {args.remove}.")
        network.outbox.remove(args.remove)
    tried = network.send_waiting(at_once=True) if args.retry else []
    for send in network.outbox.sends():
        _show(send)
    for one in unfinished(network.spool):
        _row(one.study_uid, one.server, one.patient_id or one.patient_name, one.state)
    return int(any(send.left for send in tried))


def _receive(args: argparse.Namespace, db: Database, network: Network) -> None:
    settings = network.spool.settings()
    stored = settings.receiving
    receiving = replace(
        stored,
        bind=args.bind or stored.bind,
        port=stored.port if args.port is None else args.port,
        callers=tuple(args.caller or stored.callers),
        tls=_tls(args, stored.tls),
    )
    title = args.ae_title or settings.ae_title
    network.save_receiving(title, receiving)
    if args.save_only:
        return
    network.listen(True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Receiving as {title} on {receiving.bind}:{receiving.port}", flush=True)
    while True:
        args.arrived.clear()
        try:
            _analyse(db, network.file_arrived())
            for send in network.send_waiting():
                _show(send)
        except (WorkstationError, OSError) as error:  # such as a full disk: the files stay spooled
            _warn(str(error))
        args.arrived.wait(FIRST_WAIT_S)
