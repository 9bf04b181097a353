"""Public datasets by name, found under $DETECTRON2_DATASETS as their archives unpack."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dataset_registry.source import folders_under
from sparsedoc.common.errors import InputError

PUBLAYNET_CLASSES = ("text", "title", "list", "table", "figure")
DOCLAYNET_CLASSES = (
    *("Caption", "Footnote", "Formula", "List-item", "Page-footer", "Page-header"),
    *("Picture", "Section-header", "Table", "Text", "Title"),
)
DOCBANK_CLASSES = (
    *("abstract", "author", "caption", "date", "equation", "figure", "footer"),
    *("list", "paragraph", "reference", "section", "table", "title"),
)
_DOCBANK_CLASSES_IN_THE_PAPER = ("abstract", "equation", "figure", "list", "paragraph", "section", "table")
_IIIT_CLASSES = ("table", "figure", "natural_image", "logo", "signature")

# These sets name each image after its document and its page number. DocBank adds "_ori".
_NAMED_BY_DOCUMENT = ("publaynet", "docbank", "iiit_ar_13k")
_PAGE_NUMBER = re.compile(r"[-_ ](?:p|pg|page)?[-_ ]?\d+(?:_ori)?$", re.IGNORECASE)
_PUBLAYNET_NAME = re.compile(r"PMC\d+_\d+\.\w+")


class Builtin(NamedTuple):
    """One split of a public dataset, and where to look for it."""

    classes: tuple[str, ...]
    paths: tuple[str, ...]  # where the annotations may be, the preferred form first; shards have a "*"
    download: str
    folder_word: str = ""  # must be in the folder's path, where `paths` alone could be another dataset's
    is_subset: bool = False  # objects of other classes are left out

    def locate(self, name: str) -> list[Path]:
        """Returns the annotations' file, folder or shards. If there are none, it says what to download."""
        root = Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser().absolute()
        for pattern in self.paths:
            is_distinctive = "/" in pattern and "*" not in pattern
            for folder in folders_under(root, depth=2):
                is_named = self.folder_word in str(folder.relative_to(root.parent)).lower()
                if (is_named or (folder == root and is_distinctive)) and (
                    found := sorted(folder.glob(pattern))
                ):
                    return found
        folder_name = self.folder_word or name.rpartition("_")[0].removesuffix("_paper")
        raise InputError(
            f"{name}: not found. Download {self.download}, and unpack it so that this exists: "
            f"{root / folder_name / self.paths[0]}. "
            "DETECTRON2_DATASETS sets the folder that datasets are looked for in"
        )


def _iiit_ar_13k(own_split: str) -> Builtin:
    download = f"IIIT-AR-13K's {own_split}_images and {own_split}_xml from CVIT, IIIT Hyderabad"
    return Builtin(_IIIT_CLASSES, (f"{own_split}_xml",), download)


def _publaynet(split: str, classes: tuple[str, ...]) -> Builtin:
    paths = (f"{split}.json", f"data/{split}*.parquet")
    download = "PubLayNet (see github.com/ibm-aur-nlp/PubLayNet)"
    return Builtin(classes, paths, download, "publaynet", is_subset=classes != PUBLAYNET_CLASSES)


def _docbank(coco_split: str, token_split: str, classes: tuple[str, ...]) -> Builtin:
    paths = (f"MSCOCO_Format_Annotation/500K_{coco_split}.json", f"indexed_files/500K_{token_split}.txt")
    download = (
        "DocBank's DocBank_500K_ori_img, with MSCOCO_Format_Annotation or with "
        "DocBank_500K_txt and indexed_files"
    )
    return Builtin(classes, paths, download, is_subset=classes != DOCBANK_CLASSES)


def _doclaynet(split: str) -> Builtin:
    paths = (f"COCO/{split}.json", f"data/{split}*.parquet")
    return Builtin(DOCLAYNET_CLASSES, paths, "DocLayNet's core archive from IBM Research", "doclaynet")


def _ctdar(*paths: str) -> Builtin:
    return Builtin(
        ("table",), paths, "github.com/cndplab-founder/ICDAR2019_cTDaR_dataset_supplement", "ctdar"
    )


BUILTIN: dict[str, Builtin] = {
    "iiit_ar_13k_train": _iiit_ar_13k("training"),
    "iiit_ar_13k_val": _iiit_ar_13k("validation"),
    "iiit_ar_13k_test": _iiit_ar_13k("test"),
    "publaynet_train": _publaynet("train", PUBLAYNET_CLASSES),
    "publaynet_val": _publaynet("val", PUBLAYNET_CLASSES),
    "publaynet_tables_train": _publaynet("train", ("table",)),
    "publaynet_tables_val": _publaynet("val", ("table",)),
    "docbank_train": _docbank("train", "train", DOCBANK_CLASSES),
    "docbank_val": _docbank("valid", "dev", DOCBANK_CLASSES),
    "docbank_test": _docbank("test", "test", DOCBANK_CLASSES),
    "docbank_paper_train": _docbank("train", "train", _DOCBANK_CLASSES_IN_THE_PAPER),
    "docbank_paper_val": _docbank("valid", "dev", _DOCBANK_CLASSES_IN_THE_PAPER),
    "docbank_paper_test": _docbank("test", "test", _DOCBANK_CLASSES_IN_THE_PAPER),
    "doclaynet_train": _doclaynet("train"),
    "doclaynet_val": _doclaynet("val"),
    "doclaynet_test": _doclaynet("test"),
    "ctdar_train": _ctdar("Annotations/TrainSet", "train"),
    "ctdar_test": _ctdar("Annotations/TestSet/TrackA", "test"),
}


def is_named_by_document(name: str) -> bool:
    """Tells whether `name` is a built-in dataset whose file names hold the ids of its documents."""
    return name in BUILTIN and name.startswith(_NAMED_BY_DOCUMENT)


def has_publaynet_names(files: Sequence[str]) -> bool:
    """Tells whether every file is named as in PubLayNet, after its article in PubMed Central."""
    return all(_PUBLAYNET_NAME.fullmatch(file.rpartition(os.sep)[2]) for file in files)


def document_in_name(file: str) -> str:
    """Returns the document's id for a page of PubLayNet, DocBank or IIIT-AR-13K."""
    stem = file.rpartition(os.sep)[2].rsplit(".", 1)[0]
    return _PAGE_NUMBER.sub("", stem) or stem
