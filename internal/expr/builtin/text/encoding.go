package text

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var encodingEntries = []kit.Entry{
	{
		Usage: "base64(bin)", Doc: "The bytes in base 64, in lines of 76 characters.", Params: kit.Params{kit.Binary},
		Result: types.String, Impl: kit.Text1(appendBase64),
	},
	{
		Usage: "unbase64(str)", Doc: "The bytes that base 64 stands for. It passes over other characters.", Params: oneString,
		Result: types.Binary, Impl: unbase64(false, kit.Fail("CONVERSION_INVALID_INPUT", "%s is not base 64")),
	},
	{
		Usage: "encode(str, charset)", Doc: "The bytes of str in " + charsetNames + ".", Params: twoStrings,
		Result: types.Binary, Impl: transcoding(false),
	},
	{
		Usage: "decode(bin, charset)", Params: kit.Params{kit.Any, kit.Any}, Variadic: true, Bind: bindDecode,
		Doc: "The inverse of encode. With more arguments, decode(x, match, value, ...[, else]) is a CASE in which null matches null.",
	},
	toBinaryEntry("to_binary", true, "Reads a string as binary, in the format hex, which is the default, base64 or utf-8."),
	toBinaryEntry("try_to_binary", false, "to_binary, or null if the string is malformed."),
	{Usage: "is_valid_utf8(str)", Doc: "Whether str is well-formed UTF-8.", Params: oneString, Result: types.Boolean, Impl: kit.Map1(utf8.Valid)},
	{
		Usage: "make_valid_utf8(str)", Doc: "Replaces each malformed sequence by U+FFFD.", Params: oneString,
		Result: types.String, Impl: kit.Text1(appendValid),
	},
	{
		Usage: "validate_utf8(str)", Doc: "The string, which must be well-formed UTF-8.", Params: oneString, Result: types.String,
		Impl: kit.TryText1(appendIfValid, kit.Fail("INVALID_UTF8_STRING", "%q is not well-formed UTF-8")),
	},
	{
		Usage: "try_validate_utf8(str)", Doc: "The string, or null if it is not well-formed UTF-8.", Params: oneString,
		Result: types.String, Impl: kit.TryText1(appendIfValid, nil),
	},
}

func appendIfValid(dst, s []byte) ([]byte, bool) { return append(dst, s...), utf8.Valid(s) }

func appendValid(dst, s []byte) []byte {
	if utf8.Valid(s) {
		return append(dst, s...)
	}
	dst, _, _ = transform.Append(unicode.UTF8.NewDecoder(), dst, s)
	return dst
}

// bytesPerLine is what a MIME line of 76 characters holds.
const bytesPerLine = 57

func appendBase64(dst, data []byte) []byte {
	for ; len(data) > bytesPerLine; data = data[bytesPerLine:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, data[:bytesPerLine]), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(dst, data)
}

// unbase64 passes over white space before the padding and, unless it is picky, over all that is not base 64.
func unbase64(picky bool, fail kit.Failure) kit.Impl {
	return kit.PerWorker(func() kit.Impl {
		var digits []byte
		return kit.TryText1(func(dst, s []byte) ([]byte, bool) {
			digits = digits[:0]
			for _, c := range s {
				isAfterPadding := bytes.HasSuffix(digits, []byte{'='})
				if valuetext.DigitValue(c) < 36 || c == '+' || c == '/' || c == '=' || picky && (c > ' ' || isAfterPadding) {
					digits = append(digits, c)
				}
			}
			form := base64.RawStdEncoding
			if bytes.HasSuffix(digits, []byte{'='}) {
				form = base64.StdEncoding
			}
			dst, err := form.AppendDecode(dst, digits)
			return dst, err == nil
		}, fail)
	})
}

func toBinaryEntry(name string, strict bool, doc string) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		format, err := kit.Constant(b, append(args, expr.String("hex")), 1)
		if err != nil || format.IsNull(0) {
			return expr.Null(types.Binary), err
		}
		fail := kit.Fail("CONVERSION_INVALID_INPUT", "%s is malformed for its format: try_to_binary gives null instead").If(strict)
		switch strings.ToLower(format.Str(0)) {
		case "hex":
			return kit.Call(name, types.Binary, kit.TryText1(valuetext.AppendUnhex, fail), args...), nil
		case "base64":
			return kit.Call(name, types.Binary, unbase64(true, fail), args...), nil
		case "utf-8", "utf8":
			return b.Cast(args[0], types.Binary)
		}
		if !strict {
			return expr.Null(types.Binary), nil
		}
		return nil, kit.Mismatch(b, "the format must be hex, base64 or utf-8, but is %q", format.Str(0))
	}
	return kit.Entry{Usage: name + "(str[, format])", Doc: doc, Params: twoStrings, Optional: 1, Bind: bind}
}

func bindDecode(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
	if len(args) > 2 {
		return b.Call("case<=>", args...)
	}
	if args, err = kit.Convert(b, args, kit.Binary, kit.String); err != nil {
		return nil, err
	}
	return kit.Call("decode", types.String, transcoding(true), args...), nil
}

const charsetNames = "US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32"

var charsets = map[string]encoding.Encoding{
	"us-ascii": encoding.Nop, "utf-8": encoding.Nop, "iso-8859-1": charmap.ISO8859_1,
	"utf-16":   unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	"utf-16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "utf-16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf-32": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

var (
	unknownCharset = kit.Fail("INVALID_PARAMETER_VALUE", "the charset %[2]s is not "+charsetNames)
	outsideCharset = kit.Fail("MALFORMED_CHARACTER_CODING", "%s is not valid in the charset %s")
)

func transcoding(decode bool) kit.Impl {
	fail := func(args []*vector.Vector, row int) error {
		if charsets[strings.ToLower(args[1].Str(row))] == nil {
			return unknownCharset(args, row)
		}
		return outsideCharset(args, row)
	}
	return kit.PerWorker(func() kit.Impl { return kit.TryText2((&transcoder{decode: decode}).append, fail) })
}

// transcoder remembers the last charset.
type transcoder struct {
	decode    bool
	name      string
	transform transform.Transformer
}

func (t *transcoder) append(dst, s []byte, name string) ([]byte, bool) {
	if t.transform == nil || !strings.EqualFold(name, t.name) {
		lower := strings.Clone(strings.ToLower(name))
		charset := charsets[lower]
		if charset == nil {
			return dst, false
		}
		if t.name, t.transform = lower, charset.NewEncoder(); t.decode {
			t.transform = charset.NewDecoder()
		}
	}
	switch {
	case len(s) == 0:
		return dst, true
	case t.name == "us-ascii":
		return append(dst, s...), isASCII(s)
	case t.name == "utf-8":
		return append(dst, s...), !t.decode || utf8.Valid(s)
	}
	out, _, err := transform.Append(t.transform, dst, s)
	// A decoder writes U+FFFD for what is malformed, so each one must stand in the source, in either byte order.
	replaced := bytes.Count(out[len(dst):], []byte("\uFFFD"))
	return out, err == nil && (!t.decode || replaced <= bytes.Count(s, []byte{0xff, 0xfd})+bytes.Count(s, []byte{0xfd, 0xff}))
}
