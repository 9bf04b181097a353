"""The files of the model that ships in the package. docs/starter.md is its card."""

from pathlib import Path

NAME = "starter"
WEIGHTS = Path(__file__).with_name("model.safetensors")
GRAPH = WEIGHTS.with_suffix(".onnx")  # The same model in int8.
SAMPLE = WEIGHTS.with_name("sample.pdf")  # Generated pages that it was not trained on.
TEXT_PROBE = WEIGHTS.with_name("text_probe.onnx")  # Tells the direction and size of text from pixels.
