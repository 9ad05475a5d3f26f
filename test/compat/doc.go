// Package compat holds this tree to its last release: what that stored still
// opens, what was written against it still works, and the two run side by side.
// `make test-compat` builds the release from git and runs these tests.
package compat
