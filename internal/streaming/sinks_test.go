package streaming_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

func TestAReplayedBatchIsWrittenOnce(t *testing.T) {
	for _, format := range []func(string, ...dfio.Option) dfio.Dataset{dfio.Delta, dfio.Parquet, dfio.JSON} {
		f, out := newFixture(t), filepath.Join(t.TempDir(), "out")
		f.add("1,a,1", "2,b,2")
		rows, sink := f.events().Select("v", "k"), format(out, dfio.PartitionBy("k"))
		check(t, f.write(rows, "append", sink))
		f.forgetLastCommit()
		f.add("3,a,3")
		check(t, f.write(rows, "append", sink))
		expect(t, "rows", f.text(f.Read(format(out))), "1 a; 2 b; 3 a")
	}
}

func TestCompleteModeReplacesATablesRows(t *testing.T) {
	f, out := newFixture(t), dfio.Delta(t.TempDir())
	f.addThreeFiles()
	check(t, f.write(f.events().GroupBy("k").Count().Filter("count < 3"), "complete", out))
	expect(t, "rows", f.text(f.Read(out)), "b 2")
}

func TestEachBatchHasOneProfile(t *testing.T) {
	var profiles []string
	f := newFixture(t, dataframe.WithProfiles(func(_ context.Context, p *dataframe.Profile) {
		s := p.Stream
		profiles = append(profiles, fmt.Sprint(p.Action, " ", s.Batch, s.InputRows, s.LateRows, s.OutputRows, p.RowsWritten,
			s.StateKeys))
		if p.Plan == nil || p.Elapsed != s.Duration || s.StateKeys > 0 && s.StateBytes == 0 {
			t.Errorf("the profile is %+v, with %+v", p, s)
		}
	}))
	f.add("1,a,1", "2,a,2", "30,a,3")
	f.add("31,a,4")
	f.add("3,a,5", "4,b,6", "32,a,7")
	check(t, f.write(f.query(windowedSums, f.events()), "append", dfio.Delta(t.TempDir())))
	expect(t, "profiles", fmt.Sprintf("%q", profiles),
		`["WriteStream 0 3 0 0 0 2" "WriteStream 1 1 0 1 1 1" "WriteStream 2 3 2 0 0 1" "WriteStream 3 0 0 0 0 1"]`)
}
