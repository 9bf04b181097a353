"""The choices in scoring that are not the detections' or the dataset's."""

from dataclasses import dataclass, field

from sparsedoc.schema.model_card import SelectionRules


@dataclass(frozen=True)
class ScoringSettings:
    """They are saved with an evaluation. A field that is added needs a default, which older files get."""

    max_detections: int = 100  # COCO's limit for AP, for each class on each page.
    selection: SelectionRules = field(default_factory=SelectionRules)  # For F1. A model brings its own.
