import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from dataset_registry import read_dataset
from sparsedoc.evaluation import scoring
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.resampling import Resampler
from sparsedoc.evaluation.thresholds import choose_thresholds
from sparsedoc.inference.detections import Detections
from tests.helpers import edit_json, write_coco


def score(truth, raw, thresholds, classes=None, mapping=()):
    return scoring.score(
        Evaluation.from_detections(truth, raw, classes or truth.classes, thresholds, mapping)
    )


def detections(*rows):
    """From (x0, y0, x1, y1, score, label) rows."""
    table = np.array(rows, float).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int))


@pytest.mark.parametrize("seed", range(4))
def test_ap_equals_pycocotools_with_ties_crowds_and_empty_pages(tmp_path, seed):
    random, classes = np.random.default_rng(seed), ("a", "b", "absent")
    pages = {
        f"{page}.png": [
            (classes[random.integers(2)], random.integers(5, 100, 4).tolist())
            for _ in range(random.integers(6))
        ]
        for page in range(25)
    }
    ids = (7 * random.permutation(26)).tolist()

    def scramble(coco):
        coco["info"] = {}
        for image in coco["images"]:
            image["id"] = ids[image["id"]]
        for annotation in coco["annotations"]:
            annotation.update(image_id=ids[annotation["image_id"]], iscrowd=int(random.random() < 0.15))

    path = edit_json(write_coco(tmp_path, pages, classes), scramble)
    raw, listed = [], []
    for number, objects in enumerate(pages.values(), 1):
        guesses = [(classes.index(name), box + random.integers(-4, 5, 4)) for name, box in objects * 2]
        guesses += [
            (random.integers(3), random.integers(5, 100, 4)) for _ in range(random.choice([0, 3, 350]))
        ]
        rows = [(*box[:2], *(box[:2] + box[2:]), random.integers(1, 9) / 10, label) for label, box in guesses]
        raw.append(detections(*rows))
        listed += [
            {"image_id": ids[number], "category_id": int(label) + 1, "bbox": box.tolist(), "score": row[4]}
            for (label, box), row in zip(guesses, rows, strict=True)
        ]
    truth = COCO(path)
    reference = COCOeval(truth, truth.loadRes(json.loads(json.dumps(listed))), "bbox")
    reference.evaluate(), reference.accumulate(), reference.summarize()
    ours = score(read_dataset(path), raw, [0.5] * 3)
    assert [ours["AP"], ours["AP50"], ours["AP75"]] == pytest.approx(100 * reference.stats[:3], abs=1e-6)
    assert ours["classes"]["b"]["AP"] == pytest.approx(
        100 * reference.eval["precision"][:, :, 1, 0, 2].mean(), abs=1e-6
    )
    assert ours["classes"]["absent"]["AP"] is None

    # Resampling's own arithmetic, against scoring the chosen pages afresh.
    dataset, chosen = read_dataset(path), np.flatnonzero(random.random(25) < 0.6)
    Evaluation.from_detections(dataset, raw, classes, [0.5] * 3).save(tmp_path / "saved.npz")
    resampled = Resampler(Evaluation.load(tmp_path / "saved.npz")).figures(
        2 * np.bincount(chosen, minlength=25)
    )
    afresh = score(dataset.take(chosen), [raw[page] for page in chosen], [0.5] * 3)
    assert resampled == pytest.approx(
        [afresh[name] for name in ("AP", "AP50", "AP75", "weighted_F1")], abs=1e-6
    )


def test_f1_on_a_case_worked_out_on_paper(tmp_path):
    table = ("table", (0, 0, 100, 100))
    truth = read_dataset(
        write_coco(tmp_path, {"a.png": [table], "b.png": [table], "c.png": [table], "d.png": []})
    )
    raw = [
        detections((0, 0, 100, 100, 0.9, 0), (0, 0, 100, 98, 0.8, 0)),  # Exact, and a repeat that is removed.
        detections((0, 0, 100, 70, 0.9, 0)),  # IoU of exactly 0.7.
        detections((0, 0, 100, 100, 0.4, 0)),  # Below the threshold: counts for AP only.
        detections((0, 0, 50, 50, 0.6, 0), (100, 100, 150, 150, 0.6, 0)),
    ]
    scores = score(truth, raw, [0.5])
    assert (scores["precision"]["0.70"], scores["recall"]["0.70"]) == pytest.approx((50, 200 / 3))
    assert (scores["F1"]["0.70"], scores["F1"]["0.75"]) == pytest.approx((400 / 7, 200 / 7))
    assert scores["weighted_F1"] == pytest.approx((1.3 * 400 / 7 + 1.7 * 200 / 7) / 3)
    assert scores["AP50"] > score(truth, [page.take(page.scores > 0.5) for page in raw], [0.5])["AP50"]


def test_no_detections_score_zero(tmp_path):
    truth = read_dataset(write_coco(tmp_path, {"a.png": [("table", (0, 0, 100, 100))]}))
    scores = score(truth, [detections()], [0.5])
    assert (scores["AP"], scores["weighted_F1"]) == (0, 0)


def test_each_class_gets_the_threshold_that_parts_right_from_wrong(tmp_path):
    objects = [("a", (0, 0, 50, 50)), ("b", (100, 0, 50, 50))]
    truth = read_dataset(write_coco(tmp_path, {f"{n}.png": objects for n in range(10)}, ("a", "b")))
    page = detections(
        (0, 0, 50, 50, 0.3, 0),
        (0, 90, 50, 140, 0.1, 0),
        (100, 0, 150, 50, 0.9, 1),
        (100, 90, 150, 140, 0.6, 1),
    )
    assert choose_thresholds(truth.classes, [truth], [[page] * 10]) == pytest.approx([0.2, 0.75], abs=0.03)


def test_a_model_is_scored_on_the_classes_it_shares_by_name(tmp_path):
    objects = [("text", (0, 100, 50, 50)), ("TABLE", (0, 0, 50, 50))]
    truth = read_dataset(write_coco(tmp_path, {"a.png": objects}, ("text", "TABLE")))
    scores = score(
        truth, [detections((0, 0, 50, 50, 0.9, 0), (60, 60, 90, 90, 1, 1))], [0.5, 0.5], ["table", "logo"]
    )
    assert scores["class_mapping"] == {"table": "TABLE"}
    assert scores["unscored_classes"] == {"model": ["logo"], "dataset": ["text"]}
    assert (scores["AP"], scores["weighted_F1"]) == pytest.approx((100, 100))


def test_a_mapping_can_score_two_of_a_models_classes_as_one(tmp_path):
    truth = read_dataset(
        write_coco(
            tmp_path, {"a.png": [("figure", (0, 0, 50, 50)), ("figure", (99, 0, 50, 50))]}, ("figure",)
        )
    )
    raw, classes = [detections((0, 0, 50, 50, 0.9, 0), (99, 0, 149, 50, 0.9, 1))], ["figure", "photo"]
    assert score(truth, raw, [0.5, 0.5], classes)["recall"]["0.50"] == 50
    assert score(truth, raw, [0.5, 0.5], classes, [("Photo", "Figure")])["recall"]["0.50"] == 100
