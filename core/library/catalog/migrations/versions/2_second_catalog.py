"""Format 2."""

from alembic import op

revision = "2"
down_revision = "1"

STATEMENTS = """
ALTER TABLE studies ADD COLUMN next_model_names JSON;
ALTER TABLE recordings ADD COLUMN other_version TEXT NOT NULL DEFAULT '';
ALTER TABLE recordings ADD COLUMN opening_print TEXT;
CREATE INDEX ix_recordings_opening_print ON recordings (opening_print);
ALTER TABLE withdrawals ADD COLUMN opening_print TEXT;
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


def upgrade() -> None:
    for statement in STATEMENTS.split(";"):
        op.execute(statement)
