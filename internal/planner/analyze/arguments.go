package analyze

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// omitted stands for an argument of a SQL function that is left to its default.
var omitted = &unresolved.Literal{Value: expr.Null(types.Void).Value}

func isOmitted(arg expr.Expr) bool {
	literal, ok := arg.(*expr.Literal)
	return ok && literal.Value == omitted.Value
}

// inPositions puts the arguments that are given by name in their places.
func inPositions(f *expr.Function, written []unresolved.Expr) ([]unresolved.Expr, error) {
	first := slices.IndexFunc(written, func(e unresolved.Expr) bool {
		_, isNamed := e.(*unresolved.NamedArgument)
		return isNamed
	})
	if first < 0 {
		return written, nil
	}
	if f.Keywords == nil {
		return nil, errs.New("NAMED_PARAMETERS_NOT_SUPPORTED", "`%s` takes no arguments by name", f.Name)
	}
	args := make([]unresolved.Expr, max(first, len(f.Keywords)))
	copy(args, written[:first])
	for _, e := range written[first:] {
		named, ok := e.(*unresolved.NamedArgument)
		if !ok {
			return nil, errs.New("UNEXPECTED_POSITIONAL_ARGUMENT",
				"an argument of `%s` has no name, but follows one that has", f.Name)
		}
		switch i := slices.IndexFunc(f.Keywords, func(name string) bool { return sameName(name, named.Name) }); {
		case i < 0:
			return nil, errs.New("UNRECOGNIZED_PARAMETER_NAME", "`%s` has no parameter `%s`.%s",
				f.Name, named.Name, errs.Suggest(named.Name, f.Keywords))
		case args[i] != nil:
			return nil, errs.New("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "`%s` is given `%s` twice", f.Name, named.Name)
		default:
			args[i] = named.Value
		}
	}
	return args, fillDefaults(f, args)
}

func fillDefaults(f *expr.Function, args []unresolved.Expr) error {
	for i, arg := range args {
		switch {
		case arg != nil:
		case i < f.MinArgs:
			return errs.New("REQUIRED_PARAMETER_NOT_FOUND", "`%s` needs its parameter `%s`", f.Name, f.Keywords[i])
		case f.Defaults != nil:
			args[i] = &unresolved.Literal{Value: f.Defaults[i-f.MinArgs].Value}
		default:
			args[i] = omitted
		}
	}
	return nil
}
