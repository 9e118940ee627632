package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gleed/gleed/internal/dev/modproxy"
)

// source is a module that the kernel is built from, with what one of its files needs on Go 1.26.
type source struct{ path, version, file, old, mended string }

var (
	// Its last release panics at start-up, as a proxy does not fit its interface.
	gophernotes = source{"github.com/gopherdata/gophernotes", "v0.7.5", "x_package.go",
		"func(interface{}) string\n}\n\nfunc (P *proxy_JSONer) JSON() string",
		"func(interface{}) map[string]interface{}\n}\n\nfunc (P *proxy_JSONer) JSON() map[string]interface{}"}
	// It fails on type parameters, which package arrow has.
	gomacro = source{"github.com/cosmos72/gomacro", "v0.0.0-20240506194242-2ff796e3da10", "base/genimport/scanner.go",
		"\t\t\toutput.Errorf(\"unexpected type %v\", typ)\n", "\t\t\t_ = output.Errorf\n\t\t\treturn false\n"}
)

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
	text, err := os.ReadFile(filepath.Join(dir, s.file))
	if err != nil {
		return "", err
	}
	if bytes.Count(text, []byte(s.old)) != 1 {
		return "", fmt.Errorf("%s of %s is not as expected", s.file, s.path)
	}
	return dir, os.WriteFile(filepath.Join(dir, s.file), bytes.Replace(text, []byte(s.old), []byte(s.mended), 1), 0o666)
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
