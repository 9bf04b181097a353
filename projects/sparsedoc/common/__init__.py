"""Small tools that every layer uses: errors, files, messages, class names and threads."""
