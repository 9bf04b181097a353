"""Public datasets by name, found under $DETECTRON2_DATASETS as their archives unpack."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dataset_registry.formats.docbank import DOCBANK_CLASSES
from dataset_registry.source import folders_under
from sparsedoc.common.errors import InputError


class Builtin(NamedTuple):
    classes: tuple[str, ...]
    paths: tuple[str, ...]  # where the annotations may be, the preferred form first
    download: str
    folder_word: str = ""  # must be in the folder's path, where `paths` alone could be another dataset's
    is_subset: bool = False  # objects of other classes are left out

    def locate(self, name: str) -> Path:
        root = Path(os.environ.get("DETECTRON2_DATASETS", "datasets")).expanduser().absolute()
        for path in self.paths:
            for folder in folders_under(root, depth=2):
                named = self.folder_word in str(folder.relative_to(root.parent)).lower()
                if (named or (folder == root and "/" in path)) and (folder / path).exists():
                    return folder / path
        raise InputError(
            f"{name}: not found. Download {self.download}, and unpack it so that this exists: "
            f"{root / (self.folder_word or name.rpartition('_')[0].removesuffix('_paper')) / self.paths[0]}. "
            "DETECTRON2_DATASETS sets the folder that datasets are looked for in"
        )


_IIIT = ("table", "figure", "natural_image", "logo", "signature")
_PUBLAYNET = ("text", "title", "list", "table", "figure")
_DOCBANK_IN_THE_PAPER = ("abstract", "equation", "figure", "list", "paragraph", "section", "table")
_DOCLAYNET = (
    *("Caption", "Footnote", "Formula", "List-item", "Page-footer", "Page-header"),
    *("Picture", "Section-header", "Table", "Text", "Title"),
)
_CTDAR_DOWNLOAD = "github.com/cndplab-founder/ICDAR2019_cTDaR_dataset_supplement"

BUILTIN: dict[str, Builtin] = {
    **{
        f"iiit_ar_13k_{split}": Builtin(
            _IIIT, (f"{own}_xml",), f"IIIT-AR-13K's {own}_images and {own}_xml from CVIT, IIIT Hyderabad"
        )
        for split, own in (("train", "training"), ("val", "validation"), ("test", "test"))
    },
    **{
        f"{name}_{split}": Builtin(
            classes,
            (f"{split}.json",),
            "PubLayNet (see github.com/ibm-aur-nlp/PubLayNet)",
            "publaynet",
            classes != _PUBLAYNET,
        )
        for name, classes in (("publaynet", _PUBLAYNET), ("publaynet_tables", ("table",)))
        for split in ("train", "val")
    },
    **{
        f"{name}_{split}": Builtin(
            classes,
            (f"MSCOCO_Format_Annotation/500K_{coco}.json", f"indexed_files/500K_{tokens}.txt"),
            "DocBank's DocBank_500K_ori_img, with MSCOCO_Format_Annotation or with "
            "DocBank_500K_txt and indexed_files",
            is_subset=classes != DOCBANK_CLASSES,
        )
        for name, classes in (("docbank", DOCBANK_CLASSES), ("docbank_paper", _DOCBANK_IN_THE_PAPER))
        for split, coco, tokens in (
            ("train", "train", "train"),
            ("val", "valid", "dev"),
            ("test", "test", "test"),
        )
    },
    **{
        f"doclaynet_{split}": Builtin(
            _DOCLAYNET, (f"COCO/{split}.json",), "DocLayNet's core archive from IBM Research", "doclaynet"
        )
        for split in ("train", "val", "test")
    },
    "ctdar_train": Builtin(("table",), ("Annotations/TrainSet", "train"), _CTDAR_DOWNLOAD, "ctdar"),
    "ctdar_test": Builtin(("table",), ("Annotations/TestSet/TrackA", "test"), _CTDAR_DOWNLOAD, "ctdar"),
}

# These sets name each image after its document and its page number. DocBank adds "_ori".
_NAMED_BY_DOCUMENT = ("publaynet", "docbank", "iiit_ar_13k")
_PAGE_NUMBER = re.compile(r"[-_ ](?:p|pg|page)?[-_ ]?\d+(?:_ori)?$", re.IGNORECASE)
_PUBLAYNET_NAME = re.compile(r"PMC\d+_\d+\.\w+")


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
