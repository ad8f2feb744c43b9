// Package seams holds only tests. One adds a likelihood and one a warp, each in a single file, and then uses it from a
// spec. They fail if such a feature comes to need a change anywhere else.
package seams
