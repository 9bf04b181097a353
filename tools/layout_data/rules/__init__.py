"""Rules that derive the layout classes from fonts and geometry, by DocLayNet's conventions."""
