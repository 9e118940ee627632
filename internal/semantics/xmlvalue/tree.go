// Package xmlvalue reads XML documents into trees, and evaluates XPath over them.
package xmlvalue

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/antchfx/xpath"
	"github.com/samber/lo"
)

// maxDepth bounds the stack of what walks through a tree.
const maxDepth = 300

// Node is a document, an element, a text or a comment.
type Node struct {
	Kind xpath.NodeType
	// Prefix and Name are those of an element. Text is that of a text or a comment, or the XML within an element.
	Prefix, Name, Text string
	Attributes         []xml.Attr
	Children           []*Node

	parent   *Node
	position int // among its parent's children
}

// FullName returns a name as it was written.
func FullName(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + ":" + name
}

func (n *Node) add(child *Node) *Node {
	if last := len(n.Children) - 1; last >= 0 && child.Kind == xpath.TextNode && n.Children[last].Kind == xpath.TextNode {
		n.Children[last].Text += child.Text
		return n.Children[last]
	}
	child.parent, child.position = n, len(n.Children)
	n.Children = append(n.Children, child)
	return child
}

// Parse returns a document. It expands no entity that a DTD declares.
func Parse(text string) (*Node, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // It is a string already.
	document := &Node{Kind: xpath.RootNode}
	open, starts := document, []int64(nil)
	for {
		before := decoder.InputOffset()
		token, err := decoder.RawToken()
		switch {
		case errors.Is(err, io.EOF) && open == document && len(document.Elements()) == 1:
			return document, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it is not one whole element")
		case err != nil:
			return nil, err
		case len(starts) > maxDepth:
			return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = open.add(&Node{Kind: xpath.ElementNode, Prefix: token.Name.Space, Name: token.Name.Local,
				Attributes: token.Attr})
			starts = append(starts, decoder.InputOffset())
		case xml.EndElement:
			if token.Name != (xml.Name{Space: open.Prefix, Local: open.Name}) {
				return nil, fmt.Errorf("</%s> closes no element", token.Name.Local)
			}
			open.Text = text[starts[len(starts)-1]:before]
			open, starts = open.parent, starts[:len(starts)-1]
		case xml.CharData:
			if open != document {
				open.add(&Node{Kind: xpath.TextNode, Text: string(token)})
			}
		case xml.Comment:
			open.add(&Node{Kind: xpath.CommentNode, Text: string(token)})
		}
	}
}

// Elements returns the children that are elements.
func (n *Node) Elements() []*Node {
	return lo.Filter(n.Children, func(child *Node, _ int) bool { return child.Kind == xpath.ElementNode })
}

// Texts returns those of the children that are texts.
func (n *Node) Texts() []string {
	return lo.FilterMap(n.Children, func(child *Node, _ int) (string, bool) { return child.Text, child.Kind == xpath.TextNode })
}

func (n *Node) appendText(dst []byte) []byte {
	if n.Kind == xpath.TextNode {
		return append(dst, n.Text...)
	}
	for _, child := range n.Children {
		dst = child.appendText(dst)
	}
	return dst
}
