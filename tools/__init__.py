"""Commands for those who make releases. They are not installed."""
