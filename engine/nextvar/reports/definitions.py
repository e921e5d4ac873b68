"""The terms of an explanation, exactly enough to be written again for another solver."""

NOTATION = (
    "A variable is free until it is assigned, and a constraint is live while two of its variables are free. "
    "d(x) is the number of values that x has left, and log is to base 2. Sums over constraints are over "
    "the live ones. Of variables whose scores tie, {winner} is chosen. Under two-way branching "
    "a variable with one value left counts as assigned. Last-conflict, where it is on, overrules the choice."
)

# Symbols that other definitions use. One may use those below it.
SYMBOLS = {
    "P(x, v)": "the sum, over x's free neighbours y in binary constraints, of I(y) × (w(n) - w(d(y))), where "
    "n of y's values allow x = v",
    "I(y)": "r(y) × (the sum of T(z) + 0.001) / (the sum of r(z) × T(z) + 0.001), over the free variables z",
    "r(y)": "(T(y) + 0.001)^alpha / d(y)^beta",
    "w(k)": "w(0) = -3, w(1) = 0, and w(k) = w(k - 1) + (k - 0.5)^(gamma - 1) / ln 2",
    "b(x, v)": "the belief that x = v, summing to 1 over x's values: the product of the messages to x. "
    "Messages start at 1 at each decision. In each of three rounds, each free x sends each free neighbour "
    "y a new one: for each value of y, the sum of b(x, v) / (y's message for v) over the v that allow it, "
    "scaled so that y's beliefs would sum to 1, and mixed 9 to 1 with the old message",
    "T(x)": "the sum of p over x's constraints",
    "c(x)": "the sum of -log(1 - p) over x's constraints",
    "f(x)": "the forbidden pairs of current values, summed over x's constraints",
    "deg(x)": "the number of x's live constraints",
    "W(x)": "the sum of the weights of x's constraints. A weight starts at 1, and gains 1 when its "
    "constraint empties a domain",
    "A(x)": "the sum of x's own weights in its constraints. Each starts at 1. When a constraint empties a "
    "domain, each of its free variables gains 1 / (its free variables × that variable's domain size), an "
    "empty domain counting as 0.5",
    "R(x)": "(failed assignments of x + 0.5) / (assignments of x + 1) + 1 / (failures since an assignment "
    "of x last failed, or since the start, + 1)",
    "p": "a constraint's tightness: the forbidden share of the pairs of its current values. Beyond binary "
    "tables it is estimated once, at the root",
}

# The smallest wins.
SCORES = {
    "mrv": "d(x)",
    "ens": "log d(x) - c(x)",
    "mfd": "-deg(x)",
    "kappa": "(C - c(x)) / (N - log d(x)), or 0 if that divides by 0, where C sums -log(1 - p) over all "
    "constraints and N sums log d over the free variables",
    "rho": "-c(x)",
    "brelaz": "d(x) × the number of variables - deg(x)",
    "mc": "-f(x)",
    "mff": "d(x) × (all forbidden pairs + 1) - f(x)",
    "lex": "x's place in the order of declaration",
    "dom/ddeg": "d(x) / deg(x)",
    "dom/tdeg": "d(x) / T(x)",
    "dom/wdeg": "d(x) / W(x)",
    "cacd": "d(x) / A(x)",
    "frba": "-R(x) / d(x)",
    "activity": "d(x) / x's activity. That starts at 1. After every branch it is multiplied by 0.999 if "
    "d(x) > 1, and then gains 1 if x lost a value",
    "impact": "the sum, over x's values v, of 1 - the mean impact of x = v so far. An impact is 1 - the "
    "product of the domain sizes after the assignment / that before, or 1 if it fails. An untried value "
    "has its variable's mean, and an untried variable the mean of all, which begins with one impact of 0",
    "chs": "d(x) / the sum of q + 0.0001 over x's constraints. A constraint's q starts at 0, and when it "
    "fails becomes (1 - a) × q + a / (n + 1), where n is the failures since it last did. a falls from 0.4 "
    "by 1e-6 each time, to 0.06. A restart resets a, and multiplies each q by 0.995^n",
    "pick/dom": "d(x) / x's weight. That starts at 1. When a branch fails, it gains 1 for each time that "
    "propagating a change of x pruned a value in that branch",
    "conflict": "-(when a branch on x last failed); those that never did come after, by d(x)",
}

VALUES = {
    "min-conflicts": "first the value that forbids the fewest values of free neighbours, then the lowest",
    "promise": "first the value with the largest product, over free neighbours, of the share of their values "
    "that allow it",
    "belief": "until three variables are assigned, first the value with the largest b(x, v); then the one "
    "with the largest product, over free neighbours, of the share of their values that allow it",
}

FEATURES = {
    "density": "live constraints / pairs of free variables, at most 1",
    "tightness": "forbidden pairs / all pairs of current values, both summed over the constraints",
    "variables": "free variables / all variables",
    "values": "values that the free variables have left / values of all variables at first",
    "constraints": "live constraints / all constraints",
    "large": "the share of the live constraints with p above 2/3",
    "medium": "the share of the live constraints with p from 1/3 to 2/3",
    "small": "the share of the live constraints with p below 1/3",
    "rho": "the geometric mean of 1 - p over the constraints",
    "kappa": "C / (C + N), where C sums -log(1 - p) over the constraints and N sums log d over the free "
    "variables",
    "elapsed": "log(1 + the work so far / 100,000) / 20, at most 1; work is in about nanoseconds",
    "not-equal": "the share of the live constraints that are not-equal, at the first decision",
    "root-tightness": "the mean of p, at the first decision",
    "spread": "the standard deviation of p over its mean, at most 1, at the first decision",
    "ragged": "1 - the mean domain size / the largest, as declared",
}

_FIRST = "v is the lowest value if values are taken in lex order, and else the one that makes this largest"
TRAITS = {
    "start": "2g / (1 + g), where g = (s(x) - the least s) / (the mean s - the least s + 1e-9) and s is the "
    "starting ordering's score, over the free variables where it is finite; 2 where it is not",
    "domain": "log d(x)",
    "singleton": "1 if d(x) = 1, else 0",
    "degree": "log(deg(x) + 0.001)",
    "wdeg": "log((W(x) + 0.001) / (deg(x) + 0.001))",
    "cacd": "log((A(x) + 0.001) / (deg(x) + 0.001))",
    "failure rate": "log R(x)",
    "last conflict": "1 if x's assignment was the last to fail and none of x has succeeded since, else 0",
    "tightness": "log(T(x) + 0.001)",
    "pressure": "log(|m| + 0.001), where m is the mean of P(x, v) over x's values",
    "look-ahead": "the log of the mean of 2^(sigma × P(x, v)) over x's values",
    "first promise": f"(P(x, v) - m) / (1 - m), where m is the mean of P over x's values; {_FIRST}",
    "first belief": f"2 × b(x, v); {_FIRST}",
    "log first belief": f"log(b(x, v) + 0.001) / 2; {_FIRST}",
    "belief spread": "2 × log(the sum of the square roots of b(x, v) over x's values) - log d(x)",
}
BELIEF_TRAITS = ("first belief", "log first belief", "belief spread")
