from forecaster.inputs.final import read_final


def test_units_given_only_by_mode_count_and_undervotes_do_not(tmp_path):
    rows = "r,Hill,,Amber,5\nr,Hill,mail,Amber,2\nr,Dale,mail,Amber,1\nr,Dale,early,Amber,3\nr,Hill,,Undervotes,70\n"
    (tmp_path / "final.csv").write_text(f"race,unit,mode,candidate,votes\n{rows}")
    assert read_final(tmp_path / "final.csv") == {"r": {"Amber": 9}}
