"""Real pages, labelled by code, for training the layout model."""
