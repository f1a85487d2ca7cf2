package job

import (
	"iter"
	"strconv"

	"github.com/tailscale/hujson"
)

// node is a JSON value that knows its place in the file. One that is absent has a nil value.
type node struct {
	value  *hujson.Value
	name   string
	parent *node
}

func (n node) kind() hujson.Kind {
	if n.value == nil {
		return 0
	}
	return n.value.Value.Kind()
}

func (n node) isObject() bool { return n.kind() == '{' }

// text returns a string's content, and "" for anything else.
func (n node) text() string {
	if n.kind() != '"' {
		return ""
	}
	return n.value.Value.(hujson.Literal).String()
}

// number returns a number's value, and 0 for anything else.
func (n node) number() float64 {
	if n.kind() != '0' {
		return 0
	}
	return n.value.Value.(hujson.Literal).Float()
}

// key returns the dotted path from the top of the file.
func (n node) key() string {
	if n.parent.parent == nil {
		return n.name
	}
	return n.parent.key() + "." + n.name
}

func (n node) get(name string) node {
	for child := range n.children() {
		if child.name == name {
			return child
		}
	}
	return node{name: name, parent: &n}
}

// children yields the members of an object or the elements of a list.
func (n node) children() iter.Seq[node] {
	return func(yield func(node) bool) {
		if n.value == nil {
			return
		}
		switch v := n.value.Value.(type) {
		case *hujson.Object:
			for i := range v.Members {
				member := &v.Members[i]
				if !yield(node{&member.Value, member.Name.Value.(hujson.Literal).String(), &n}) {
					return
				}
			}
		case *hujson.Array:
			for i := range v.Elements {
				if !yield(node{&v.Elements[i], strconv.Itoa(i), &n}) {
					return
				}
			}
		}
	}
}
