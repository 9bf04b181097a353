"""A job's final config: the file, then a model's own settings, then the command line."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from detectron2.config import CfgNode
from detectron2.engine import DefaultTrainer
from detectron2.utils import comm

from sparsedoc.common.errors import InputError
from sparsedoc.config.checks import check_config
from sparsedoc.config.loading import load_config, merge_overrides, merge_stored_settings
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.training_job import TrainingJob

_LAST_DUMPED_KEY = "VIS_PERIOD"  # A dump's keys are sorted.


def job_config(job: TrainingJob, model_settings: Mapping[str, Any] | None = None) -> CfgNode:
    """Returns the job's checked config.

    Args:
        model_settings: those stored in the model that is to be evaluated, by dotted key.
    """
    cfg = load_config(_config_file(job))
    merge_stored_settings(cfg, model_settings or {})
    if job.train or (job.eval_only and (job.val or job.test)):
        # The config's own validation and test sets go with its own data.
        cfg.DATASETS.VAL = ()
        cfg.DATASETS.TEST = ()
    merge_overrides(cfg, job.overrides)
    lists = {
        "TRAIN": job.train,
        "VAL": job.val,
        "TEST": job.test,
        "CLASSES": job.classes,
        "RENAME": job.rename,
        "CLASS_MAP": job.class_map,
    }
    cfg.DATASETS.update({key: tuple(entries) for key, entries in lists.items() if entries})
    if job.images is not None:
        cfg.DATASETS.IMAGES = str(job.images)
    if job.output is not None:
        cfg.OUTPUT_DIR = str(job.output)
    if job.minutes is not None:
        cfg.SOLVER.MINUTES = job.minutes
    check_config(cfg)
    return cfg


def fit_to_ranks(cfg: CfgNode, saved_seed: int | None) -> CfgNode:
    """Returns the config for this number of processes, with a seed that all of them share."""
    ranks = comm.get_world_size()
    cfg = DefaultTrainer.auto_scale_workers(cfg, ranks)
    if cfg.SOLVER.IMS_PER_BATCH % ranks:
        raise InputError(
            f"SOLVER.IMS_PER_BATCH ({cfg.SOLVER.IMS_PER_BATCH}) must be a multiple of the {ranks} processes"
        )
    if saved_seed is not None:
        cfg.SEED = saved_seed
    elif cfg.SEED < 0:
        cfg.SEED = comm.all_gather(secrets.randbelow(2**31))[0]
    return cfg


def _config_file(job: TrainingJob) -> str | None:
    """Returns the file that the job names, or else that of the run which it resumes."""
    if job.config_file is not None:
        run = RunFolder(Path(job.config_file).parent)
        if (
            job.resume
            and Path(job.config_file) == run.config
            and run.config.is_file()
            and run.checkpoint.exists()
        ):
            _check_is_whole(run.config)
        return job.config_file
    if job.resume and job.output and RunFolder(job.output).config.is_file():
        config = RunFolder(job.output).config
        _check_is_whole(config)
        return str(config)
    if not job.eval_only:
        raise InputError("training needs --config-file, such as configs/custom/srcnn_tiny.yaml")
    return None


def _check_is_whole(config: Path) -> None:
    """Refuses a run's config that has lost its end, because the lost keys would take their defaults."""
    try:
        settings = yaml.safe_load(config.read_bytes())
    except (yaml.YAMLError, RecursionError):
        settings = None
    if isinstance(settings, dict) and ("_BASE_" in settings or settings.get(_LAST_DUMPED_KEY) is not None):
        return
    raise InputError(
        f"{config}: is damaged or was cut short (a whole one ends with {_LAST_DUMPED_KEY}), so the run is "
        "not resumed from it. Restore it, or repeat the run's first command with --resume"
    )
