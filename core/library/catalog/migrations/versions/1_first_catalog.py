"""Format 1."""

from alembic import op

revision = "1"
down_revision = None

STATEMENTS = """
CREATE TABLE activity (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    at DATETIME NOT NULL,
    user TEXT NOT NULL,
    study_id INTEGER,
    action TEXT NOT NULL,
    subject TEXT NOT NULL
);
CREATE INDEX ix_activity_study_id ON activity (study_id);
CREATE TABLE revision (
    number INTEGER NOT NULL,
    last_broad INTEGER NOT NULL
);
CREATE TABLE studies (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    simulated BOOLEAN NOT NULL,
    model_names JSON NOT NULL,
    daytime_start_hour INTEGER NOT NULL,
    daytime_end_hour INTEGER NOT NULL,
    minimum_hours FLOAT NOT NULL,
    server_folders JSON NOT NULL,
    UNIQUE (name)
);
CREATE TABLE users (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    runs_library BOOLEAN NOT NULL,
    UNIQUE (name)
);
CREATE TABLE withdrawals (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    content_hash TEXT NOT NULL,
    sound_print TEXT NOT NULL,
    onset_s FLOAT NOT NULL,
    offset_s FLOAT NOT NULL
);
CREATE TABLE families (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    timezone TEXT NOT NULL,
    attributes JSON NOT NULL,
    UNIQUE (study_id, name),
    FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_families_study_id ON families (study_id);
CREATE TABLE memberships (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL,
    study_id INTEGER NOT NULL,
    role TEXT NOT NULL,
    may_listen BOOLEAN NOT NULL,
    UNIQUE (user_id, study_id),
    FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE,
    FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_memberships_study_id ON memberships (study_id);
CREATE INDEX ix_memberships_user_id ON memberships (user_id);
CREATE TABLE recordings (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL,
    content_hash TEXT NOT NULL,
    name TEXT NOT NULL,
    path BLOB NOT NULL,
    file_version TEXT NOT NULL,
    sound_print TEXT NOT NULL,
    duration_s FLOAT NOT NULL,
    notes JSON NOT NULL,
    UNIQUE (study_id, content_hash),
    FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
CREATE INDEX ix_recordings_sound_print ON recordings (sound_print);
CREATE INDEX ix_recordings_study_id ON recordings (study_id);
CREATE TABLE sign_ins (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER,
    token_hash TEXT NOT NULL,
    expires_at DATETIME NOT NULL,
    FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE,
    UNIQUE (token_hash)
);
CREATE INDEX ix_sign_ins_user_id ON sign_ins (user_id);
CREATE TABLE assignments (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    membership_id INTEGER NOT NULL,
    family_id INTEGER NOT NULL,
    FOREIGN KEY(membership_id) REFERENCES memberships (id) ON DELETE CASCADE,
    FOREIGN KEY(family_id) REFERENCES families (id) ON DELETE CASCADE
);
CREATE INDEX ix_assignments_family_id ON assignments (family_id);
CREATE INDEX ix_assignments_membership_id ON assignments (membership_id);
CREATE TABLE labels (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    recording_id INTEGER NOT NULL,
    task TEXT NOT NULL,
    label TEXT NOT NULL,
    onset_s FLOAT NOT NULL,
    offset_s FLOAT NOT NULL,
    coder TEXT NOT NULL,
    queue TEXT NOT NULL,
    source TEXT NOT NULL,
    created_at DATETIME NOT NULL,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE INDEX ix_labels_recording_id ON labels (recording_id);
CREATE TABLE sessions (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    family_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    start_source TEXT NOT NULL,
    attributes JSON NOT NULL,
    notes TEXT NOT NULL,
    flags JSON NOT NULL,
    added_by INTEGER,
    added_at DATETIME NOT NULL,
    revision INTEGER NOT NULL,
    FOREIGN KEY(family_id) REFERENCES families (id) ON DELETE CASCADE,
    FOREIGN KEY(added_by) REFERENCES users (id) ON DELETE SET NULL
);
CREATE INDEX ix_sessions_added_by ON sessions (added_by);
CREATE INDEX ix_sessions_family_id ON sessions (family_id);
CREATE INDEX ix_sessions_revision ON sessions (revision);
CREATE TABLE spans (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    recording_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    onset_s FLOAT NOT NULL,
    offset_s FLOAT NOT NULL,
    note TEXT NOT NULL,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE INDEX ix_spans_recording_id ON spans (recording_id);
CREATE TABLE jobs (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL,
    session_id INTEGER,
    requested_by INTEGER,
    kind TEXT NOT NULL,
    settings JSON NOT NULL,
    state TEXT NOT NULL,
    progress FLOAT NOT NULL,
    message TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    speed FLOAT,
    created_at DATETIME NOT NULL,
    started_at DATETIME,
    finished_at DATETIME,
    FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE,
    FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE,
    FOREIGN KEY(requested_by) REFERENCES users (id) ON DELETE SET NULL
);
CREATE INDEX ix_jobs_requested_by ON jobs (requested_by);
CREATE INDEX ix_jobs_session_id ON jobs (session_id);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_jobs_study_id ON jobs (study_id);
CREATE TABLE parts (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL,
    recording_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    onset_s FLOAT NOT NULL,
    offset_s FLOAT,
    start DATETIME,
    FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE,
    FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
CREATE INDEX ix_parts_recording_id ON parts (recording_id);
CREATE INDEX ix_parts_session_id ON parts (session_id);
INSERT INTO revision VALUES (0, 0)
"""


def upgrade() -> None:
    for statement in STATEMENTS.split(";"):
        op.execute(statement)
