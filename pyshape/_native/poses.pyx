# distutils: sources = csrc/matching/instances/pose.c csrc/matching/instances/model.c csrc/matching/instances/fit.simd.c csrc/matching/instances/hypothesis.c csrc/matching/instances/evidence.c csrc/matching/instances/growth.c
"""Growing, refining and testing poses of one query in one scene."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from pyshape._native.core cimport (
    check, interrupted, ps_cancelled, ps_point, ps_status, ps_target, target
)
from pyshape._native.edge_points cimport ps_edges, ps_landmark, ps_landmarks, view_edges


cdef extern from "matching/instances/growth.h" nogil:
    enum: PS_MOST_LEVELS
    ctypedef enum ps_model:
        pass
    ctypedef struct ps_pair:
        ps_landmarks query[PS_MOST_LEVELS]
        ps_edges scene[PS_MOST_LEVELS]
        int query_levels, scene_levels
        ps_point low, high
        double unit
        ps_target target
    ctypedef struct ps_code_pair:
        pass
    ctypedef struct ps_hypothesis:
        pass
    ctypedef struct ps_round:
        double inliers, variance, misfit
    ps_status ps_grow_seeds(
        const ps_pair *, const ps_code_pair *, int64_t, ps_hypothesis *, ps_cancelled)
    ps_status ps_refine(const ps_pair *, ps_hypothesis *, ps_model, double, ps_round *)
    ps_status ps_retest(const ps_pair *, ps_hypothesis *)
    ps_status ps_claim(const ps_pair *, const ps_hypothesis *)


HYPOTHESIS = np.dtype([
    ("h", float, 8), ("centre", float, 2), ("radius", float),
    ("log10_chance", float), ("seen", float), ("points", float),
    ("octave", np.int16), ("finest_octave", np.int16), ("freedom", np.int32),
])


cdef ps_hypothesis *first_of(hypotheses) except NULL:
    cdef unsigned char[::1] raw = hypotheses.view(np.uint8)
    return <ps_hypothesis *>&raw[0]


cdef ps_landmarks view_landmarks(object level) except *:
    cdef const float[:, ::1] points = level.points
    cdef const int32_t[::1] cells = level.cells
    return ps_landmarks(
        <const ps_landmark *>&points[0, 0], &cells[0], level.width, level.height, level.pixel)


cdef class Pair:
    """A query's landmarks and a scene's edge points, with the edges claimed so far.

    Hypotheses are arrays of `HYPOTHESIS`, which methods never change.
    """

    cdef ps_pair c
    cdef object borrowed

    def __init__(self, landmarks, edges, low, high, unit):
        landmarks, edges = landmarks[:PS_MOST_LEVELS], edges[:PS_MOST_LEVELS]
        unclaimed = [np.array(level.tiles) for level in edges]
        self.borrowed = landmarks, edges, unclaimed
        self.c.query_levels, self.c.scene_levels = len(landmarks), len(edges)
        self.c.low, self.c.high = ps_point(low[0], low[1]), ps_point(high[0], high[1])
        self.c.unit, self.c.target = unit, target()
        for i in range(len(landmarks)):
            self.c.query[i] = view_landmarks(landmarks[i])
        for i in range(len(edges)):
            self.c.scene[i] = view_edges(edges[i], unclaimed[i])

    def grow(self, const float[:, :, :, ::1] seeds):
        """A hypothesis for each (2, 2, 3) pair of frames."""
        hypotheses = np.zeros(seeds.shape[0], HYPOTHESIS)
        cdef ps_hypothesis *out = first_of(hypotheses)
        with nogil:
            status = ps_grow_seeds(
                &self.c, <const ps_code_pair *>&seeds[0, 0, 0, 0], seeds.shape[0], out, interrupted)
        check(status)
        return hypotheses

    def refine(self, hypothesis, int freedom, double noise):
        """The refined hypothesis, and its inliers, their variance and the misfit."""
        refined = hypothesis.copy()
        cdef ps_hypothesis *out = first_of(refined)
        cdef ps_round round
        with nogil:
            status = ps_refine(&self.c, out, <ps_model>freedom, noise, &round)
        check(status)
        return refined, round.inliers, round.variance, round.misfit

    def retest(self, hypotheses):
        tested = hypotheses.copy()
        cdef ps_hypothesis *out = first_of(tested)
        cdef Py_ssize_t i
        for i in range(len(tested)):
            with nogil:
                status = ps_retest(&self.c, out + i)
            check(status)
        return tested

    def claim(self, hypothesis):
        cdef ps_hypothesis *accepted = first_of(hypothesis)
        with nogil:
            status = ps_claim(&self.c, accepted)
        check(status)
