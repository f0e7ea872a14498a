"""From an image to the curves worth coding: level lines, and those of them that follow edges."""
