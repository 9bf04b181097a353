"""Trains the small network that tells the direction and size of text, and puts it into the package.

./run python -m tools.train_text_probe CTDAR_TRAINING_PAGES [--steps N]
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc import starter
from sparsedoc.common.files import atomic_file
from sparsedoc.documents.document import at_dpi
from sparsedoc.documents.geometry import points_within, transform_boxes
from sparsedoc.documents.images import read_image
from sparsedoc.documents.opening import open_document
from sparsedoc.export.graph import without_stack_traces
from sparsedoc.modeling.precision import choose_precision, computing_in
from sparsedoc.pipeline.analysis.patches import PATCH, cut_patches, detailed_places, normalised
from sparsedoc.pipeline.analysis.text_probe import NO_TEXT
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.layouts import GENRES, document
from sparsedoc.synthetic.typesetting import CLASSES, pages_of, typeset
from tools.ctdar_split import ctdar_split

_GENERATED_PAGES = 900
_PATCHES_A_LOOK = 50
_BATCH = 128


class Examples(NamedTuple):
    """Patches with their labels."""

    patches: np.ndarray  # (n, PATCH, PATCH) bytes
    classes: np.ndarray
    sizes: np.ndarray  # The font's size in pixels, or NaN. On a real page, a patch may hold no text at all.


def damaged(grey: np.ndarray, zoom: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Returns the page as some scanner might give it, and the (2, 3) matrix that has moved its points."""
    grey = cv2.resize(
        grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    angle = random.uniform(-6, 6) if random.random() < 0.3 else 0
    matrix = cv2.getRotationMatrix2D((grey.shape[1] / 2, grey.shape[0] / 2), angle, 1)
    if angle:
        grey = cv2.warpAffine(grey, matrix, grey.shape[::-1], borderValue=(255,))
    if random.random() < 0.25:
        grey = cv2.GaussianBlur(grey, (0, 0), random.uniform(0.4, 1))
    if random.random() < 0.2:
        grey = cv2.threshold(grey, random.uniform(130, 215), 255, cv2.THRESH_BINARY)[1]
    if random.random() < 0.3:
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(20, 80))])[1]
        grey = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return grey, matrix @ np.diag([zoom, zoom, 1])


def some_places(grey: np.ndarray, tables: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Returns places that the probe might look at, with many in the (n, 4) tables, as digits are hard."""
    places = random.permutation(detailed_places(grey))
    in_tables = [places[points_within(places + PATCH / 2, box)] for box in tables]
    favoured = random.permutation(np.vstack([places[:0], *in_tables]))
    return np.vstack([favoured[:_PATCHES_A_LOOK], places[:_PATCHES_A_LOOK]])


def generated_examples(random: np.random.Generator) -> Iterator[Examples]:
    """Yields patches of generated pages, labelled from the pages' own characters."""
    for index in range(_GENERATED_PAGES):
        chance = Chance(f"text probe {index}")
        content = typeset(document(chance, chance.pick(GENRES)))
        picture, text = open_document(content).read_with_text(1, at_dpi(144))
        with closing(pages_of(content, max(picture.pixels.shape))) as pages:
            typeset_page = next(pages)
        tables = typeset_page.boxes[np.equal(typeset_page.labels, CLASSES.index("table"))]
        assert text is not None
        characters = text.characters
        centres = characters.boxes[:, :2] + characters.boxes[:, 2:]  # At two pixels a point.
        page = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
        for zoom in (random.uniform(0.15, 0.6), random.uniform(0.45, 0.9), random.uniform(0.5, 1.5)):
            grey, matrix = damaged(page, zoom, random)
            points = centres @ matrix[:, :2].T + matrix[:, 2]
            for place in some_places(grey, transform_boxes(tables, matrix), random):
                inside = (np.abs(points - place - PATCH / 2) < PATCH / 2).all(1)
                turns = np.unique(np.round(characters.directions[inside] / 90).astype(int) % 4)
                if len(turns) < 2:
                    size = 2 * zoom * np.median(characters.sizes[inside]) if len(turns) else np.nan
                    label = turns[0] if len(turns) else NO_TEXT
                    yield Examples(cut_patches(grey, place[None]), np.array([label]), np.array([size]))


def real_examples(ctdar: Path, random: np.random.Generator) -> Iterator[Examples]:
    """Yields patches of cTDaR's training pages, all of which are taken to be upright."""
    dataset = ctdar_split(ctdar)[0]
    for index, file in enumerate(dataset.pages.files):
        boxes = dataset.objects.boxes[dataset.rows_of(index)]
        tables = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
        page = cv2.cvtColor(read_image(Path(file)).pixels, cv2.COLOR_RGB2GRAY)
        for short_side in random.uniform(550, 1300, 3):
            grey, matrix = damaged(page, short_side / min(page.shape), random)
            if len(places := some_places(grey, transform_boxes(tables, matrix), random)):
                yield Examples(
                    cut_patches(grey, places), np.zeros(len(places), int), np.full(len(places), np.nan)
                )


def network() -> nn.Sequential:
    """Returns a network from patches to five class logits and the logarithm of the font's size over 12."""
    layers: list[nn.Module] = []
    for inputs, outputs, kernel, stride in ((1, 16, 5, 2), (16, 32, 3, 2), (32, 48, 3, 1), (48, 64, 3, 2)):
        layers.append(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False))
        layers += [nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, NO_TEXT + 2))


