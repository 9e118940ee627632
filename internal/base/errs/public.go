package errs

// Users know an error as a dataframe.Error, which is declared there so that it is documented there. This package
// cannot import that one, so it is given the conversions.
var (
	toPublic = func(e *Error) error { return e }
	asPublic = func(*Error, any) bool { return false }
)

// SetPublicType is called once, while the program is initialized.
func SetPublicType[P error](convert func(*Error) P) {
	toPublic = func(e *Error) error { return convert(e) }
	asPublic = func(e *Error, target any) bool {
		public, ok := target.(*P)
		if ok {
			*public = convert(e)
		}
		return ok
	}
}

// Public returns err in the type that users know. The public packages return their errors through it. Nil stays nil.
func Public(err error) error {
	if err == nil {
		return nil
	}
	return toPublic(from(err))
}

// As lets errors.As find the public type in an Error that did not pass through Public.
func (e *Error) As(target any) bool { return asPublic(e, target) }
