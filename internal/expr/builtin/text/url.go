package text

import (
	"regexp"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var urlEntries = []kit.Entry{
	{Usage: "url_encode(str)", Doc: "Escapes a string as an HTML form does.", Params: oneString, Result: types.String, Impl: kit.Text1(urlEncode)},
	{
		Usage: "url_decode(str)", Doc: "The inverse of url_encode.", Params: oneString, Result: types.String,
		Impl: urlDecode(kit.Fail("CANNOT_DECODE_URL", "%s has a malformed escape: try_url_decode gives null instead")),
	},
	{Usage: "try_url_decode(str)", Doc: "url_decode, or null if an escape is malformed.", Params: oneString, Result: types.String, Impl: urlDecode(nil)},
	parseURLEntry("parse_url", true, "A part of a URL: PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF. With QUERY and a key, that parameter."),
	parseURLEntry("try_parse_url", false, "parse_url, or null if the URL is malformed."),
}

func urlEncode(dst, s []byte) []byte {
	for _, c := range s {
		switch {
		case c == ' ':
			dst = append(dst, '+')
		case valuetext.DigitValue(c) < 36 || strings.IndexByte(".-*_", c) >= 0:
			dst = append(dst, c)
		default:
			dst = valuetext.AppendHex(append(dst, '%'), c)
		}
	}
	return dst
}

func urlDecode(fail kit.Failure) kit.Impl {
	return kit.PerWorker(func() kit.Impl {
		var raw []byte
		return kit.TryText1(func(dst, s []byte) (_ []byte, ok bool) {
			for raw = raw[:0]; len(s) > 0; s = s[1:] {
				switch s[0] {
				case '+':
					raw = append(raw, ' ')
				case '%':
					if raw, ok = valuetext.AppendUnhex(raw, s[1:min(3, len(s))]); !ok || len(s) < 3 {
						return dst, false
					}
					s = s[2:]
				default:
					raw = append(raw, s[0])
				}
			}
			return appendValid(dst, raw), true
		}, fail)
	})
}

// The grammar of java.net.URI, which is stricter than net/url's and leaves escapes as they are.
const (
	uriPlain  = `[\w!~*'().$&+,;=:@-]|%[[:xdigit:]]{2}|[^\x00-\x9f\p{Z}]`
	uriAny    = `(?:` + uriPlain + `|[/?\[\]])`
	uriScheme = `[A-Za-z][A-Za-z0-9+.-]*:`
	uriIPv6   = `\[[[:xdigit:]:.]+\]`
	uriLabel  = `(?:[A-Za-z0-9-]*[A-Za-z0-9])?`
	uriHost   = uriIPv6 + `|\d{1,3}(?:\.\d{1,3}){3}|[A-Za-z0-9]` + uriLabel + `\.?|(?:[A-Za-z0-9]` + uriLabel + `\.)+[A-Za-z]` + uriLabel + `\.?`
)

var (
	validURI = regexp.MustCompile(`^(?:` + uriScheme + `(?:` + uriPlain + `|[?\[\]])` + uriAny + `*|(?:` + uriScheme + `)?(?://(?:` +
		uriPlain + `)*` + uriIPv6 + `)?(?:` + uriPlain + `|/)*(?:\?` + uriAny + `*)?)(?:#` + uriAny + `*)?$`)
	validServer = regexp.MustCompile(`^(?:[^@]*@)?(?:` + uriHost + `)(?::\d*)?$`)
)

func parseURLEntry(name string, mayFail bool, doc string) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		fail := kit.Fail("INVALID_URL", "%s is not a URL: try_parse_url gives null instead").If(mayFail && b.Env().ANSI)
		return kit.Call(name, types.String, kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
			url, part := args[0].Str(row), args[1].Str(row)
			valid := validURI.MatchString(url)
			if !valid && fail != nil {
				return fail(args, row)
			}
			value, found := urlPart(url, part)
			if len(args) == 3 {
				value, found = queryParameter(value, args[2].Str(row))
				found = found && part == "QUERY"
			}
			if valid && found {
				out.AppendString(value)
			} else {
				out.AppendNull()
			}
			return nil
		}).Failing(fail != nil), args...), nil
	}
	return kit.Entry{Usage: name + "(url, part[, key])", Doc: doc, Params: threeStrings, Optional: 1, Bind: bind}
}

func urlPart(url, part string) (string, bool) {
	file, fragment, hasFragment := strings.Cut(url, "#")
	var scheme, authority string
	if i := strings.IndexAny(file, ":/?"); i > 0 && file[i] == ':' {
		scheme, file = file[:i], file[i+1:]
	}
	hierarchical := scheme == "" || strings.HasPrefix(file, "/")
	if rest, ok := strings.CutPrefix(file, "//"); ok {
		end := strings.IndexAny(rest, "/?")
		if end < 0 {
			end = len(rest)
		}
		authority, file = rest[:end], rest[end:]
	}
	path, query, hasQuery := strings.Cut(file, "?")
	at := strings.IndexByte(authority, '@')
	switch part {
	case "PROTOCOL":
		return scheme, scheme != ""
	case "AUTHORITY":
		return authority, authority != ""
	case "USERINFO":
		return authority[:max(at, 0)], at >= 0 && validServer.MatchString(authority)
	case "HOST":
		host := authority[at+1:]
		if colon := strings.LastIndexByte(host, ':'); colon > strings.IndexByte(host, ']') {
			host = host[:colon]
		}
		return host, validServer.MatchString(authority)
	case "FILE":
		return file, hierarchical
	case "PATH":
		return path, hierarchical
	case "QUERY":
		return query, hierarchical && hasQuery
	}
	return fragment, part == "REF" && hasFragment
}

func queryParameter(query, key string) (string, bool) {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, ok := strings.Cut(pair, "="); ok && name == key {
			return value, true
		}
	}
	return "", false
}
