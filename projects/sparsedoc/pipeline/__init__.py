"""From a document to its objects: a list of stages, and the `Detector` that runs them."""
