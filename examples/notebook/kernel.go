package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gleed/gleed/internal/dev/modproxy"
)

// source is a module that the kernel is built from, with the changes that it needs.
type source struct {
	path, version string
	patches       []patch
}

// patch replaces every occurrence of a text in a file.
type patch struct{ file, old, mended string }

var gophernotes = source{"github.com/gopherdata/gophernotes", "v0.7.5", []patch{
	// Its last release panics at start-up, as a proxy does not fit its interface.
	{
		"x_package.go",
		"func(interface{}) string\n}\n\nfunc (P *proxy_JSONer) JSON() string",
		"func(interface{}) map[string]interface{}\n}\n\nfunc (P *proxy_JSONer) JSON() map[string]interface{}",
	},
}}

var gomacro = source{"github.com/cosmos72/gomacro", "v0.0.0-20240506194242-2ff796e3da10", []patch{
	// It fails on type parameters, which package arrow has.
	{"base/genimport/scanner.go", `output.Errorf("unexpected type %v", typ)`, "_ = output.Errorf; return false"},
	// An import prints a warning for each generic declaration, and narrates its own steps.
	{"base/genimport/genimport.go", `gen.output.Warnf("skipping import`, `_ = fmt.Sprintf("skipping import`},
	{"go/types/converter.go", `fmt.Printf("// warning: skipping import`, `_ = fmt.Sprintf("skipping import`},
	{"base/genimport/importer_load.go", `output.Debugf("running`, `_ = fmt.Sprintf("running`},
	{"base/genimport/plugin.go", `o.Debugf("compiling plugin %q ...", dir)`, ""},
	// The go command lists every module that it adds. That is worth showing only if it fails.
	{
		"base/genimport/importer_load.go",
		"err := cmd.Run()\n\tif err != nil {",
		"cmd.Stdout, cmd.Stderr = nil, nil; said, err := cmd.CombinedOutput(); if err != nil { output.Stderr.Write(said)",
	},
}}

// tools is new enough to read Go 1.26's packages, and old enough for gomacro.
const tools = "golang.org/x/tools@v0.38.0"

var outsideTheCheckout = []string{"GOWORK=off", "GOFLAGS=-mod=mod", "CGO_ENABLED=1"}

func (s source) copyInto(ctx context.Context, work string) (dir string, err error) {
	if _, err := modproxy.Go(ctx, work, outsideTheCheckout, "mod", "download", s.path+"@"+s.version); err != nil {
		return "", err
	}
	cache, err := modproxy.Go(ctx, work, nil, "env", "GOMODCACHE")
	if err != nil {
		return "", err
	}
	dir = filepath.Join(work, filepath.Base(s.path))
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(cache, s.path+"@"+s.version))); err != nil {
		return "", err
	}
	for _, p := range s.patches {
		if err := p.apply(dir); err != nil {
			return "", fmt.Errorf("%s: %w", s.path, err)
		}
	}
	return dir, nil
}

func (p patch) apply(dir string) error {
	path := filepath.Join(dir, p.file)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Contains(text, []byte(p.old)) {
		return fmt.Errorf("%s is not as expected", p.file)
	}
	return os.WriteFile(path, bytes.ReplaceAll(text, []byte(p.old), []byte(p.mended)), 0o666)
}

func buildKernel(ctx context.Context, executable string) error {
	work, err := os.MkdirTemp("", "gleed-kernel")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	kernel, err := gophernotes.copyInto(ctx, work)
	if err == nil {
		_, err = gomacro.copyInto(ctx, work)
	}
	if err != nil {
		return err
	}
	// Go refuses a plugin that has another version of any package in the kernel.
	shared, err := modproxy.Go(ctx, "", nil, "list", "-m", "-f", "{{.Path}}@{{.Version}}", "golang.org/x/sync")
	if err != nil {
		return err
	}
	_, err = modproxy.Go(ctx, kernel, outsideTheCheckout, "mod", "edit", "-go=1.26.0", "-godebug=gotypesalias=0",
		"-replace="+gomacro.path+"=../gomacro", "-require="+tools, "-require="+shared)
	if err == nil {
		_, err = modproxy.Go(ctx, kernel, outsideTheCheckout, "build", "-buildvcs=false", "-o", executable, ".")
	}
	return err
}
