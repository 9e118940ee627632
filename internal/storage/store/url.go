package store

import (
	"regexp"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

// Bucket is a Store that can also be written.
type Bucket interface {
	Objects
	Target(name string, save Save) Target
}

var schemes = map[string]func(env *runenv.Env, url string) (Bucket, error){}

// RegisterScheme is called from init functions. open gets a URL without its key: "s3://sales?region=eu-west-1".
func RegisterScheme(scheme string, open func(env *runenv.Env, url string) (Bucket, error)) {
	schemes[scheme] = open
}

// schemeOf returns "" unless the path is a URL.
func schemeOf(path string) string {
	if scheme, _, isURL := strings.Cut(path, "://"); isURL && len(scheme) > 1 && !strings.Contains(scheme, "/") {
		return scheme
	}
	return ""
}

// queryStart tells a URL's parameters from a glob's question mark.
var queryStart = regexp.MustCompile(`\?[\w.-]+=`)

// These match the hosts that have a colon or an at sign, but no user.
var (
	hostWithPort = regexp.MustCompile(`(?i)^([\w.-]+|\[[\da-f:.]+\]):\d{1,5}$`)
	// Hadoop names a container of Azure's, or a bucket of Oracle's, before its account.
	containerAtAccount = regexp.MustCompile(`(?i)^(abfss?|wasbs?|oci)://[\w$.-]+@[\w.-]+(:\d{1,5})?$`)
)

// url is a path in a bucket. Its key is as it was given, not percent-encoded.
type url struct {
	scheme, place, query string
	hasUser              bool
}

func parseURL(path string) url {
	u := url{scheme: schemeOf(path)}
	u.place = path[len(u.scheme+"://"):]
	if at := queryStart.FindStringIndex(u.place); at != nil {
		u.place, u.query = u.place[:at[0]], u.place[at[0]:]
	}
	host, _, _ := strings.Cut(u.place, "/")
	isPlain := hostWithPort.MatchString(host) || containerAtAccount.MatchString(u.scheme+"://"+host)
	if strings.ContainsAny(host, ":@") && !isPlain {
		at := strings.LastIndex(u.place, "@") // A secret key may itself have a slash, or this sign.
		u.place, u.hasUser = u.place[at+1:], at >= 0
	}
	return u
}

// Redact returns a path for messages: a URL loses its parameters and user, which may be secret.
func Redact(path string) string {
	if schemeOf(path) == "" {
		return path
	}
	u := parseURL(path)
	return u.scheme + "://" + u.place
}

// openURL returns the bucket of a URL, and the key in it.
func openURL(env *runenv.Env, path string) (Bucket, string, error) {
	u := parseURL(path)
	scheme := strings.ToLower(u.scheme)
	name, key, _ := strings.Cut(u.place, "/")
	switch open := schemes[scheme]; {
	case open == nil && (scheme == "s3" || scheme == "gs" || scheme == "azblob"):
		return nil, "", errs.New("UNSUPPORTED_FEATURE", `%s:// paths need one more import: _ "github.com/gleed/gleed/io/cloud"`, scheme)
	case open == nil:
		return nil, "", errs.New("UNSUPPORTED_FEATURE", "%s:// paths are not supported: give a local path or, with package io/cloud, an s3://, gs:// or azblob:// one", scheme)
	case u.hasUser:
		return nil, "", errs.New("INVALID_PARAMETER_VALUE", "the URL of %s has credentials, which are not used: give them in the environment", Redact(path))
	case name == "":
		return nil, "", errs.New("INVALID_PARAMETER_VALUE", "%s names no bucket", Redact(path))
	}
	bucket, err := schemes[scheme](env, scheme+"://"+name+u.query)
	if err != nil {
		return nil, "", errs.New("INVALID_PARAMETER_VALUE", "cannot open the bucket of %s: %w", Redact(path), err)
	}
	return bucket, strings.TrimRight(key, "/"), nil
}

// IsURL reports whether a path is in a bucket.
func IsURL(path string) bool { return schemeOf(path) != "" }

// WithoutFileScheme returns the local path that Spark writes as file:/data or file:///data. Any other stays as it is.
func WithoutFileScheme(path string) string {
	if rest, ok := strings.CutPrefix(path, "file:/"); ok {
		return "/" + strings.TrimPrefix(rest, "//")
	}
	return path
}
