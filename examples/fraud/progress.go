package main

import (
	"context"
	"fmt"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gleed/gleed/dataframe"
)

// progressBar returns an option that draws each stage of an action on a terminal, and nothing on a pipe or a file.
func progressBar(terminal *os.File) dataframe.Option {
	if !term.IsTerminal(int(terminal.Fd())) {
		return dataframe.WithProgress(nil)
	}
	bar := progressbar.NewOptions(100, progressbar.OptionSetWriter(terminal), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	return dataframe.WithProgress(func(_ context.Context, p dataframe.Progress) {
		if p.Finished {
			_ = bar.Clear()
			return
		}
		bar.Describe(fmt.Sprintf("stage %d, %d rows read", p.Stage, p.Rows))
		_ = bar.Set(min(99, 100*p.Done/max(p.Total, 1))) // At 100 the bar would stop for good.
	})
}
