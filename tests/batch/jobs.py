import json
from pathlib import Path

from sparsedoc.writers.outputs import Outputs

EVERYTHING = Outputs(["overlays", "crops", "coco", "page_xml"], dpi=144)


def lines_of(folder):
    return [json.loads(line) for line in (folder / "detections.jsonl").read_text().splitlines()]


def pages_of(folder):
    return [(Path(line["source"]).name, line["page"]) for line in lines_of(folder)]


def snapshot(folder):
    """The contents of every file that is not sparsedoc's hidden bookkeeping."""
    return {
        str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()
    }
