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

// at reads a path that this package spells out.
func at(text string) field.Path {
	path, err := field.ParsePath(text)
	if err != nil {
		panic(err)
	}
	return path
}

// objectAt returns the object at a path itself, so that a change to it changes the tree. It is nil if there is none.
func objectAt(tree field.Tree, path string) field.Tree {
	object, _ := at(path).Get(tree).(field.Tree)
	return object
}

// objectsAt is objectAt for a list of objects.
func objectsAt(tree field.Tree, path string) (objects []field.Tree) {
	items, _ := at(path).Get(tree).([]any)
	for _, item := range items {
		if object, ok := item.(field.Tree); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func textAt(tree field.Tree, path string) string {
	text, _ := at(path).Get(tree).(string)
	return text
}

// settingsNamed words the paths that no field describes.
func settingsNamed(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, "the setting "+path)
	}
	return names
}
