"""The client against real Orthanc and dcmtk."""

import logging
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from pydicom import dcmread, uid

from tests.pacs.servers import VIEWS, free_port, write_study
from workstation.pacs.client import connect
from workstation.pacs.passwords import keep_password
from workstation.pacs.query import Query
from workstation.pacs.retrieve import retrieve, unfinished
from workstation.pacs.settings import NetworkError, Protocol

NAMES = ["<b>O'Brien</b>^1+1", "../x", "de la Cruz^Ana", "Иванова^Анна", "山田^花子"]


def client_of(pacs, protocol, title="BREAST_WS"):
    server = pacs.server(protocol)
    if server.user:
        keep_password(server, pacs.password)
    return connect(server, title)


@pytest.mark.parametrize("protocol", [Protocol.GET, Protocol.WEB])
def test_names_are_found_as_typed_and_never_logged(archive, protocol, tmp_path, caplog):
    pacs = archive("orthanc")
    client = client_of(pacs, protocol)
    caplog.set_level(logging.INFO)
    for name in NAMES:
        tags = {"PatientName": name, "SpecificCharacterSet": "ISO_IR 192"}
        study_uid, files = write_study(tmp_path, views=VIEWS[:1], **tags)
        pacs.put(files)
        found = client.find(Query(name=name.replace("^", ", ")))
        assert study_uid in [study.uid for study in found]
        assert {study.patient.name for study in found} == {name}
    assert "Brien" not in caplog.text


@pytest.mark.parametrize("protocol", [Protocol.GET, Protocol.WEB])
def test_dates_and_modality_narrow_a_query(archive, protocol, tmp_path):
    pacs = archive("orthanc")
    person = {"PatientID": f"dates-{protocol}", "views": VIEWS[:1]}
    _, old = write_study(tmp_path / "old", StudyDate="20190301", **person)
    recent_uid, recent = write_study(tmp_path / "new", StudyDate="20240301", **person)
    pacs.put(old + recent)
    client = client_of(pacs, protocol)
    query = Query(patient_id=person["PatientID"], modality="mg", since=date(2020, 1, 1))
    (study,) = client.find(query)
    assert (study.uid, study.date, study.files) == (recent_uid, date(2024, 3, 1), 1)
    assert client.find(replace(query, modality="US")) == []


@pytest.mark.parametrize("protocol", [Protocol.GET, Protocol.WEB])
def test_compressed_images_arrive_as_they_are_held(archive, protocol, spool, tmp_path):
    pacs = archive("orthanc")
    study_uid, files = write_study(tmp_path, views=VIEWS[:1], syntax=uid.JPEG2000Lossless)
    pacs.put(files)
    retrieve(client_of(pacs, protocol), "PACS", study_uid, spool)
    (arrived,) = map(dcmread, spool.arrived())
    assert arrived.file_meta.TransferSyntaxUID == uid.JPEG2000Lossless
    assert np.array_equal(arrived.PixelData, dcmread(files[0]).PixelData)


def test_a_study_that_the_server_lacks_is_an_error(archive, spool):
    with pytest.raises(NetworkError, match="does not hold"):
        retrieve(client_of(archive("orthanc"), Protocol.GET), "PACS", "1.2.3", spool)
    assert not unfinished(spool)


def test_a_wrong_password_is_named(archive):
    server = archive("orthanc").server(Protocol.WEB)
    keep_password(server, "mistyped")
    with pytest.raises(NetworkError, match="refused the user or the password"):
        connect(server, "BREAST_WS").echo()


def test_a_refused_title_is_named(archive):
    with pytest.raises(NetworkError, match="refused STRANGER"):
        client_of(archive("dcmtk"), Protocol.GET, "STRANGER").echo()


@pytest.mark.parametrize("protocol", [Protocol.GET, Protocol.WEB])
def test_a_stopped_server_is_an_error_not_an_empty_list(archive, protocol):
    server = replace(archive("orthanc").server(protocol, free_port()), user="")
    with pytest.raises(NetworkError, match="cannot be reached") as caught:
        connect(server, "BREAST_WS").find(Query(name="Secretname"))
    assert "Secretname" not in str(caught.value)
