package dataframe_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
)

func TestAFrameRendersAsEscapedHTML(t *testing.T) {
	df := newSession(t).Range(0, 30).SelectExpr("id", "'<img src=x>' AS `<b>`", "named_struct('<i>', NULL) AS s")
	shown := df.SimpleRender()
	page := shown["text/html"].(string)
	for _, part := range []string{">&lt;b&gt;<", ">bigint<", ">&lt;img src=x&gt;<", ">19<", "only showing top 20 rows"} {
		if !strings.Contains(page, part) {
			t.Errorf("%s is not in\n%s", part, page)
		}
	}
	if strings.Contains(page, "<i>") || strings.Contains(page, ">20<") || !strings.Contains(shown["text/plain"].(string), "|<img src=x>|") {
		t.Errorf("got %v", shown)
	}
}

func TestAFailedFrameRendersAsItsMessage(t *testing.T) {
	for want, df := range map[string]*dataframe.DataFrame{"[UNRESOLVED_COLUMN]": newSession(t).Range(0, 1).Select("nope"), "is nil": nil} {
		if shown := df.SimpleRender(); len(shown) != 1 || !strings.Contains(shown["text/plain"].(string), want) {
			t.Errorf("got %v, want %q", shown, want)
		}
	}
}

func TestTheErrorOfACellNamesNoFile(t *testing.T) {
	// The interpreter calls through reflection, and the kernel calls SimpleRender directly.
	made := reflect.ValueOf(newSession(t).Range(0, 1).Select).Call([]reflect.Value{reflect.ValueOf("nope")})
	text := made[0].Interface().(*dataframe.DataFrame).SimpleRender()["text/plain"].(string)
	if !strings.Contains(text, "[UNRESOLVED_COLUMN]") || strings.Contains(text, ".go:") {
		t.Errorf("got %s", text)
	}
}
