// Package crossing holds only tests. They cross every pair of features with every solver and every command. Each
// combination must agree with the exact solver, or be refused with an error that names what conflicts.
//
// A plain run tries each feature alone, and a seeded sample of the pairs. This tries them all, in a few minutes:
//
//	go test ./internal/crossing -timeout 30m -args -all
//
// A new feature is one entry in features_test.go, and a new command one in commands_test.go.
package crossing
