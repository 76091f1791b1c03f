"""Scytl's Clarity: the detailed XML, zipped or not, or else the JSON files. The settings file may follow either."""

from forecaster.election.errors import ForecasterError
from forecaster.feeds.collector import Collector
from forecaster.feeds.decoding import Record, from_json, is_markup, unpacked
from forecaster.feeds.readers.clarity.detail_xml import add_xml
from forecaster.feeds.readers.clarity.json_files import add_json
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.inputs.settings.feeds import NO_VOTE_TYPE


class _Details(Record):
    istestmode: bool | None = None
    isstate: bool | None = None


class _Settings(Record):
    electiondetails: _Details


class _SettingsFile(Record):
    settings: _Settings


def read(parts: Parts, source: str, options: Options) -> Reading:
    """`options["modes"]` names the files of single vote types, in their order among the parts."""
    found, details = Collector(source), _Details()
    documents, tables = [], []
    for part in (unpacked(part, source) for part in parts):
        if is_markup(part):
            documents.append(part)
        elif b'"electiondetails"' in part:
            details = from_json(part, source, _SettingsFile).settings.electiondetails
        else:
            tables.append(part)
    if len(documents) > 1:
        raise ForecasterError(f"{source} has more than one detail.xml; each county or state is a feed of its own.")
    if documents:
        add_xml(found, documents[0], bool(details.istestmode))
    elif tables:
        modes = [name for name in options.get("modes", ()) if not NO_VOTE_TYPE.search(name)]
        add_json(found, tables, modes, details.isstate is False, bool(details.istestmode))
    else:
        raise ForecasterError(f"{source} holds only Clarity's settings, and no votes; give detailxml.zip.")
    # The summary can be read without the table of places, and then says nothing of them.
    return found.reading(options, is_whole=bool(documents) or len(tables) > 1)
