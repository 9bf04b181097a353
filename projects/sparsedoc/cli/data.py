"""`sparsedoc data ...`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from sparsedoc.cli.application import new_app
from sparsedoc.cli.options import Classes, Images, Rename
from sparsedoc.common.errors import InputError
from sparsedoc.common.extras import require_extra

if TYPE_CHECKING:
    from dataset_registry import Dataset

app = new_app(help="Check, convert, split and generate datasets.", no_args_is_help=True)
_PATH_HELP = "An annotation file, a folder, or a built-in dataset's name."
Source = Annotated[str, Argument(metavar="PATH", help=_PATH_HELP)]
Split = Annotated[str, Option(metavar="NAME", help="train, val or test, where PATH holds several.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace existing files.")]


@app.command()
def check(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help=f"{_PATH_HELP} Several are checked for overlap.")
    ],
    sheet: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw some pages with their boxes.")
    ] = None,
    images: Images = None,
    classes: Classes = None,
    rename: Rename = None,
) -> None:
    """Count pages and boxes, and list every problem. Fails if one would stop training."""
    from dataset_registry import ClassChoice, ReadOptions, read_splits
    from dataset_registry.checking import ImageCheck, overlap_problems
    from dataset_registry.report import describe, draw_contact_sheet, list_problems
    from sparsedoc.documents.drawing import sheet_format

    if sheet is not None:
        sheet_format(sheet)
    found = {
        f"{path} {split}".strip(): dataset
        for path in paths
        for split, dataset in read_splits(path, ReadOptions(images)).items()
    }
    datasets = ClassChoice.parse(classes or (), rename or ()).apply(list(found.values()))
    checks, problems = {}, []
    for name, dataset in zip(found, datasets, strict=True):
        print(describe(dataset), end="\n\n", flush=True)
        checks[name] = ImageCheck(dataset)
        problems += [*dataset.problems, *checks[name].problems]
    print(list_problems(problems + overlap_problems(checks)))
    if sheet is not None:
        draw_contact_sheet(datasets, sheet)
    raise Exit(int(any(problem.kind.stops_training for problem in problems)))


@app.command()
def convert(
    path: Source,
    out: Annotated[Path, Option(metavar="FILE.json", help="The COCO file to write.")],
    split: Split = "",
    images: Images = None,
    classes: Classes = None,
    rename: Rename = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a dataset as COCO JSON."""
    _refuse_to_replace([out], overwrite)
    _write(_open(path, split, images, classes, rename), out)


@app.command()
def split(
    path: Source,
    out: Annotated[Path, Option(metavar="DIR", help="Gets train.json, val.json and perhaps test.json.")],
    val: Annotated[float, Option(min=0, max=1, help="The share of pages for validation.")] = 0.1,
    test: Annotated[float, Option(min=0, max=1, help="The share of pages for testing.")] = 0.0,
    seed: Annotated[int, Option(help="Another seed gives another division.")] = 0,
    split: Split = "",
    images: Images = None,
    classes: Classes = None,
    rename: Rename = None,
    overwrite: Overwrite = False,
) -> None:
    """Divide a dataset, with each document on one side and rare classes on all."""
    from dataset_registry.splitting import split_dataset

    if not 0 < val + test < 1:
        raise InputError("--val and --test must add up to more than 0 and less than 1")
    shares = {name: share for name, share in (("val", val), ("test", test)) if share}
    files = [out / f"{name}.json" for name in ("train", *shares)]
    _refuse_to_replace(files, overwrite)
    if stale := next(
        (file for name in ("val", "test") if name not in shares and (file := out / f"{name}.json").exists()),
        None,
    ):
        raise InputError(
            f"{stale}: is from another division, and would share pages with this one; remove it first"
        )
    dataset = _open(path, split, images, classes, rename)
    parts = split_dataset(dataset, [max(1, round(share * len(dataset))) for share in shares.values()], seed)
    if not all(parts):
        raise InputError(
            f"{dataset.source}: its {len(dataset)} pages are too few to divide and still train on every class"
        )
    for part, file in zip(parts, files, strict=True):
        _write(part, file)


@app.command()
def generate(
    out: Annotated[Path, Option(metavar="DIR", help="Gets images/ and annotations.json.")],
    pages: Annotated[int, Option(min=1, max=1_000_000, metavar="N")] = 1000,
    seed: Annotated[int, Option(min=0, metavar="N", help="Another seed gives other pages.")] = 0,
    processes: Annotated[int, Option(min=0, metavar="N", help="0 for one on each core.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Typeset invented pages, with exact boxes for tables, figures, formulas, logos and signatures."""
    require_extra("generate", "generating pages")
    from sparsedoc.synthetic import writing

    _refuse_to_replace([out / "annotations.json"], overwrite)
    # A process takes a second to start, so a few pages are quicker without.
    processes = min(processes or os.cpu_count() or 1, 1 + pages // 100)
    print(f"{writing.generate(out, pages, seed, processes=processes)}: {pages:,} generated pages")


def _open(
    path: str, split: str, images: Path | None, classes: list[str] | None, rename: list[str] | None
) -> "Dataset":
    from dataset_registry import ClassChoice, ReadOptions, read_dataset
    from dataset_registry.problems import raise_or_warn
    from dataset_registry.reading import has_split
    from dataset_registry.source import split_named_in

    choice = ClassChoice.parse(classes or (), rename or ())
    split = split_named_in(split) or split
    if split and not has_split(path, split):
        raise InputError(f"{path}: has no {split} split")
    dataset = read_dataset(path, ReadOptions(images, outlines=True), split)
    raise_or_warn(dataset.source, dataset.problems)
    return choice.apply([dataset])[0]


def _refuse_to_replace(files: list[Path], overwrite: bool) -> None:
    if not overwrite and (existing := next((file for file in files if file.exists()), None)):
        raise InputError(f"{existing}: already exists; pass --overwrite to replace it")


def _write(dataset: "Dataset", file: Path) -> None:
    from dataset_registry.writing import write_coco

    write_coco(dataset, file)
    print(f"{file}: {len(dataset):,} pages, {dataset.objects_per_page().sum():,} boxes")
