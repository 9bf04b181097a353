"""Fitting a process to the machine that it runs on."""

import ctypes
import os
import platform
import warnings

import cv2
import torch
from detectron2.utils import comm
from detectron2.utils.file_io import PathManager

# These are options of mallopt, from glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


def tune_process() -> None:
    """Sets up memory allocation and threads for speed, and silences two libraries' needless messages.

    The settings hold for the whole process, so a program calls this when it starts. No import does.
    """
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
    warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming")  # Detectron2's anchors cause it.
    PathManager.set_logging(False)  # This is iopath's telemetry, which prints a traceback.
