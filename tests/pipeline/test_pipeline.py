import re
from dataclasses import replace

import pytest

from sparsedoc import Detector, starter
from sparsedoc.documents.document import PageRef
from sparsedoc.documents.opening import open_document
from sparsedoc.pipeline.pipeline import Pipeline
from sparsedoc.pipeline.stages.detect import Detect
from sparsedoc.schema.model_card import SelectionRules
from tests.helpers import ROOT
from tests.ink import inked_image, write_ink_model
from tests.pipeline.pages import Blots


def test_the_documented_stage_runs_after_two_models(ink_model):
    namespace = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)[1], namespace)
    runtimes = [Detector.load(ink_model).runtime, Blots()]
    stages = [*(Detect(runtime, runtime.card.thresholds) for runtime in runtimes), namespace["number"]]
    (page,) = Pipeline(stages, runtimes).run([PageRef(open_document(inked_image()), 1)])
    assert [(item["label"], item["id"]) for item in page.to_dict()["objects"]] == [("table", 0), ("stamp", 1)]
    assert page.objects[0].box == pytest.approx(page.objects[1].box, abs=1)
    assert page.draw().size == (800, 1200)


def test_the_card_says_whether_classes_may_overlap(tmp_path):
    model = write_ink_model(tmp_path / "a.onnx", selection={"any_class_iou": 1})
    (page,) = Detector.load(model).predict(inked_image())
    assert [item.label for item in page.objects] == ["table", "a/b <&>"]


def test_the_config_puts_selection_and_snapping_into_the_card(tmp_path):
    from sparsedoc.checkpoint.model_file import save_model
    from sparsedoc.checkpoint.weights import read_weights

    weights = read_weights(str(starter.WEIGHTS))
    settings = weights.info.settings | {"TEST.SELECTION.ANY_CLASS_IOU": 1.0, "TEST.SNAP_CLASSES": ["figure"]}
    settings |= {"TEST.TEXT_CLASSES": ["formula"], "TEST.READING_ORDER": True}
    save_model(tmp_path / "model.safetensors", weights.tensors, replace(weights.info, settings=settings))
    card = Detector.load(tmp_path, device="cpu").runtime.card
    assert (card.selection, card.snap) == (SelectionRules(any_class_iou=1), ("figure",))
    assert (card.text_classes, card.reading_order) == (("formula",), True)
