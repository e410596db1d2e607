"""Measure how often the adjusted score's 95% interval contains the true score, on gin's `mini`.

python benchmarks/judge_coverage.py

One long run without a judge gives the true score. Each coverage is over short runs with other
seeds. The bias is their mean adjusted score minus the true score.
"""

import numpy as np

import agents

RUNS, HANDS, TRUE_HANDS = 150, 60, 200_000
JUDGE = "ppo:version=2"
PAIRS = [
    ("expert", JUDGE),
    (f"{JUDGE},temperature=1", JUDGE),
    ("random", JUDGE),
    ("random", "greedy"),
]
RULES = {"preset": "mini", "other_rules": True, "workers": 1}

print("| player | opponent | true score | bias | coverage |\n|---|---|---|---|---|")
for pair in PAIRS:
    truth = agents.evaluate("gin", pair, hands=TRUE_HANDS, seed=RUNS, **RULES)[0]
    runs = [
        agents.evaluate("gin", pair, hands=HANDS, seed=seed, judge=JUDGE, **RULES)[0]
        for seed in range(RUNS)
    ]
    errors = np.array([run.adjusted_points for run in runs]) - truth.mean_points
    margin = np.hypot(1.96 * errors.std(ddof=1) / RUNS**0.5, np.ptp(truth.mean_points_ci) / 2)
    low, high = np.transpose([run.adjusted_points_ci for run in runs])
    coverage = np.mean((low <= truth.mean_points) & (truth.mean_points <= high))
    figures = f"{truth.mean_points:+.2f} | {errors.mean():+z.2f} ± {margin:.2f} | {coverage:.1%}"
    print(f"| `{pair[0]}` | `{pair[1]}` | {figures} |", flush=True)
