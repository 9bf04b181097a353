"""A COCO dataset of the saved page images, to correct and train on."""

import itertools
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from sparsedoc.common.coco import CocoAnnotation, CocoImage, dump_coco, numbered_categories
from sparsedoc.documents.images import image_size
from sparsedoc.writers.base import FinishedJob, page_stem
from sparsedoc.writers.images import image_file


def write_job(file: BinaryIO, job: FinishedJob) -> None:
    """Writes all of the job's pages, with boxes in the pixels of their images."""
    images = []
    for number, (name, page) in enumerate(job.pages(), 1):
        path = image_file(page_stem(name, page.page))
        images.append(CocoImage(number, path, *image_size(job.folder / path), doc_name=name))
    categories = numbered_categories(job.classes)
    dump_coco(file, "Model-labelled by sparsedoc", categories, images, _annotations(job, images))


def _annotations(job: FinishedJob, images: Sequence[CocoImage]) -> Iterator[CocoAnnotation]:
    ids = itertools.count(1)
    for image, (_, page) in zip(images, job.pages(), strict=True):
        across = image.width / page.width
        down = image.height / page.height
        for item in page.objects:
            left, top, right, bottom = item.box
            box = [left * across, top * down, (right - left) * across, (bottom - top) * down]
            yield CocoAnnotation(
                id=next(ids),
                image_id=image.id,
                category_id=job.classes.index(item.label) + 1,
                bbox=[round(value, 2) for value in box],
                area=round(box[2] * box[3], 2),
                iscrowd=0,
                score=item.score,
            )
