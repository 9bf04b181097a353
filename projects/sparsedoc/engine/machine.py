"""Fitting a process to the machine that it runs on."""

import ctypes
import os
import platform
import threading
import warnings

import cv2
import torch
from detectron2.utils import comm
from detectron2.utils.file_io import PathManager

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def tune_process() -> None:
    """Process-wide settings, so they belong to a program's start rather than to an import."""
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is fresh memory from the kernel, faulted in page by page.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    # Kernels are compiled for each page size, and multi-scale training meets more than the default 1024.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
    cv2.setNumThreads(1)  # The loader has threads of its own.
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, torch.get_num_threads() // comm.get_local_size()))
    warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming")  # From Detectron2's anchors.
    # TensorBoard's thread would print a full disk's error, which it also passes on to the run.
    threading.excepthook = lambda failure: (
        isinstance(failure.exc_value, OSError) or threading.__excepthook__(failure)
    )
    PathManager.set_logging(False)  # iopath's telemetry, which prints a traceback.
