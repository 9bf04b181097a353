"""Where detections to score come from: a model, or a file that any tool wrote."""
