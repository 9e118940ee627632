package udf

import "github.com/gleed/gleed/internal/api/userfunc"

// Func1 makes a row function of one argument, which the compiler checks and the engine calls without reflection.
// Column types come from the Go types. A row with a null in an argument that cannot hold one gives null without a call.
func Func1[A, R any](name string, fn func(A) R) *Function {
	return (*Function)(userfunc.Func1(name, fn))
}

// Try1 is [Func1] for a function that also returns an error, which fails the action.
func Try1[A, R any](name string, fn func(A) (R, error)) *Function {
	return (*Function)(userfunc.Try1(name, fn))
}

// Func2 is [Func1] for two arguments.
func Func2[A, B, R any](name string, fn func(A, B) R) *Function {
	return (*Function)(userfunc.Func2(name, fn))
}

// Try2 is [Try1] for two arguments.
func Try2[A, B, R any](name string, fn func(A, B) (R, error)) *Function {
	return (*Function)(userfunc.Try2(name, fn))
}

// Func3 is [Func1] for three arguments.
func Func3[A, B, C, R any](name string, fn func(A, B, C) R) *Function {
	return (*Function)(userfunc.Func3(name, fn))
}

// Try3 is [Try1] for three arguments.
func Try3[A, B, C, R any](name string, fn func(A, B, C) (R, error)) *Function {
	return (*Function)(userfunc.Try3(name, fn))
}

// Func4 is [Func1] for four arguments.
func Func4[A, B, C, D, R any](name string, fn func(A, B, C, D) R) *Function {
	return (*Function)(userfunc.Func4(name, fn))
}

// Try4 is [Try1] for four arguments.
func Try4[A, B, C, D, R any](name string, fn func(A, B, C, D) (R, error)) *Function {
	return (*Function)(userfunc.Try4(name, fn))
}

// Func5 is [Func1] for five arguments.
func Func5[A, B, C, D, E, R any](name string, fn func(A, B, C, D, E) R) *Function {
	return (*Function)(userfunc.Func5(name, fn))
}

// Try5 is [Try1] for five arguments.
func Try5[A, B, C, D, E, R any](name string, fn func(A, B, C, D, E) (R, error)) *Function {
	return (*Function)(userfunc.Try5(name, fn))
}

// Func6 is [Func1] for six arguments.
func Func6[A, B, C, D, E, F, R any](name string, fn func(A, B, C, D, E, F) R) *Function {
	return (*Function)(userfunc.Func6(name, fn))
}

// Try6 is [Try1] for six arguments.
func Try6[A, B, C, D, E, F, R any](name string, fn func(A, B, C, D, E, F) (R, error)) *Function {
	return (*Function)(userfunc.Try6(name, fn))
}
