package formula

import (
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// hasComment reports whether the lexer passes over anything but spaces. It skips // and /* */ as comments, and so
// would read x//2 as x. Inside a quoted name they are part of a token.
func hasComment(text string) bool {
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		return false // The parser reports it.
	}
	rest := []rune(text)
	for _, token := range tokens {
		if token.Kind == lexer.EOF {
			break
		}
		for i := token.From; i < token.To; i++ {
			rest[i] = ' '
		}
	}
	return strings.ContainsRune(string(rest), '/')
}
