"""A job's final config: the file, then a model's own settings, then the command line."""

import secrets
from collections.abc import Mapping
from typing import Any

from detectron2.config import CfgNode
from detectron2.engine import DefaultTrainer
from detectron2.utils import comm

from sparsedoc.common.errors import InputError
from sparsedoc.config.checks import check_config
from sparsedoc.config.loading import load_config, merge_overrides, merge_stored_settings
from sparsedoc.engine.run_folder import RunFolder
from sparsedoc.engine.training_job import Job


def job_config(job: Job, model_settings: Mapping[str, Any] | None = None) -> CfgNode:
    file = job.config_file
    if file is None and job.resume and job.output and RunFolder(job.output).config.exists():
        file = str(RunFolder(job.output).config)
    if file is None and not job.eval_only:
        raise InputError("training needs --config-file, such as configs/custom/srcnn_tiny.yaml")
    cfg = load_config(file)
    merge_stored_settings(cfg, model_settings or {})
    if job.train or (job.eval_only and (job.val or job.test)):
        # The config's own validation and test sets go with its own data.
        cfg.DATASETS.VAL = cfg.DATASETS.TEST = ()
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
