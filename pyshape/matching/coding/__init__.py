"""From curves to codes: robust directions, frames, and the curves worth coding."""
