// Package crossing holds only tests. They cross every pair of features with every solver and every command. Each
// combination must agree with the exact solver, or be refused with an error that names what conflicts.
//
// To be quick, a plain run tries each feature alone under every solver, and each pair under auto and one other solver,
// leaving out the pairs that have a slow feature. The flag -all tries every pair under every solver.
//
// A new feature is one entry in features_test.go, and a new command one in commands_test.go.
package crossing
