package xmlvalue

import "github.com/antchfx/xpath"

// navigator implements xpath.NodeNavigator. As in Spark, a path takes no notice of namespaces.
type navigator struct {
	root, node *Node
	attribute  int // counts from 1, and is 0 at the node itself
}

// Navigator returns a document as XPath sees it.
func (n *Node) Navigator() xpath.NodeNavigator { return &navigator{root: n, node: n} }

func (n *navigator) NodeType() xpath.NodeType {
	if n.attribute > 0 {
		return xpath.AttributeNode
	}
	return n.node.Kind
}

func (n *navigator) LocalName() string {
	if n.attribute > 0 {
		return n.node.Attributes[n.attribute-1].Name.Local
	}
	return n.node.Name
}

func (*navigator) Prefix() string { return "" }

func (n *navigator) Value() string {
	switch n.NodeType() {
	case xpath.AttributeNode:
		return n.node.Attributes[n.attribute-1].Value
	case xpath.CommentNode:
		return n.node.Text
	}
	return string(n.node.appendText(nil))
}

func (n *navigator) Copy() xpath.NodeNavigator { return new(*n) }

func (n *navigator) MoveToRoot() { n.node, n.attribute = n.root, 0 }

func (n *navigator) MoveToParent() bool {
	if n.attribute > 0 {
		n.attribute = 0
		return true
	}
	if n.node.parent == nil {
		return false
	}
	n.node = n.node.parent
	return true
}

func (n *navigator) MoveToNextAttribute() bool {
	if n.attribute == len(n.node.Attributes) {
		return false
	}
	n.attribute++
	return true
}

// moveWithin goes to a child of a node, if it has that one.
func (n *navigator) moveWithin(parent *Node, position int) bool {
	if n.attribute > 0 || parent == nil || position < 0 || position >= len(parent.Children) {
		return false
	}
	n.node = parent.Children[position]
	return true
}

func (n *navigator) MoveToChild() bool { return n.moveWithin(n.node, 0) }

func (n *navigator) MoveToFirst() bool { return n.node.position > 0 && n.moveWithin(n.node.parent, 0) }

func (n *navigator) MoveToNext() bool { return n.moveWithin(n.node.parent, n.node.position+1) }

func (n *navigator) MoveToPrevious() bool { return n.moveWithin(n.node.parent, n.node.position-1) }

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	to, ok := other.(*navigator)
	if ok {
		*n = *to
	}
	return ok
}
