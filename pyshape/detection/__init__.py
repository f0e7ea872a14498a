"""Detecting object classes: edges, fragments, hypotheses and verification."""
