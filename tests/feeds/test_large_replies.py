import asyncio
import os
import signal

import pytest

from forecaster.feeds import large_replies
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import feed_section


@pytest.fixture
def read(tmp_path):
    feed = feed_section(tmp_path, FORMATS, name="feed", format="counts-csv", url="counts.csv")

    def read(*votes):
        rows = "".join(f"mayor,{unit},Amber,{count}\n" for unit, count in enumerate(votes))
        return large_replies.read_apart(feed, [f"race,unit,candidate,votes\n{rows}".encode()])

    yield read
    large_replies._close_waiting()


def votes_of(reading):
    return asyncio.run(reading).counts.votes.tolist()


def waiting():
    return [process._child.pid for process in large_replies._waiting]


def test_one_process_reads_reply_after_reply_and_mixes_none_up(read):
    assert votes_of(read(*[7] * 5000)) == [7] * 5000
    (first,) = waiting()
    assert "votes 'many' is not a number" in str(asyncio.run(read("many")))
    assert (votes_of(read(1, 2)), waiting()) == ([1, 2], [first])


def test_replies_read_at_once_each_get_their_own_answer_and_one_process_stays(read):
    async def both():
        return await asyncio.gather(read(1), read(2))

    assert [reading.counts.votes.tolist() for reading in asyncio.run(both())] == [[1], [2]]
    assert len(waiting()) == 1


def test_a_process_that_died_while_waiting_costs_no_reply(read):
    votes_of(read(1))
    os.kill(*waiting(), signal.SIGKILL)
    os.waitid(os.P_PID, *waiting(), os.WEXITED | os.WNOWAIT)
    assert votes_of(read(2)) == [2]


def test_a_reading_that_hangs_is_ended_and_the_next_is_read(read, monkeypatch):
    votes_of(read(1))
    (hung,) = waiting()
    os.kill(hung, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(large_replies, "_LONGEST_READING", 0.1)
        assert "too much memory or time" in str(asyncio.run(read(2)))
    with pytest.raises(ProcessLookupError):
        os.kill(hung, 0)
    assert votes_of(read(3)) == [3]


def test_a_cancelled_reading_leaves_no_answer_for_the_next(read):
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(read(1), 0.01))
    assert (waiting(), votes_of(read(2))) == ([], [2])


def test_a_huge_reply_ends_its_process(read, monkeypatch):
    monkeypatch.setattr(large_replies, "_HUGE", 10)
    assert (votes_of(read(1)), waiting()) == ([1], [])
