package cce

import (
	"github.com/slipway/slipway/internal/field"
)

// Paths into a pool, as it is created and read.
const (
	pathCount      = "spec.initialNodeCount"
	pathTemplate   = "spec.nodeTemplate"
	pathParameters = pathTemplate + ".extendParam"
)

// objectAt returns the object at a path itself, so that a change to it changes the tree. It is nil if there is none.
func objectAt(tree field.Tree, path string) field.Tree {
	object, _ := field.MustPath(path).Get(tree).(field.Tree)
	return object
}

// objectsAt is objectAt for a list of objects.
func objectsAt(tree field.Tree, path string) (objects []field.Tree) {
	items, _ := field.MustPath(path).Get(tree).([]any)
	for _, item := range items {
		if object, ok := item.(field.Tree); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func textAt(tree field.Tree, path string) string {
	text, _ := field.MustPath(path).Get(tree).(string)
	return text
}
