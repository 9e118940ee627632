package main

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/spark"
	dfio "github.com/gleed/gleed/io"
)

type suspect struct {
	CustomerID         int64
	Account            string
	Transactions       int64
	Total              float64
	WorstScore, WorstZ float64
}

// byLoop computes the report without Gleed.
func byLoop(rows int64) map[int64]suspect {
	risks := map[int32]float64{}
	for _, c := range makeChannels() {
		risks[c.ChannelID] = c.Risk
	}
	noise := regexp.MustCompile("[^A-Z0-9]+")
	report, scores := map[int64]suspect{}, map[int64][]float64{}
	for id := range rows {
		t := makeTransaction(id, rows)
		risk, known := risks[t.ChannelID]
		if t.Status != "SUCCESS" || !known {
			continue
		}
		value := risk * math.Log(t.Amount)
		if t.Memo != nil && slices.Contains(strings.Fields(noise.ReplaceAllString(strings.ToUpper(*t.Memo), " ")), "URGENT") {
			value += 5
		}
		s := report[t.CustomerID]
		report[t.CustomerID] = suspect{t.CustomerID, "AC****" + t.AccountNo[len(t.AccountNo)-3:], s.Transactions + 1, s.Total + t.Amount, max(s.WorstScore, value), 0}
		scores[t.CustomerID] = append(scores[t.CustomerID], value)
	}
	for customer, s := range report {
		var mean, squares float64
		for _, value := range scores[customer] {
			mean += value / float64(s.Transactions)
		}
		for _, value := range scores[customer] {
			squares += (value - mean) * (value - mean)
		}
		s.WorstZ = (s.WorstScore - mean) / math.Sqrt(squares/float64(s.Transactions-1))
		report[customer] = s
	}
	return report
}

func TestMain(m *testing.M) {
	spark.Serve(score, mask, addZ)
	os.Exit(m.Run())
}

func TestReportEqualsAPlainLoop(t *testing.T) { checkReport(t, "") }

func TestReportOnAClusterEqualsAPlainLoop(t *testing.T) {
	cluster := os.Getenv("GLEED_SPARK")
	if cluster == "" {
		t.Skip("GLEED_SPARK does not name a Spark Connect server on this machine, such as the one that .ci/spark starts")
	}
	checkReport(t, cluster)
}

func checkReport(t *testing.T, cluster string) {
	const rows = 300_000
	out := filepath.Join(t.TempDir(), "report")
	var printed strings.Builder
	if err := run(t.Context(), config{rows: rows, out: out, cluster: cluster}, &printed); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(printed.String(), "|customer_id|") || !strings.Contains(printed.String(), "only showing top 10 rows") {
		t.Errorf("printed:\n%s", &printed)
	}
	s, err := dataframe.NewSession()
	if err != nil {
		t.Fatal(err)
	}
	var got []suspect
	if err := s.Read(dfio.Parquet(out)).CollectInto(t.Context(), &got); err != nil {
		t.Fatal(err)
	}
	want := byLoop(rows)
	if len(got) != len(want) {
		t.Fatalf("got %d customers, want %d", len(got), len(want))
	}
	for _, g := range got {
		w := want[g.CustomerID]
		if math.Abs(g.WorstZ-w.WorstZ) < 1e-9 && math.Abs(g.WorstScore-w.WorstScore) < 1e-9 {
			w.WorstZ, w.WorstScore = g.WorstZ, g.WorstScore
		}
		if g != w {
			t.Fatalf("got %+v, want %+v", g, w)
		}
	}
}

func TestUsersOwnFiles(t *testing.T) {
	dir := t.TempDir()
	c := config{
		transactions: filepath.Join(dir, "tx"), channels: filepath.Join(dir, "channels.csv"),
		out: filepath.Join(dir, "report"), rows: 500,
	}
	var printed strings.Builder
	if err := run(t.Context(), c, &printed); err == nil || !strings.Contains(err.Error(), c.transactions) {
		t.Errorf("a missing file gave %v", err)
	}
	err := generate(t.Context(), c)
	if err == nil {
		err = run(t.Context(), c, &printed)
	}
	if err != nil || strings.Count(printed.String(), "AC****") != len(byLoop(c.rows)) {
		t.Errorf("got %v and\n%s", err, &printed)
	}
}
