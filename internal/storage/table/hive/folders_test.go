package hive

import (
	"testing"

	"github.com/gleed/gleed/internal/base/errs"
)

func TestFoldersWhereCaseIsFolded(t *testing.T) {
	f := newFolders([]string{"k=de/a.csv", "k=%44%45/a.csv", "k=é/a.csv"}, true)
	for _, c := range [][2]string{{"de", "k=de"}, {"DE", "k=%44%45"}, {"De", "k=%44%65"}, {"Us", "k=Us"}, {"us", "k=%75%73"}, {"Us", "k=Us"}} {
		if got, err := f.of([]level{{"k", c[0]}}); got != c[1] {
			t.Errorf("%s is in %q (%v), want %s", c[0], got, err, c[1])
		}
	}
	if _, err := f.of([]level{{"k", "É"}}); errs.ClassOf(err) != "INVALID_PARTITION_VALUE" {
		t.Errorf("got %v", err)
	}
}
