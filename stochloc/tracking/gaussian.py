"""A point in the plan with its covariance, in plain floats: NumPy's calls would cost far more."""

from __future__ import annotations

import math
from dataclasses import dataclass

#: Errors follow Student's t with this many degrees of freedom, since some picks are far out.
_FREEDOM = 6.0


@dataclass(slots=True)
class Gaussian:
    """A place (x, y), and the covariance of its error. Each method gives a new one."""

    x: float
    y: float
    xx: float
    xy: float
    yy: float

    @property
    def radius(self) -> float:
        """The root mean square error."""
        return math.sqrt(self.xx + self.yy)

    def across(self, x: float, y: float) -> float:
        """The standard deviation at right angles to the vector (x, y)."""
        square = x * x + y * y
        moment = self.xx * y * y - 2 * self.xy * x * y + self.yy * x * x
        return math.sqrt(moment / square) if square else self.radius

    def distance(self, other: Gaussian) -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def moved(self, x: float, y: float) -> Gaussian:
        return Gaussian(self.x + x, self.y + y, self.xx, self.xy, self.yy)

    def towards(self, other: Gaussian, share: float) -> Gaussian:
        """So great a `share` of the way to `other`, in place and in covariance."""
        moved = self.moved(share * (other.x - self.x), share * (other.y - self.y))
        return moved.plus(self, -share).plus(other, share)

    def plus(self, other: Gaussian, times: float) -> Gaussian:
        """With so many `times` the `other`'s covariance added."""
        xx, xy, yy = times * other.xx, times * other.xy, times * other.yy
        return Gaussian(self.x, self.y, self.xx + xx, self.xy + xy, self.yy + yy)

    def blurred(self, spread: float) -> Gaussian:
        """With a further error of `spread` along each axis."""
        variance = spread * spread
        return Gaussian(self.x, self.y, self.xx + variance, self.xy, self.yy + variance)

    def stretched(self, x: float, y: float) -> Gaussian:
        """With a further error of the vector (x, y), either way."""
        return Gaussian(self.x, self.y, self.xx + x * x, self.xy + x * y, self.yy + y * y)

    def misfit(self, other: Gaussian, doubt: float = 1.0) -> float:
        """The squared Mahalanobis distance to `other`, with its covariance `doubt` times over."""
        xx, xy = self.xx + doubt * other.xx, self.xy + doubt * other.xy
        yy, dx, dy = self.yy + doubt * other.yy, other.x - self.x, other.y - self.y
        return (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)

    def density(self, other: Gaussian) -> float:
        """Of finding `other` where it is."""
        determinant = (self.xx + other.xx) * (self.yy + other.yy) - (self.xy + other.xy) ** 2
        tail: float = (1 + self.misfit(other) / _FREEDOM) ** (-_FREEDOM / 2 - 1)
        return tail / (math.tau * math.sqrt(determinant))

    def given(self, seen: Gaussian, doubt: float) -> Gaussian:
        """A Kalman step, with `doubt` as in `misfit`. An outlier counts for little."""
        doubt *= (_FREEDOM + self.misfit(seen, doubt)) / (_FREEDOM + 2)
        a, b, c = self.xx, self.xy, self.yy
        xx, xy, yy = a + doubt * seen.xx, b + doubt * seen.xy, c + doubt * seen.yy
        determinant, dx, dy = xx * yy - xy * xy, seen.x - self.x, seen.y - self.y
        gxx, gxy = (a * yy - b * xy) / determinant, (b * xx - a * xy) / determinant
        gyx, gyy = (b * yy - c * xy) / determinant, (c * xx - b * xy) / determinant
        x, y = self.x + gxx * dx + gxy * dy, self.y + gyx * dx + gyy * dy
        return Gaussian(x, y, a - gxx * a - gxy * b, b - gxx * b - gxy * c, c - gyx * b - gyy * c)