def loss_on(model: nn.Module, batch: Examples, random: np.random.Generator) -> Tensor:
    """Turns, inverts and roughens the patches, and returns the model's loss on them."""
    turns = np.arange(len(batch.patches)) % 4
    patches = np.stack([np.rot90(patch, -turn) for patch, turn in zip(batch.patches, turns, strict=True)])
    signs = random.choice([1, -1], (len(turns), 1, 1, 1), p=(0.9, 0.1))
    inputs = torch.from_numpy(normalised(patches) * signs.astype(np.float32))
    inputs += torch.randn_like(inputs) * (torch.rand(len(turns), 1, 1, 1) - 0.7).clamp(min=0)
    cpu = torch.device("cpu")
    with computing_in(choose_precision("auto", cpu), cpu):
        outputs = model(inputs.contiguous(memory_format=torch.channels_last)).float()
    scores = outputs[:, :-1].log_softmax(1)
    classes = np.where(batch.classes == NO_TEXT, NO_TEXT, (batch.classes + turns) % 4)
    right = scores[np.arange(len(classes)), classes]
    has_size = torch.from_numpy(np.isfinite(batch.sizes))
    # A real patch may be called no text, at a price that keeps the model from always doing so.
    is_real = ~has_size & torch.from_numpy(classes != NO_TEXT)
    right = torch.where(is_real, torch.logaddexp(right, scores[:, NO_TEXT] - 2.5), right)
    sizes = torch.from_numpy(np.log(batch.sizes / 12)).float()
    return F.smooth_l1_loss(outputs[has_size, -1], sizes[has_size], beta=0.1) - right.mean()


def train(examples: Examples, steps: int, random: np.random.Generator) -> nn.Module:
    """Returns the trained network."""
    torch.manual_seed(0)
    model = network().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps, pct_start=0.1)
    for step in range(steps):
        chosen = random.integers(len(examples.classes), size=_BATCH)
        loss = loss_on(model, Examples(*(column[chosen] for column in examples)), random)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"Step {step}: loss {loss.item():.2f}", flush=True)
    return model.eval()


def save(model: nn.Module) -> None:
    """Writes the network as ONNX, for any number of patches."""
    program = torch.onnx.export(
        model.to(memory_format=torch.contiguous_format),  # type: ignore[call-overload]
        (torch.zeros(2, 1, PATCH, PATCH),),
        dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    with atomic_file(starter.TEXT_PROBE) as file:
        file.write(without_stack_traces(program.model_proto).SerializeToString())


def main() -> None:
    """Makes the examples, trains on them and saves the network."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ctdar", type=Path)
    parser.add_argument("--steps", type=int, default=30_000)
    options = parser.parse_args()
    random = np.random.default_rng(0)
    parts = [*generated_examples(random), *real_examples(options.ctdar, random)]
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    print(f"{len(examples.classes):,} patches", flush=True)
    save(train(examples, options.steps, random))


if __name__ == "__main__":
    main()
