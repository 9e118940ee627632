package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

var (
	//go:embed gen.py
	generator string
	//go:embed peers.py
	peersScript string
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = os.Stderr
	return cmd
}

// installPeers sets c.python to a Python that has the peers, which it installs unless they are there.
func installPeers(ctx context.Context, c *config) error {
	if c.python != "" {
		return nil
	}
	prefix, err := filepath.Abs(filepath.Join(c.dir, "peers"))
	if err != nil {
		return err
	}
	if c.python = filepath.Join(prefix, "bin", "python"); exists(c.python) {
		return nil
	}
	fmt.Fprintln(os.Stderr, "Installing the peers in", prefix)
	install := command(ctx, "micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge",
		"python=3.12", "polars", "python-duckdb", "pyarrow", "numpy", "pandas<3", "pyspark=4.1.2")
	if err := install.Run(); err != nil {
		return fmt.Errorf("installing the peers (or name a Python that has them with -python): %w", err)
	}
	return nil
}

// prepare installs the peers and makes the data, unless they are there.
func prepare(ctx context.Context, c *config) error {
	if err := installPeers(ctx, c); err != nil {
		return err
	}
	if exists(filepath.Join(c.data, "x.csv")) { // The generator writes it last.
		return nil
	}
	fmt.Fprintln(os.Stderr, "Making the data in", c.data)
	return command(ctx, c.python, "-c", generator, c.data).Run()
}

func resultsOf(cmd *exec.Cmd) ([]result, error) {
	out, err := cmd.Output()
	var results []result
	for lines := json.NewDecoder(bytes.NewReader(out)); err == nil && lines.More(); {
		results = append(results, result{})
		err = lines.Decode(&results[len(results)-1])
	}
	return results, err
}

func runPeer(ctx context.Context, c config, peer string, q query) ([]result, error) {
	text, err := json.Marshal([]query{q})
	if err != nil {
		return nil, err
	}
	cmd := command(ctx, c.python, "-c", peersScript, peer, c.data, "--runs", strconv.Itoa(c.runs))
	cmd.Stdin = bytes.NewReader(text)
	return resultsOf(cmd)
}

func runSelf(ctx context.Context, c config, q query) ([]result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := command(ctx, self, "-alone", "-only", q.Name, "-data", c.data, "-runs", strconv.Itoa(c.runs), "-one-core="+strconv.FormatBool(c.oneCore))
	return resultsOf(cmd)
}
