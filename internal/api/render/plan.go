// Package render writes tables, plans and profiles for people.
package render

import (
	"fmt"
	"strings"

	"github.com/gleed/gleed/internal/base/profile"
)

// maxIndent keeps the text of a long chain linear in its length: past 200 levels, lines move right no further.
const maxIndent = 200 * len("+- ")

// walk visits the operators from the top, each with the branches that precede its line.
func walk(o *profile.Operator, branch, indent string, visit func(o *profile.Operator, branch string)) {
	visit(o, branch)
	indent = indent[:min(len(indent), maxIndent)]
	for i, input := range o.Inputs {
		if i < len(o.Inputs)-1 {
			walk(input, indent+":- ", indent+":  ", visit)
		} else {
			walk(input, indent+"+- ", indent+"   ", visit)
		}
	}
}

func line(o *profile.Operator) string {
	if o.Arguments == "" || strings.HasPrefix(o.Arguments, "(keys=") || strings.HasPrefix(o.Arguments, "(limit=") {
		return escape(o.Name + o.Arguments)
	}
	return escape(o.Name + " " + o.Arguments)
}

// Tree returns a plan with a line for each operator.
func Tree(root *profile.Operator) string {
	var out strings.Builder
	walk(root, "", "", func(o *profile.Operator, branch string) { out.WriteString(branch + line(o) + "\n") })
	return out.String()
}

// estimated writes a huge number with an exponent.
func estimated(o *profile.Operator) string { return fmt.Sprintf("%.12g", o.EstimatedRows) }

// TreeWithEstimates is Tree that ends each line with the rows that the planner expects.
func TreeWithEstimates(root *profile.Operator) string {
	var out strings.Builder
	walk(root, "", "", func(o *profile.Operator, branch string) {
		fmt.Fprintf(&out, "%s%s, Statistics(rowCount=%s)\n", branch, line(o), estimated(o))
	})
	return out.String()
}

// Formatted returns a tree of numbered operators, and then the details of each.
func Formatted(root *profile.Operator) string {
	var tree, details strings.Builder
	numbers := map[*profile.Operator]int{}
	var number func(o *profile.Operator)
	number = func(o *profile.Operator) {
		for _, input := range o.Inputs {
			number(input)
		}
		numbers[o] = len(numbers) + 1
		fmt.Fprintf(&details, "\n(%d) %s\n", numbers[o], o.Name)
		for _, detail := range o.Details {
			details.WriteString(escape(detail) + "\n")
		}
		details.WriteString("Estimated rows: " + estimated(o) + "\n")
	}
	number(root)
	walk(root, "", "", func(o *profile.Operator, branch string) {
		fmt.Fprintf(&tree, "%s%s (%d)\n", branch, o.Name, numbers[o])
	})
	return tree.String() + "\n" + details.String()
}
