"""What the formats with an annotation file for each page share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import track

from dataset_registry.draft import Draft
from dataset_registry.file_names import image_stem, name_key
from dataset_registry.formats.annotated_page import AnnotatedPage, add_pages
from dataset_registry.formats.text import NOT_UTF8, lines_of
from dataset_registry.image_folders import mirror_folders
from dataset_registry.image_search import ImageSearch
from dataset_registry.problems import Kind
from dataset_registry.source import Source, files_in, folders_under, split_named_in

_FILES_WORTH_A_PROGRESS_BAR = 5000
# These hold pictures that were made from pages, by `sparsedoc predict` or for Pascal VOC.
_DERIVED_FOLDERS = ("overlays", "crops", "SegmentationClass", "SegmentationObject")


def read_page_files(
    draft: Draft,
    search: ImageSearch,
    source: Source,
    suffix: str,
    read: Callable[[Path], AnnotatedPage | None],
) -> None:
    """Adds a page for each annotation file. `read` returns None for a file that describes no page."""
    files, other_stems = list_page_files(draft, source, suffix)
    pages = {path: page for path, page in read_each(draft, files, read) if page is not None}
    add_pages(draft, search, list(pages.values()))
    faulty_stems = [path.stem for path in files if path not in pages]
    report_unannotated_images(draft, search, source, other_stems + faulty_stems)


def list_page_files(draft: Draft, source: Source, suffix: str) -> tuple[list[Path], list[str]]:
    """Returns the split's annotation files, and the stems of those beside them that its list leaves out."""
    if source.path.is_file():
        return [source.path], []
    folders = list(folders_under(source.path))
    draft.inputs += map(str, folders)
    files = [(folder, name) for folder in folders for name in files_in(folder, suffix)]
    if source.listing is None:
        return [folder / name for folder, name in files], []
    by_stem = {name[: -len(suffix)]: (folder, name) for folder, name in files}
    listed = []
    stems = set()
    for line in lines_of(source.listing):
        stem = line[: -len(suffix)] if line.lower().endswith(suffix) else line
        folder, name = by_stem.get(stem, (source.path, stem + suffix))
        listed.append(folder / name)
        stems.add(name.rpartition("/")[2][: -len(suffix)])
    return listed, [stem for stem in by_stem if stem not in stems]


def read_each[Content](
    draft: Draft, files: Sequence[Path], read: Callable[[Path], Content]
) -> Iterator[tuple[Path, Content]]:
    """Yields each sound file with its content, and reports those for which `read` raises ValueError."""
    console = Console(stderr=True)
    quiet = len(files) < _FILES_WORTH_A_PROGRESS_BAR or not console.is_terminal
    for path in track(files, "Reading annotations", console=console, transient=True, disable=quiet):
        draft.inputs.append(str(path))
        try:
            content = read(path)
        except UnicodeDecodeError:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}: {NOT_UTF8}")
        except (ValueError, OSError) as error:
            draft.report(Kind.UNREADABLE_ANNOTATION, f"{path}: {getattr(error, 'strerror', None) or error}")
        else:
            yield path, content


def report_unannotated_images(
    draft: Draft, search: ImageSearch, source: Source, annotated_stems: Iterable[str]
) -> None:
    """Names the dataset's images that no annotation file describes.

    Args:
        annotated_stems: images that are no pages of the draft, but do have an annotation file.
    """
    if source.path.is_file():
        return
    pages = set(draft.files)
    excused = set(map(name_key, annotated_stems))
    for folder in _image_folders(search, source):
        for image in search.images_in(folder):
            if image not in pages and name_key(image_stem(image[len(str(folder)) + 1 :])) not in excused:
                draft.report(Kind.UNANNOTATED_IMAGE, image)


def _image_folders(search: ImageSearch, source: Source) -> list[Path]:
    matched = search.matched_folders()
    if search.given_folder is None:
        scope = source.scope or source.path
        roots = [scope, *mirror_folders(scope)]
    elif any(split_named_in(folder.name) for folder in matched):
        roots = []  # The given folder's other subfolders hold the other splits.
    else:
        roots = [search.given_folder]
    below = [folder for root in roots if root.is_dir() for folder in folders_under(root)]
    others = [folder.resolve() for folder in below if folder.name not in _DERIVED_FOLDERS]
    return list(dict.fromkeys(matched + others))
