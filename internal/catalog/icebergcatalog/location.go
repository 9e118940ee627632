package icebergcatalog

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/gleed/gleed/internal/storage/store"
)

var s3Scheme = regexp.MustCompile(`^s3[an]?://`)

// s3Parameters has the parameters of Gleed's URLs, by the properties of Iceberg's that mean the same.
var s3Parameters = map[string]string{
	"s3.endpoint": "endpoint", "s3.path-style-access": "use_path_style", "s3.region": "region", "client.region": "region",
}

// reachable returns a location with the parameters that a catalog's properties give it, unless it has its own.
func reachable(location string, properties map[string]string) string {
	location = s3Scheme.ReplaceAllString(location, "s3://")
	parameters := url.Values{}
	for property, parameter := range s3Parameters {
		if value := properties[property]; value != "" {
			parameters.Set(parameter, value)
		}
	}
	if !s3Scheme.MatchString(location) || len(parameters) == 0 || store.Redact(location) != location {
		return location
	}
	return location + "?" + parameters.Encode()
}

// below returns the location of what is in a folder. The parameters of a URL stay last.
func below(location string, names ...string) string {
	parameters := ""
	if rest, ok := strings.CutPrefix(location, store.Redact(location)); ok {
		location, parameters = store.Redact(location), rest
	}
	return strings.Join(append([]string{strings.TrimRight(location, "/")}, names...), "/") + parameters
}
