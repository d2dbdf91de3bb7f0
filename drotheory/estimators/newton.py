"""Minimising a problem by Newton's method on ever less smoothed risks, until the gap is small."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from drotheory.arrays import Array
from drotheory.estimators.curvature import Factored, Implicit
from drotheory.estimators.duality import lower_bound
from drotheory.estimators.frames import frame_at
from drotheory.estimators.problem import Point, Problem

_CUT = 0.1  # of the price, after a stage of one step. Harder stages cut it less
_TRIALS = 60  # in a line search
#: Forming the Hessian takes a square matrix of the coefficients, and a row of them for each
#: example. Up to the first sizes that is the quicker way, and up to the second it is possible.
_SMALL, _MOST = (400, 2**22), (5_000, 2**28)


class Solution(NamedTuple):
    theta: Array
    p: Array
    objective: float
    gap: float
    steps: int
    converged: bool


def minimise(problem: Problem, tol: float, max_iter: int) -> Solution:
    d, k = problem.features.shape[1], problem.loss.k
    is_formed = _forms_hessian(problem)
    scores = problem.scores(theta := np.zeros((d, k)))
    start = float(problem.q @ problem.means(problem.loss.at(scores)))
    point = problem.at(theta, scores, start or 1.0, problem.q)
    best, least, bound, dual = point, np.inf, 0.0, point.p  # no loss is below 0
    effort = 0  # steps at this price
    for steps in range(1, max_iter + 1):
        objective = problem.objective(point.theta, point.means)
        # Huge coefficients may cancel, and then the scores that were carried along are not theirs.
        is_huge = abs(point.theta).max() > 1e10 * start**0.5
        if (reached := problem.objective(point.theta) if is_huge else objective) < least:
            best, least = point, reached
        # A perfect fit has no relative gap, so there the goal is the losses' rounding.
        goal = max(tol * least, float(best.p @ problem.loss.resolution(best.local)))
        if is_formed and sparse.issparse(problem.features):
            problem = replace(problem, features=problem.features.toarray())
        hessian: Factored | Implicit = (
            Factored(problem, point, frame_at(problem, point))
            if is_formed
            else Implicit(problem, point)
        )
        bias, step = objective - point.linear, -hessian.solve(hessian.gradient)
        decrement = -float(step @ hessian.gradient)
        is_near = least - point.linear <= goal  # then these weights need only Newton's last steps
        is_worth_bounding = (is_near and decrement <= goal) or steps == max_iter
        if is_worth_bounding and (lower := lower_bound(problem, point, hessian, goal)) > bound:
            bound, dual = lower, point.p
        if least - bound <= goal:
            break
        effort += 1
        enough = 1e-6 * goal if is_near else 0.1 * min(bias, max(point.weights.charge, goal))
        if bias > goal / 2 and decrement <= enough:
            cut, effort = min(_CUT * effort, 1 if point.weights.recentres else 0.5), 0
            # Where the next stage's minimiser is, if the same weights stay free.
            if point.weights.recentres:
                step = -hessian.solve(hessian.gradient + hessian.drift / cut, cut)
            else:
                step -= (1 - cut) * hessian.solve(hessian.drift)
            point = _next_stage(problem, point, hessian.move(step), cut)
        else:
            point = _line_search(problem, point, hessian.move(step))
        is_formed = is_formed or (hessian.stalled and _is_within(problem, *_MOST))
    least = problem.objective(best.theta)  # afresh, since the scores were carried along
    gap = max(least - bound, 0.0)
    return Solution(best.theta, dual, least, gap, steps, gap <= 2 * goal)


def _is_within(problem: Problem, coefficients: int, entries: int) -> bool:
    n, size = problem.features.shape[0], (problem.features.shape[1] - 1) * problem.loss.k
    return bool(size <= coefficients and n * size <= entries)


def _forms_hessian(problem: Problem) -> bool:
    """With no ridge, only the Hessian finds the flat directions that the gap must check."""
    if problem.ridge[:-1].all():
        entries = (_SMALL if sparse.issparse(problem.features) else _MOST)[1]
        return _is_within(problem, _SMALL[0], entries)
    if not _is_within(problem, *_MOST):
        raise ValueError(
            f"With no ridge, this is past the limits of {_MOST[0]:,} coefficients and "
            f"{_MOST[1]:,} examples × coefficients; pass an alpha above 0."
        )
    return True


def _next_stage(problem: Problem, point: Point, predicted: Array, cut: float) -> Point:
    centre = point.weights.p if point.weights.recentres else problem.q
    tried = (problem.moved(point, t * predicted, cut * point.price, centre) for t in (1, 0))
    return min(tried, key=lambda each: each.value)


class _Trial(NamedTuple):
    t: float
    slope: float
    point: Point


def _line_search(problem: Problem, start: Point, step: Array) -> Point:
    """A point where the slope has mostly gone. It goes by slopes, which rounding spoils last."""
    first = float(np.vdot(start.gradient, step))
    t, falling, rising = 1.0, [_Trial(0.0, first, start)], list[_Trial]()
    ceiling = start.value + 1e-14 * abs(start.linear)
    for _ in range(_TRIALS):
        point = problem.moved(start, t * step, start.price, start.centre)
        slope = float(np.vdot(point.gradient, step))
        if (slope <= 0 and not rising) or (abs(slope) <= -first / 2 and point.value <= ceiling):
            return point
        side = falling if slope < 0 else rising
        side.append(_Trial(t, slope, point))
        t = _next_trial(falling[-1], rising[-1], *side[-2:])
    # The slope jumps, as a wild example gains weight. Only from beyond can the next step see it.
    beyond = [trial.point for trial in rising if trial.point.value <= ceiling]
    return beyond[0] if beyond else falling[-1].point


def _next_trial(low: _Trial, high: _Trial, *latest: _Trial) -> float:
    """The secant of two slopes on one side, or else where the two sides' tangents meet."""
    width, a, b = high.t - low.t, latest[0], latest[-1]
    if a.slope != b.slope:
        t = b.t - b.slope * (b.t - a.t) / (b.slope - a.slope)
        if low.t < t < high.t:
            return t
    meeting = (high.slope * width - high.point.value + low.point.value) / (high.slope - low.slope)
    return low.t + min(max(meeting, 0.01 * width), 0.9 * width)
