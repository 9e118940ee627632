package dataframe_test

import (
	"strings"
	"testing"

	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

func TestLabelsAndSquares(t *testing.T) {
	label := udf.Func1("label", func(mark int32) string {
		if mark >= 85 {
			return "baik"
		}
		return "cukup"
	})
	square := pandasudf.Scalar("square", "int", func(marks pandasudf.Series) pandasudf.Series { return marks.Mul(marks) })
	df := students(newSession(t)).Select("id", "nama", label.Call("nilai"), F.When(F.Col("nilai").Ge(85), "baik").Otherwise("cukup"), square.Call("nilai"))
	expectRows(t, df, "1 Ali baik baik 7225", "2 Budi baik baik 8100", "3 Citra cukup cukup 6084", "4 Dewi baik baik 8464")
}

func TestThreeTiersAgree(t *testing.T) {
	accounts := newSession(t).FromRows("account string", [][]any{{"  acc001 "}, {"đà-9"}, {""}, {nil}})
	for tier, column := range map[string]F.Column{
		"built-in": F.Concat(F.Lit("VN-"), F.Upper(F.Trim("account"))),
		"batch":    pandasudf.Scalar("norm", "string", func(s pandasudf.Series) pandasudf.Series { return s.Trim().Upper().Prepend("VN-") }).Call("account"),
		"row":      udf.New("norm", func(s string) string { return "VN-" + strings.ToUpper(strings.TrimSpace(s)) }).Call("account"),
	} {
		t.Run(tier, func(t *testing.T) { expectRows(t, accounts.Select(column), "VN-ACC001", "VN-ĐÀ-9", "VN-", "null") })
	}
}
