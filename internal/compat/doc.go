// Package compat holds only tests. They check that a spec which names its kernel keeps the meaning that it had in the
// first release, through the public API alone.
package compat
