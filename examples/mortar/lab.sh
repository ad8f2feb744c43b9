#!/bin/sh
# usage: lab.sh TABLE
# Stands in for a laboratory. It prints the table, with a strength and a shrinkage for each mix that has none yet.
# The columns are cement, slag, sand, water, additive, strength and shrinkage. The formulas are made up.
LC_ALL=C awk -F, -v OFS=, '
function noise(salt) { return sin(1e3 * ($1 + 3 * $2 + 70 * $4 + salt)) }
NR == 1 || $6 != "" { print; next }
$4 < 0.295 + 0.001 * $3 { print $1, $2, $3, $4, $5, "failed", "failed"; next } # too dry to cast
{
	binder = $1 + $2
	compaction = 1 - exp((0.31 - $4) / 0.035)
	strength = 190 * exp(-2.9 * $4) * compaction * (1 - exp(-($1 + 0.7 * $2) / 18))
	strength += 9 * $2 / 15 * exp(1 - $2 / 15)
	shrinkage = 150 + 30 * binder * $4 + 3 * $2
	if ($5 == "fiber") { strength += 2; shrinkage *= 0.9 }
	if ($5 == "latex") { strength -= 5; shrinkage *= 0.85 }
	printf "%s,%s,%s,%s,%s,%.1f,%.0f\n", $1, $2, $3, $4, $5, strength + 0.7 * noise(1), shrinkage + 8 * noise(2)
}' "$1"
