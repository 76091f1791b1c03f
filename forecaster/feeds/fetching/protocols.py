"""How each format is published. One with no protocol is a single file."""

from collections.abc import Mapping

import httpx

from forecaster.feeds.fetching.ap_api import ApSource
from forecaster.feeds.fetching.clarity import ClaritySource
from forecaster.feeds.fetching.czech_volby import CzechSource
from forecaster.feeds.fetching.source import Source
from forecaster.inputs.settings.feeds import FeedSection, SourceSection

_PROTOCOLS: Mapping[str, type[Source[FeedSection]]] = {
    "ap-api": ApSource,
    "clarity": ClaritySource,
    "czech-volby": CzechSource,
}


def open_source(settings: SourceSection, client: httpx.AsyncClient) -> Source[SourceSection]:
    if isinstance(settings, FeedSection) and settings.format in _PROTOCOLS:
        return _PROTOCOLS[settings.format](settings, client)
    return Source(settings, client)
