import multiprocessing

import first


def test_next(tmp_path):
    (tmp_path / "n").write_text("1")
    with multiprocessing.Manager() as manager:  # needs a socket and shared memory
        assert manager.Value("i", int((tmp_path / "n").read_text())).value + first.ONE == 2
