"""Profiles the config of every row of the paper's tables, and times a training step on request.

./run python -m benchmarks.models [CONFIG...] [--train]
"""

import argparse
import json
import subprocess
import sys

from benchmarks import peer
from benchmarks.speed import HEIGHT, WIDTH

# The other datasets' configs repeat these models.
CONFIGS = [
    *sorted(map(str, peer.ROOT.glob("configs/iiit_ar_13k/*.yaml"))),
    str(peer.ROOT / "configs/publaynet/cdecnet.yaml"),
]


def time_training_step(config: str) -> dict:
    """Returns the seconds and the peak memory of a training step on two pages."""
    # Random weights under frozen norms would overflow on inputs of the usual size.
    settings = ["MODEL.PIXEL_STD", "[1e6, 1e6, 1e6]"]
    sizes = [[HEIGHT, WIDTH]] * 2
    return peer.call(
        "sparsedoc_side",
        "time_training",
        config=config,
        settings=settings,
        checkpoint=None,
        sizes=sizes,
        repeats=1,
    )


def profile(config: str) -> dict:
    """Returns what `sparsedoc profile` measures."""
    arguments = ["profile", "--config-file", config, "--json", "--repeats", "2"]
    return json.loads(subprocess.check_output([sys.executable, "-m", "sparsedoc", *arguments]))


def main() -> None:
    """Prints a line of measurements for each config."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("configs", nargs="*", default=CONFIGS)
    parser.add_argument(
        "--train", action="store_true", help=f"time a step on two {HEIGHT}×{WIDTH} pages instead"
    )
    options = parser.parse_args()
    print(peer.processor())
    for config in options.configs:
        figures = time_training_step(config) if options.train else profile(config)
        print(config.removeprefix(f"{peer.ROOT}/"), json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
