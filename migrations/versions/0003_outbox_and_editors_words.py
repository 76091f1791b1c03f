"""Editors' public words, alerts that are quiet or translated, and the messages that are sent out."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade():
    op.add_column("decisions", sa.Column("words", sa.Text, nullable=False, server_default=""))
    op.add_column("alerts", sa.Column("leader", sa.Text, nullable=False, server_default=""))
    op.add_column("alerts", sa.Column("is_quiet", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("alerts", sa.Column("phrase", sa.Text, nullable=False, server_default=""))
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.BigInteger, "time"),
        *_required(sa.Text, "destination", "kind", "subject", "heading", "text", "link"),
    )
    op.create_table(
        "sends",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.BigInteger, "time"),
        *_required(sa.Text, "destination"),
        *_required(sa.Integer, "last_message"),
        *_required(sa.Text, "state"),
    )
    for table in ("outbox", "sends"):
        for action in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER {table}_no_{action} BEFORE {action} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
            )


def _required(kind, *names):
    return [sa.Column(name, kind, nullable=False) for name in names]
