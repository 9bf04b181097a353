"""The model file, and weights from other projects."""
