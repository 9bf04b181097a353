"""The typed records of a result and of a model card, and their JSON."""
