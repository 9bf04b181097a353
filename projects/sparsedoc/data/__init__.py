"""From dataset dicts to batches."""
