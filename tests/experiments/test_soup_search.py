import csv
import json
from collections import Counter

import pytest

from sparse_life import Simulation, SparseLifeError, census, load, loads, named_soup, search
from sparse_life.__main__ import main


def test_search_equals_sum_of_censuses_for_any_job_count():
    result = search(300, seed="k_shared", jobs=1)
    censuses = {f"k_shared{index}": census(named_soup(f"k_shared{index}")) for index in range(300)}
    assert result.objects == sum(
        (Counter(soup_census.objects) for soup_census in censuses.values()), Counter()
    )
    for apgcode, name in result.samples.items():
        assert name == next(
            soup for soup, soup_census in censuses.items() if apgcode in soup_census.objects
        )
    lifespans = sorted(
        ((soup_census.generation, name) for name, soup_census in censuses.items()), reverse=True
    )
    assert list(result.longest_lived.items())[:5] == [pair[::-1] for pair in lifespans[:5]]
    assert result.rarest[0] in census(result.soup(result.rarest[0])).objects
    assert search(300, seed="k_shared", jobs=3).to_csv() == result.to_csv()


def test_search_resumes_from_journal(tmp_path):
    journal = tmp_path / "soups"
    first_result = search(70, symmetry="d2_X", journal=journal)
    resumed_result = search(200, symmetry="D2_x", journal=journal)
    assert resumed_result.to_csv() == search(200, seed=first_result.seed, symmetry="D2_x").to_csv()
    with pytest.raises(SparseLifeError, match="200 soups of another search"):
        search(300, journal=journal)
    entry = json.loads(journal.read_text())
    corruptions = {"first_soups": {}}, {"counts": {"xs4_33": "many"}}, {"longest": [[None, 1]]}
    for text in (
        "{",
        *(
            json.dumps(entry | {"outcome": entry["outcome"] | corruption})
            for corruption in corruptions
        ),
    ):
        journal.write_text(text)
        with pytest.raises(SparseLifeError, match="not the journal"):
            search(300, symmetry="D2_x", journal=journal)


def test_search_labels_explosive_soups():
    assert search(20, rule="B2/S").objects == {"zz_EXPLOSIVE": 20}


def test_object_commands_write_expected_output(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run_command(line, expected_status=0):
        assert main(line.split()) == expected_status
        return capfd.readouterr().out

    report = json.loads(run_command("search --soups 50 --seed =x --save soups -o out.csv --json"))
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert {row["apgcode"]: int(row["count"]) for row in rows} == report["objects"]
    assert (report["soups"], rows[0]["seed"]) == (50, "'=x")
    longest_lived_name = next(iter(report["longest_lived"]))
    assert load(f"soups/_{longest_lived_name[1:]}.rle").pattern == named_soup(longest_lived_name)
    assert loads(run_command(f"soup --named {longest_lived_name} -o -")).pattern == named_soup(
        longest_lived_name
    )
    assert not (tmp_path / "out.csv.soups").exists()
    run_command("search --soups 5 --rule WireWorld -o out.csv", expected_status=2)

    assert json.loads(run_command("census r-pentomino --json"))["generation"] == 1103
    assert json.loads(run_command("find block gosper-gun --json"))["count"] == 2
    assert loads(run_command("find block gosper-gun --replace xs0_ -o -")).population == 28
    ponds = [
        json.loads(line)
        for line in run_command("collide glider glider --makes pond --json").splitlines()
    ]
    assert census(loads(ponds[0]["rle"])).objects == ponds[0]["objects"] == {"xs8_6996": 1}
    assert json.loads(run_command("identify pulsar --json"))["name"] == "pulsar"
    assert loads(run_command("run glider -g 4 -o -")).pattern == load("glider").pattern.translate(
        1, 1
    )


def test_search_labels_only_unsettled_soups_as_replicators():
    result = search(400, seed="k_shared", rule="HighLife", jobs=1)
    censuses = [
        census(Simulation(named_soup(f"k_shared{index}"), "HighLife")) for index in range(400)
    ]
    settled_counts = sum(
        (Counter(soup_census.objects) for soup_census in censuses if soup_census.settled), Counter()
    )
    unsettled_count = sum(not soup_census.settled for soup_census in censuses)
    assert unsettled_count
    assert result.objects == settled_counts + Counter({"zz_REPLICATOR": unsettled_count})
