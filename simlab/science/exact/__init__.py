"""Exact results for rules on bins, without simulation and without listing samples.

Each true or estimated error is a sum with a term for each bin. The term is a function of the bin's
two counts, and follows from the definition of the rule that a simulation uses. A mean therefore
needs only the law of each bin's counts. Covariances between bins come from the orthogonal
polynomials of the counts, which are Krawtchouk's, or Hahn's under a prior (see grids.py).

Counts that are less than 10⁻²⁰ times as likely as the central one are left out. The tests check the
results against an enumeration of all samples, to within 10⁻¹⁰.
"""
