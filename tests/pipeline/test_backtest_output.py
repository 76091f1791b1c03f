def test_backtest_will_not_write_over_the_nights_own_counts(forecaster, tmp_path):
    counts = tmp_path / "counts.csv"
    table = "time,race,candidate,votes\n2030-11-06T01:00:00Z,r,A,5\n2030-11-06T01:00:00Z,r,B,3\n"
    counts.write_text(table)
    done = forecaster("backtest", tmp_path, "--out", counts)
    assert done.returncode == 1
    assert "night's own files" in done.stderr
    assert counts.read_text() == table
