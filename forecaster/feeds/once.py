"""Fetches and reads one feed once, with no store."""

import asyncio
from dataclasses import replace

from forecaster.election.errors import ForecasterError
from forecaster.feeds.fetching.http import open_client
from forecaster.feeds.fetching.protocols import open_source
from forecaster.feeds.fetching.source import MOST_PAGES
from forecaster.feeds.parsing import read_reply
from forecaster.feeds.reading import Reading
from forecaster.feeds.reply import Reply, sentence
from forecaster.inputs.settings.feeds import FeedSection, SourceSection


def read_once(feed: FeedSection) -> Reading:
    return read_fetched(feed, fetch_once(feed))


def fetch_once(feed: SourceSection) -> Reply:
    """All the pages of a truncated reply come as its parts."""
    return asyncio.run(_fetch(feed))


def read_fetched(feed: FeedSection, reply: Reply) -> Reading:
    if reply.problem or not reply.parts:
        raise ForecasterError(sentence(feed.name, reply.problem or "has published nothing yet"))
    outcome = read_reply(feed, reply.parts)
    if isinstance(outcome, ForecasterError):
        raise outcome
    return outcome


async def _fetch(feed: SourceSection) -> Reply:
    async with open_client() as client:
        source = open_source(feed, client)
        whole = page = await source.fetch()
        for _ in range(MOST_PAGES):
            if not page.has_more:
                return page if page.problem else whole
            page = await source.fetch()
            whole = replace(whole, rest=(*whole.rest, *page.parts), warning=page.warning)
        return Reply(problem=f"gave a reply of more than {MOST_PAGES} pages")
