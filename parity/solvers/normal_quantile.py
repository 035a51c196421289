"""The normal quantile by Wichura's algorithm AS 241 (Applied Statistics 37, 1988), which R uses.

scipy's `ndtri` is as accurate but rounds differently, and `mean + sd * z` magnifies that near zero.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Numerators and denominators, from the highest power down.
# fmt: off
_CENTRE = (
    (2.5090809287301226727e3, 3.3430575583588128105e4, 6.7265770927008700853e4, 4.5921953931549871457e4,
     1.3731693765509461125e4, 1.9715909503065514427e3, 1.3314166789178437745e2, 3.3871328727963666080),
    (5.2264952788528545610e3, 2.8729085735721942674e4, 3.9307895800092710610e4, 2.1213794301586595867e4,
     5.3941960214247511077e3, 6.8718700749205790830e2, 4.2313330701600911252e1, 1.0),
)
_TAIL = (
    (7.7454501427834140764e-4, 2.27238449892691845833e-2, 2.4178072517745061177e-1, 1.27045825245236838258,
     3.64784832476320460504, 5.7694972214606914055, 4.6303378461565452959, 1.42343711074968357734),
    (1.05075007164441684324e-9, 5.475938084995344946e-4, 1.51986665636164571966e-2, 1.4810397642748007459e-1,
     6.8976733498510000455e-1, 1.6763848301838038494, 2.05319162663775882187, 1.0),
)
_FAR_TAIL = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.2426609473880784386e-3, 2.6532189526576123093e-2,
     2.9656057182850489123e-1, 1.7848265399172913358, 5.4637849111641143699, 6.6579046435011037772),
    (2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5, 7.868691311456132591e-4,
     1.48753612908506148525e-2, 1.3692988092273580531e-1, 5.9983220655588793769e-1, 1.0),
)
# fmt: on


def normal_quantile(p: Floats) -> Floats:
    """For probabilities strictly between 0 and 1."""
    q = p - 0.5
    z = _rational(_CENTRE, 0.180625 - q * q, times=q)
    tails = np.flatnonzero(np.abs(q) > 0.425)
    if tails.size:
        outer = p[tails]
        r = np.sqrt(-np.log(np.minimum(outer, 1 - outer)))
        size = _rational(_TAIL, r - 1.6)
        if (far := r > 5).any():
            size[far] = _rational(_FAR_TAIL, r[far] - 5)
        z[tails] = np.copysign(size, q[tails])
    return z


def _rational(coefficients: tuple[tuple[float, ...], ...], x: Floats, times: Floats | float = 1.0) -> Floats:
    numerator, denominator = (_polynomial(terms, x) for terms in coefficients)
    numerator *= times
    numerator /= denominator
    return numerator


def _polynomial(terms: tuple[float, ...], x: Floats) -> Floats:
    """Horner's rule in place, which takes half the time of `np.polyval`."""
    value = terms[0] * x
    for term in terms[1:-1]:
        value += term
        value *= x
    value += terms[-1]
    return value
