"""The rows of the paper's Tables 6 to 11. Every figure here is the paper's own, times 100."""

from typing import NamedTuple


class Row(NamedTuple):
    """One model, scored on one test set."""

    model: str
    config: str  # under configs/, without the suffix
    test: str
    paper: tuple[float | None, ...] = ()  # one for each of the table's columns


class Table(NamedTuple):
    """A table's caption, the scores that are its columns, and its rows."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


_AP = ("AP", "AP75", "AP50")
TABLE_AND_FIGURE = ("table AP", "figure AP", "their mean")
_TESTS = {"iiit_ar_13k": "iiit_ar_13k_test", "publaynet": "publaynet_val", "docbank": "docbank_paper_test"}


def _trained_and_tested_on(dataset: str, *rows: tuple[str, str, tuple[float | None, ...]]) -> tuple[Row, ...]:
    return tuple(Row(model, f"{dataset}/{config}", _TESTS[dataset], paper) for model, config, paper in rows)


_ACROSS = {  # (trained on, tested on): SR-CNN's figures, Faster R-CNN's
    ("iiit_ar_13k", "publaynet"): ((77.0, 35.1, 56.2), (70.4, 25.8, 48.1)),
    ("iiit_ar_13k", "docbank"): ((56.0, 35.3, 45.6), (55.7, 31.6, 43.6)),
    ("publaynet", "docbank"): ((54.5, 47.6, 51.0), (54.7, 50.0, 52.2)),
    ("publaynet", "iiit_ar_13k"): ((53.8, 10.9, 32.3), (49.7, 10.3, 29.9)),
    ("docbank", "iiit_ar_13k"): ((29.3, 7.5, 18.4), (39.9, 8.3, 24.1)),
    ("docbank", "publaynet"): ((79.0, 68.1, 73.5), (78.0, 71.7, 74.8)),
}


def _rows_across_datasets() -> tuple[Row, ...]:
    rows = []
    for (trained, tested), (sparse, faster) in _ACROSS.items():
        rows.append(Row("SR-CNN r101", f"{trained}/srcnn_r101", _TESTS[tested], sparse))
        rows.append(Row("Faster R-CNN", f"{trained}/faster_rcnn_r50", _TESTS[tested], faster))
    return tuple(rows)


TABLES = {
    "6": Table(
        "Table 6: baselines",
        _AP,
        _trained_and_tested_on(
            "iiit_ar_13k",
            ("Faster R-CNN", "faster_rcnn_r50", (74.7, 86.4, 93.0)),
            ("Mask R-CNN", "mask_rcnn_r50", (74.5, 84.5, 92.9)),
            ("Cascade Mask R-CNN", "cascade_mask_rcnn_r50", (76.9, 87.9, 92.8)),
        ),
    ),
    "7": Table(
        "Table 7: dual backbones",
        _AP,
        _trained_and_tested_on(
            "iiit_ar_13k",
            ("DB-Faster R-CNN", "db_faster_rcnn_r50", (75.7, 86.3, 92.4)),
            ("DB-Swin-T Mask R-CNN", "db_swin_t_mask_rcnn", (70.4, 80.5, 90.9)),
            ("DB-Swin-S Cascade Mask R-CNN", "db_swin_s_cascade_mask_rcnn", (72.0, 80.5, 89.6)),
        ),
    ),
    "8": Table(
        "Table 8: Sparse R-CNN and YOLOF",
        _AP,
        _trained_and_tested_on(
            "iiit_ar_13k",
            ("YOLOF", "yolof_r50", (58.8, 64.9, 81.2)),
            ("Sparse R-CNN r50", "sparse_rcnn_r50", (77.1, 88.8, 94.4)),
            ("SR-CNN r50", "srcnn_r50", (77.1, 86.8, 93.2)),
            ("SR-CNN r101", "srcnn_r101", (79.5, 89.3, 95.4)),
        ),
    ),
    "9": Table(
        "Table 9: Sparse R-CNN on Swin",
        _AP,
        _trained_and_tested_on(
            "iiit_ar_13k",
            ("SR-CNN Swin Tiny", "srcnn_swin_t", (71.3, 79.7, 79.6)),
            ("SR-CNN Swin Small", "srcnn_swin_s", (71.6, 80.4, 89.0)),
            ("SR-CNN Swin Base (1k)", "srcnn_swin_b_1k", (74.1, 83.5, 90.9)),
            ("SR-CNN Swin Base (22k)", "srcnn_swin_b_22k", (72.6, 81.9, 89.5)),
            ("SR-CNN Swin Large", "srcnn_swin_l", (73.1, 83.1, 89.6)),
        ),
    ),
    "10": Table(
        "Table 10: PubLayNet",
        _AP,
        (
            *_trained_and_tested_on(
                "publaynet",
                ("Faster R-CNN", "faster_rcnn_r50", (90.0, None, None)),
                ("Mask R-CNN", "mask_rcnn_r50", (90.7, None, None)),
                ("SR-CNN r101", "srcnn_r101", (93.7, 96.2, 98.1)),
            ),
            Row("CDeC-Net", "publaynet/cdecnet", "publaynet_tables_val", (96.7, None, None)),
        ),
    ),
    "11": Table("Table 11: across datasets", TABLE_AND_FIGURE, _rows_across_datasets()),
    "small": Table(
        "Small versions of the paper's three kinds of model",
        (*_AP, "weighted_F1"),
        (
            Row("Sparse R-CNN", "custom/srcnn_tiny", ""),
            Row("Faster R-CNN", "custom/faster_rcnn_tiny", ""),
            Row("DB-Faster R-CNN", "custom/db_faster_rcnn_tiny", ""),
        ),
    ),
}
