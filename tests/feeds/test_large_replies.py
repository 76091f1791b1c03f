import asyncio
import multiprocessing
import os
import signal

import pytest

from forecaster.feeds.formats import FORMATS
from forecaster.feeds.large_replies import ParserPool
from forecaster.inputs.config import feed_section


@pytest.fixture
def reader(tmp_path):
    """Makes a pool, and gives a function that reads a table of these votes through it."""
    feed, pools = feed_section(tmp_path, FORMATS, name="feed", format="counts-csv", url="counts.csv"), []

    def reader(**limits):
        pools.append(pool := ParserPool(**limits))
        header = "race,unit,candidate,votes\n"
        return lambda *votes: pool.read(
            feed, [(header + "".join(f"r,{at},Amber,{n}\n" for at, n in enumerate(votes))).encode()]
        )

    yield reader
    for pool in pools:
        pool.close()
    assert not waiting()


def votes_of(reading):
    return asyncio.run(reading).counts.votes.tolist()


def waiting():
    return [process.pid for process in multiprocessing.active_children()]


def test_one_process_reads_reply_after_reply_and_mixes_none_up(reader):
    read = reader()
    assert votes_of(read(*[7] * 50_000)) == [7] * 50_000
    (first,) = waiting()
    assert "Feed 'feed'" in (problem := str(asyncio.run(read("many")))) and "votes 'many' is not a number" in problem
    assert (votes_of(read(1, 2)), waiting()) == ([1, 2], [first])


def test_replies_read_at_once_each_get_their_own_answer_and_one_process_stays(reader):
    async def three(read):
        return await asyncio.gather(read(1), read(2), read(3))

    assert [reading.counts.votes.tolist() for reading in asyncio.run(three(reader()))] == [[1], [2], [3]]
    assert len(waiting()) == 1


def test_a_process_that_died_while_waiting_costs_no_reply(reader):
    votes_of((read := reader())(1))
    (idle,) = waiting()
    os.kill(idle, signal.SIGKILL)
    os.waitid(os.P_PID, idle, os.WEXITED | os.WNOWAIT)
    assert votes_of(read(2)) == [2]


def test_a_reading_that_hangs_is_ended_and_the_next_is_read(reader):
    votes_of((read := reader(timeout=8))(1))
    (hung,) = waiting()
    os.kill(hung, signal.SIGSTOP)
    assert "too much memory or time" in str(asyncio.run(read(2)))
    with pytest.raises(ProcessLookupError):
        os.kill(hung, 0)
    assert votes_of(read(3)) == [3]


def test_a_cancelled_reading_leaves_no_answer_for_the_next(reader):
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for((read := reader())(1), 0.01))
    assert (waiting(), votes_of(read(2))) == ([], [2])


def test_a_huge_reply_ends_its_process(reader):
    assert (votes_of(reader(huge=10)(1)), waiting()) == ([1], [])
