"""What stages measure on a page: its ink, the direction and size of its text, and its skew."""
