package functions_test

import (
	"fmt"
	"testing"

	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestAggregatesAndHashesEqualTheirSQL(t *testing.T) {
	df := frametest.Session(t).SQL(`SELECT *, '0000111122223333' AS k FROM VALUES
		(1, 2d, 'a', true), (3, NULL, 'b', false), (3, 7d, 'a', NULL), (8, 3d, NULL, true), (NULL, 4d, 'c', true) AS v(i, d, s, b)`)
	ecb := F.Lit("ECB")
	for sql, column := range map[string]F.Column{
		"count_if(b)": F.CountIf("b"), "product(i)": F.Product("i"),
		"bool_and(b)": F.BoolAnd("b"), "every(b)": F.Every("b"), "bool_or(b)": F.BoolOr("b"), "some(b)": F.Some("b"),
		"bit_and(i)": F.BitAnd("i"), "bit_or(i)": F.BitOr("i"), "bit_xor(i)": F.BitXor("i"),
		"max_by(s, d)": F.MaxBy("s", "d"), "min_by(d, i)": F.MinBy("d", "i"),
		"collect_list(s)": F.CollectList("s"), "array_agg(s)": F.ArrayAgg("s"), "collect_set(s)": F.CollectSet("s"),
		"listagg(s)": F.Listagg("s"), "listagg(DISTINCT s, 'i')": F.ListaggDistinct("s", "i"),
		"string_agg(s, 'i')": F.StringAgg("s", "i"), "string_agg(DISTINCT s)": F.StringAggDistinct("s"),
		"skewness(d)": F.Skewness("d"), "kurtosis(d)": F.Kurtosis("d"),
		"corr(i, d)": F.Corr("i", "d"), "covar_pop(i, d)": F.CovarPop("i", "d"), "covar_samp(i, d)": F.CovarSamp("i", "d"),
		"regr_count(i, d)": F.RegrCount("i", "d"), "regr_avgx(i, d)": F.RegrAvgx("i", "d"), "regr_avgy(i, d)": F.RegrAvgy("i", "d"),
		"regr_slope(i, d)": F.RegrSlope("i", "d"), "regr_intercept(i, d)": F.RegrIntercept("i", "d"), "regr_r2(i, d)": F.RegrR2("i", "d"),
		"regr_sxx(i, d)": F.RegrSxx("i", "d"), "regr_syy(i, d)": F.RegrSyy("i", "d"), "regr_sxy(i, d)": F.RegrSxy("i", "d"),
		"median(d)": F.Median("d"), "mode(s)": F.Mode("s"), "mode(d, true)": F.Mode("d", true),
		"percentile(d, 0.3, i)":          F.Percentile("d", 0.3, F.Col("i")),
		"percentile_approx(d, 0.5, 100)": F.PercentileApprox("d", 0.5, 100),
		"approx_percentile(d, 0.9)":      F.ApproxPercentile("d", 0.9),
		"approx_count_distinct(s, 0.1)":  F.ApproxCountDistinct("s", 0.1),
		"histogram_numeric(d, 2)":        F.HistogramNumeric("d", 2),
		"md5(s)":                         F.MD5("s"), "sha(s)": F.SHA("s"), "sha1(s)": F.SHA1("s"), "sha2(s, 384)": F.SHA2("s", 384), "crc32(s)": F.CRC32("s"),
		"hash(i, s)": F.Hash("i", "s"), "xxhash64(i, s)": F.XXHash64([]string{"i", "s"}),
		"aes_encrypt(s, k, 'ECB')":          F.AESEncrypt("s", "k", ecb),
		"aes_decrypt(aes_encrypt(s, k), k)": F.AESDecrypt(F.AESEncrypt("s", "k"), "k"),
		"try_aes_decrypt(s, k, 'ECB')":      F.TryAESDecrypt("s", "k", ecb),
	} {
		var answers [2]string
		for i, c := range []F.Column{column, F.Expr(sql)} {
			rows, err := df.Select(c).Collect(t.Context())
			if err != nil {
				t.Fatal(sql, err)
			}
			fields, err := df.Select(c).Dtypes(t.Context())
			answers[i] = fmt.Sprintln(fields, err)
			for _, row := range rows {
				answers[i] += fmt.Sprintln(row.Values()...)
			}
		}
		if answers[0] != answers[1] {
			t.Errorf("%s: got %s want %s", sql, answers[0], answers[1])
		}
	}
}

func TestAggregatesWithoutAFormInSparkSQL(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x int", 2, nil, 5, 2)
	frametest.Want(t, df.Agg(F.Product("x"), F.Percentile("x", []float64{0, 0.75})), "20 [2 3.5]")
	frametest.Want(t, df.Filter("x IS NULL").Agg(F.Product("x")), "<nil>")
}

func TestGroupingTellsTotalsFromNullKeys(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x int", nil, 5)
	frametest.Want(t, df.Rollup("x").Agg(F.Grouping("x").Alias("total"), F.GroupingID()).OrderBy("total", "x"), "<nil> 0 0; 5 0 0; <nil> 1 1")
}

func TestEncryptionDrawsAVectorForEachRow(t *testing.T) {
	sealed := F.AESEncrypt(F.Lit("secret"), F.Lit("0000111122223333"))
	frametest.Want(t, frametest.Session(t).Range(0, 50).Select(sealed.Alias("c")).Agg(F.CountDistinct("c")), "50")
}
