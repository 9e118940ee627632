package icebergcatalog

import "testing"

func TestPropertiesSayWhereABucketIs(t *testing.T) {
	properties := map[string]string{
		"s3.endpoint": "http://127.0.0.1:9000", "s3.path-style-access": "true", "client.region": "north",
	}
	const parameters = "?endpoint=http%3A%2F%2F127.0.0.1%3A9000&region=north&use_path_style=true"
	for location, want := range map[string]string{
		"s3a://bucket/lake/":           "s3://bucket/lake/db/t" + parameters,
		"s3://bucket/lake?region=west": "s3://bucket/lake/db/t?region=west",
		"gs://bucket/lake":             "gs://bucket/lake/db/t",
		"/lake":                        "/lake/db/t",
	} {
		if got := below(reachable(location, properties), "db", "t"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
