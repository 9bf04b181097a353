"""What scanning does to a page, as augmentation."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from sparsedoc.data.augmentation import Sample


@dataclass(frozen=True)
class Scanner:
    """Imitates a scanner's damage.

    `share` is the probability that a page is scanned at all. Each other field is the probability of
    one effect on such a page.
    """

    share: float
    skew: float
    margins: float
    blur: float
    noise: float
    jpeg: float
    binarise: float

    def before_resizing(self, sample: Sample, random: np.random.Generator) -> Sample:
        """May binarise the page. At the model's lower resolution, that would erase small print."""
        if random.random() >= self.binarise:
            return sample
        grey = cv2.cvtColor(sample.pixels, cv2.COLOR_RGB2GRAY)
        level, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
        _, ink = cv2.threshold(grey, min(level + random.uniform(0, 40), 240), 255, cv2.THRESH_BINARY)
        return replace(sample, pixels=cv2.cvtColor(ink, cv2.COLOR_GRAY2RGB))

    def after_resizing(self, sample: Sample, random: np.random.Generator) -> Sample:
        """May skew, shift, blur and compress the page, and add noise to it."""
        sample = self._misplaced(sample, random)
        pixels = sample.pixels
        if random.random() < self.blur:
            pixels = cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.3, 0.9))
        if random.random() < self.noise:
            noise = random.standard_normal(pixels.shape[:2], np.float32)
            strength = random.uniform(2, 10)
            darkening = random.uniform(0, 20)
            grain = noise * strength - darkening
            pixels = cv2.add(pixels, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
        if random.random() < self.jpeg:
            quality = int(random.integers(30, 80))
            _, content = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
            pixels = np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR))
        return replace(sample, pixels=pixels)

    def _misplaced(self, sample: Sample, random: np.random.Generator) -> Sample:
        """Skews the page, and lets the scanner's lid show around it or cuts into its margins."""
        angle = random.uniform(-1.5, 1.5) * (random.random() < self.skew)
        scale = random.uniform(0.88, 1.08) if random.random() < self.margins else 1.0
        if not angle and scale == 1:
            return sample
        size = np.array(sample.size)
        affine = cv2.getRotationMatrix2D(tuple(size / 2), angle, scale)
        affine[:, 2] += random.uniform(-0.5, 0.5, 2) * abs(1 - scale) * size
        # OpenCV counts from the first pixel's centre; boxes count from its corner.
        by_centres = affine + np.outer(affine[:, :2].sum(1) / 2 - 0.5, (0, 0, 1))
        lid_grey = int(random.choice([255, 255, 200, 30]))
        pixels = cv2.warpAffine(sample.pixels, by_centres, sample.size, borderValue=(lid_grey,) * 3)
        return sample.moved(pixels, affine)
