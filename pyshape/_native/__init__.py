"""Thin Cython bindings of csrc/. Callers validate; these only convert and call."""
