"""The schema as it is now. Any change needs a migration. Triggers keep all but `inbox` and `moments` append-only."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Moment(TypeDecorator[datetime]):
    """Microseconds since 1970, as SQLite's own dates drop their zone."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


metadata = MetaData()

# Replies wait here, safe from a crash, until they have been parsed.
inbox = Table(
    "inbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    Column("feed", Text, nullable=False),
    Column("format", Text, nullable=False),
    Column("status", Integer),
    Column("hash", Text, nullable=False),
    Column("rest", Text, nullable=False),
    Column("restarts", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# Raw replies and input files, compressed with zlib, by the SHA-256 of their bytes.
blobs = Table(
    "blobs",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# Each fetch that brought a change, failed or ended a failure, and otherwise one every five minutes.
fetches = Table(
    "fetches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    Column("feed", Text, nullable=False, index=True),
    Column("format", Text, nullable=False),
    Column("status", Integer),
    Column("hash", Text, ForeignKey("blobs.hash")),
    Column("rest", Text, nullable=False),  # the hashes of the reply's further parts, with spaces between
    Column("changed", Boolean, nullable=False),
    Column("problem", Text, nullable=False),
)

# Each reply that changed a count.
reports = Table(
    "reports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False, unique=True),
    Column("feed", Text, nullable=False),
    Column("fetch_id", Integer, ForeignKey("fetches.id")),
)

# What a reply newly said of its races, units and candidates: JSON, compressed with zlib.
sayings = Table(
    "sayings",
    metadata,
    Column("time", Moment, primary_key=True),
    Column("feed", Text, nullable=False),
    Column("races", LargeBinary, nullable=False),
)

# Each move of a race to another feed. It depends on the feeds' health, so it cannot be derived later.
moves = Table(
    "moves",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    Column("race", Text, nullable=False),
    Column("feed", Text, nullable=False),
)

# Each feed's own ids, numbered from 0 in the order that it first gave them.
lines = Table(
    "lines",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("line", Integer, primary_key=True),
    Column("race", Text, nullable=False),
    Column("unit", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("candidate", Text, nullable=False),
    sqlite_with_rowid=False,
)

# The lines that a report changed, unscreened.
counts = Table(
    "counts",
    metadata,
    Column("report_id", Integer, ForeignKey("reports.id"), primary_key=True),
    Column("line", Integer, primary_key=True),
    Column("party", Text, nullable=False),
    Column("votes", BigInteger, nullable=False),
    Column("expected_votes", Float),
    Column("precincts_reporting", Float),
    Column("precincts_total", Float),
    Column("status", Text, nullable=False),
    Column("stamp", Float),
    Column("test", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

# Each version of each input file. No hash: the file was removed.
inputs = Table(
    "inputs",
    metadata,
    Column("time", Moment, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("hash", Text, ForeignKey("blobs.hash")),
)

# Editors' decisions, and the daemon's receipts, which put those before them into effect.
decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    Column("kind", Text, nullable=False),
    Column("race", Text, nullable=False),
    Column("unit", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("candidate", Text, nullable=False),
    Column("number", Float),
    Column("editor", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("words", Text, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("candidate", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("mark", Text, nullable=False),
    Column("leader", Text, nullable=False),
    Column("is_quiet", Boolean, nullable=False),
    Column("phrase", Text, nullable=False),  # how its text was made, as JSON; empty in one from an earlier format
)

# Each alert once for each destination that is to get it, stored together with the alert.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    Column("destination", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("heading", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("link", Text, nullable=False),
)

# Each send of a destination's messages up to `last_message`: a row as it begins, and another if it is known to arrive.
sends = Table(
    "sends",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Moment, nullable=False),
    Column("destination", Text, nullable=False),
    Column("last_message", Integer, nullable=False),
    Column("state", Text, nullable=False),
)

# Each race's thinned history, so that a restart need not read `forecasts`. `figures` are doubles, a row a name.
moments = Table(
    "moments",
    metadata,
    Column("race", Text, primary_key=True),
    Column("seconds", Float, primary_key=True),
    Column("remaining", Float, nullable=False),
    Column("names", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("figures", LargeBinary, nullable=False),
)

# The forecast table's rows for the races that changed, or for all after a start: CSV compressed with zlib.
forecasts = Table(
    "forecasts",
    metadata,
    Column("time", Moment, primary_key=True),
    Column("changes", LargeBinary, nullable=False),
)
