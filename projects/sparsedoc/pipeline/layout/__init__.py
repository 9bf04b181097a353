"""What the stages for a whole page's layout use: lines of text, sharing them out, and reading order."""
