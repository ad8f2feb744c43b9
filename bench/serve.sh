#!/usr/bin/env bash
# Measures `kernfit serve` on loopback with wrk: the rate of one-row means against
# that of /healthz, and then errors and memory under load while the model is reloaded.
#
#   bench/serve.sh [SECONDS_OF_LOAD [SECONDS_PER_RATE]]      (defaults: 60 and 5)
#
# KERNFIT names a binary to measure in place of a fresh build. SPEC='{}' measures
# the plain default, whose bound makes each mean need its variance. The status is 1 if
# a request or a reload fails, or if the ratio is under 60%.
set -euo pipefail
command -v wrk >/dev/null || { echo "This needs wrk, which Debian and Homebrew have." >&2; exit 1; }
load=${1:-60} each=${2:-5}
work=$(mktemp -d)
trap 'jobs -p | xargs kill 2>/dev/null || true; wait; rm -rf "$work"' EXIT

kernfit=${KERNFIT:-$work/kernfit}
[ -n "${KERNFIT:-}" ] || (cd "$(dirname "$0")/.." && CGO_ENABLED=0 go build -o "$kernfit" ./cmd/kernfit)

# Friedman's first function of five inputs, with three idle ones and some noise.
awk 'BEGIN {
  srand(1); print "x1,x2,x3,x4,x5,x6,x7,x8,y"
  for (i = 0; i < 1000; i++) {
    for (k = 1; k <= 8; k++) printf "%.4f,", x[k] = rand()
    print 10 * sin(3.14159 * x[1] * x[2]) + 20 * (x[3] - 0.5) ^ 2 + 10 * x[4] + 5 * x[5] + rand()
  }
}' > "$work/rows.csv"
linear='{bounds: {}, transform: none}'
echo "${SPEC:-$linear}" > "$work/spec.yaml"
"$kernfit" fit "$work/rows.csv" --target y --spec "$work/spec.yaml" -o "$work/model.kf" > /dev/null

: > "$work/log"
"$kernfit" serve "$work/model.kf" --listen 127.0.0.1:0 --no-token 2> "$work/log" &
server=$!
for _ in $(seq 300); do
  url=$(grep -o 'http://[0-9.:]*' "$work/log") && break
  sleep 0.1
done
[ -n "$url" ] || { cat "$work/log" >&2; exit 1; }

cat > "$work/row.lua" <<'LUA'
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = '{"rows": [{"x1": 0.31, "x2": 0.72, "x3": 0.15, "x4": 0.58, "x5": 0.44, "x6": 0.9, "x7": 0.27, "x8": 0.63}]}'
LUA

# rate SECONDS CONNECTIONS WRK_ARGUMENTS... prints requests a second, and keeps wrk's report.
rate() { wrk -t1 -d"$1s" -c"$2" "${@:3}" | tee -a "$work/reports" | awk '/^Requests\/sec/ { printf "%d\n", $2 }'; }
means=(-s "$work/row.lua" "$url/predict?mean_only=true")

echo "round  healthz/s    means/s  ratio"
for round in 1 2 3; do
  echo "$round $(rate "$each" 32 "$url/healthz") $(rate "$each" 32 "${means[@]}")"
done | awk '{ printf "%5d %10d %10d %5.0f%%\n", $1, $2, $3, 100 * $3 / $2 }' | tee "$work/rounds"
ratio=$(awk '{ print $4 + 0 }' "$work/rounds" | sort -n | sed -n 2p)
echo "median ratio: $ratio%"

echo
echo "$load s of means and of rows with error bars, with a reload each second"
rate "$load" 32 "${means[@]}" > "$work/means" &
clients=($!)
rate "$load" 8 -s "$work/row.lua" "$url/predict" > "$work/bars" &
clients+=($!)
echo "second  resident MiB"
for second in $(seq "$load"); do
  cp "$work/model.kf" "$work/next.kf" && mv "$work/next.kf" "$work/model.kf"
  kill -HUP "$server"
  sleep 1
  if ((second % ((load + 11) / 12) == 0)); then
    printf '%6d %13d\n' "$second" $(($(ps -o rss= -p "$server") / 1024))
  fi
done
wait "${clients[@]}"
kill -TERM "$server"
wait "$server"

# wrk has a line of each kind only if there were such errors.
errors=$(awk '/Socket errors/ { n += $4 + $6 + $8 + $10 } /Non-2xx/ { n += $NF } END { print n + 0 }' "$work/reports")
refused=$(grep -c 'kept the old model' "$work/log" || true)
echo "means/s: $(cat "$work/means"), with error bars/s: $(cat "$work/bars")"
echo "reloads: $(grep -c reloaded "$work/log"), failed reloads: $refused, failed requests: $errors"
((errors == 0 && refused == 0 && ratio >= 60))
