"""Exact search for meaningful matches between codes.

`trees` arranges codes of one kind, `segment` holds the trees of a set of codes, `requests` are
the questions that a segment answers, and `decision` sums the answers into NFAs, behind `index`.
"""
