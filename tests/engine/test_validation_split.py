import pytest

from benchmarks.altered_pages import filled_form, recompressed
from sparsedoc.config import load_config
from sparsedoc.engine.validation_split import cut_validation
from tests.dataset_registry.page_sets import names_in, read_pages

BRACKETS = [f"doc{letter} ({page}).png" for letter in "abcdefghij" for page in range(3)]
NUMBERED = [f"doc{letter}_{page}.png" for letter in "abcdefghij" for page in range(3)]
RUNNING = [f"scan_{page}.png" for page in range(30)]


@pytest.mark.parametrize(
    ("names", "recorded"),  # The validation pages were recorded from the first release.
    [
        (BRACKETS, {"docd (0).png", "docf (0).png", "doci (1).png"}),
        (NUMBERED, {"doci_0.png", "doci_1.png", "doci_2.png"}),
        (RUNNING, {"scan_0.png", "scan_19.png", "scan_29.png"}),
    ],
)
def test_version_1_gives_the_first_releases_pages(config, tmp_path, names, recorded):
    cfg = load_config(config, ["DATASETS.VAL_FRACTION", "0.1"])
    assert names_in(cut_validation(cfg, read_pages(tmp_path, names), version=1)[1]) == recorded


def test_documents_stay_whole_or_follow_the_users_pattern(config, tmp_path):
    dataset = read_pages(tmp_path, BRACKETS)
    _, val = cut_validation(load_config(config, ["DATASETS.VAL_FRACTION", "0.1"]), dataset)
    assert (len(val), len({name[:4] for name in names_in(val)})) == (3, 1)
    cfg = load_config(config, ["DATASETS.VAL_FRACTION", "0.3", "DATASETS.GROUP_BY", r"\d"])
    _, val = cut_validation(cfg, dataset)
    assert (len(val), len({name[4:] for name in names_in(val)})) == (10, 1)


def test_copies_under_other_names_stay_together(config, tmp_path):
    pages = [filled_form(number, template=number).reduce(2) for number in range(6)]
    named = {f"{letter}.png": page for letter, page in zip("abcdef", pages, strict=True)}
    named |= {f"{letter}.jpg": recompressed(page, 60) for letter, page in zip("uvwxyz", pages, strict=True)}
    _, val = cut_validation(load_config(config), read_pages(tmp_path, named))
    assert "".join(sorted(name[0] for name in names_in(val))) in ("au", "bv", "cw", "dx", "ey", "fz")
