"""The arithmetic of scoring: AP, matching at fixed IoUs, and kinds of mistake."""
