import json

import numpy as np
import pytest

from dataset_registry import ClassChoice
from sparsedoc import Detector, starter
from sparsedoc.checkpoint.weights import load_for_training, read_weights
from sparsedoc.config import load_config
from sparsedoc.evaluation.inputs.model_detections import evaluate_model
from sparsedoc.evaluation.scoring import score
from sparsedoc.export.agreement import QUANTISED, agreeing_share
from sparsedoc.modeling.building import model_for
from sparsedoc.synthetic.typesetting import pages_of, typeset
from tests.helpers import command


def test_it_fits_the_package():
    assert sum(file.stat().st_size for file in (starter.WEIGHTS, starter.GRAPH, starter.SAMPLE)) < 45e6


def test_predict_needs_no_model(tmp_path):
    assert command("predict", starter.SAMPLE, "--out", tmp_path).returncode == 0
    pages = [json.loads(line) for line in (tmp_path / "detections.jsonl").read_text().splitlines()]
    assert {item["label"] for item in pages[0]["objects"]} == {"table", "figure", "formula"}
    assert sorted(item["label"] for item in pages[1]["objects"]) == ["figure", "table", "table"]


@pytest.mark.parametrize("runtime", ["openvino", "onnxruntime"])
def test_the_graph_agrees_with_the_weights(runtime):
    reference = Detector.load(starter.WEIGHTS, device="cpu", precision="float32")
    graph = Detector.load(device="cpu", runtime=runtime)
    pages = [np.array(page.image().resize((500, 650)))[None] for page in graph.predict(starter.SAMPLE)]
    assert agreeing_share(reference.runtime, graph.runtime, pages, QUANTISED) >= QUANTISED.least_share
    assert graph.thresholds == reference.thresholds


def test_fine_tuning_keeps_the_classes_of_the_same_name():
    cfg = load_config("configs/custom/starter.yaml", ["MODEL.DEVICE", "cpu"])
    model, weights = model_for(cfg, 2), read_weights(cfg.MODEL.WEIGHTS)
    load_for_training(model, weights, ["stamp", "Table"])
    for name, tensor in model.state_dict().items():
        stored = weights.tensors[name].to(tensor)
        assert tensor[1].equal(stored[0]) if "class_logits" in name else tensor.equal(stored), name


def test_it_finds_real_tables_and_figures(real_data):
    evaluation = evaluate_model(starter.GRAPH, str(real_data / "publaynet-samples"), None, ClassChoice(), ())
    assert min(own["AP50"] for own in score(evaluation)["classes"].values()) > 60


def found_on(source):
    (page,) = Detector.load().predict(next(pages_of(typeset(source), 1000)).pixels)
    return page


def test_an_image_that_is_only_a_table_is_found_whole():
    cells = ", ".join(f"[Item {row}], [{row * 37}], [{row * 1.5}], [{90 - row}]" for row in range(9))
    page = found_on(
        f"#set page(width: 360pt, height: auto, margin: 0pt)\n#table(columns: (1fr,) * 4, {cells})"
    )
    (table,) = page.objects
    assert table.label == "table"
    assert table.box == pytest.approx((0, 0, page.width, page.height), abs=0.04 * page.width)


@pytest.mark.parametrize(
    "body",
    [
        "= Contents\n#for n in range(1, 36) [#n #h(1em) #lorem(2 + calc.rem(n * 3, 7)) "
        "#box(width: 1fr, repeat[.]) #(n * 7) \\ ]",
        "= References\n#for n in range(1, 22) [#par(hanging-indent: 2em)[\\[#n\\] A. Writer and B. Other. "
        "#lorem(9 + calc.rem(n * 5, 13)) _Journal_, #(1980 + n).]]",
    ],
    ids=["contents", "references"],
)
def test_a_list_that_fills_a_page_is_not_a_table(body):
    assert found_on(body).objects == ()
