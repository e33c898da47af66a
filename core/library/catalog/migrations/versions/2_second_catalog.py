"""Format 2."""

from alembic import op

revision = "2"
down_revision = "1"

STATEMENTS = """
ALTER TABLE studies ADD COLUMN next_model_names JSON;
ALTER TABLE studies ADD COLUMN visit_basis TEXT NOT NULL DEFAULT 'age';
ALTER TABLE studies ADD COLUMN visits JSON NOT NULL DEFAULT '[]';
ALTER TABLE studies ADD COLUMN private_attributes JSON NOT NULL DEFAULT '{}';
ALTER TABLE studies ADD COLUMN sharing_key TEXT NOT NULL DEFAULT '';
UPDATE studies SET sharing_key = lower(hex(randomblob(32)));
CREATE TABLE freezes (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    hubbub_version TEXT NOT NULL,
    sessions INTEGER NOT NULL,
    models JSON NOT NULL,
    unscored JSON NOT NULL,
    last_withdrawal INTEGER NOT NULL,
    erased JSON NOT NULL,
    catalog BLOB NOT NULL,
    FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_freezes_study_id ON freezes (study_id);
ALTER TABLE families ADD COLUMN visit_attributes JSON NOT NULL DEFAULT '{}';
ALTER TABLE families ADD COLUMN notes TEXT NOT NULL DEFAULT '';
CREATE TABLE goals (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    family_id INTEGER NOT NULL,
    measure TEXT NOT NULL,
    hours JSON NOT NULL,
    start DATE NOT NULL,
    direction TEXT NOT NULL,
    target FLOAT,
    routine TEXT NOT NULL,
    "plan" TEXT NOT NULL,
    "end" DATE,
    FOREIGN KEY(family_id) REFERENCES families (id) ON DELETE CASCADE
);
CREATE INDEX ix_goals_family_id ON goals (family_id);
ALTER TABLE recordings ADD COLUMN other_version TEXT NOT NULL DEFAULT '';
ALTER TABLE recordings ADD COLUMN opening_print TEXT;
CREATE INDEX ix_recordings_opening_print ON recordings (opening_print);
ALTER TABLE sessions ADD COLUMN no_signal JSON NOT NULL DEFAULT '[]';
ALTER TABLE sessions ADD COLUMN decision TEXT NOT NULL DEFAULT 'undecided';
ALTER TABLE sessions ADD COLUMN decision_reason TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN decided_by TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN decided_at DATETIME;
ALTER TABLE withdrawals ADD COLUMN opening_print TEXT;
CREATE TABLE tracks (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    source TEXT NOT NULL,
    simulated BOOLEAN NOT NULL,
    unit TEXT NOT NULL,
    states JSON NOT NULL,
    first_s FLOAT NOT NULL,
    last_s FLOAT NOT NULL,
    step_s FLOAT NOT NULL,
    origin DATETIME,
    timezone TEXT NOT NULL,
    offset_s FLOAT NOT NULL,
    drift FLOAT NOT NULL,
    withdrawn JSON NOT NULL,
    FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_tracks_study_id ON tracks (study_id);
CREATE TABLE track_links (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    track_id INTEGER NOT NULL,
    recording_id INTEGER NOT NULL,
    onset_s FLOAT NOT NULL,
    offset_s FLOAT,
    shift_s FLOAT NOT NULL,
    FOREIGN KEY(track_id) REFERENCES tracks (id) ON DELETE CASCADE,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE INDEX ix_track_links_track_id ON track_links (track_id);
CREATE INDEX ix_track_links_recording_id ON track_links (recording_id);
CREATE TABLE withdrawal_notes (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    withdrawal_id INTEGER NOT NULL,
    recording_id INTEGER NOT NULL,
    note TEXT NOT NULL,
    FOREIGN KEY(withdrawal_id) REFERENCES withdrawals (id) ON DELETE CASCADE,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE INDEX ix_withdrawal_notes_withdrawal_id ON withdrawal_notes (withdrawal_id);
CREATE INDEX ix_withdrawal_notes_recording_id ON withdrawal_notes (recording_id)
"""

# Format 1 knew an import only by its file's name. The log entry after its labels tells namesakes apart.
LABEL_IMPORTS = """
CREATE TABLE label_imports (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    person TEXT NOT NULL,
    imported_at DATETIME NOT NULL,
    FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_label_imports_study_id ON label_imports (study_id);
CREATE INDEX entries ON activity (subject, at);
CREATE TABLE origins AS SELECT labels.id AS label_id, study_id, source, created_at, coalesce((
    SELECT entry.id FROM activity AS entry INDEXED BY entries
    WHERE subject = source AND at >= created_at AND action = 'labelled'
    AND entry.study_id = recordings.study_id
    ORDER BY at LIMIT 1
), 0) AS entry_id FROM labels JOIN recordings ON recordings.id = recording_id WHERE source != '';
CREATE TABLE numbered AS SELECT study_id, source, entry_id, min(created_at) AS at,
    row_number() OVER (ORDER BY min(label_id)) AS id FROM origins GROUP BY study_id, source, entry_id;
INSERT INTO label_imports SELECT numbered.id, numbered.study_id, source, coalesce(user, ''), numbered.at
    FROM numbered LEFT JOIN activity ON activity.id = entry_id;
CREATE TABLE new_labels (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    recording_id INTEGER NOT NULL,
    task TEXT NOT NULL,
    label TEXT NOT NULL,
    onset_s FLOAT NOT NULL,
    offset_s FLOAT NOT NULL,
    coder TEXT NOT NULL,
    queue TEXT NOT NULL,
    import_id INTEGER,
    created_at DATETIME NOT NULL,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE,
    FOREIGN KEY(import_id) REFERENCES label_imports (id) ON DELETE CASCADE
);
UPDATE sqlite_sequence SET name = 'new_labels' WHERE name = 'labels';
INSERT INTO new_labels
    SELECT labels.id, recording_id, task, label, onset_s, offset_s, coder, queue, numbered.id,
    labels.created_at FROM labels LEFT JOIN origins ON label_id = labels.id LEFT JOIN numbered ON
    (numbered.study_id, numbered.source, numbered.entry_id) =
    (origins.study_id, origins.source, origins.entry_id);
DROP TABLE labels;
ALTER TABLE new_labels RENAME TO labels;
CREATE INDEX ix_labels_recording_id ON labels (recording_id);
CREATE INDEX ix_labels_import_id ON labels (import_id);
DROP TABLE origins;
DROP TABLE numbered;
DROP INDEX entries
"""


def upgrade() -> None:
    for statement in f"{STATEMENTS};{LABEL_IMPORTS}".split(";"):
        op.execute(statement)
