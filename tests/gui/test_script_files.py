"""A script's `save` and its worker processes, in the window."""

import multiprocessing
from textwrap import dedent

import pytest
from helpers import GLIDER

START_METHODS = sorted({"spawn", "forkserver"} & set(multiprocessing.get_all_start_methods()))


def run_script(user, directory, source):
    path = directory / "script.py"
    path.write_text("import golly as g, os\n" + dedent(source))
    user.window.run_script(path)
    user.wait_until_idle()


@pytest.mark.parametrize(
    ("source", "title", "has_path"),
    [
        ("g.save('out.rle', 'rle')", "out.rle", True),
        ("g.save('out.rle', 'rle'); g.update(); g.setcell(7, 7, 1)", "*out.rle", False),
        ("g.save('out.rle', 'rle'); g.update(); os.remove('out.rle')", "*out.rle", False),
        ("g.save(g.getdir('temp') + 'out.rle', 'rle')", "*out.rle", False),
        ("g.clone(); g.new(''); g.dellayer()", "*board.mc", False),
    ],
)
def test_tab_has_path_only_if_file_matches_board(open_window, tmp_path, source, title, has_path):
    user = open_window(GLIDER)
    original_path = user.snapshot.path
    run_script(user, tmp_path, f"g.setcell(9, 9, 1); {source}")
    assert user.workspace.get_tab_title(user.workspace.active_tab) == title
    assert user.snapshot.path == (tmp_path / "out.rle" if has_path else None)
    user.press_keys("Ctrl+Z")
    assert (user.snapshot.path, user.cells) == (original_path, GLIDER)


def test_script_save_to_tab_file_causes_no_conflict(open_window, tmp_path):
    user = open_window(GLIDER)
    previous_digest = user.snapshot.file_digest
    run_script(user, tmp_path, "g.setcell(9, 9, 1); g.save(g.getpath(), 'mc')")
    assert not user.snapshot.is_modified
    assert user.snapshot.file_digest != previous_digest


def test_script_uses_process_pools_with_each_start_method(open_window, tmp_path):
    user = open_window(GLIDER)
    source = f"""
        import multiprocessing
        def add_population(x): return x + int(g.getpop())
        if __name__ == "__main__":
            for method in {START_METHODS}:
                with multiprocessing.get_context(method).Pool(1) as pool:
                    g.setcell(pool.apply_async(add_population, [10]).get(120), 0, 1)
    """
    run_script(user, tmp_path, source)
    assert user.cells == GLIDER | {(15 + index, 0) for index in range(len(START_METHODS))}
