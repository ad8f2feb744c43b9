// Package formula evaluates arithmetic on named columns, with exact first and
// second derivatives.
package formula

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/kernel"
)

// maxBytes is the length of the longest formula.
const maxBytes = 4 << 10

// Formula is a compiled formula. It is safe for concurrent use.
type Formula struct {
	// Columns lists those that the formula reads.
	Columns []int
	root    node
}

// node evaluates part of a formula at point i.
type node func(p kernel.Points, i int) jet

// Compile reads a formula over the named columns. A name that is not a plain word goes in backquotes.
func Compile(text string, columns []string, parameters ...Parameter) (*Formula, error) {
	c := compiler{columns: columns, parameters: parameters}
	return c.formula(text)
}

func (c *compiler) formula(text string) (*Formula, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("a formula may have at most 4 KiB, and this has %d bytes", len(text))
	}
	if hasComment(text) {
		return nil, fmt.Errorf("%q: a formula cannot have // or /*; write / to divide, and leave comments out", text)
	}
	tree, err := parser.Parse(text)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("%q: %s; put a column name with spaces or signs in `backquotes`", text, cause)
	}
	root := c.compile(tree.Node)
	if c.err != nil {
		return nil, fmt.Errorf("%q: %w", text, c.err)
	}
	slices.Sort(c.used)
	return &Formula{slices.Compact(c.used), root}, nil
}

// Log returns the logarithm of f.
func (f *Formula) Log() *Formula { return &Formula{f.Columns, unary(functions["log"], f.root)} }

// Evaluate sets dst to the values, or the derivative, that the points ask for.
func (f *Formula) Evaluate(dst []float64, points kernel.Points) {
	for i := range dst {
		j := f.root(points, i)
		dst[i] = [...]float64{j.value, j.first, j.mixed}[len(points.Derivative)]
	}
}

type compiler struct {
	columns    []string
	parameters []Parameter
	open       bool // any other name is a further column
	used       []int
	err        error
}

func (c *compiler) fail(err error) node {
	if c.err == nil {
		c.err = err
	}
	return nil
}

func constant(value float64) node { return func(kernel.Points, int) jet { return jet{value: value} } }

func unary(f func(float64) (float64, float64, float64), x node) node {
	return func(p kernel.Points, i int) jet { return x(p, i).through(f) }
}

func binary(f func(a, b jet) jet, a, b node) node {
	return func(p kernel.Points, i int) jet { return f(a(p, i), b(p, i)) }
}

func (c *compiler) compile(n ast.Node) node {
	switch n := n.(type) {
	case *ast.IntegerNode:
		return constant(float64(n.Value))
	case *ast.FloatNode:
		return constant(n.Value)
	case *ast.IdentifierNode:
		return c.named(n.Value)
	case *ast.StringNode:
		return c.named(n.Value)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return binary(operators[n.Operator], constant(0), c.compile(n.Node))
		}
	case *ast.BinaryNode:
		if f, ok := operators[n.Operator]; ok {
			return binary(f, c.compile(n.Left), c.compile(n.Right))
		}
	case *ast.ConditionalNode:
		test, yes, no := c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2)
		return func(p kernel.Points, i int) jet {
			if test(p, i).value != 0 {
				return yes(p, i)
			}
			return no(p, i)
		}
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(name.Value, n.Arguments)
		}
	}
	return c.fail(errors.New("a formula has only numbers, columns, + - * / ^, comparisons and functions such as exp"))
}

func (c *compiler) column(name string) node {
	column := names.Index(name, c.columns)
	if column < 0 {
		return c.fail(fmt.Errorf("there is no column %q; %s", name, names.Hint(name, c.columns)))
	}
	c.used = append(c.used, column)
	return func(p kernel.Points, i int) jet { return variable(p.At(i, column), column, p.Derivative) }
}

func (c *compiler) call(name string, arguments []ast.Node) node {
	args := make([]node, len(arguments))
	for i, argument := range arguments {
		args[i] = c.compile(argument)
	}
	one, isUnary := functions[name]
	two, isBinary := pairFunctions[name]
	own, isOwn := registered.Load(name)
	switch {
	case isOwn:
		return differenced(own.(func(...float64) float64), args)
	case isUnary && len(args) == 1:
		return unary(one, args[0])
	case isBinary && len(args) == 2:
		return binary(two, args[0], args[1])
	case isUnary:
		return c.fail(fmt.Errorf("%s takes one argument", name))
	case isBinary:
		return c.fail(fmt.Errorf("%s takes two arguments", name))
	}
	known := slices.Concat(slices.Sorted(maps.Keys(functions)), slices.Sorted(maps.Keys(pairFunctions)))
	return c.fail(fmt.Errorf("there is no function %q; %s", name, names.Hint(name, known)))
}
