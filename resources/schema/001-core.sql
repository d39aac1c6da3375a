-- Ids are never used twice, so a late result cannot land on another patient's row.

CREATE TABLE settings (
    -- no patient data
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE patients (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity TEXT NOT NULL,  -- Patient, as JSON
    id_key TEXT NOT NULL,  -- id and name as they are compared; empty for placeholders
    name_key TEXT NOT NULL
);
CREATE INDEX patients_by_id ON patients (id_key);
CREATE INDEX patients_by_name ON patients (name_key);

CREATE TABLE studies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    patient_key INTEGER NOT NULL REFERENCES patients (id) ON DELETE CASCADE,
    uid TEXT NOT NULL,
    date TEXT,
    description TEXT NOT NULL DEFAULT '',
    accession TEXT NOT NULL DEFAULT '',
    synthetic INTEGER NOT NULL DEFAULT 0,
    imported TEXT NOT NULL,
    origin TEXT NOT NULL DEFAULT '',  -- digest of the import's paths, to resume it
    birads TEXT NOT NULL DEFAULT '',
    signed INTEGER NOT NULL DEFAULT 0,
    suspicion REAL,
    breast_scores TEXT NOT NULL DEFAULT '{}',
    density TEXT NOT NULL DEFAULT '',
    -- The rest follows from the patient, the images and the findings: see worklist.refresh.
    status TEXT NOT NULL DEFAULT 'unread',
    state TEXT NOT NULL DEFAULT 'not-analysed',
    modality TEXT NOT NULL DEFAULT '',
    images INTEGER NOT NULL DEFAULT 0,
    marks INTEGER NOT NULL DEFAULT 0,
    label TEXT NOT NULL DEFAULT '',
    search TEXT NOT NULL DEFAULT ''  -- folded; starts with the label, so it also sorts by patient
);
CREATE INDEX studies_by_patient ON studies (patient_key);
CREATE INDEX studies_by_uid ON studies (uid);
-- One for each order of the worklist. Each holds every filter, so paging never reads the table.
CREATE INDEX worklist_arrival ON studies (id, status, state, modality, birads, date, search);
CREATE INDEX worklist_date ON studies (date, id, status, state, modality, birads, search);
CREATE INDEX worklist_suspicion
    ON studies (suspicion, id, status, state, modality, birads, date, search);
CREATE INDEX worklist_patient ON studies (search, id, status, state, modality, birads, date);

-- Counting would make start-up slower with every study.
CREATE TABLE totals (
    -- no patient data
    studies INTEGER NOT NULL
);
INSERT INTO totals VALUES (0);
CREATE TRIGGER count_study AFTER INSERT ON studies
BEGIN
    UPDATE totals SET studies = studies + 1;
END;
CREATE TRIGGER discount_study AFTER DELETE ON studies
BEGIN
    UPDATE totals SET studies = studies - 1;
END;

CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    hash TEXT NOT NULL UNIQUE,  -- SHA-256, and the file's name in the archive
    sop_uid TEXT NOT NULL,
    source_name TEXT NOT NULL,
    info TEXT NOT NULL,  -- ImageInfo from the header, as JSON, without the patient
    modality TEXT NOT NULL,  -- these three are the header's, or the reader's
    side TEXT NOT NULL,
    view TEXT NOT NULL,
    for_processing INTEGER NOT NULL,
    hidden INTEGER NOT NULL DEFAULT 0,  -- a FOR PROCESSING twin of a presentation image
    analysis_id INTEGER  -- the current one
);
CREATE INDEX images_by_study ON images (study_id);
CREATE INDEX images_by_uid ON images (sop_uid);
CREATE INDEX images_waiting ON images (id) WHERE analysis_id IS NULL AND hidden = 0;

CREATE TABLE documents (
    study_id INTEGER NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    sop_uid TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (study_id, sop_uid, kind, title)
);

CREATE TABLE corrections (
    id INTEGER PRIMARY KEY,
    image_id INTEGER NOT NULL REFERENCES images (id) ON DELETE CASCADE,
    field TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    reader TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE INDEX corrections_by_image ON corrections (image_id);

-- Source files already imported. A row outlives its image, so that a watched folder does not
-- bring a deleted patient back.
CREATE TABLE sources (
    -- no patient data
    fingerprint TEXT PRIMARY KEY,  -- digest of path, size and times
    image_id INTEGER REFERENCES images (id) ON DELETE SET NULL
) WITHOUT ROWID;
CREATE INDEX sources_by_image ON sources (image_id);

-- Archive files to remove, noted in the transaction that deletes their image.
CREATE TABLE discarded (
    -- no patient data
    hash TEXT PRIMARY KEY
);
CREATE TRIGGER discard_file AFTER DELETE ON images
BEGIN
    INSERT OR IGNORE INTO discarded VALUES (OLD.hash);
END;

CREATE TABLE analyses (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    image_id INTEGER NOT NULL REFERENCES images (id) ON DELETE CASCADE,
    status TEXT NOT NULL,
    model TEXT NOT NULL,
    score REAL,
    unfamiliar INTEGER NOT NULL,
    time TEXT NOT NULL,
    body TEXT NOT NULL  -- Analysis, as JSON, without its arrays
);
CREATE INDEX analyses_by_image ON analyses (image_id);

-- The current analysis's evidence map and embeddings, as a compressed NumPy archive.
CREATE TABLE evidence (
    image_id INTEGER PRIMARY KEY REFERENCES images (id) ON DELETE CASCADE,
    arrays BLOB NOT NULL
);

CREATE TABLE findings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    image_id INTEGER NOT NULL REFERENCES images (id) ON DELETE CASCADE,
    analysis_id INTEGER,  -- with `rank`, the candidate that it came from
    rank INTEGER,
    drawn INTEGER NOT NULL DEFAULT 0,
    model TEXT NOT NULL DEFAULT '',
    score REAL,
    agreed_score REAL,
    malignancy REAL,
    marked INTEGER NOT NULL DEFAULT 0,
    verdict TEXT NOT NULL DEFAULT 'undecided',
    reader TEXT NOT NULL DEFAULT '',
    decided TEXT,
    edited INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,  -- taken back by the reader, or replaced by a later analysis
    details TEXT NOT NULL DEFAULT '{}',
    touched INTEGER AS (drawn OR edited OR verdict != 'undecided' OR details != '{}'),
    suggested TEXT NOT NULL DEFAULT '{}',
    point TEXT NOT NULL,
    outline TEXT NOT NULL,
    embedding_name TEXT NOT NULL DEFAULT '',
    embedding BLOB  -- little-endian float32
);
CREATE INDEX findings_by_image ON findings (image_id);

CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding_id INTEGER NOT NULL REFERENCES findings (id) ON DELETE CASCADE,
    action TEXT NOT NULL,
    verdict TEXT NOT NULL,  -- after the action
    reader TEXT NOT NULL,
    time TEXT NOT NULL,
    model TEXT NOT NULL,
    before TEXT NOT NULL,  -- the changed columns of `findings`, as JSON
    after TEXT NOT NULL
);
CREATE INDEX history_by_finding ON history (finding_id);
CREATE TRIGGER history_is_not_changed BEFORE UPDATE ON history
BEGIN
    SELECT RAISE(ABORT, 'history is only appended');
END;
CREATE TRIGGER history_is_not_deleted BEFORE DELETE ON history
WHEN EXISTS (SELECT 1 FROM findings WHERE id = OLD.finding_id)
BEGIN
    SELECT RAISE(ABORT, 'history is only appended');
END;
