package formula

import (
	"math"
	"sync"

	"github.com/kernfit/kernfit/kernel"
)

// jet is a value, its derivatives by a first and a second column, and by both.
type jet struct{ value, first, second, mixed float64 }

// times multiplies, except that an exact zero cancels even an infinity: the slope
// of sqrt(dist) by another column is zero at dist = 0 too.
func times(change, rate float64) float64 {
	if change == 0 {
		return 0
	}
	return change * rate
}

// through is the chain rule, for an f that returns its value and two derivatives.
func (x jet) through(f func(float64) (float64, float64, float64)) jet {
	value, slope, curve := f(x.value)
	mixed := times(x.mixed, slope) + times(x.first*x.second, curve)
	return jet{value, times(x.first, slope), times(x.second, slope), mixed}
}

func (x jet) plus(weight float64, y jet) jet {
	return jet{x.value + weight*y.value, x.first + weight*y.first, x.second + weight*y.second, x.mixed + weight*y.mixed}
}

func multiply(x, y jet) jet {
	return jet{
		x.value * y.value,
		x.first*y.value + x.value*y.first,
		x.second*y.value + x.value*y.second,
		x.mixed*y.value + x.first*y.second + x.second*y.first + x.value*y.mixed,
	}
}

func reciprocal(v float64) (value, slope, curve float64) { return 1 / v, -1 / (v * v), 2 / (v * v * v) }

func divide(x, y jet) jet {
	quotient := multiply(x, y.through(reciprocal))
	quotient.value = x.value / y.value
	return quotient
}

func square(v float64) (value, slope, curve float64) { return v * v, 2 * v, 2 }

func power(x, y jet) jet {
	if y.first != 0 || y.second != 0 || y.mixed != 0 {
		return multiply(y, x.through(functions["log"])).through(functions["exp"])
	}
	n := y.value
	if n == 2 {
		return x.through(square)
	}
	if x.first == 0 && x.second == 0 && x.mixed == 0 {
		return jet{value: math.Pow(x.value, n)}
	}
	return x.through(func(v float64) (float64, float64, float64) {
		return math.Pow(v, n), times(n, math.Pow(v, n-1)), times(n*(n-1), math.Pow(v, n-2))
	})
}

// choose returns the operation that picks x where the test holds, and otherwise y.
func choose(test func(x, y float64) bool) func(x, y jet) jet {
	return func(x, y jet) jet {
		if test(x.value, y.value) || math.IsNaN(x.value) {
			return x
		}
		return y
	}
}

// compare returns the operation that is 1 where the test holds, and otherwise 0.
func compare(test func(x, y float64) bool) func(x, y jet) jet {
	return func(x, y jet) jet {
		if test(x.value, y.value) {
			return jet{value: 1}
		}
		return jet{}
	}
}

func less(x, y float64) bool    { return x < y }
func greater(x, y float64) bool { return x > y }

var operators = map[string]func(x, y jet) jet{
	"+": func(x, y jet) jet { return x.plus(1, y) },
	"-": func(x, y jet) jet { return x.plus(-1, y) },
	"*": multiply, "/": divide, "^": power, "**": power,
	"<": compare(less), ">": compare(greater),
	"<=": compare(func(x, y float64) bool { return x <= y }),
	">=": compare(func(x, y float64) bool { return x >= y }),
	"==": compare(func(x, y float64) bool { return x == y }),
	"!=": compare(func(x, y float64) bool { return x != y }),
}

var pairFunctions = map[string]func(x, y jet) jet{"pow": power, "min": choose(less), "max": choose(greater)}

// functions return a value and its first two derivatives.
var functions = map[string]func(x float64) (value, slope, curve float64){
	"abs":   func(x float64) (_, _, _ float64) { return math.Abs(x), math.Copysign(1, x), 0 },
	"sqrt":  func(x float64) (_, _, _ float64) { r := math.Sqrt(x); return r, 0.5 / r, -0.25 / (r * x) },
	"exp":   func(x float64) (_, _, _ float64) { e := math.Exp(x); return e, e, e },
	"log":   func(x float64) (_, _, _ float64) { return math.Log(x), 1 / x, -1 / (x * x) },
	"log10": func(x float64) (_, _, _ float64) { return math.Log10(x), math.Log10E / x, -math.Log10E / (x * x) },
	"sin":   func(x float64) (_, _, _ float64) { s, c := math.Sincos(x); return s, c, -s },
	"cos":   func(x float64) (_, _, _ float64) { s, c := math.Sincos(x); return c, -s, -c },
	"tan":   func(x float64) (_, _, _ float64) { t := math.Tan(x); return t, 1 + t*t, 2 * t * (1 + t*t) },
	"tanh":  func(x float64) (_, _, _ float64) { t := math.Tanh(x); return t, 1 - t*t, -2 * t * (1 - t*t) },
	"atan":  func(x float64) (_, _, _ float64) { d := 1 / (1 + x*x); return math.Atan(x), d, -2 * x * d * d },
}

var registered sync.Map

// Register lets formulas call a Go function, and reports whether its name was free.
func Register(name string, f func(...float64) float64) bool {
	if functions[name] != nil || pairFunctions[name] != nil {
		return false
	}
	_, taken := registered.LoadOrStore(name, f)
	return !taken
}

// differenced calls a Go function, and takes its derivatives by central differences.
func differenced(f func(...float64) float64, args []node) node {
	return func(p kernel.Points, i int) jet {
		jets, x := make([]jet, len(args)), make([]float64, len(args))
		for k, arg := range args {
			jets[k] = arg(p, i)
			x[k] = jets[k].value
		}
		// along differentiates g by argument k.
		along := func(k int, relative float64, g func() float64) float64 {
			at := x[k]
			step := relative * max(math.Abs(at), 1e-2)
			x[k] = at + step
			above := g()
			x[k] = at - step
			below := g()
			x[k] = at
			return (above - below) / (2 * step)
		}
		value := func() float64 { return f(x...) }
		result := jet{value: value()}
		for k, a := range jets {
			if a.value = 0; a == (jet{}) {
				continue
			}
			result = result.plus(along(k, 1e-5, value), a)
			for l, b := range jets {
				if a.first*b.second != 0 {
					result.mixed += a.first * b.second * along(k, 2e-4, func() float64 { return along(l, 2e-4, value) })
				}
			}
		}
		return result
	}
}
