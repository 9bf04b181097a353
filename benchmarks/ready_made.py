"""The starter model and two ready-made detectors behind one interface. Each runs in a fresh process."""

from collections.abc import Callable, Iterable

from benchmarks.cases import median_seconds

Found = list[tuple[str, float, list[float]]]  # The label, score and xyxy box of each of a page's objects.
Finder = Callable[[list[str]], Iterable[Found]]
THRESHOLD = 0.5
_LOW_THRESHOLD = 0.05  # AP wants weak detections too.


def starter(threshold: float) -> Finder:
    """Loads the bare starter model. It keeps the thresholds of its own card, whatever `threshold` is."""
    from sparsedoc import Detector

    detector = Detector.load(device="cpu")

    def find_all(files: list[str]) -> Iterable[Found]:
        for page in detector.predict(files, bare=True):
            yield [(item.label, item.score, list(item.box)) for item in page.objects]

    return find_all


def rapid_layout(threshold: float) -> Finder:
    """Loads RapidLayout's default model."""
    from rapid_layout import RapidLayout

    engine = RapidLayout(conf_thresh=threshold)

    def find(file: str) -> Found:
        result = engine(file)
        labels = ["formula" if name == "equation" else name for name in result.class_names]
        scores = [float(score) for score in result.scores]
        boxes = [list(map(float, box)) for box in result.boxes]
        return list(zip(labels, scores, boxes, strict=True))

    return lambda files: map(find, files)


def table_transformer(threshold: float) -> Finder:
    """Loads Microsoft's Table Transformer."""
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, TableTransformerForObjectDetection

    name = "microsoft/table-transformer-detection"
    processor = AutoImageProcessor.from_pretrained(name)
    model = TableTransformerForObjectDetection.from_pretrained(name).eval()

    @torch.inference_mode()
    def find(file: str) -> Found:
        image = Image.open(file).convert("RGB")
        outputs = model(**processor(images=image, return_tensors="pt"))
        (result,) = processor.post_process_object_detection(outputs, threshold, [image.size[::-1]])
        scores = result["scores"].tolist()
        boxes = result["boxes"].tolist()
        # Its two classes are upright and rotated tables.
        return [("table", score, box) for score, box in zip(scores, boxes, strict=True)]

    return lambda files: map(find, files)


_DETECTORS = {"starter": starter, "rapid_layout": rapid_layout, "table_transformer": table_transformer}


def time_pages(detector: str, files: list[str]) -> dict:
    """Returns the seconds that the named detector takes for a page."""
    find = _DETECTORS[detector](THRESHOLD)
    return {"seconds": median_seconds(lambda: list(find(files)), 1) / len(files)}


def detect_pages(detector: str, files: list[str]) -> dict:
    """Returns what the named detector finds on each page, weak detections included."""
    find = _DETECTORS[detector](_LOW_THRESHOLD)
    return {"pages": list(find(files))}
