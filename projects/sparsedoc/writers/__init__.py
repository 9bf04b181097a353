"""What a job writes on request besides `detections.jsonl`, with a file for each format."""

from sparsedoc.writers import coco, crops, images, overlays, page_xml
from sparsedoc.writers.base import JobWriter, PageWriter

# A new format is one more line here. `predict --write NAME` then asks for it.
WRITERS: dict[str, PageWriter | JobWriter] = {
    "overlays": PageWriter("overlays", overlays.page_files),
    "crops": PageWriter("crops", crops.page_files),
    "images": PageWriter(images.FOLDER, images.page_files),
    "page_xml": PageWriter("page", page_xml.page_files, needs=("images",)),
    "coco": JobWriter("annotations.json", coco.write_job, needs=("images",)),
}
