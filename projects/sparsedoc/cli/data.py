"""`sparsedoc data`: checking, converting, splitting and generating datasets."""

import os
from collections.abc import Iterable, Sequence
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
_PATH_HELP = "An annotation file, a folder, an archive, or a built-in dataset's name."
Source = Annotated[str, Argument(metavar="PATH", help=_PATH_HELP)]
Split = Annotated[str, Option(metavar="NAME", help="train, val or test, where PATH holds several.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what sparsedoc wrote there before.")]
GroupBy = Annotated[
    str, Option(metavar="REGEX", help="Matches the part of a file's name that names its document.")
]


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
    group_by: GroupBy = "",
    list_all: Annotated[bool, Option("--all", help="List every problem, not a few of each kind.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Count pages, documents and boxes, and list the problems. Fails if one would stop training."""
    from dataset_registry import ClassChoice, ReadOptions, read_splits
    from dataset_registry.checking import ImageCheck, overlap_problems
    from dataset_registry.grouping import group_pages
    from dataset_registry.report import describe, draw_contact_sheet, list_problems
    from sparsedoc.common.output_folder import check_file_replaceable
    from sparsedoc.documents.drawing import is_contact_sheet, sheet_format

    if sheet is not None:
        sheet_format(sheet)
        _check_not_input([sheet], [*paths, images])
        check_file_replaceable(sheet, overwrite, is_contact_sheet)
    found = {}
    for path in paths:
        for split, dataset in read_splits(path, ReadOptions(images)).items():
            found[f"{path} {split}".strip()] = dataset
    datasets = ClassChoice.parse(classes or (), rename or ()).apply(list(found.values()))
    checks = {}
    problems = []
    for name, dataset in zip(found, datasets, strict=True):
        print(describe(dataset), end="\n\n", flush=True)
        checks[name] = ImageCheck(dataset)
        problems += [*dataset.problems, *checks[name].problems]
    grouping = group_pages(datasets, group_by)
    print(f"{grouping.describe()}.", end="\n\n")
    problems += overlap_problems(checks, grouping)
    print(list_problems(problems, examples=None) if list_all else list_problems(problems))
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
    from dataset_registry.writing import check_coco_replaceable, write_coco

    _check_not_input([out], [path, images])
    check_coco_replaceable(out, overwrite)
    (dataset,) = _usable([_read_one(path, split, images)], classes, rename)
    _check_not_input([out], [dataset.source])
    write_coco(dataset, out, overwrite)
    _print_written(dataset, out)


@app.command()
def split(
    path: Source,
    out: Annotated[Path, Option(metavar="DIR", help="Gets train.json, val.json and perhaps test.json.")],
    val: Annotated[float, Option(min=0, max=1, help="The share of pages for validation.")] = 0.1,
    test: Annotated[float, Option(min=0, max=1, help="The share of pages for testing.")] = 0.0,
    seed: Annotated[int, Option(help="Another seed gives another division.")] = 0,
    group_by: GroupBy = "",
    keep_leaks: Annotated[
        bool, Option("--keep-leaks", help="Keep an export's own splits even where they share documents.")
    ] = False,
    split: Split = "",
    images: Images = None,
    classes: Classes = None,
    rename: Rename = None,
    overwrite: Overwrite = False,
) -> None:
    """Divide a dataset, with each document on one side and rare classes on all."""
    from dataset_registry.export_splits import divide_export
    from dataset_registry.writing import check_splits_replaceable, split_files, write_splits

    if not 0 < val + test < 1:
        raise InputError("--val and --test must add up to more than 0 and less than 1")
    _check_not_input(split_files(out), [path, images])
    check_splits_replaceable(out, overwrite)
    found = _read_for_splitting(path, split, images)
    given = dict(zip(found, _usable(list(found.values()), classes, rename), strict=True))
    parts = divide_export(path, given, {"val": val, "test": test}, seed, group_by, keep_leaks)
    write_splits(parts, out, overwrite)
    for name, part in parts.items():
        _print_written(part, out / f"{name}.json")


@app.command()
def generate(
    out: Annotated[Path, Option(metavar="DIR", help="Gets images/ and annotations.json.")],
    pages: Annotated[int, Option(min=1, max=1_000_000, metavar="N")] = 1000,
    seed: Annotated[int, Option(min=0, metavar="N", help="Another seed gives other pages.")] = 0,
    processes: Annotated[int, Option(min=0, metavar="N", help="0 for one on each core.")] = 0,
    layout: Annotated[
        bool, Option("--layout", help="Label the eleven layout classes, in reading order.")
    ] = False,
    text: Annotated[
        Path | None, Option(metavar="FILE", help="Take the words from this UTF-8 file, a paragraph a line.")
    ] = None,
    fonts: Annotated[Path | None, Option(metavar="DIR", help="Use the fonts in this folder too.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Typeset invented pages, with exact boxes for tables, figures, formulas, logos and signatures."""
    require_extra("generate", "generating pages")
    from sparsedoc.synthetic import writing

    writing.check_pages_replaceable(out, overwrite)
    # A process takes a second to start, so a few pages are quicker without.
    processes = min(processes or os.cpu_count() or 1, 1 + pages // 100)
    coco = writing.generate(out, pages, seed, processes=processes, layout=layout, text=text, fonts=fonts)
    print(f"{coco}: {pages:,} generated pages")


def _read_one(path: str, split: str, images: Path | None) -> "Dataset":
    from dataset_registry import ReadOptions, read_dataset
    from dataset_registry.reading import has_split
    from dataset_registry.source import split_named_in

    split = split_named_in(split) or split
    if split and not has_split(path, split):
        raise InputError(f"{path}: has no {split} split")
    return read_dataset(path, ReadOptions(images, outlines=True), split)


def _read_for_splitting(path: str, split: str, images: Path | None) -> dict[str, "Dataset"]:
    """Returns an export's own splits, or under "train" the one set of pages that is to be divided."""
    from dataset_registry import ReadOptions, read_splits

    if split:
        return {"train": _read_one(path, split, images)}
    found = read_splits(path, ReadOptions(images, outlines=True))
    if len(found) == 1:
        return {"train": found.popitem()[1]}
    if "train" not in found:
        raise InputError(f"{path}: has no train split; choose one of {', '.join(found)} with --split")
    return found


def _usable(
    datasets: Sequence["Dataset"], classes: list[str] | None, rename: list[str] | None
) -> list["Dataset"]:
    """Reports the datasets' problems, and returns them with the user's choice of classes."""
    from dataset_registry import ClassChoice
    from dataset_registry.problems import raise_or_warn

    for dataset in datasets:
        raise_or_warn(dataset.source, dataset.problems)
    return ClassChoice.parse(classes or (), rename or ()).apply(list(datasets))


def _check_not_input(outputs: Sequence[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuses output that would replace an input, or change what is found in an input's folder."""
    for given in inputs:
        if given is not None:
            for output in outputs:
                if output.resolve().is_relative_to(Path(given).expanduser().resolve()):
                    raise InputError(f"{output}: would change the input {given}. Write somewhere outside it")


def _print_written(dataset: "Dataset", file: Path) -> None:
    print(f"{file}: {len(dataset):,} pages, {dataset.objects_per_page().sum():,} boxes")
