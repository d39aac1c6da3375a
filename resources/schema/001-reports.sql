CREATE TABLE reports (
    study_id INTEGER PRIMARY KEY REFERENCES studies (id) ON DELETE CASCADE,
    form TEXT NOT NULL,  -- ReportForm, as JSON
    right_category TEXT,
    left_category TEXT,
    signed_by TEXT,
    signed_at TEXT,
    frozen TEXT  -- the Report as it was signed, as JSON
);
CREATE TRIGGER signed_report_is_not_changed BEFORE UPDATE ON reports
WHEN OLD.signed_at IS NOT NULL
BEGIN
    SELECT RAISE(ABORT, 'a signed report is not changed');
END;
CREATE TRIGGER signed_report_is_not_deleted BEFORE DELETE ON reports
WHEN OLD.signed_at IS NOT NULL AND EXISTS (SELECT 1 FROM studies WHERE id = OLD.study_id)
BEGIN
    SELECT RAISE(ABORT, 'a signed report is not deleted');
END;

CREATE TABLE addenda (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    text TEXT NOT NULL,
    reader TEXT NOT NULL,
    time TEXT NOT NULL
);
CREATE INDEX addenda_by_study ON addenda (study_id);
CREATE TRIGGER addendum_is_not_changed BEFORE UPDATE ON addenda
BEGIN
    SELECT RAISE(ABORT, 'addenda are only appended');
END;

CREATE TABLE unsigned_addenda (
    study_id INTEGER PRIMARY KEY REFERENCES studies (id) ON DELETE CASCADE,
    text TEXT NOT NULL
);

-- A result holds for every finding of the lesion. A later row corrects an earlier one.
CREATE TABLE biopsies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding_id INTEGER NOT NULL REFERENCES findings (id) ON DELETE CASCADE,
    date TEXT NOT NULL,
    outcome TEXT NOT NULL,
    method TEXT NOT NULL DEFAULT '',
    diagnosis TEXT NOT NULL DEFAULT '',
    reader TEXT NOT NULL DEFAULT ''
);
CREATE INDEX biopsies_by_finding ON biopsies (finding_id);
